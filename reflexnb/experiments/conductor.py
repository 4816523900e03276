"""Carries an experiment out: takes in what is stored, runs the rest, and ends in good order."""

import asyncio
import contextlib
import sys
import time
from collections.abc import Awaitable, Callable, Iterator

from reflexnb.core.errors import ReflexionError
from reflexnb.core.records import Usage
from reflexnb.core.tools import OnCaller
from reflexnb.experiments.board import Board
from reflexnb.experiments.design import Design, Place
from reflexnb.experiments.gate import Gate
from reflexnb.experiments.ledger import CannotSave
from reflexnb.experiments.sharing import Pairing
from reflexnb.experiments.sitting import Sitting
from reflexnb.experiments.workers import Workers

GRACE_SECONDS = 10.0
"""How long a stop waits for the replies that are on their way."""

_TASKS_BEFORE_GIVING_UP = 3
_FILES_BESIDE_JOURNALS, _FILES_IN_USE = 4, 256


class Conductor:
    """Use it from its own event loop only."""

    def __init__(self, design: Design, workers: Workers, on_caller: OnCaller, fresh: bool) -> None:
        self.design, self.gate = design, Gate(design.concurrency, design.budget)
        self.board = Board(design, self.gate)
        self.between_rounds: Callable[[], Awaitable[None]] | None = None
        self.error: ReflexionError | None = None
        """What ended it, if that was no one task's fault."""
        self._workers, self._on_caller, self._fresh = workers, on_caller, fresh
        self._stop_by: float | None = None
        self._unserved: tuple[int, set[int]] = 0, set()

    async def run(self) -> None:
        work = asyncio.create_task(self._rounds())
        ending = asyncio.create_task(self._end_when_stopped(work))
        if seconds := self.design.budget.max_time:
            asyncio.get_running_loop().call_later(seconds, self._run_out_of_time)
        try:
            await work
        except asyncio.CancelledError:
            if not self.gate.closed:
                raise
        except ReflexionError as error:
            self.error = error
        finally:
            ending.cancel()
            self._workers.close()
            self.design.note_what_the_runs_changed()
            self.board.end(str(self.error or self.gate.closed or "It was interrupted."))

    def stop(self, reason: str) -> None:
        """Replies that are on their way have a while to land, unless it is asked twice."""
        self._stop_by = time.monotonic() + (0 if self._stop_by else GRACE_SECONDS)
        self.gate.close(reason)

    async def _end_when_stopped(self, work: asyncio.Task[None]) -> None:
        while not self._stop_by or (self.gate.in_flight and time.monotonic() < self._stop_by):
            await asyncio.sleep(0.02)
        work.cancel()

    def _run_out_of_time(self) -> None:
        self.stop(f"--max-time {self.design.budget.max_time:g} is used up. Run it again to go on.")

    async def _rounds(self) -> None:
        board = self.board
        await self._take_stock()
        # A few more tasks than calls, so that checking one does not leave the model idle.
        width = self.design.concurrency + self.design.concurrency // 2
        _allow_open_files(width * (len(self.design.arms) + _FILES_BESIDE_JOURNALS) + _FILES_IN_USE)
        while not self.gate.closed:
            board.round += 1
            waiting = self._unfinished()
            await _all([self._take_from(waiting) for _ in range(min(width, self.design.size))])
            has_more = board.round < max(arm.trials for arm in self.design.arms)
            if not (self.design.holds and board.partial and has_more) or self.gate.closed:
                return
            board.round = max(board.round, min(board.partial.values()))  # If it was resumed.
            if self.between_rounds:
                board.status = "held"
                await self.between_rounds()
                board.status = "running"

    async def _take_stock(self) -> None:
        design, board, spent = self.design, self.board, Usage()
        for count, places in enumerate(design.pairings()):
            ledger, keys = design.ledger(places[0]), list(map(design.run_key, places))
            if self._fresh and ledger.folder.exists():
                async with ledger.in_use(self._id(places[0]), forgiving=True):
                    ledger.start_afresh(keys)
            ledger.read()
            for place, key in zip(places, keys, strict=True):
                spent += design.arms[place.arm].priced(ledger.paid.get(key, Usage()))
                stored = ledger.outcomes.get(key)
                if outcome := stored and stored.within(design.arms[place.arm].trials):
                    board.outcomes[place] = outcome
            if count % 500 == 499:
                await asyncio.sleep(0)
        board.stored = len(board.outcomes)
        self.gate.count_from(spent)

    def _unfinished(self) -> Iterator[list[Place]]:
        for places in self.design.pairings():
            if self.gate.closed:
                return
            if left := [place for place in places if place not in self.board.outcomes]:
                yield left

    async def _take_from(self, waiting: Iterator[list[Place]]) -> None:
        for places in waiting:
            ledger = self.design.ledger(places[0])
            seed = self.design.seed_for(places[0])
            sitting = Sitting(
                board=self.board,
                pairing=Pairing(ledger=ledger, gate=self.gate, workers=self._workers, seed=seed),
                on_caller=self._on_caller,
                on_error=self._consider,
            )
            try:
                async with ledger.in_use(self._id(places[0])):
                    await sitting.work(places)
            except CannotSave as error:
                self._consider(places[0], error)

    def _consider(self, place: Place, error: ReflexionError) -> None:
        """A bad key would otherwise fail every task in turn, and one bad task must stop nothing."""
        calls, tasks = self._unserved
        tasks = (tasks if calls == self.gate.spent.calls else set()) | {place.task}
        self._unserved = self.gate.spent.calls, tasks
        enough = min(_TASKS_BEFORE_GIVING_UP, len(self.design.cases))
        if (isinstance(error, CannotSave) or len(tasks) >= enough) and not self.error:
            self.error = error
            self.stop(str(error))

    def _id(self, place: Place) -> str:
        return self.design.secrets.mask(self.design.cases[place.task].id)


def _allow_open_files(count: int) -> None:
    """The usual limit, 256 on macOS, is less than a wide experiment's journals and sockets."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < count:
            with contextlib.suppress(OSError, ValueError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (min(count, hard % 2**63), hard))


async def _all(work: list[Awaitable[None]]) -> None:
    """Unlike a TaskGroup, this raises the first error as it is."""
    tasks = [asyncio.ensure_future(each) for each in work]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
