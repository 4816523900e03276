"""A run's state: the fold of its events."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any

from reflexnb.core import events as e
from reflexnb.core import search
from reflexnb.core.drafts import boxes, changes_in
from reflexnb.core.memory import Memory, restore, write
from reflexnb.core.records import (
    MISSING_OPTION,
    Message,
    Plan,
    Reflection,
    Reply,
    Role,
    Status,
    Step,
    Trial,
    Usage,
    Verdict,
    WrittenTest,
)
from reflexnb.core.strategies import STRATEGIES, Strategy
from reflexnb.core.written_tests import is_test_id


@dataclass
class Episode:
    """The newest trial's steps so far, from which an interrupted actor can continue."""

    opening: str = ""
    turns: list[tuple[Reply, list[Step]]] = field(default_factory=list)
    output: list[str] = field(default_factory=list)
    begun: str | None = None
    """An action that was started and is not known to have ended."""
    has_older_memory: bool = False
    """Whether memory has been edited since the trial read it."""

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(step for _, steps in self.turns for step in steps)


@dataclass
class RunState:
    start: e.RunStarted
    id: str
    plan: Plan
    model: str
    memory: tuple[Reflection, ...]
    history: dict[tuple[str, str], Reflection] = field(default_factory=dict)
    drafts: dict[str, str] = field(default_factory=dict)
    """What the person has typed and not yet sent, by the id of its box."""
    draft_order: tuple[str, ...] = ()
    typed: dict[str, str] = field(default_factory=dict)
    """Like `drafts`, but from the journal's `Typed` events. See that class."""
    trials: list[Trial] = field(default_factory=list)
    requests: dict[int, list[e.ModelAsked]] = field(default_factory=dict)
    unused_replies: dict[Role, Reply] = field(default_factory=dict)
    """Replies that were paid for but whose step did not finish."""
    episode: Episode = field(default_factory=Episode)
    tests: tuple[WrittenTest, ...] | None = None
    usage_by_role: dict[Role, Usage] = field(default_factory=dict)
    hidden: Verdict | None = None
    ablations: list[e.Ablated] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    end: e.RunEnded | None = None
    replayed: bool = False
    was_steered: bool = False
    """Whether the run paused or was edited. If not, its view folds once it is solved."""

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
    def strategy(self) -> Strategy:
        return STRATEGIES.get(self.plan.strategy, STRATEGIES["reflexion"])

    @property
    def passed(self) -> bool:
        return any(trial.verdict and trial.verdict.passed for trial in self.trials)

    @property
    def is_done(self) -> bool:
        """Whether no further trial could do better. A run with a goal always could."""
        return (self.passed and not self.plan.goal) or bool(self.missing_option)

    @property
    def missing_option(self) -> str:
        """If the task cannot be done without another option, the feedback that says so."""
        verdict = self.trials[-1].verdict if self.trials else None
        return verdict.feedback if verdict and verdict.source == MISSING_OPTION else ""

    @property
    def between_trials(self) -> bool:
        last = self.trials[-1] if self.trials else None
        return not last or bool(last.reflection or (last.verdict and not self.strategy.reflects))

    @property
    def awaits_reflection(self) -> bool:
        judged = bool(self.trials and self.trials[-1].verdict)
        return judged and not self.is_done and not self.between_trials

    @property
    def next_parent(self) -> int:
        """The trial that the next one grows from, unless a person chooses; 0 for none."""
        if self.plan.goal and self.passed and not self.strategy.searches and (best := self.best):
            return best.number
        if self.plan.is_judged_by_examples and self.start.fork_trial != len(self.trials):
            return search.from_pareto_front(self.trials)
        if not self.strategy.searches or self.start.fork_trial == len(self.trials):
            return len(self.trials)
        return search.select(self.trials, self.plan.breadth)

    @property
    def best(self) -> Trial | None:
        """The trial that passed, or else the nearest miss: the earliest, on a tie."""
        judged = [trial for trial in self.trials if trial.verdict and trial.trajectory]
        if judged and self.strategy.as_published and not self.passed:
            return judged[-1]
        return max(judged, key=self._rank, default=None)

    @property
    def checked(self) -> bool:
        """Whether the run is solved and the person's own check or verdict passed it."""
        verdict = self.best.verdict if self.best else None
        if self.status != "solved" or not verdict:
            return False
        passed_own_test = any(x.passed and x.author == "person" for x in verdict.checks)
        return self.plan.is_judged_by_person or passed_own_test or bool(self.hidden)

    @property
    def answer(self) -> str | None:
        """The best trial's code or text."""
        best = self.best
        return best.trajectory.answer if best and best.trajectory else None

    @property
    def judged_trials(self) -> int:
        return sum(1 for trial in self.trials if trial.verdict)

    def to_memory(self) -> Memory:
        memory = restore(Memory(size=self.start.memory_size), self.memory, self.history.values())
        for id_, text in self.typed.items():
            if not is_test_id(id_):
                write(memory, id_, text)
        return memory

    @property
    def boxes(self) -> list[Reflection]:
        """Memory as the editor shows it, with the drafts in place."""
        return boxes(self.memory, self.history.values(), self.drafts, self.draft_order)

    @property
    def unsent(self) -> list[str]:
        """The drafts that hold new text."""
        changes = changes_in(self.drafts, self.memory, self.tests or ())
        return [text for text in changes.values() if text.strip()]

    def last_request(self, role: Role) -> e.ModelAsked | None:
        """The role's latest request in any trial, with all of its messages."""
        asked = (x for requests in reversed(self.requests.values()) for x in reversed(requests))
        return next((request for request in asked if request.role == role), None)

    def repeated_messages(self, role: Role, messages: Sequence[Message]) -> int:
        """How many of these messages also begin the role's latest request."""
        last = self.last_request(role)
        pairs = zip(last.messages if last else (), messages, strict=False)
        return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))

    def can_follow(self, event: e.Event) -> bool:
        """Whether a stored event makes sense at this point."""
        last = self.trials[-1] if self.trials else None
        match event:
            case e.TrialStarted(number=number, parent=parent):
                return number == len(self.trials) + 1 and 0 <= (parent or 0) < number
            case e.Acted() | e.ModelReplied(role="actor") | e.TrialResumed():
                return last is not None
            case e.Observed():
                return bool(self.episode.turns)
            case e.Rejudged(number=number):
                return 1 <= number <= len(self.trials) and bool(self.trials[number - 1].trajectory)
            case e.Judged():
                return bool(last and last.trajectory)
            case e.Reflected() | e.HiddenJudged():
                return bool(last and last.verdict)
            case e.RunEnded(status="solved"):
                return self.passed
        return not isinstance(event, e.RunStarted)

    def apply(self, event: e.Event) -> None:
        self._apply_to_trial(event)
        self._apply_to_calls(event)
        self._apply_to_edits(event)
        self._apply_to_run(event)

    def _apply_to_trial(self, event: e.Event) -> None:
        match event:
            case e.TrialStarted(number=number, parent=parent, memory=memory, remedy=remedy):
                self.trials.append(
                    Trial(number=number, parent=parent, memory=memory, remedy=remedy)
                )
                self.hidden, self.episode = None, Episode()
                self.typed.clear()
            case e.TrialResumed(memory=memory, remedy=remedy):
                self._update_trial(memory=memory, remedy=remedy)
                self.episode.has_older_memory = False
            case e.WorldOpened(opening=opening):
                self.episode.opening = opening
            case e.ActionBegun(action=action):
                self.episode.begun = action
            case e.Observed(step=step, output=output):
                self.episode.turns[-1][1].append(step)
                self.episode.output.append(output)
                self.episode.begun = None
            case e.Acted(trajectory=trajectory):
                steps = trajectory.steps or self.episode.steps
                self._update_trial(trajectory=replace(trajectory, steps=steps))
            case e.Judged(verdict=verdict):
                acted = self.trials[-1].trajectory
                assert acted
                output = "\n".join(filter(None, (acted.output, verdict.output)))
                shown = replace(
                    acted, output=output, figures=verdict.figures, result=verdict.result
                )
                self._update_trial(verdict=verdict, trajectory=shown)
            case e.Rejudged(number=number, verdict=verdict):
                self.trials[number - 1] = replace(self.trials[number - 1], verdict=verdict)
                self.hidden = None
            case e.Reflected(reflection=reflection, memory=memory):
                self._update_trial(reflection=reflection)
                self._remember((reflection,) if reflection.text and self.strategy.remembers else ())
                self._remember(memory)

    def _apply_to_calls(self, event: e.Event) -> None:
        match event:
            case e.ModelAsked(role=role):
                last = self.last_request(role)
                messages = (last.messages[: event.repeats] if last else ()) + event.messages
                whole = replace(event, messages=messages, repeats=0)
                self.requests.setdefault(len(self.trials), []).append(whole)
                self.model = event.model if role == "actor" else self.model
            case e.ModelReplied(role=role, reply=reply):
                self.usage_by_role[role] = self.usage_by_role.get(role, Usage()) + reply.usage
                if not event.by_agent:
                    self.unused_replies[role] = reply
                if self.trials:
                    self._update_trial(usage=self.trials[-1].usage + reply.usage)
                if role == "actor":
                    self.episode.turns.append((reply, []))
            case e.Ablated(usage=usage):
                self.ablations.append(event)
                self.usage_by_role["actor"] = self.usage_by_role.get("actor", Usage()) + usage
            case e.ExampleTried():
                self.unused_replies.pop("judge", None)
            case e.ReplyDiscarded(role=role):
                self.unused_replies.pop(role, None)
            case e.Observed() | e.Acted() | e.Judged() | e.Reflected() | e.TestsWritten():
                self.unused_replies.clear()

    def _apply_to_edits(self, event: e.Event) -> None:
        match event:
            case e.Drafted(drafts=drafts, order=order):
                self.drafts, self.draft_order = drafts, order
            case e.Typed(id=id_, text=text):
                self.typed[id_] = text
            case e.MemoryEdited(memory=memory):
                self._remember(memory)
                self.typed.clear()
                self.episode.has_older_memory = True
            case e.TestsWritten(tests=tests) | e.TestsEdited(tests=tests):
                self.tests = tests
                self.typed = {id_: t for id_, t in self.typed.items() if not is_test_id(id_)}
        if isinstance(event, e.MemoryEdited | e.TestsEdited | e.Paused | e.Resumed):
            self.was_steered = True

    def _apply_to_run(self, event: e.Event) -> None:
        match event:
            case e.Noted(message=message) | e.CallRetried(message=message):
                self.notes.append(message)
            case e.HiddenJudged(verdict=verdict):
                self.hidden = verdict
            case e.Replaying():
                self.replayed = True
            case e.Continued():
                self.plan, self.model, self.end = event.plan, event.plan.model, None
                self.notes.append(event.reason)
            case e.WentLive(id=id_):
                self.id, self.replayed = id_, False
            case e.RunEnded():
                self.end = event

    def _rank(self, trial: Trial) -> tuple[bool, float, float, float, bool]:
        verdict, trajectory = trial.verdict, trial.trajectory
        assert verdict
        assert trajectory
        measure = (verdict.measure or 0.0) * (-1 if self.plan.goal == "minimize" else 1)
        return verdict.passed, measure, verdict.score, verdict.closeness, not trajectory.fault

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
