"""The examples that a prompt is judged on."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Example:
    input: str
    expected: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Examples:
    """Passed as the `evaluator` option. The run's own model then answers each example."""

    training: tuple[Example, ...]
    held_out: tuple[Example, ...]
    grade: Callable[[str, str], object] | None
