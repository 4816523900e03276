"""The values that roles hand to one another."""

from dataclasses import dataclass, field
from typing import Any, Literal

from reflexnb.core.images import Image

Role = Literal["actor", "reflector", "judge", "tester"]
Author = Literal["model", "person"]
Status = Literal["running", "solved", "unsolved", "stopped", "error"]

BY_EXAMPLES = "your examples"
"""The name of a prompt's evaluator. Its score is the share of held-out examples that pass."""
BY_PERSON, BY_REWARD = "you", "the world's reward"
BY_SANDBOX = "a run in the sandbox"

MISSING_OPTION = "a missing option"
"""The source of a verdict that no further trial can change. Its feedback names the option."""

GIVEN_CLASS = "class"
"""Takes the place of an import statement for a class that the task itself provides."""

OPAQUE = {"opaque": True}
"""Marks a field of encoded data. Secret masking skips it, as a chance match would corrupt it."""


@dataclass(frozen=True, kw_only=True)
class Variable:
    """A notebook variable, as it is described to a model."""

    name: str
    description: str


@dataclass(frozen=True, kw_only=True)
class Task:
    """All that a model may know of a task. Hidden checks are never part of it."""

    text: str
    kind: Literal["code", "text", "world"] = "code"
    """The form of an attempt: code, text, or actions in a world. Kinds of task can share one."""
    language: Literal["python", "rust"] = "python"
    checks: tuple[str, ...] = ()
    check_script: str = ""
    """The visible checks together with their set-up lines."""
    targets: tuple[str, ...] = ()
    inputs: tuple[Variable, ...] = ()
    check_variables: tuple[Variable, ...] = ()

    @property
    def is_code(self) -> bool:
        """Whether attempts are source code in `language`. Prompts and views format it as code."""
        return self.kind == "code"


@dataclass(frozen=True, kw_only=True)
class Reflection:
    """One entry of memory. Its id survives edits."""

    id: str
    text: str
    author: Author = "person"
    pinned: bool = False
    trial: int | None = None
    """The trial that it is about, if a model first wrote it."""
    source: str = ""
    """Where it came from, if it was recalled from an earlier task."""
    example: bool = False
    """True for a sample hint in a recorded course lesson, where the reader would write their own.
    """

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, kw_only=True)
class Step:
    """One action with a tool or in a world, and its result."""

    action: str
    observation: str
    thought: str = ""
    reward: float = 0.0
    done: bool = False


@dataclass(frozen=True, kw_only=True)
class Trajectory:
    """What the actor did in one trial."""

    answer: str
    reply: str = ""
    fault: str = ""
    """Why there is no answer to judge, if there is none."""
    output: str = ""
    """What the answer, or the tools, printed."""
    opening: str = ""
    """A world's first observation, before any step."""
    steps: tuple[Step, ...] = ()
    figures: tuple[str, ...] = field(default=(), metadata=OPAQUE, repr=False)
    """What the answer drew, as PNG in base64."""
    is_code: bool = False
    """True for code that answers a task which prose could have answered too."""
    result: str = ""
    """What that code gave when it ran, as text."""


@dataclass(frozen=True, kw_only=True)
class WrittenTest:
    """A test that the model wrote. If a person edits it, they become its author."""

    id: str
    source: str
    author: Author = "model"


@dataclass(frozen=True, kw_only=True)
class CheckResult:
    check: str
    passed: bool
    detail: str = ""
    author: Author = "person"
    disputed: bool = False
    """A written test that is probably wrong, and so does not count."""


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """An evaluator's judgement. The score defaults to 1 for a pass and 0 for a failure."""

    passed: bool
    score: float = -1.0
    feedback: str = ""
    source: str = ""
    """Who judged."""
    checks: tuple[CheckResult, ...] = ()
    output: str = ""
    figures: tuple[str, ...] = field(default=(), metadata=OPAQUE, repr=False)
    comparison: str = ""
    """What was taken as the answer, and how it was compared. No model is shown this."""
    closeness: float = 0.0
    """From 0 to 1, how near the failed checks came. It ranks trials that have the same score."""
    scores: tuple[float, ...] = ()
    """A prompt's score on each held-out example."""
    result: str = ""
    """What the code gave, as text. For a figure, it is a description taken from the figure."""
    changes: str = ""
    """What the attempt changes in the person's data or files. As in a diff, + adds, - removes."""
    fingerprint: str = ""
    """A digest of the changed data, for each variable of `--update`."""
    measure: float | None = None
    """The number that --maximize or --minimize gave for an attempt that passed."""

    def __post_init__(self) -> None:
        if self.score == -1.0:
            object.__setattr__(self, "score", float(self.passed))


@dataclass(frozen=True, kw_only=True)
class Usage:
    """Calls, tokens and dollars. `cost` is None where a price is unknown, never zero."""

    calls: int = 0
    input_tokens: int = 0
    """All of the input, cached or not."""
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost: float | None = 0.0
    uncounted: bool = False
    """True if a person's own actor may have made further calls, which it did not report."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            calls=self.calls + other.calls,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cache_read_tokens=self.cache_read_tokens + other.cache_read_tokens,
            cache_write_tokens=self.cache_write_tokens + other.cache_write_tokens,
            cost=None if self.cost is None or other.cost is None else self.cost + other.cost,
            uncounted=self.uncounted or other.uncounted,
        )

    def total(self, measure: str) -> float | None:
        """The number of "calls" or "tokens", or the "cost". None if it is not known in full."""
        return None if self.uncounted else getattr(self, measure)


UNCOUNTED = Usage(cost=None, uncounted=True)


@dataclass(frozen=True, kw_only=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON schema."""


@dataclass(frozen=True, kw_only=True)
class ToolCall:
    name: str
    arguments: str
    """JSON from a provider, or whatever a model typed."""
    id: str = ""

    def __str__(self) -> str:
        return f"{self.name}[{self.arguments}]"


@dataclass(frozen=True, kw_only=True)
class Message:
    role: Literal["user", "assistant", "tool"]
    content: str
    calls: tuple[ToolCall, ...] = ()
    """The calls that an assistant message makes, or the one call that a tool message answers."""
    native: str = field(default="", metadata=OPAQUE)
    """The reply in the provider's own format, which must be sent back unchanged."""


class Progress:
    """Receives a model's progress reports. This base class ignores them all."""

    def text(self, piece: str) -> None:
        """The next piece of the reply."""

    def status(self, message: str, fraction: float | None = None) -> None:
        """What is being waited for, such as a download."""

    def note(self, message: str) -> None:
        """Something that the person should know, kept with the run."""

    def accepted(self) -> None:
        """The server has begun its reply, so it may charge for this try."""

    def retry(self, message: str) -> None:
        """The request is being retried, so the text streamed so far should be discarded."""


@dataclass(frozen=True, kw_only=True)
class Request:
    """One call to a model. Settings that are None are left to the model."""

    messages: tuple[Message, ...]
    system: str = ""
    role: Role = "actor"
    tools: tuple[ToolSpec, ...] = ()
    temperature: float | None = None
    effort: str | None = None
    max_tokens: int | None = None
    seed: int | None = None
    """The sampling seed, if an experiment has set one."""
    stable_prefix: int = 0
    """How many characters of the last message are the same in every trial."""
    ends_with_code: bool = field(default=False, repr=False)
    """Whether nothing after the reply's first code block is needed. A model may stop there."""
    images: tuple[Image, ...] = field(default=(), metadata=OPAQUE, repr=False)
    """The task's images, for a model that can see."""
    task_message: int = field(default=0, repr=False)
    """The index of the message that holds the task. The images go before its text."""
    progress: Progress = field(default=Progress(), compare=False, repr=False)


@dataclass(frozen=True, kw_only=True)
class Reply:
    text: str
    stop: Literal["end", "length", "refusal"] = "end"
    usage: Usage = Usage(cost=None)
    calls: tuple[ToolCall, ...] = ()
    native: str = field(default="", metadata=OPAQUE, repr=False)


@dataclass(frozen=True, kw_only=True)
class Remedy:
    """What a trial does differently, because of how earlier ones failed."""

    symptom: str = ""
    without_attempt: bool = False
    new_approach: bool = False
    temperature: float | None = None
    model: str = ""
    """The stronger model, if it has taken over."""
    errors: str = ""
    """How earlier attempts went wrong, for an actor that is not shown their code."""


@dataclass(frozen=True, kw_only=True)
class Trial:
    """One attempt. Steps that have not finished are None."""

    number: int
    parent: int | None = None
    memory: tuple[Reflection, ...] = ()
    """What the actor was given."""
    remedy: Remedy | None = None
    trajectory: Trajectory | None = None
    verdict: Verdict | None = None
    reflection: Reflection | None = None
    usage: Usage = Usage()


@dataclass(frozen=True, kw_only=True)
class Plan:
    """How a run is set up, as the view shows it before the first model call."""

    task: Task
    model: str
    model_reason: str
    trials: int
    judge: str
    """The evaluators' names, joined by "and". Those that are the person's begin with "your"."""
    strategy: str = "reflexion"
    breadth: int = 2
    """In a tree search, how many children a trial gets."""
    sandbox: str = ""
    hidden_checks: int = 0
    reopened: bool = False
    """Whether a person asked to resume or fork the run."""
    notes: tuple[str, ...] = ()
    judge_digest: str = ""
    """Distinguishes runs of one cell that had different evaluators, worlds or expected answers."""
    goal: Literal["", "maximize", "minimize"] = ""
    """With a goal, a pass does not end the run, and the best trial has the best `measure`."""

    @property
    def is_judged_by_person(self) -> bool:
        """Whether the person's check, expected answer, evaluator, reward or verdict must pass."""
        names = self.judge.split(" and ")
        return any(name.startswith("your ") or name in (BY_PERSON, BY_REWARD) for name in names)

    @property
    def is_judged_by_examples(self) -> bool:
        """Whether the run optimises a prompt. It rarely passes, so its best trial is the result."""
        return self.judge == BY_EXAMPLES
