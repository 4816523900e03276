"""Carries out one order: replays what is stored, runs the loop, and ends the run in good order."""

import asyncio
import contextlib
import os
from collections.abc import Callable
from dataclasses import dataclass, replace

from reflexnb.api.identity import cell_key
from reflexnb.api.order import Order
from reflexnb.api.reading.files import allowed_files
from reflexnb.api.reading.task import read_task
from reflexnb.api.wiring import OnCaller, wire
from reflexnb.core import events as e
from reflexnb.core.errors import ReflexionError
from reflexnb.core.log import Log
from reflexnb.core.loop import reflexion
from reflexnb.core.memory import Memory, new_id, texts
from reflexnb.core.protocols import Model
from reflexnb.core.records import Reflection
from reflexnb.core.secrets import Secrets
from reflexnb.core.state import RunState
from reflexnb.core.steering import Halt, Steering
from reflexnb.core.steps import Steps
from reflexnb.journal import branches
from reflexnb.journal.lines import Stored
from reflexnb.journal.recorder import Recorder
from reflexnb.journal.replay import Replay
from reflexnb.journal.store import Store, now
from reflexnb.models.local.model import LocalModel


@dataclass(frozen=True, kw_only=True)
class Reopening:
    """A stored run that the person has asked to go on with."""

    stored: Stored
    memory: tuple[Reflection, ...] | None = None
    """As they have edited it since."""
    first_pause: int | None = None
    """The trial from which its replay pauses too. With None, only at its end."""


class Runner:
    """Building one reads the task and finds any stored run. It raises before anything is shown."""

    def __init__(
        self,
        order: Order,
        on_caller: OnCaller,
        *,
        replay: bool = False,
        reopening: Reopening | None = None,
        warn: Callable[[str], None] | None = None,
    ) -> None:
        self.order, self.options, self.reopening = order, order.options, reopening
        self.log = Log(Secrets(os.environ, order.variables))
        self.reading = read_task(
            order.text,
            order.checks,
            variables=order.variables,
            secrets=self.log.secrets,
            targets=self.options.target,
            made_before=order.made_before,
            files=allowed_files(self.options.allow_read),
            first_line=order.first_line,
        )
        self.wiring = wire(order, self.reading, self.log, on_caller, self._agree_to_download)
        self.memory = Memory() if self.options.memory is None else self.options.memory
        self.steering = Steering(self.log, self.memory)
        self.person_present = False
        self.error: ReflexionError | None = None
        self.source = reopening.stored if reopening else self._find_stored(replay)
        self.trials = self._trials_allowed()
        plan = replace(self.wiring.plan, trials=self.trials)
        self.recorder = Recorder(self.log, plan, self.source, warn or self.log.note)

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
            if self.wiring.checks:
                self.wiring.checks.close()
            self.steering.take_edits()
            self.log.emit(ending)
            self.recorder.close()

    def _find_stored(self, replay: bool) -> Stored | None:
        # With no checks to run again, only the inputs' content can show that they have changed.
        inputs = {} if self.reading.task.checks else self.reading.inputs
        typed = {name: getattr(self.options, name) for name in self.order.typed}
        text, checks = self.log.secrets.scrub((self.order.text, self.order.checks))
        self._key = cell_key(text, checks, typed, inputs)
        named = self.options.memory
        if replay and (found := branches.run_to_replay(Store().runs_of(self._key), named)):
            return found
        if named is not None:
            foreign = branches.without_own(named, Store().runs_of(self._key, skip_damaged=True))
            named[:] = [entry for entry in named if entry in foreign or entry.pinned]
        return None

    def _trials_allowed(self) -> int:
        if not self.reopening:
            return self.options.trials
        state = self.reopening.stored.state
        judged = sum(1 for trial in state.trials if trial.verdict)
        if "trials" in self.order.typed:
            return judged + self.options.trials
        return max(state.plan.trials, judged + 1)

    def _begin(self) -> None:
        if self.source:
            start = self.source.events[0]
            assert isinstance(start, e.RunStarted)
            self.memory.size = start.memory_size
            self.memory[:] = start.memory
            self.log.restore(start)
            self.log.emit(e.Replaying(live_model=self.wiring.plan.model))
            return
        self._apply_memory_options()
        self.log.emit(
            e.RunStarted(
                id=new_id(),
                key=self._key,
                created=now(),
                plan=self.wiring.plan,
                text=self.order.text,
                checks=self.order.checks,
                options=self.order.stored_options(),
                memory=tuple(self.memory),
                memory_size=self.memory.size,
            )
        )

    def _apply_memory_options(self) -> None:
        if self.options.memory_size is not None:
            self.memory.size = self.options.memory_size
        self.memory.extend(
            t for t in dict.fromkeys(self.options.remember) if t not in texts(self.memory)
        )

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
        wiring = self.wiring
        if wiring.checks:
            self.log.emit(e.Waiting(message="Preparing the checks"))
            await wiring.checks.open()
        steps = Steps(
            actor=wiring.actor,
            evaluator=wiring.evaluator,
            reflector=wiring.reflector,
            steering=self.steering,
            trials=self.trials,
        )
        if self.source:
            steps.just_paused = await self._replay(self.source)
        clock = asyncio.create_task(self._keep_time())
        try:
            await reflexion(self.reading.task, steps)
        finally:
            clock.cancel()

    async def _replay(self, source: Stored) -> bool:
        """Whether it ended with the person leaving a pause."""
        checks, reopening, stored = self.wiring.checks, self.reopening, source.state
        if self.steering.will_pause:
            for model in self.wiring.models.values():
                if isinstance(model, LocalModel):
                    with contextlib.suppress(ReflexionError):  # It may never be needed.
                        model.warm_up()
        passed = any(trial.verdict and trial.verdict.passed for trial in stored.trials)
        first_pause = reopening.first_pause if reopening else 1
        replay = Replay(
            steering=self.steering,
            recorder=self.recorder,
            recheck=checks.evaluate_visible if checks else None,
            recheck_hidden=checks.evaluate_hidden if checks and passed else None,
            first_pause=len(stored.trials) + 1 if first_pause is None else first_pause,
        )
        reached_end = await replay.play(source.events[1:])
        if reached_end and not reopening:
            await self._respect_ending(stored)
        if reopening:
            if reopening.memory is not None:
                self.memory[:] = reopening.memory
            self._apply_memory_options()
            if self.steering.pause_every_trial and not self.log.state.trials and not replay.edited:
                self.steering.held = True  # A fork from the very start pauses before trial 1.
        self.steering.take_edits()
        return replay.edited

    async def _respect_ending(self, stored: RunState) -> None:
        """What was interrupted is picked up. What ran out or was stopped goes on only if asked."""
        last, end = stored.trials[-1] if stored.trials else None, stored.end
        if not (last and end and stored.best) or (last.verdict and last.verdict.passed):
            return
        if self.trials > stored.plan.trials or not (
            end.status == "unsolved" or end.cause == "person"
        ):
            return
        if self.steering.will_pause and not last.reflection:
            await self.steering.pause(
                question=f"The stored run ends here. Go on with {self.wiring.plan.model}?"
            )
        elif not self.steering.will_pause and end.cause == "person":
            raise Halt("person", end.reason)

    async def _agree_to_download(self, model: Model) -> None:
        """Someone who was watching a replay did not ask for gigabytes."""
        if self.source and self.person_present and isinstance(model, LocalModel) and model.download:
            await self.steering.pause(question=f"Going live downloads {model.download}. Go on?")

    async def _keep_time(self) -> None:
        budget = self.wiring.budget
        while (left := budget.seconds_left(self.log)) is not None:
            if not left and not self.log.state.replayed:
                return self.steering.halt(budget.out_of_time())
            await asyncio.sleep(max(left, 0.01) if left else 0.05)
        return None

    async def _conclude(self) -> e.RunEnded:
        state, checks = self.log.state, self.wiring.checks
        best = state.best
        assert best
        assert best.verdict
        assert best.trajectory
        if checks and checks.hidden.labels and not state.hidden:
            self.log.emit(e.Waiting(message="Running the hidden checks"))
            self.log.emit(
                e.HiddenJudged(verdict=await checks.evaluate_hidden(best.trajectory.answer))
            )
        if not best.verdict.passed:
            count = len(state.trials)
            return e.RunEnded(status="unsolved", reason=f"No trial of {count} passed.")
        if state.hidden and not state.hidden.passed:
            failed = sum(not check.passed for check in state.hidden.checks)
            reason = f"Trial {best.number} passed the visible checks and failed {failed} hidden."
            return e.RunEnded(status="unsolved", reason=reason)
        return e.RunEnded(status="solved")
