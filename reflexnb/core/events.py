"""A run is a list of events. Their names and fields are the journal's format."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from reflexnb.core.records import (
    Message,
    Plan,
    Reflection,
    Remedy,
    Reply,
    Role,
    Status,
    Step,
    ToolSpec,
    Trajectory,
    Trial,
    Usage,
    Verdict,
    WrittenTest,
)

FORMAT = 1

Cause = Literal["", "person", "interrupt", "budget", "fork"]
NextRole = Literal["", "actor", "evaluator", "reflector"]


@dataclass(frozen=True, kw_only=True)
class Event:
    type: ClassVar[str]
    at: float = 0.0
    """Seconds of work since the run began. Time spent paused does not count."""

    def __init_subclass__(cls) -> None:
        cls.type = re.sub(r"(?<!^)(?=[A-Z])", "_", cls.__name__).lower()


@dataclass(frozen=True, kw_only=True)
class RunStarted(Event):
    format: int = FORMAT
    id: str
    key: str
    """Identifies the cell. Every run of the same cell has the same key."""
    created: str
    plan: Plan
    text: str
    """The cell as typed, hidden checks included, so that the run can be resumed."""
    checks: str = ""
    repair: bool = False
    """If set, `text` is a cell to repair and `checks` is its traceback."""
    options: dict[str, Any] = field(default_factory=dict)
    memory: tuple[Reflection, ...] = ()
    memory_size: int = 3
    parent: str | None = None
    fork_trial: int | None = None
    """The trial after which a person asked to fork, if they did."""


@dataclass(frozen=True, kw_only=True)
class Continued(Event):
    """A stored run was continued, perhaps with another model or more trials."""

    plan: Plan
    reason: str


@dataclass(frozen=True, kw_only=True)
class BranchLeft(Event):
    """The parent run's trials after the fork point, so that the fork can show both branches."""

    run: str
    trials: tuple[Trial, ...]


@dataclass(frozen=True, kw_only=True)
class TrialStarted(Event):
    number: int
    parent: int | None
    memory: tuple[Reflection, ...]
    remedy: Remedy | None = None


@dataclass(frozen=True, kw_only=True)
class TrialResumed(Event):
    """A trial that was cut off before its attempt goes on, with memory as it was edited since."""

    memory: tuple[Reflection, ...]
    remedy: Remedy | None = None


@dataclass(frozen=True, kw_only=True)
class ModelAsked(Event):
    role: Role
    model: str
    system: str
    messages: tuple[Message, ...]
    repeats: int = 0
    """How many messages to take from the start of the role's last request, before `messages`."""
    tools: tuple[ToolSpec, ...] = ()
    settings: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class CallRetried(Event):
    message: str


@dataclass(frozen=True, kw_only=True)
class ModelReplied(Event):
    role: Role
    reply: Reply
    by_agent: bool = False
    """Whether a person's own actor reported it. A resumed run cannot reuse such a reply."""


@dataclass(frozen=True, kw_only=True)
class ReplyDiscarded(Event):
    """The role's last reply was unusable, so a resumed run asks the model again."""

    role: Role


@dataclass(frozen=True, kw_only=True)
class TestsWritten(Event):
    tests: tuple[WrittenTest, ...]


@dataclass(frozen=True, kw_only=True)
class TestsEdited(Event):
    tests: tuple[WrittenTest, ...]


@dataclass(frozen=True, kw_only=True)
class WorldOpened(Event):
    opening: str


@dataclass(frozen=True, kw_only=True)
class ActionBegun(Event):
    """Stored before an action runs, so that after a crash we know that it may have run."""

    action: str


@dataclass(frozen=True, kw_only=True)
class Observed(Event):
    step: Step
    output: str = ""


@dataclass(frozen=True, kw_only=True)
class Acted(Event):
    trajectory: Trajectory


@dataclass(frozen=True, kw_only=True)
class ExampleTried(Event):
    """The prompt that is being optimised was run on an example."""

    reply: str
    key: str = ""
    """A digest of the prompt and the example's input. If empty, it is the trial's next example."""


@dataclass(frozen=True, kw_only=True)
class Judged(Event):
    verdict: Verdict


@dataclass(frozen=True, kw_only=True)
class Rejudged(Event):
    """Written tests were edited or came into dispute, which changed an earlier verdict."""

    number: int
    verdict: Verdict


@dataclass(frozen=True, kw_only=True)
class Reflected(Event):
    reflection: Reflection
    memory: tuple[Reflection, ...]


@dataclass(frozen=True, kw_only=True)
class Typed(Event):
    """The draft in one text box, as release 0.1.0 stored it. It is read, but no longer written."""

    id: str
    text: str


@dataclass(frozen=True, kw_only=True)
class MemoryEdited(Event):
    memory: tuple[Reflection, ...]


@dataclass(frozen=True, kw_only=True)
class HiddenJudged(Event):
    verdict: Verdict


@dataclass(frozen=True, kw_only=True)
class Ablated(Event):
    """A trial was run again, `repeats` times with one of its reflections and as often without."""

    trial: int
    reflection_id: str
    repeats: int = 0
    """0 if the ablation was cut short. The event then records only its cost."""
    passed_with: int = 0
    passed_without: int = 0
    usage: Usage


@dataclass(frozen=True, kw_only=True)
class Noted(Event):
    message: str


@dataclass(frozen=True, kw_only=True)
class RunEnded(Event):
    status: Status
    reason: str = ""
    cause: Cause = ""


@dataclass(frozen=True, kw_only=True)
class Unknown(Event):
    """An event written by a later version of reflexnb. It is kept unchanged."""

    data: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Passing(Event):
    """The base of transient events, which views show but the journal never stores."""


@dataclass(frozen=True, kw_only=True)
class TextStreamed(Passing):
    text: str


@dataclass(frozen=True, kw_only=True)
class Waiting(Passing):
    message: str
    fraction: float | None = None
    can_retry: bool = False
    """Whether this is a silent model, which the person can ask again."""


@dataclass(frozen=True, kw_only=True)
class Drafted(Passing):
    """All the text that the person has typed and not yet sent, by the id of its box."""

    drafts: dict[str, str]
    order: tuple[str, ...] = ()
    """The ids of the memory's boxes, in the order in which they are shown."""
    edit: str = ""
    """The name that a view gave the edit which caused this, so that it knows the edit arrived."""
    applied: bool = False
    """Whether Resume or Step has just moved the drafts into memory and the tests."""


@dataclass(frozen=True, kw_only=True)
class Replaying(Passing):
    """The events after this one come from a journal, until `WentLive`."""

    live_model: str
    """The model that would be asked if the run went live."""


@dataclass(frozen=True, kw_only=True)
class WentLive(Passing):
    id: str
    """The run's own id, or a new one if it has forked."""


@dataclass(frozen=True, kw_only=True)
class Held(Passing):
    """The next trial will wait for Resume."""

    stepping: bool = False
    """Whether the next role will wait too."""


@dataclass(frozen=True, kw_only=True)
class Paused(Passing):
    number: int
    """Counts the run's pauses, so that a late Resume cannot end a later one."""
    offer: tuple[Reflection, ...] | None = None
    """In a replay, the hand-edited memory with which the recorded run went on."""
    question: str = ""
    """A yes-or-no question for the person: Resume means yes, and Stop means no."""
    wants_verdict: bool = False
    before: NextRole = ""
    """Inside a trial, the role that comes next."""
    problem: str = ""
    """What the person must mend before the run can go on."""
    replays: bool = False
    """Whether Resume, with no edit, goes on with the stored run and so calls no model."""
    tests: tuple[WrittenTest, ...] | None = None
    """In a replay, the tests that the run would have if it went live here."""
    parent: int | None = None
    """In a tree search, the next trial's parent, unless the person chooses another."""


@dataclass(frozen=True, kw_only=True)
class ParentChosen(Passing):
    """At this pause in a tree search, the person chose another parent for the next trial."""

    parent: int


@dataclass(frozen=True, kw_only=True)
class Resumed(Passing):
    pass


STORED: dict[str, type[Event]] = {
    kind.type: kind for kind in Event.__subclasses__() if kind not in (Unknown, Passing)
}

EDITS = (Typed, MemoryEdited, TestsEdited)

_SCALARS = frozenset({str, int, float, bool, type(None)})

Listener = Callable[[Event], None]


def to_json(event: Event) -> dict[str, Any]:
    if isinstance(event, Unknown):
        return event.data
    return {"type": event.type, **_plain(event)}


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    if hasattr(value, "__dataclass_fields__"):
        return {name: x if type(x) in _SCALARS else _plain(x) for name, x in vars(value).items()}
    return value
