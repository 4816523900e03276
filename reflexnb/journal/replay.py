"""Plays a stored run into a log, for as long as it still holds.

The loop then starts from wherever this stopped, and skips the steps that are already there.
"""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from reflexnb.core import events as e
from reflexnb.core.records import Reflection, Verdict
from reflexnb.core.steering import Steering
from reflexnb.journal.recorder import Recorder

Recheck = Callable[[str], Awaitable[Verdict]]

_EDITED = "you edited it."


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
        log = self.steering.log
        paused_after = self.first_pause - 1
        for place, event in enumerate(events):
            done = len(log.state.trials)
            if done > paused_after and self._is_pause(event):
                paused_after = done
                following = (x for x in events[place:] if isinstance(x, e.TrialStarted))
                if (next_trial := next(following, None)) and not await self._pause(next_trial):
                    self.edited = True
                    return False
            with self._keeping_edits(None) as is_new:
                await self._step()
                difference = await self._difference(event)
            if difference or is_new():
                self.edited = is_new()
                self.recorder.fork(difference or _EDITED)
                return False
            log.restore(event)
            if isinstance(event, e.Reflected | e.MemoryEdited):
                self.steering.editor.load(event.memory)
        self.recorder.catch_up()
        return True

    def _is_pause(self, event: e.Event) -> bool:
        between = self.steering.log.state.between_trials
        return (
            self.steering.will_pause and between and isinstance(event, (*e.EDITS, e.TrialStarted))
        )

    async def _pause(self, recorded: e.TrialStarted) -> bool:
        """Whether the person lets the recording go on."""
        steering, kept, parent = self.steering, _seen(recorded.memory), recorded.parent or 0
        with self._keeping_edits(kept) as is_new:
            offer = recorded.memory if kept != _seen(steering.editor.memory) else None
            resume = await steering.pause(offer=offer, parent=parent)
        if steering.wants_another_reflection:
            self.recorder.fork("you asked for another reflection.")
        elif steering.chosen_parent not in (None, parent):
            self.recorder.fork("you chose another branch.")
        elif is_new() or (resume.live and _seen(steering.editor.memory) != kept):
            self.recorder.fork(_EDITED)
        else:
            steering.chosen_parent = None
            return True
        return False

    async def _step(self) -> None:
        state = self.steering.log.state
        if state.trials and state.trials[-1].trajectory and not state.trials[-1].verdict:
            await self.steering.pause_if_stepping("evaluator")
        elif state.awaits_reflection:
            await self.steering.pause_if_stepping("reflector")

    @contextmanager
    def _keeping_edits(
        self, recorded: list[tuple[str, bool]] | None
    ) -> Iterator[Callable[[], bool]]:
        """Gives a test of whether there is a new edit. If the run is stopped, that is kept."""
        state, memory = self.steering.log.state, self.steering.editor.memory
        shown, tests = _seen(memory), state.tests

        def is_new() -> bool:
            return _seen(memory) not in (shown, recorded) or state.tests != tests

        try:
            yield is_new
        except BaseException:
            if is_new():
                self.recorder.fork(_EDITED)
            raise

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


def _seen(memory: Iterable[Reflection]) -> list[tuple[str, bool]]:
    return [(entry.text, entry.pinned) for entry in memory]
