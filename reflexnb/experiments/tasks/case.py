"""One task of an experiment, before any arm is applied to it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from reflexnb.reading.task import Reading


@dataclass(frozen=True, kw_only=True)
class Case:
    id: str
    text: str
    checks: str = ""
    hidden_checks: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)
    """Those that belong to the task, such as `expect`, `lang` and `env`."""
    where: str = ""
    """For errors, as in "tasks.csv, line 4"."""
    published: bool = False
    """Its hidden tests alone decide, as they do in the benchmark. Its examples only steer."""
    read: Callable[[], Reading] | None = None
    """Takes the place of reading it as a cell."""

    @property
    def all_checks(self) -> str:
        """As a cell would hold them."""
        marked = self.hidden_checks and hidden(self.hidden_checks)
        return "\n".join(filter(None, [self.checks, marked]))

    @property
    def answers(self) -> tuple[str, ...]:
        """Those that are expected, if it is a question."""
        expect = self.options.get("expect", ())
        return (expect,) if isinstance(expect, str) else tuple(expect)


@dataclass(frozen=True, kw_only=True)
class TaskSet:
    name: str
    cases: tuple[Case, ...]


def hidden(checks: str) -> str:
    return f"# hidden\n{checks.strip()}\n"
