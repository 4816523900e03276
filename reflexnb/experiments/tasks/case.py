"""One task of an experiment, before any arm is applied to it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from reflexnb.evaluators.assertions import Assertions
from reflexnb.kinds.parts.kind import Kind
from reflexnb.reading.task import Reading


@dataclass(frozen=True, kw_only=True)
class Case:
    id: str
    text: str
    checks: str = ""
    hidden_checks: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)
    """The options that belong to the task, such as `expect`, `lang` and `env`."""
    variables: Callable[[], Mapping[str, Any]] = dict
    """Loads the variables that belong to the task, such as its table."""
    where: str = ""
    """Where the task came from, for error messages: "tasks.csv, line 4"."""
    published: bool = False
    """If set, only the hidden tests give the score. Visible ones just guide the retries."""
    read: Callable[[], Reading] | None = None
    """If set, this builds the task, and `text` and `checks` are not read as a cell."""
    kind: Callable[[], Kind] | None = None
    """The same, for a task that is not Python code."""

    @property
    def all_checks(self) -> str:
        """The visible and hidden checks together, as they would be written in a cell."""
        marked = self.hidden_checks and hidden(self.hidden_checks)
        return "\n".join(filter(None, [self.checks, marked]))

    @property
    def answers(self) -> tuple[str, ...]:
        """The expected answers, if the task is a question, or else what its assertions look for."""
        if isinstance(assertions := self.options.get("evaluator"), Assertions):
            return tuple(each.value or each.name for each in assertions.each)
        expect = self.options.get("expect", ())
        return (expect,) if isinstance(expect, str) else tuple(expect)


@dataclass(frozen=True, kw_only=True)
class TaskSet:
    name: str
    cases: tuple[Case, ...]


def hidden(checks: str) -> str:
    return f"# hidden\n{checks.strip()}\n"
