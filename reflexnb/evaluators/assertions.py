"""Assertions on the text of an answer, with the names and meanings that promptfoo gives them."""

import contextlib
import csv
import json
import re
from collections.abc import Callable
from dataclasses import dataclass

from reflexnb.core.protocols import Submission
from reflexnb.core.records import Verdict

SOURCE = "your assertions"


def _items(value: str) -> list[str]:
    """An item that holds a comma is written in double quotes."""
    rows = csv.reader(value.splitlines(), skipinitialspace=True)
    return [item.strip() for row in rows for item in row if item.strip()]


def _is_json(answer: str, _: str) -> bool:
    with contextlib.suppress(ValueError, RecursionError):
        json.loads(answer)
        return True
    return False


def _contains_json(answer: str, _: str) -> bool:
    for opening in re.finditer(r"\{", answer):
        with contextlib.suppress(ValueError, RecursionError):
            json.JSONDecoder().raw_decode(answer, opening.start())
            return True
    return False


KINDS: dict[str, Callable[[str, str], bool]] = {
    "equals": lambda answer, value: answer == value,
    "contains": lambda answer, value: value in answer,
    "icontains": lambda answer, value: value.lower() in answer.lower(),
    "contains-any": lambda answer, value: any(x in answer for x in _items(value)),
    "contains-all": lambda answer, value: all(x in answer for x in _items(value)),
    "icontains-any": lambda answer, value: any(x in answer.lower() for x in _items(value.lower())),
    "icontains-all": lambda answer, value: all(x in answer.lower() for x in _items(value.lower())),
    "starts-with": str.startswith,
    "regex": lambda answer, value: bool(re.search(value, answer)),
    "is-json": _is_json,
    "contains-json": _contains_json,
}


@dataclass(frozen=True, kw_only=True)
class Assertion:
    kind: str
    value: str
    is_negated: bool = False

    @property
    def name(self) -> str:
        return "not-" * self.is_negated + self.kind

    def __str__(self) -> str:
        return f"{self.name}: {self.value}" if self.value else self.name

    def holds_for(self, answer: str) -> bool:
        return KINDS[self.kind](answer.strip(), self.value) != self.is_negated


@dataclass(frozen=True)
class Assertions:
    each: tuple[Assertion, ...]

    async def evaluate(self, submission: Submission) -> Verdict:
        failed = [x for x in self.each if not x.holds_for(submission.trajectory.answer)]
        # The model reads the feedback, so the values, which may be the answer, are left out of it.
        names = ", ".join(each.name for each in failed)
        listed = "; ".join(map(str, failed or self.each))
        return Verdict(
            passed=not failed,
            score=1 - len(failed) / len(self.each),
            feedback=f"That answer fails these checks: {names}." if failed else "",
            source=SOURCE,
            comparison=f"{'Failed' if failed else 'Met'} {listed}",
        )
