"""Runs the arms on one repeat of one task, and records their outcomes."""

import asyncio
import contextlib
import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from reflexnb.core import events as e
from reflexnb.core.errors import NotAllowed, ReflexionError
from reflexnb.core.records import Usage
from reflexnb.core.steering import Halt
from reflexnb.core.tools import OnCaller
from reflexnb.evaluators.written_tests import NoUsableTest
from reflexnb.experiments.design import AcceptUnchecked, RunIndex
from reflexnb.experiments.learning import Libraries
from reflexnb.experiments.ledger import CannotSave
from reflexnb.experiments.outcomes import Outcome, TrialScore, score
from reflexnb.experiments.scoring import Graded, Scorer
from reflexnb.experiments.sharing import SharedCalls, SharingDispatcher
from reflexnb.experiments.state import ExperimentState
from reflexnb.journal.store import Store
from reflexnb.models.retries import ModelUnavailable
from reflexnb.running.batch import BatchContext
from reflexnb.running.runner import Runner


@dataclass(kw_only=True)
class TaskRunner:
    experiment: ExperimentState
    shared: SharedCalls
    libraries: Libraries
    on_caller: OnCaller
    on_error: Callable[[RunIndex, ReflexionError], None]
    """Called with an error that may affect other tasks too, such as a refused key."""
    _graded: Graded = field(default_factory=dict)

    async def work(self, indexes: list[RunIndex]) -> None:
        design = self.experiment.design
        # Run the arms in turn if the task has data, since each would hold a copy in its sandbox.
        if design.concurrency == 1 or len(indexes) == 1 or design.facts[indexes[0].task].has_data:
            for index in indexes:
                await self._run_and_record(index)
        else:
            async with asyncio.TaskGroup() as group:
                for index in indexes:
                    group.create_task(self._run_and_record(index))

    async def _run_and_record(self, index: RunIndex) -> None:
        """Replay or make one run. An error becomes its outcome, and touches no other run."""
        experiment, ledger = self.experiment, self.shared.ledger
        key = experiment.design.run_key(index, ledger)
        trials = experiment.design.arms[index.arm].trials
        try:
            stored = ledger.outcomes.get(key)
            outcome = stored and stored.within(trials)
            if (not outcome or ledger.has_journal(key)) and not self.shared.limiter.closed:
                outcome = await self._outcome(index, key)
                if outcome and outcome != stored:
                    ledger.conclude(key, outcome)
        except Exception as error:
            if isinstance(error, ModelUnavailable | CannotSave | NotAllowed):
                self.on_error(index, error)
            kind = "" if isinstance(error, ReflexionError) else f"{type(error).__name__}: "
            log = experiment.live.get(index)
            spent = TrialScore(usage=log.state.usage if log and log.events else Usage())
            outcome = Outcome(
                points=(spent,), error=experiment.design.secrets.mask(f"{kind}{error}")
            )
        finally:
            log = experiment.live.get(index)
            if log and log.events:
                experiment.partial[index] = log.state.judged_trials
            experiment.live.pop(index, None)
        if outcome:
            experiment.outcomes[index] = outcome.within(trials) or outcome
            experiment.partial.pop(index, None)

    async def _outcome(self, index: RunIndex, key: str) -> Outcome | None:
        """Execute a run and score it. Returns None if it was stopped or waits for a round."""
        runner = await self._run(index, key, unchecked=self._went_unchecked(index, key))
        if isinstance(runner.error, NoUsableTest) and runner.reading.hidden.labels:
            # With no tests to give feedback, the first attempt is the answer.
            runner = await self._run(index, key, unchecked=True)
        if runner.error:
            raise runner.error
        state = runner.log.state
        assert state.end
        out_of_budget = state.end.cause == "budget"
        if state.status == "stopped" and not out_of_budget:
            return None
        with contextlib.closing(
            Scorer(self.experiment.design, index, runner, self._graded)
        ) as scorer:
            points = await score(runner.log.events, scorer.is_right)
        if out_of_budget:
            solved = bool(points) and points[-1].solved
            points = (*points[:-1], TrialScore(solved=solved, usage=state.usage))
        self.experiment.replayed += state.replayed
        if not state.plan.is_judged_by_person:
            self.experiment.without_own_feedback.add(index)
        if any(entry.source for entry in state.start.memory):
            self.experiment.with_lessons.add(index)
        return Outcome(
            points=points,
            by_model=not (state.plan.is_judged_by_person or state.plan.hidden_checks),
            over=state.passed or out_of_budget,
            edited=any(isinstance(event, e.MemoryEdited) for event in runner.log.events),
        )

    def _went_unchecked(self, index: RunIndex, key: str) -> bool:
        """Whether a stored run did without written tests, because none was usable."""
        design, ledger = self.experiment.design, self.shared.ledger
        if design.facts[index.task].has_visible:
            return False
        runs = Store(ledger.folder).runs_of(ledger.journals_key(key))
        best = (stored := next(runs, None)) and stored.state.best
        return bool(best and best.verdict and best.verdict.source == AcceptUnchecked.name)

    async def _run(self, index: RunIndex, key: str, unchecked: bool) -> Runner:
        experiment, design, ledger = self.experiment, self.experiment.design, self.shared.ledger
        facts = design.facts[index.task]
        dispatcher = SharingDispatcher(self.shared, design.arms[index.arm], key)
        batch = BatchContext(
            store=Store(ledger.folder),
            key=ledger.journals_key(key),
            dispatcher=dispatcher,
            secrets=copy.deepcopy(design.secrets),
            sandboxes=self.shared.workers,
            kind=facts.kind if facts.is_read_alike else None,
            library=partial(self.libraries.before, index) if design.learns else None,
        )
        runner = Runner(
            design.request(index, unchecked),
            self.on_caller,
            replay=True,
            warn=lambda text: self.on_error(index, CannotSave(text)),
            batch=batch,
        )

        async def hold() -> None:
            if len(runner.log.state.trials) >= experiment.round:
                raise Halt("interrupt", f"It is held after round {experiment.round}.")

        def on_event(event: e.Event) -> None:
            if isinstance(event, e.RunStarted):
                experiment.live[index] = runner.log

        runner.steering.between_trials = hold if design.holds else None
        runner.log.listeners += [on_event, dispatcher.on_event]
        try:
            await runner.run()
        finally:
            runner.log.listeners.clear()
        return runner
