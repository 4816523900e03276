"""An experiment's current state. Its runs write it, and displays read it from another thread."""

import time
from dataclasses import dataclass, field
from typing import Literal

from reflexnb.core.log import Log
from reflexnb.core.records import UNCOUNTED, Usage
from reflexnb.experiments.design import Design, RunIndex
from reflexnb.experiments.drafts import Draft
from reflexnb.experiments.limiter import CallLimiter
from reflexnb.experiments.outcomes import Outcome

Status = Literal["running", "held", "finished", "stopped"]


@dataclass
class ExperimentState:
    design: Design
    limiter: CallLimiter
    outcomes: dict[RunIndex, Outcome] = field(default_factory=dict)
    partial: dict[RunIndex, int] = field(default_factory=dict)
    """For a run that was stopped or is held, the number of trials that it has failed."""
    live: dict[RunIndex, Log] = field(default_factory=dict)
    drafts: dict[RunIndex, Draft] = field(default_factory=dict)
    """Edits that wait for Resume. Once the stored ones are read, only the display changes them."""
    without_own_feedback: set[RunIndex] = field(default_factory=set)
    """The finished runs whose trials no check of the person's judged, hidden checks aside."""
    with_lessons: set[RunIndex] = field(default_factory=set)
    """The finished runs that began with recalled lessons."""
    replayed: int = 0
    """How many outcomes came from stored runs, with no new call."""
    status: Status = "running"
    reason: str = ""
    round: int = 0
    _began: float = field(default_factory=time.monotonic)
    _ended: float | None = None

    @property
    def spent(self) -> Usage:
        has_own_actor = any(arm.has_own_actor for arm in self.design.arms)
        if has_own_actor and any(x.points[-1].usage.uncounted for x in self.outcomes.values()):
            return self.limiter.spent + UNCOUNTED
        return self.limiter.spent

    @property
    def waiting(self) -> str:
        """What is delaying the experiment, or ""."""
        limiter = self.limiter
        if self.status != "running":
            return ""
        if limiter.closed:
            return "Stopping once the replies on their way have come"
        if limiter.is_slowed:
            return f"Rate limited: {int(limiter.allowed)} of {limiter.concurrency} calls at once"
        return ""

    @property
    def seconds(self) -> float:
        return (self._ended or time.monotonic()) - self._began

    @property
    def seconds_left(self) -> float | None:
        """Estimated from the runs made so far. None before there are any, or if it has pauses."""
        done = len(self.outcomes) - self.replayed
        if self.status != "running" or self.design.holds or done < len(self.design.arms):
            return None
        return self.seconds / done * (self.design.size - len(self.outcomes))

    def end(self, reason: str) -> None:
        is_complete = len(self.outcomes) == self.design.size
        self.status, self.reason = ("finished", "") if is_complete else ("stopped", reason)
        self._ended = time.monotonic()
