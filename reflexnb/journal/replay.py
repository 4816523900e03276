"""Plays a stored run into a log, for as long as it still holds.

The loop then starts from wherever this stopped, and skips the steps that are already there.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from reflexnb.core import events as e
from reflexnb.core.memory import texts
from reflexnb.core.records import Reflection, Verdict
from reflexnb.core.steering import Steering
from reflexnb.journal.recorder import Recorder

Recheck = Callable[[str], Awaitable[Verdict]]


@dataclass(kw_only=True)
class Replay:
    steering: Steering
    recorder: Recorder
    recheck: Recheck | None
    recheck_hidden: Recheck | None
    first_pause: int = 1
    """The number of trials after which it is first worth pausing."""
    edited: bool = False
    """Whether it ended in a pause, with the person's own memory for the next trial."""

    async def play(self, events: Sequence[e.Event]) -> bool:
        """Whether it reached the end. If not, the run has forked."""
        log, memory = self.steering.log, self.steering.memory
        paused_after = self.first_pause - 1
        for place, event in enumerate(events):
            done = len(log.state.trials)
            if done > paused_after and self._is_pause(event):
                paused_after = done
                following = (x for x in events[place:] if isinstance(x, e.TrialStarted))
                if (next_trial := next(following, None)) and not await self._pause(
                    next_trial.memory
                ):
                    self.edited = True
                    return False
            if difference := await self._difference(event):
                self.recorder.fork(difference)
                return False
            log.restore(event)
            if isinstance(event, e.Reflected | e.MemoryEdited):
                memory[:] = event.memory
        self.recorder.catch_up()
        return True

    def _is_pause(self, event: e.Event) -> bool:
        between = self.steering.log.state.between_trials
        return (
            self.steering.will_pause and between and isinstance(event, (*e.EDITS, e.TrialStarted))
        )

    async def _pause(self, recorded: tuple[Reflection, ...]) -> bool:
        """Whether the person lets the recording go on."""
        state, memory = self.steering.log.state, self.steering.memory
        shown, kept, tests = texts(memory), texts(recorded), state.tests

        def is_new() -> bool:
            return texts(memory) not in (shown, kept) or state.tests != tests

        try:
            resume = await self.steering.pause(offer=recorded if kept != shown else None)
        except BaseException:
            if is_new():
                self.recorder.fork("you edited it.")  # Stopped, but the edit is kept.
            raise
        if not is_new() and (texts(memory) == kept or not resume.live):
            return True
        self.recorder.fork("you edited it.")
        return False

    async def _difference(self, event: e.Event) -> str:
        state = self.steering.log.state
        match event:
            case e.Judged(verdict=stored) if stored.checks and self.recheck:
                trial, recheck = state.trials[-1], self.recheck
            case e.HiddenJudged(verdict=stored) if state.best and self.recheck_hidden:
                trial, recheck = state.best, self.recheck_hidden
            case _:
                return ""
        assert trial.trajectory
        fresh = await recheck(trial.trajectory.answer)
        for old, new in zip(stored.checks, fresh.checks, strict=False):
            if old.passed != new.passed:
                return (
                    f"trial {trial.number} now {'passes' if new.passed else 'fails'} the check "
                    f"`{new.check.splitlines()[0][:80]}`, so its data or a library has changed."
                )
        return ""
