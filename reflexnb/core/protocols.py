"""The four roles. Each has one async method, whose argument is a record that can gain fields."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from reflexnb.core.records import (
    Reflection,
    Remedy,
    Reply,
    Request,
    Task,
    Trajectory,
    Trial,
    Verdict,
)


@dataclass(frozen=True, kw_only=True)
class Assignment:
    task: Task
    memory: tuple[Reflection, ...]
    previous: Trial | None = None
    """The last attempt, under a strategy that shows it."""
    conversation: tuple[Trial, ...] = ()
    """Under self-refine, every earlier attempt with its critique."""
    remedy: Remedy | None = None
    """What to do differently, if the run is stuck."""


@dataclass(frozen=True, kw_only=True)
class Submission:
    task: Task
    trajectory: Trajectory


@dataclass(frozen=True, kw_only=True)
class Failure:
    task: Task
    trajectory: Trajectory
    verdict: Verdict
    memory: tuple[Reflection, ...]


@runtime_checkable
class Model(Protocol):
    async def complete(self, request: Request, /) -> Reply: ...


def model_name(model: Model) -> str:
    return str(getattr(model, "name", type(model).__name__))


def object_name(value: object) -> str:
    """The name of a person's function, or of their object's class."""
    return str(getattr(value, "__name__", type(value).__name__))


@runtime_checkable
class Actor(Protocol):
    async def act(self, assignment: Assignment, /) -> Trajectory: ...


@runtime_checkable
class Evaluator(Protocol):
    async def evaluate(self, submission: Submission, /) -> Verdict: ...


@runtime_checkable
class Reflector(Protocol):
    async def reflect(self, failure: Failure, /) -> str: ...
