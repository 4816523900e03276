"""What an actor can act with. Functions, documents and worlds all take this one form."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

from reflexnb.core.records import ToolSpec

LONGEST_OBSERVATION = 4000
NO_ACTION = "(no action)"
"""Recorded as a step's action when the reply held no action."""

OnCaller = Callable[[Callable[[], Any]], Awaitable[Any]]
"""Runs a function on the caller's thread, since objects such as connections are tied to it."""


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
    """Whether an interrupted trial is restored by resetting and then repeating these calls."""


@dataclass(frozen=True, kw_only=True)
class Toolbox:
    tools: Mapping[str, Tool]
    reset: Callable[[], Awaitable[str]] | None = None
    """Called before each trial. For a world, it returns the first observation."""
    example: tuple[tuple[str, str], ...] = ()
    """A short worked episode for the prompt, as (observation, action) pairs."""
