"""What every kind of task provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from reflexnb.core.protocols import Actor
from reflexnb.core.secrets import Secrets
from reflexnb.core.state import RunState
from reflexnb.journal.lines import Stored
from reflexnb.kinds.parts.evaluators import Evaluators
from reflexnb.kinds.parts.session import Session
from reflexnb.reading.options import Options
from reflexnb.reading.request import TaskRequest
from reflexnb.reading.task import Reading


@dataclass(frozen=True, kw_only=True)
class Delivery:
    """What a solved run hands to the notebook."""

    undo: Callable[[], str] | None = None
    """For `%reflexion undo`: puts back what the run changed, and returns a sentence that says so.

    If the thing has changed again since, it raises a ReflexionError and changes nothing.
    """
    apply: Callable[[dict[str, Any]], Callable[[], str]] | None = None
    """Changes the person's data, given the notebook's namespace. It returns an `undo`."""
    variables: Mapping[str, Any] = field(default_factory=dict)
    value: Any = None
    """What `Run.value` gives."""
    shows: Literal["", "display", "print"] = ""
    """How the cell shows the value beneath the run, if at all."""
    new_cell: str = ""
    """Source to offer in a new cell, which is not run."""
    warnings: tuple[str, ...] = ()
    message: str = ""
    """What the cell prints beneath the run."""


@dataclass(frozen=True)
class Kind(ABC):
    """A subclass is a kind of task. An instance is one task of that kind, already read."""

    reading: Reading

    has_own_evaluator = False
    """True if the kind can judge an attempt when the person gives no check of any sort."""
    has_goal = False
    """True if the kind gives each attempt the measure that --maximize or --minimize asks for."""
    binds = False
    """True if `deliver` loads what the solution made, which can run its code in this process."""
    reuses_code = False
    """True if code that passed is trial 1 when only the task's inputs or checks have changed."""

    @classmethod
    @abstractmethod
    def recognise(cls, request: TaskRequest, secrets: Secrets) -> Self | None:
        """Read the request if it is of this kind, or return None to let the next kind try."""

    @abstractmethod
    def actor(self, session: Session) -> Actor:
        """Build the role that makes the attempts."""

    @abstractmethod
    def evaluators(self, session: Session) -> Evaluators:
        """Build the roles that judge them."""

    async def begin(self, session: Session) -> None:
        """Do any slow preparation, before the replay and the first model call."""
        return

    async def after_trials(self, session: Session) -> None:
        """Do any last judging, once a trial has passed or the trials are used up.

        Experiments and ablations do not call this.
        """
        return

    async def finish(self, session: Session, answer: str) -> Callable[[], str] | None:
        """Carry out the answer that passed, before the run counts as solved.

        Returns a function like `Delivery.undo` if something changed, and raises Unsolved if the
        answer cannot be carried out. Experiments and ablations do not call this.
        """
        return None

    def deliver(self, session: Session, evaluators: Evaluators, answer: str) -> Delivery:
        """Turn the answer that passed into what the notebook gets. It changes no variable."""
        return Delivery(value=answer)

    def on_rerun(self, reopened: Stored | None) -> "Kind":
        """The kind to use when stored runs count. `reopened` is the one to resume or fork."""
        return self

    @property
    def done_by(self) -> Stored | None:
        """A stored run that has done this task already. It is shown, and not judged again."""
        return None

    def require_deliverable(self) -> None:  # noqa: B027
        """Raise now if a cell could not make use of a solution, before one is paid for."""

    def prompts(self, options: Options) -> Mapping[str, Any]:
        """The prompts that replace the roles' own, in the form that --prompts takes."""
        return options.prompts or {}

    def why_unsolved(self, state: RunState) -> str:
        return state.missing_option or f"No trial of {len(state.trials)} passed."

    def standalone_code(self, state: RunState) -> str:
        """The Python that passed, made to set its targets when it runs as a plain script."""
        return state.answer or ""

    @classmethod
    def plain_cell(cls, state: RunState, variables: Mapping[str, Any]) -> str:
        """A solved run as an ordinary Python cell. Empty if it has none or is of another kind."""
        return ""
