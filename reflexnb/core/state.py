"""A run's state: the fold of its events."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from reflexnb.core import events as e
from reflexnb.core.memory import Memory, restore, write
from reflexnb.core.records import Plan, Reflection, Reply, Role, Status, Trial, Usage, Verdict


@dataclass
class RunState:
    start: e.RunStarted
    id: str
    plan: Plan
    model: str
    memory: tuple[Reflection, ...]
    history: dict[tuple[str, str], Reflection] = field(default_factory=dict)
    drafts: dict[str, str] = field(default_factory=dict)
    """Typing that memory has not taken in yet."""
    trials: list[Trial] = field(default_factory=list)
    requests: dict[int, list[e.ModelAsked]] = field(default_factory=dict)
    unused_reply: Reply | None = None
    """A reply that was paid for but whose step did not finish."""
    usage_by_role: dict[Role, Usage] = field(default_factory=dict)
    hidden: Verdict | None = None
    notes: list[str] = field(default_factory=list)
    end: e.RunEnded | None = None
    replayed: bool = False

    @classmethod
    def begin(cls, start: e.RunStarted) -> "RunState":
        state = cls(start, start.id, start.plan, start.plan.model, ())
        state.notes += start.plan.notes
        state._remember(start.memory)
        return state

    @property
    def status(self) -> Status:
        return self.end.status if self.end else "running"

    @property
    def usage(self) -> Usage:
        return sum(self.usage_by_role.values(), Usage())

    @property
    def best(self) -> Trial | None:
        """The trial that passed, or else scored highest: the earliest, on a tie."""
        ranked = [
            (trial.verdict.passed, trial.verdict.score, not trial.trajectory.fault, -trial.number)
            for trial in self.trials
            if trial.verdict and trial.trajectory
        ]
        return self.trials[-max(ranked)[-1] - 1] if ranked else None

    def to_memory(self) -> Memory:
        memory = restore(Memory(size=self.start.memory_size), self.memory, self.history.values())
        for id_, text in self.drafts.items():
            write(memory, id_, text)
        return memory

    def can_follow(self, event: e.Event) -> bool:
        """Whether a stored event makes sense at this point."""
        last = self.trials[-1] if self.trials else None
        match event:
            case e.TrialStarted(number=number, parent=parent):
                return number == len(self.trials) + 1 and 0 <= (parent or 0) < number
            case e.ModelAsked() | e.ModelReplied() | e.Acted():
                return last is not None
            case e.Judged():
                return bool(last and last.trajectory)
            case e.Reflected() | e.HiddenJudged():
                return bool(last and last.verdict)
            case e.RunEnded(status="solved"):
                return bool(self.best and self.best.verdict and self.best.verdict.passed)
        return not isinstance(event, e.RunStarted)

    def apply(self, event: e.Event) -> None:
        match event:
            case e.TrialStarted(number=number, parent=parent, memory=memory):
                self.trials.append(Trial(number=number, parent=parent, memory=memory))
                self.hidden = None
                self.drafts.clear()
            case e.ModelAsked():
                self.requests.setdefault(len(self.trials), []).append(event)
                if event.role == "actor":
                    self.model = event.model
            case e.ModelReplied(role=role, reply=reply):
                self.usage_by_role[role] = self.usage_by_role.get(role, Usage()) + reply.usage
                self._update_trial(usage=self.trials[-1].usage + reply.usage)
                self.unused_reply = reply
            case e.Acted(trajectory=trajectory):
                self._update_trial(trajectory=trajectory)
                self.unused_reply = None
            case e.Judged(verdict=verdict):
                acted = self.trials[-1].trajectory
                printed = acted and replace(acted, output=verdict.output)
                self._update_trial(verdict=verdict, trajectory=printed)
            case e.Reflected(reflection=reflection, memory=memory):
                self._update_trial(reflection=reflection)
                self._remember((reflection,) if reflection.text else ())
                self._remember(memory)
                self.unused_reply = None
            case e.Typed(id=id_, text=text):
                self.drafts[id_] = text
            case e.MemoryEdited(memory=memory):
                self._remember(memory)
                self.drafts.clear()
            case e.HiddenJudged(verdict=verdict):
                self.hidden = verdict
            case _:
                self._apply_to_run(event)

    def _apply_to_run(self, event: e.Event) -> None:
        match event:
            case e.Noted(message=message) | e.CallRetried(message=message):
                self.notes.append(message)
            case e.Replaying():
                self.replayed = True
            case e.Continued():
                self.plan, self.end = event.plan, None
                self.notes.append(event.reason)
            case e.WentLive(id=id_):
                self.id, self.replayed = id_, False
            case e.RunEnded():
                self.end = event

    def _update_trial(self, **changes: Any) -> None:
        self.trials[-1] = replace(self.trials[-1], **changes)

    def _remember(self, memory: tuple[Reflection, ...]) -> None:
        self.memory = memory
        for entry in memory:
            self.history.setdefault((entry.id, entry.text), entry)


def fold(events: Iterable[e.Event]) -> RunState:
    start, *rest = events
    assert isinstance(start, e.RunStarted)
    state = RunState.begin(start)
    for event in rest:
        state.apply(event)
    return state
