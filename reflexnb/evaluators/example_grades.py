"""Grades one reply to one of a prompt's examples."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean
from typing import Any

from reflexnb.core.errors import BrokenCheck, blaming
from reflexnb.core.examples import Example
from reflexnb.core.prompts import clip
from reflexnb.core.tools import OnCaller
from reflexnb.sandbox.output import called


@dataclass(frozen=True)
class Graded:
    example: Example
    reply: str
    score: float
    feedback: str
    is_wordy: bool = False
    """Whether the default grade failed it, although it holds the right answer."""

    @property
    def is_right(self) -> bool:
        return self.score == 1

    @property
    def detail(self) -> str:
        said = f"replied {clip(self.reply, 200)!r}, and {self.example.expected[0]!r} is right"
        score = f" (score {self.score:.2f})" if self.score else ""
        return said + score + (f": {clip(self.feedback, 600)}" if self.feedback else "")


async def graded(
    reply: str, example: Example, grade: Callable[[str, str], object] | None, on_caller: OnCaller
) -> Graded:
    """An example may have several right answers. The one that scores best counts."""
    results = []
    for expected in example.expected:
        with blaming("`grade`", BrokenCheck, "To fail a reply, return False."):
            returned, _ = await called(partial(grade or is_same, reply, expected), on_caller)
        results.append(Graded(example, reply, *_score_and_feedback(returned)))
        if results[-1].is_right:
            break
    best = max(results, key=lambda each: each.score)
    if grade or best.is_right:
        return best
    return replace(best, is_wordy=any(holds_answer(reply, each) for each in example.expected))


def mean(results: Iterable[Graded]) -> float:
    return fmean(each.score for each in results)


def tally(results: list[Graded]) -> str:
    right = f"{sum(each.is_right for each in results)} of {len(results)} right"
    is_graded = any(0 < each.score < 1 for each in results)
    return f"{right}, mean score {mean(results):.2f}" if is_graded else right


def is_same(reply: str, expected: str) -> bool:
    """Stricter than `--expect`, because the prompt must also get the reply's form right."""
    bare = [text.strip(" \n\"'`*").rstrip(".").casefold() for text in (reply, expected)]
    return bare[0].split() == bare[1].split() if bare[1] else reply.strip() == expected.strip()


def holds_answer(reply: str, expected: str) -> bool:
    """Whether the answer stands whole in the reply. "A" is not in "a cat", nor 5 in 2.5 or -5."""
    case = re.IGNORECASE if len(expected) > 1 else re.NOFLAG
    whole = rf"(?<![\w.,-]){re.escape(expected.strip())}(?![.,-]?\w)"
    return bool(expected.strip() and re.search(whole, reply, case))


def _score_and_feedback(returned: Any) -> tuple[float, str]:
    is_pair = isinstance(returned, tuple | list) and len(returned) == 2
    score, feedback = returned if is_pair else (returned, "")
    with suppress(TypeError, ValueError):
        if 0 <= score <= 1 and isinstance(feedback, str | None):
            return float(score), (feedback or "").strip()
    raise BrokenCheck(
        f"`grade` returned {clip(repr(returned), 80)}. Return True or False, a score from 0 to 1, "
        'or a score and feedback, as in (0.5, "The unit is missing.").'
    )
