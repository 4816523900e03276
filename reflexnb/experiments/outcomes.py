"""What is kept of a finished run: how it would have scored had it ended after each trial."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from reflexnb.core import events as e
from reflexnb.core.records import Trial, Usage
from reflexnb.core.state import RunState


@dataclass(frozen=True, kw_only=True, slots=True)
class TrialScore:
    passed: bool = False
    """Whether an attempt had passed the run's own evaluator, hidden checks aside."""
    solved: bool = False
    """Whether the best answer so far is right, hidden checks included."""
    usage: Usage


@dataclass(frozen=True, kw_only=True, slots=True)
class Outcome:
    points: tuple[TrialScore, ...]
    """One score for each trial. Its usage is the total spent up to that trial's verdict."""
    over: bool = False
    """It passed or used up its budget, so allowing more trials would change nothing."""
    error: str = ""
    edited: bool = False
    """A person changed its memory."""
    by_model: bool = False
    """Only a model judged it, as a judge or by writing its tests."""

    def within(self, trials: int) -> "Outcome | None":
        """The outcome if only `trials` trials were allowed. None if the run must go on to tell."""
        if self.error or (len(self.points) < trials and not self.over):
            return None
        return self if len(self.points) <= trials else replace(self, points=self.points[:trials])

    @property
    def solved(self) -> bool:
        return not self.error and self.points[-1].solved

    @property
    def is_unchecked(self) -> bool:
        """Whether it counts as solved only because a model accepted the answer."""
        return self.solved and self.by_model

    @property
    def status(self) -> str:
        return "error" if self.error else "solved" if self.solved else "unsolved"


async def score(
    events: Sequence[e.Event], is_right: Callable[[Trial], Awaitable[bool]]
) -> tuple[TrialScore, ...]:
    """Score a finished run as it stood after each trial. The scores never reach a model."""
    start = events[0]
    assert isinstance(start, e.RunStarted)
    state, points = RunState.begin(start), list[TrialScore]()
    for place, event in enumerate(events[1:], 1):
        state.apply(event)
        following = events[place + 1] if place + 1 < len(events) else None
        is_settled = not isinstance(following, e.Rejudged)
        if isinstance(event, e.Judged | e.Rejudged) and is_settled and state.best:
            solved = await is_right(state.best)
            del points[len(state.trials) - 1 :]
            points.append(TrialScore(passed=state.passed, solved=solved, usage=state.usage))
    return tuple(points)
