"""The records that go into the sandbox and come out of it."""

import zlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from reflexnb.sandbox.facts import Facts

SOLUTION_MODULE_PREFIX = "solution__"
RESULT = "answer"
"""The name under which checks see the result of code that runs as a cell."""
BEFORE = "_before"
"""Added to a target's name, it gives the name under which checks see the old value."""
MEASURE = "__measure__"
"""A step that gives this name a number has it reported in `Facts.measure`."""

MEMORY_BYTES, FILE_BYTES, MOST_PROCESSES = 2 * 2**30, 256 * 2**20, 64
"""A job's limits. Memory is what it may use beyond its variables and libraries."""


class SandboxError(Exception):
    """The sandbox cannot do what was asked. The message says how to fix that."""


class BadUpdate(Exception):
    """The code ran, but what it left cannot be the new value. The message is feedback."""


@dataclass(frozen=True, kw_only=True)
class Check:
    """One step of a job: a check, or a set-up line. Steps run in order, in one namespace."""

    source: str
    setup: str = ""
    """Code that runs just before `source`, as part of the same step."""
    kind: Literal["statement", "test", "example", "setup"] = "statement"
    want: str = ""
    """For a `>>>` example, the output that is written beneath it."""
    reported: bool = True
    """False for a step that runs only for its effects, and has no outcome in the report."""
    needs: tuple[int, ...] = ()
    """The indexes of the earlier steps that make what this one reads."""
    uses_solution: bool = True
    """False for a step that can only look at what the steps above it did."""
    lasting: frozenset[str] = frozenset()
    """Names whose changes by this check are not undone: the solution's, or ones checked later."""

    @property
    def program(self) -> str:
        """The code to execute. An example's own source is run separately, as doctest runs it."""
        return self.setup if self.kind == "example" else f"{self.setup}\n{self.source}".lstrip("\n")


@dataclass(frozen=True, kw_only=True)
class Job:
    """One solution and its checks. If `code` is None, the job only looks for broken checks."""

    code: str | None
    targets: tuple[str, ...]
    checks: tuple[Check, ...]
    given: str = ""
    """Definitions that the solution and the checks share."""
    inputs: tuple[str, ...] = ()
    """The variables that the solution can use."""
    guarded: tuple[str, ...] = ()
    """Dotted names, such as math.isclose, that the checks use and the solution must not replace."""
    files: dict[str, str] = field(default_factory=dict)
    """Maps each readable path, as the person wrote it, to its real path."""
    folders: tuple[str, ...] = ()
    """Existing folders that the cell names a path in. The job can write to private ones there."""
    timeout: float = 10.0
    compiler: str = ""
    """The path of rustc, if the code and its checks are Rust."""
    keep_values: bool = False
    """Keep what the code computes, so that later jobs with the same code get the same values."""
    tables: tuple[str, ...] = ()
    """The inputs that hold data, which the solution must not replace with data of its own."""
    finds_result: bool = False
    """Run the code as a notebook cell, and find its result."""
    prefers_answer: bool = False
    """Take the variable `answer` as the result even if the code ends with an expression."""
    is_look: bool = False
    updates: tuple[str, ...] = ()
    """The targets that are inputs too. The checks have the old value of each as NAME_before."""

    @property
    def module_name(self) -> str:
        """The solution's `__name__`, which is the same in the sandbox and in the notebook."""
        return SOLUTION_MODULE_PREFIX + "_".join(self.targets[:3])

    @cached_property
    def filename(self) -> str:
        """The solution's file name in tracebacks. It differs from that of any other solution."""
        return f"<reflexion {zlib.crc32((self.code or '').encode(errors='replace')):08x}>"


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """How one step ended. "broken" means that the check is at fault, and not the solution."""

    status: Literal["passed", "failed", "broken"]
    detail: str = ""
    closeness: float = 0.0
    """How near a failed check came to passing, from 0 to 1."""


PASSED = Outcome(status="passed")


@dataclass(frozen=True, kw_only=True)
class Report:
    outcomes: tuple[Outcome, ...]
    output: str = ""
    figures: tuple[str, ...] = ()
    facts: Facts = field(default_factory=Facts)
