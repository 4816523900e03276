"""Runs the arms on one repeat of one task, and records their outcomes."""

import asyncio
import contextlib
import copy
from collections.abc import Callable
from dataclasses import dataclass, field

from reflexnb.core import events as e
from reflexnb.core.errors import ReflexionError
from reflexnb.core.records import Usage
from reflexnb.core.steering import Halt
from reflexnb.core.tools import OnCaller
from reflexnb.evaluators.written_tests import NoUsableTest
from reflexnb.experiments.design import RunIndex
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
    on_caller: OnCaller
    on_error: Callable[[RunIndex, ReflexionError], None]
    """Hears of errors that may not be this task's own."""
    _graded: Graded = field(default_factory=dict)

    async def work(self, indexes: list[RunIndex]) -> None:
        design = self.experiment.design
        # Arms side by side would each hold a sandbox with a copy of the task's data.
        if design.concurrency == 1 or len(indexes) == 1 or design.facts[indexes[0].task].has_data:
            for index in indexes:
                await self._settle(index)
        else:
            async with asyncio.TaskGroup() as group:
                for index in indexes:
                    group.create_task(self._settle(index))

    async def _settle(self, index: RunIndex) -> None:
        """Whatever goes wrong in a run stays in that run."""
        experiment, ledger = self.experiment, self.shared.ledger
        key, trials = experiment.design.run_key(index), experiment.design.arms[index.arm].trials
        try:
            outcome = key in ledger.outcomes and ledger.outcomes[key].within(trials)
            if not outcome and not self.shared.limiter.closed:
                outcome = await self._outcome(index)
                if outcome:
                    ledger.conclude(key, outcome)
        except Exception as error:
            if isinstance(error, ModelUnavailable | CannotSave):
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
                experiment.partial[index] = sum(1 for trial in log.state.trials if trial.verdict)
            experiment.live.pop(index, None)
        if outcome:
            experiment.outcomes[index] = outcome.within(trials) or outcome
            experiment.partial.pop(index, None)

    async def _outcome(self, index: RunIndex) -> Outcome | None:
        """None if it was stopped or is held."""
        runner = await self._run(index)
        if isinstance(runner.error, NoUsableTest) and runner.reading.hidden.labels:
            # With nothing to steer by, the first attempt is the answer.
            runner = await self._run(index, unchecked=True)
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
        return Outcome(
            points=points,
            over=state.passed or out_of_budget,
            edited=any(isinstance(event, e.MemoryEdited) for event in runner.log.events),
        )

    async def _run(self, index: RunIndex, unchecked: bool = False) -> Runner:
        experiment, design, ledger = self.experiment, self.experiment.design, self.shared.ledger
        key, facts = design.run_key(index), design.facts[index.task]
        dispatcher = SharingDispatcher(self.shared, design.arms[index.arm], key)
        batch = BatchContext(
            store=Store(ledger.folder),
            key=ledger.journals_key(key),
            dispatcher=dispatcher,
            secrets=copy.deepcopy(design.secrets),
            sandboxes=self.shared.workers,
            kind=facts.kind if facts.is_read_alike else None,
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

        def hear(event: e.Event) -> None:
            if isinstance(event, e.RunStarted):
                experiment.live[index] = runner.log

        runner.steering.between_trials = hold if design.holds else None
        runner.log.listeners += [hear, dispatcher.hear]
        try:
            await runner.run()
        finally:
            runner.log.listeners.clear()
        return runner
