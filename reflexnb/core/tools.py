"""What an actor can act with. Functions, documents and worlds all take this one form."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

from reflexnb.core.records import ToolSpec

LONGEST_OBSERVATION = 4000
NO_ACTION = "(no action)"
"""Stands in a step for a reply that held no action."""

OnCaller = Callable[[Callable[[], Any]], Awaitable[Any]]
"""Runs a function on the person's own thread, to which their objects may be tied."""


@dataclass(frozen=True)
class Observation:
    text: str
    reward: float = 0.0
    done: bool = False
    output: str = ""
    """What was printed meanwhile."""


@dataclass(frozen=True, kw_only=True)
class Tool:
    spec: ToolSpec
    usage: str
    """How a call is typed, for models without native tool calls."""
    call: Callable[[str], Awaitable[Observation]]
    repeatable: bool = False
    """Whether, after a reset, calling it again is how an interrupted trial is restored."""


@dataclass(frozen=True, kw_only=True)
class Toolbox:
    tools: Mapping[str, Tool]
    reset: Callable[[], Awaitable[str]] | None = None
    """Called before each trial. A world answers with its opening."""
    example: tuple[tuple[str, str], ...] = ()
    """A short worked episode: what was seen, and what was then done."""
