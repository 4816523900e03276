"""Runs an experiment: replays the stored runs, makes the rest, and records how it ended."""

import asyncio
import contextlib
import sys
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator
from itertools import chain

from reflexnb.core.errors import NotAllowed, ReflexionError
from reflexnb.core.records import Usage
from reflexnb.core.tools import OnCaller
from reflexnb.experiments import drafts
from reflexnb.experiments.design import Design, RunIndex
from reflexnb.experiments.learning import Libraries
from reflexnb.experiments.ledger import CannotSave
from reflexnb.experiments.limiter import CallLimiter
from reflexnb.experiments.sharing import SharedCalls
from reflexnb.experiments.state import ExperimentState
from reflexnb.experiments.task_runner import TaskRunner
from reflexnb.experiments.workers import Workers
from reflexnb.journal.embedding import embedder

GRACE_SECONDS = 10.0
"""How long a stop waits for the replies that are on their way."""

_TASKS_BEFORE_GIVING_UP = 3
_FILES_BESIDE_JOURNALS, _FILES_IN_USE = 4, 256


class ExperimentRunner:
    """Runs one experiment. Call it only from its own event loop."""

    def __init__(self, design: Design, workers: Workers, on_caller: OnCaller, fresh: bool) -> None:
        self.design, self.limiter = design, CallLimiter(design.concurrency, design.budget)
        self.experiment = ExperimentState(design, self.limiter)
        self.between_rounds: Callable[[], Awaitable[None]] | None = None
        self.error: ReflexionError | None = None
        """The error that ended it, if that was not the fault of a single task."""
        self._workers, self._on_caller, self._fresh = workers, on_caller, fresh
        self._libraries = Libraries(self.experiment)
        self._stop_by: float | None = None
        self._tasks_without_reply: tuple[int, set[int]] = 0, set()

    async def run(self) -> None:
        work = asyncio.create_task(self._rounds())
        ending = asyncio.create_task(self._end_when_stopped(work))
        if seconds := self.design.budget.max_time:
            asyncio.get_running_loop().call_later(seconds, self._run_out_of_time)
        try:
            await work
        except asyncio.CancelledError:
            if not self.limiter.closed:
                raise
        except ReflexionError as error:
            self.error = error
        finally:
            ending.cancel()
            self._workers.close()
            self._libraries.close()
            self.design.note_what_the_runs_changed()
            self.experiment.end(str(self.error or self.limiter.closed or "It was interrupted."))

    def stop(self, reason: str) -> None:
        """Make no new call, and wait briefly for those under way. A second stop does not wait."""
        self._stop_by = time.monotonic() + (0 if self._stop_by else GRACE_SECONDS)
        self.limiter.close(reason)

    async def _end_when_stopped(self, work: asyncio.Task[None]) -> None:
        while not self._stop_by or (self.limiter.in_flight and time.monotonic() < self._stop_by):
            await asyncio.sleep(0.02)
        work.cancel()

    def _run_out_of_time(self) -> None:
        self.stop(f"--max-time {self.design.budget.max_time:g} is used up. Run it again to go on.")

    async def _rounds(self) -> None:
        experiment = self.experiment
        finished_before = await self._read_ledgers()
        _allow_open_files(
            self._tasks_at_once * (len(self.design.arms) + _FILES_BESIDE_JOURNALS) + _FILES_IN_USE
        )
        # These replay first, so that a budget which the other runs use up cannot cut them off.
        await self._run_all(finished_before.__contains__)
        if self.design.learns and len(finished_before) < self.design.size:
            # It may ask about a download, and Interrupt ends a question only on that thread.
            await self._on_caller(embedder)
        while not self.limiter.closed:
            experiment.round += 1
            await self._run_all(lambda index: index not in experiment.outcomes)
            has_more = experiment.round < max(arm.trials for arm in self.design.arms)
            if not (self.design.holds and experiment.partial and has_more) or self.limiter.closed:
                return
            # A resumed experiment may be further on than its first round.
            experiment.round = max(experiment.round, min(experiment.partial.values()))
            if self.between_rounds:
                experiment.status = "held"
                await self.between_rounds()
                experiment.status = "running"

    @property
    def _tasks_at_once(self) -> int:
        """More tasks than concurrent calls, so that the model is busy while some are checked.

        Replies often arrive together, so nearly every call has a task ready to follow it. Tasks
        with data get half as many spares, since each holds a copy in a sandbox of its own.
        """
        calls = self.design.concurrency
        has_data = any(facts.has_data for facts in self.design.facts)
        return calls + (calls // 2 if has_data else calls - 1)

    async def _run_all(self, is_wanted: Callable[[RunIndex], bool]) -> None:
        design = self.design
        # A batch is run in order. A task that learns must wait for all those before it.
        batches: Iterator[Iterable[list[RunIndex]]] = (
            map(design.runs_by_task, range(design.repeats))
            if design.learns
            else ([indexes] for indexes in design.runs_by_task())
        )
        await _all(
            [
                self._run_tasks_from(self._waiting(chain.from_iterable(batches), is_wanted))
                for _ in range(min(self._tasks_at_once, design.size))
            ]
        )

    async def _read_ledgers(self) -> set[RunIndex]:
        """Count what has been spent before, and return the runs that had finished."""
        design, finished, spent = self.design, set(), Usage()
        for count, indexes in enumerate(design.runs_by_task()):
            if count % 500 == 499:
                await asyncio.sleep(0)
            ledger = design.ledger(indexes[0])
            if self._fresh and ledger.folder.exists():
                async with ledger.in_use(self._id(indexes[0]), forgiving=True):
                    ledger.start_afresh([key for x in indexes for key in design.run_keys(x)])
            if not ledger.read():
                continue
            for index in indexes:
                key = design.run_key(index, ledger)
                spent += design.arms[index.arm].priced(ledger.paid.get(key, Usage()))
                stored = ledger.outcomes.get(key)
                if stored and stored.within(design.arms[index.arm].trials):
                    finished.add(index)
                if draft := drafts.load(ledger.draft_path(key)):
                    self.experiment.drafts[index] = draft
        self.limiter.count_from(spent)
        return finished

    def _waiting(
        self, tasks: Iterable[list[RunIndex]], is_wanted: Callable[[RunIndex], bool]
    ) -> Iterator[list[RunIndex]]:
        for indexes in tasks:
            if self.limiter.closed:
                return
            if wanted := list(filter(is_wanted, indexes)):
                yield wanted

    async def _run_tasks_from(self, waiting: Iterator[list[RunIndex]]) -> None:
        for indexes in waiting:
            ledger = self.design.ledger(indexes[0])
            seed = self.design.seed_for(indexes[0])
            task_runner = TaskRunner(
                experiment=self.experiment,
                shared=SharedCalls(
                    ledger=ledger, limiter=self.limiter, workers=self._workers, seed=seed
                ),
                libraries=self._libraries,
                on_caller=self._on_caller,
                on_error=self._stop_if_hopeless,
            )
            try:
                async with ledger.in_use(self._id(indexes[0])):
                    await task_runner.work(indexes)
            except CannotSave as error:
                self._stop_if_hopeless(indexes[0], error)

    def _stop_if_hopeless(self, index: RunIndex, error: ReflexionError) -> None:
        """Stop if nothing can be saved, or if several tasks in a row get no reply at all.

        That points to a bad key or server. A single failing task does not stop the experiment.
        """
        calls, tasks = self._tasks_without_reply
        tasks = (tasks if calls == self.limiter.spent.calls else set()) | {index.task}
        self._tasks_without_reply = self.limiter.spent.calls, tasks
        enough = min(_TASKS_BEFORE_GIVING_UP, len(self.design.cases))
        if (isinstance(error, CannotSave | NotAllowed) or len(tasks) >= enough) and not self.error:
            self.error = error
            self.stop(str(error))

    def _id(self, index: RunIndex) -> str:
        return self.design.secrets.mask(self.design.cases[index.task].id)


def _allow_open_files(count: int) -> None:
    """Raise the limit on open files. macOS allows 256, too few for many journals and sockets."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < count:
            with contextlib.suppress(OSError, ValueError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (min(count, hard % 2**63), hard))


async def _all(work: list[Awaitable[None]]) -> None:
    """Await all of `work`. Unlike a TaskGroup, raise the first error itself, not a group."""
    tasks = [asyncio.ensure_future(each) for each in work]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
