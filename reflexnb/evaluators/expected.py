"""Exact match against an expected answer, with the standard normalisation (SQuAD, HotpotQA)."""

import re
import string
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction

from reflexnb.core.protocols import Submission
from reflexnb.core.records import Verdict

SOURCE = "your expected answer"

_NUMBER = re.compile(
    r"([-+]?)[$€£]?((?:\d{1,3}(?:,\d{3})+|\d*)(?:\.\d+)?(?:e[-+]?\d{1,3})?|\d+/\d+)%?\.?", re.I
)
_WITH_UNIT = re.compile(r"(\S+) ([^\W\d_]+)\.?")
_NO_UNIT = re.compile(r"(dozen|hundred|thousand|[a-z]*illion)s?|k|bn|squared|cubed|bce?", re.I)
_CODE = re.compile(r"0\d+")  # Such as 007, whose zeros are part of the answer.
_TYPESET = "\u2018\u2019\u201c\u201d\u2013\u2014\u2026"  # What editors make of quotes and dashes.
_PUNCTUATION = str.maketrans("", "", string.punctuation + _TYPESET)


@dataclass(frozen=True)
class Expected:
    answers: tuple[str, ...]

    async def evaluate(self, submission: Submission) -> Verdict:
        answer = submission.trajectory.answer
        if any(matches(answer, expected) for expected in self.answers):
            return Verdict(passed=True, source=SOURCE)
        # The feedback reaches the model, so it must not hint at the answer, even by its score.
        score = max(f1(answer, expected) for expected in self.answers)
        return Verdict(passed=False, score=score, feedback="That answer is wrong.", source=SOURCE)


def matches(answer: str, expected: str) -> bool:
    if _CODE.fullmatch(expected.strip()):
        return _words(answer) == _words(expected)
    if (number := _number(expected)) is not None and (given := _amount(answer)) is not None:
        return given == number
    if not _words(expected):  # "A", or "+": normalising would leave nothing to compare.
        return answer.strip().rstrip(".").lower() == expected.strip().rstrip(".").lower()
    return _words(answer) == _words(expected)


def f1(answer: str, expected: str) -> float:
    if _number(expected) is not None and _amount(answer) is not None:
        return float(matches(answer, expected))
    given, wanted = _words(answer), _words(expected)
    shared = (Counter(given) & Counter(wanted)).total()
    return 2 * shared / (len(given) + len(wanted)) if shared else 0.0


def _words(text: str) -> list[str]:
    return re.sub(r"\b(a|an|the)\b", " ", text.lower().translate(_PUNCTUATION)).split()


def _amount(text: str) -> Fraction | None:
    """A number, alone or with one word that says what it counts, as in "18 eggs"."""
    found = _WITH_UNIT.fullmatch(text.strip())
    return _number(found[1] if found and not _NO_UNIT.fullmatch(found[2]) else text)


def _number(text: str) -> Fraction | None:
    found = _NUMBER.fullmatch(text.strip(" \n*`\"'").replace("\N{MINUS SIGN}", "-"))
    try:
        return Fraction(found[1] + found[2].replace(",", "")) if found else None
    except (ValueError, ZeroDivisionError):
        return None
