"""What goes into the sandbox and what comes out."""

from dataclasses import dataclass, field
from typing import Literal

CANDIDATE_FILE = "<solution>"
CHECK_FILE = "<check>"


class SandboxError(Exception):
    """The sandbox cannot do what was asked. The message names the remedy."""


@dataclass(frozen=True, kw_only=True)
class Check:
    source: str
    setup: str = ""
    kind: Literal["statement", "test", "example"] = "statement"
    want: str = ""
    """For a `>>>` example, the output that is written beneath it."""


@dataclass(frozen=True, kw_only=True)
class Job:
    """One candidate and its checks. With no code, the checks are tried out alone."""

    code: str | None
    targets: tuple[str, ...]
    checks: tuple[Check, ...]
    given: str = ""
    """Definitions that the candidate and the checks share."""
    inputs: tuple[str, ...] = ()
    """The variables that the candidate can use."""
    guarded: tuple[str, ...] = ()
    """Dotted names, such as math.isclose, that the checks rely on."""
    files: dict[str, str] = field(default_factory=dict)
    """Readable paths, from how they are written to where they are."""
    timeout: float = 10.0
    compiler: str = ""
    """The path of rustc, if the code and its checks are Rust."""


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """Broken means that the check itself is at fault."""

    status: Literal["passed", "failed", "broken"]
    detail: str = ""


@dataclass(frozen=True, kw_only=True)
class Report:
    outcomes: tuple[Outcome, ...]
    output: str = ""
    figures: tuple[str, ...] = ()
