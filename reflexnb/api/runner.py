"""Carries out one order: replays what is stored, runs the loop, and ends the run in good order."""

import asyncio
import os
from collections.abc import Callable
from dataclasses import replace

from reflexnb.api.finding import Finder
from reflexnb.api.order import Order
from reflexnb.api.reopening import Reopening, catch_up, trials_allowed
from reflexnb.api.venue import Venue
from reflexnb.api.wiring.assembly import wire
from reflexnb.core import events as e
from reflexnb.core.errors import OptionError, ReflexionError, StorageError
from reflexnb.core.log import Log
from reflexnb.core.loop import reflexion
from reflexnb.core.memory import Memory, new_id, texts
from reflexnb.core.protocols import Model
from reflexnb.core.records import Reflection
from reflexnb.core.secrets import Secrets
from reflexnb.core.steering import Halt, Steering
from reflexnb.core.steps import Steps
from reflexnb.core.strategies import STRATEGIES
from reflexnb.core.tools import OnCaller
from reflexnb.evaluators.human import NOBODY_THERE
from reflexnb.journal import branches
from reflexnb.journal.library import Library
from reflexnb.journal.recall import keep_lessons, recalled
from reflexnb.journal.recorder import Recorder
from reflexnb.journal.store import now
from reflexnb.models.local.model import LocalModel
from reflexnb.views import summary


class Runner:
    """Building one reads the task and finds any stored run. It raises before anything is shown."""

    def __init__(
        self,
        order: Order,
        on_caller: OnCaller,
        *,
        replay: bool = False,
        reopening: Reopening | None = None,
        person_present: bool = False,
        warn: Callable[[str], None] | None = None,
        venue: Venue | None = None,
    ) -> None:
        self.order, self.options, self.reopening = order, order.options, reopening
        self.log = Log((venue and venue.secrets) or Secrets(os.environ, order.variables))
        self.memory = Memory() if self.options.memory is None else self.options.memory
        self.steering = Steering(self.log, self.memory)
        self.steering.person_present = person_present
        self.steering.pause_every_trial = person_present and (self.options.pause or bool(reopening))
        self.wiring = wire(order, self.steering, on_caller, self._agree_to_download, venue)
        self.reading = self.wiring.reading
        self.finder = Finder(order, self.wiring, self.log.secrets, venue)
        self.source = reopening.stored if reopening else self.finder.stored_run(replay)
        if self.options.evaluator == "human" and not person_present and not self.source:
            raise OptionError(NOBODY_THERE)
        trials = trials_allowed(order, reopening, person_present)
        self.plan = replace(self.wiring.plan, trials=trials, reopened=bool(reopening))
        self.recorder = Recorder(
            self.log, self.plan, self.source, warn or self.log.note, self.finder.store
        )
        self.error: ReflexionError | None = None
        self._warn, self._fills_library = warn or self.log.note, not venue
        self._recalled = self._recall()
        self._known_trials = 0
        # A named memory that has been through the stored run may have moved on since.
        moved_on = self.source and branches.has_been_through(self.memory, self.source.state)
        self._own_memory = (tuple(self.memory), self.memory.size) if moved_on else None

    async def run(self) -> None:
        """Leaves a ReflexionError in `error` and does not raise it."""
        self._begin()
        ending = e.RunEnded(status="stopped", cause="interrupt", reason="It was interrupted.")
        try:
            ending = await self._work()
        except Halt as halt:
            ending = e.RunEnded(status="stopped", cause=halt.cause, reason=halt.reason)
        except ReflexionError as error:
            self.error = type(error)(self.log.secrets.mask(str(error)))
            ending = e.RunEnded(status="error", reason=str(self.error))
        except Exception as error:
            ending = e.RunEnded(status="error", reason=f"{type(error).__name__}: {error}")
            raise
        finally:
            self.wiring.closing.close()
            self.steering.take_edits()
            self.log.emit(ending)
            self._keep_lessons()
            self.recorder.close()
            if self._own_memory and self.log.state.replayed:
                self.memory.size = self._own_memory[1]
                self.memory[:] = self._own_memory[0]

    def _begin(self) -> None:
        if self.source:
            start = self.source.events[0]
            assert isinstance(start, e.RunStarted)
            self.memory.size = start.memory_size
            self.memory[:] = start.memory
            self.log.restore(start)
            self.log.emit(e.Replaying(live_model=self.plan.model))
            return
        published = STRATEGIES[self.options.strategy].memory_size(self.reading.task)
        self.memory.size = published or self.memory.size
        self.memory[:] = [entry for entry in self.memory if not entry.source]
        self._apply_memory_options()
        self.log.emit(
            e.RunStarted(
                id=new_id(),
                key=self.finder.key,
                created=now(),
                plan=self.plan,
                text=self.order.text,
                checks=self.order.checks,
                repair=self.order.repair,
                options=self.order.stored_options(),
                memory=tuple(self.memory),
                memory_size=self.memory.size,
            )
        )

    def _recall(self) -> list[Reflection]:
        had = self.source.state.start.options.get("recall") if self.source else None
        is_new = not self.source or (
            self.reopening and self.order.typed.get("recall") and had != self.options.recall
        )
        if not is_new or not self.options.recall:
            return []
        return recalled(Library(), self.reading.task, self.options.recall, self.finder.key)

    def _keep_lessons(self) -> None:
        state = self.log.state
        if not self._fills_library or state.replayed or not self.recorder.stored.path:
            return
        try:
            keep_lessons(Library(), state, summary.title(state), self._known_trials)
        except StorageError as error:
            self._warn(f"This run's reflections were not added to the library: {error}")

    def _apply_memory_options(self) -> None:
        if self.options.memory_size is not None:
            self.memory.size = self.options.memory_size
        self.memory[:0] = [x for x in self._recalled if x.text not in texts(self.memory)]
        told = dict.fromkeys(self.options.remember)
        self.memory.extend(text for text in told if text not in texts(self.memory))

    async def _work(self) -> e.RunEnded:
        try:
            await self.steering.until_halted(self._trials())
        except Halt as halt:
            trials = self.log.state.trials
            used_up = len(trials) >= self.log.state.plan.trials and trials[-1].verdict
            if halt.cause != "person" or not used_up:
                raise
        return await self._conclude()

    async def _trials(self) -> None:
        wiring, written = self.wiring, self.wiring.judges.written
        if wiring.judges.checks:
            self.log.emit(e.Waiting(message="Preparing the checks"))
            await wiring.judges.checks.open()
        steps = Steps(
            actor=wiring.actor,
            evaluator=wiring.evaluator,
            reflector=wiring.reflector,
            steering=self.steering,
            trials=self.plan.trials,
            means=wiring.cast.means,
            reconsider=written.reconsider if written else None,
            just_paused=await self._replay(),
        )
        clock = asyncio.create_task(self._keep_time())
        try:
            if written:
                await written.write()
            await reflexion(self.reading.task, steps)
        finally:
            clock.cancel()

    async def _replay(self) -> bool:
        """Whether it ended with the person leaving a pause."""
        if not self.source:
            return False
        edited = await catch_up(
            self.source, self.reopening, self.wiring, self.plan, self.steering, self.recorder
        )
        state = self.log.state
        self._known_trials = sum(1 for trial in state.trials if trial.verdict)
        if self.reopening and self.reopening.memory is not None:
            self.memory[:] = self.reopening.memory
        elif self._own_memory and state.replayed and not state.passed:
            self.memory[:] = self._own_memory[0]
        if self.reopening and not state.passed:
            self._apply_memory_options()
            if self.steering.pause_every_trial and not state.trials and not edited:
                self.steering.held = True  # A fork from the very start pauses before trial 1.
        self.steering.take_edits()
        return edited

    async def _agree_to_download(self, model: Model) -> None:
        """Someone who was watching a replay did not ask for gigabytes."""
        watching = self.source and self.steering.person_present
        if watching and isinstance(model, LocalModel) and model.download:
            await self.steering.pause(question=f"Going live downloads {model.download}. Go on?")

    async def _keep_time(self) -> None:
        budget = self.wiring.budget
        while (left := budget.seconds_left(self.log)) is not None:
            if not left and not self.log.state.replayed:
                self.steering.halt(budget.out_of_time())
                return
            await asyncio.sleep(max(left, 0.01))

    async def _conclude(self) -> e.RunEnded:
        state, checks = self.log.state, self.wiring.judges.checks
        best = state.best
        assert best
        assert best.trajectory
        if checks and checks.hidden.labels and not state.hidden:
            self.log.emit(e.Waiting(message="Running the hidden checks"))
            verdict = await checks.evaluate_hidden(best.trajectory.answer)
            self.log.emit(e.HiddenJudged(verdict=verdict))
        if not state.passed and state.plan.improves_a_prompt:
            return e.RunEnded(status="unsolved", reason="No prompt got every example right.")
        if not state.passed:
            return e.RunEnded(status="unsolved", reason=f"No trial of {len(state.trials)} passed.")
        if state.hidden and not state.hidden.passed:
            failed = sum(not check.passed for check in state.hidden.checks)
            reason = f"Trial {best.number} passed, and then failed {failed} of the hidden checks."
            return e.RunEnded(status="unsolved", reason=reason)
        return e.RunEnded(status="solved")
