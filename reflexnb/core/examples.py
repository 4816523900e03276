"""The examples that a prompt is judged on."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Example:
    input: str
    expected: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Examples:
    """As an `evaluator`, it is wired to the run's own model, budget and journal."""

    training: tuple[Example, ...]
    held_out: tuple[Example, ...]
    grade: Callable[[str, str], object] | None
