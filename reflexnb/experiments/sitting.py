"""Runs the arms on one repeat of one task, and records their outcomes."""

import asyncio
import contextlib
import copy
from collections.abc import Callable
from dataclasses import dataclass, field

from reflexnb.api.runner import Runner
from reflexnb.api.venue import Venue
from reflexnb.core import events as e
from reflexnb.core.errors import ReflexionError
from reflexnb.core.records import Usage
from reflexnb.core.steering import Halt
from reflexnb.core.tools import OnCaller
from reflexnb.evaluators.written_tests import NoUsableTest
from reflexnb.experiments.board import Board
from reflexnb.experiments.design import Place
from reflexnb.experiments.ledger import CannotSave
from reflexnb.experiments.marking import Graded, Marker
from reflexnb.experiments.outcomes import Outcome, Point, score
from reflexnb.experiments.sharing import PairedLine, Pairing
from reflexnb.journal.store import Store
from reflexnb.models.retries import ModelUnavailable


@dataclass(kw_only=True)
class Sitting:
    board: Board
    pairing: Pairing
    on_caller: OnCaller
    on_error: Callable[[Place, ReflexionError], None]
    """Hears of errors that may not be this task's own."""
    _graded: Graded = field(default_factory=dict)

    async def work(self, places: list[Place]) -> None:
        design = self.board.design
        # Arms side by side would each hold a sandbox with a copy of the task's data.
        if design.concurrency == 1 or len(places) == 1 or design.traits[places[0].task].has_data:
            for place in places:
                await self._settle(place)
        else:
            async with asyncio.TaskGroup() as group:
                for place in places:
                    group.create_task(self._settle(place))

    async def _settle(self, place: Place) -> None:
        """Whatever goes wrong in a run stays in that run."""
        board, ledger = self.board, self.pairing.ledger
        key, trials = board.design.run_key(place), board.design.arms[place.arm].trials
        try:
            outcome = key in ledger.outcomes and ledger.outcomes[key].within(trials)
            if not outcome and not self.pairing.gate.closed:
                outcome = await self._outcome(place)
                if outcome:
                    ledger.conclude(key, outcome)
        except Exception as error:
            if isinstance(error, ModelUnavailable | CannotSave):
                self.on_error(place, error)
            kind = "" if isinstance(error, ReflexionError) else f"{type(error).__name__}: "
            log = board.live.get(place)
            spent = Point(usage=log.state.usage if log and log.events else Usage())
            outcome = Outcome(points=(spent,), error=board.design.secrets.mask(f"{kind}{error}"))
        finally:
            log = board.live.get(place)
            if log and log.events:
                board.partial[place] = sum(1 for trial in log.state.trials if trial.verdict)
            board.live.pop(place, None)
        if outcome:
            board.outcomes[place] = outcome.within(trials) or outcome
            board.partial.pop(place, None)

    async def _outcome(self, place: Place) -> Outcome | None:
        """None if it was stopped or is held."""
        runner = await self._run(place)
        if isinstance(runner.error, NoUsableTest) and runner.reading.hidden.labels:
            # With nothing to steer by, the first attempt is the answer.
            runner = await self._run(place, hand_in=True)
        if runner.error:
            raise runner.error
        state = runner.log.state
        assert state.end
        out_of_budget = state.end.cause == "budget"
        if state.status == "stopped" and not out_of_budget:
            return None
        with contextlib.closing(Marker(self.board.design, place, runner, self._graded)) as marker:
            points = await score(runner.log.events, marker.is_right)
        if out_of_budget:
            solved = bool(points) and points[-1].solved
            points = (*points[:-1], Point(solved=solved, usage=state.usage))
        return Outcome(
            points=points,
            over=state.passed or out_of_budget,
            edited=any(isinstance(event, e.MemoryEdited) for event in runner.log.events),
        )

    async def _run(self, place: Place, hand_in: bool = False) -> Runner:
        board, design, ledger = self.board, self.board.design, self.pairing.ledger
        key = design.run_key(place)
        line = PairedLine(self.pairing, design.arms[place.arm], key)
        venue = Venue(
            store=Store(ledger.folder),
            key=ledger.journals_key(key),
            line=line,
            secrets=copy.deepcopy(design.secrets),
            sandboxes=self.pairing.workers,
            reading=design.traits[place.task].reading,
        )
        runner = Runner(
            design.order(place, hand_in),
            self.on_caller,
            replay=True,
            warn=lambda text: self.on_error(place, CannotSave(text)),
            venue=venue,
        )

        async def hold() -> None:
            if len(runner.log.state.trials) >= board.round:
                raise Halt("interrupt", f"It is held after round {board.round}.")

        def hear(event: e.Event) -> None:
            if isinstance(event, e.RunStarted):
                board.live[place] = runner.log

        runner.steering.between_trials = hold if design.holds else None
        runner.log.listeners += [hear, line.hear]
        try:
            await runner.run()
        finally:
            runner.log.listeners.clear()
        return runner
