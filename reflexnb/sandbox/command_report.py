"""What one run of a test command showed, gathered from the lines that its Python reports."""

import contextlib
import json
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple


class Result(NamedTuple):
    status: str
    """"passed", "failed", "skipped", or "uncollected" for a file that pytest could not import."""
    detail: str = ""


@dataclass(kw_only=True)
class CommandReport:
    status: int = 0
    output: str = ""
    broken_limit: str = ""
    """Why the command was ended, if it did not end by itself."""
    used_pytest: bool = False
    collected: set[str] = field(default_factory=set)
    tests: dict[str, Result] = field(default_factory=dict)
    running: str = ""
    """The test that has started and not yet finished."""
    open_imports: Counter[str] = field(default_factory=Counter)
    """For each edited file that was imported, how many of those imports never ended."""
    written: set[str] = field(default_factory=set)
    """The files of the copy that the command changed, made or removed."""

    def count(self, *statuses: str) -> int:
        return sum(result.status in statuses for result in self.tests.values())

    def read(self, line: bytes) -> bool:
        """Take in one reported line. Returns True if it shows that pytest is making progress."""
        event = None
        with contextlib.suppress(ValueError):
            event = json.loads(line)
        match event:
            case ["began"]:
                self.used_pytest = True
            case ["collected", list(names)]:
                self.collected.update(map(str, names))
            case ["started", str(name)]:
                self.running = name
            case ["result", str(name), str(status), str(detail)]:
                if self.tests.get(name, Result("")).status != "failed":
                    self.tests[name] = Result(status, detail)
            case ["importing" | "imported" as step, str(name)]:
                self.open_imports[name] += 1 if step == "importing" else -1
                return False
            case _:
                return False
        return True
