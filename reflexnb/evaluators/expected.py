"""The evaluator for `--expect`: it finds the final answer and compares it with yours."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from reflexnb.core.final_answer import final_answer
from reflexnb.core.protocols import Submission
from reflexnb.core.records import Trajectory, Verdict
from reflexnb.evaluators.answers.compare import comparison_for
from reflexnb.evaluators.answers.published import (
    HotpotAnswer,
    WholeNumber,
    f1,
    published_comparison,
)
from reflexnb.evaluators.answers.readings import readings

SOURCE = "your expected answer"

_BEST_WRONG_SCORE = 0.9  # A wrong answer can have an F1 of 1: F1 ignores signs and word order.
_LONGEST_QUOTE = 80


@dataclass(frozen=True)
class Expected:
    answers: tuple[str, ...]
    """Any one of these is right."""
    as_published: bool = False
    """Whether to use HotpotQA's exact match, as the paper does."""

    async def evaluate(self, submission: Submission) -> Verdict:
        return self.judge(_whole_answer(submission.trajectory))

    def judge(self, reply: str, may_round: bool = False) -> Verdict:
        return self._compare(readings(reply), may_round)

    def judge_value(self, *forms: str) -> Verdict:
        """For what code computed, which is compared whole. `forms` are ways to write it."""
        return self._compare(forms[::-1], may_round=True)

    def _compare(self, found: Sequence[str], may_round: bool) -> Verdict:
        failures = []
        for expected in self.answers:
            expected = str(int(expected)) if isinstance(expected, WholeNumber) else expected
            is_published = self.as_published or isinstance(expected, HotpotAnswer)
            comparison = (published_comparison if is_published else comparison_for)(expected)
            against = f"{_quoted(expected)} {comparison.how}"
            for answer in reversed(found):
                if comparison.accepts(answer):
                    return Verdict(
                        passed=True, source=SOURCE, comparison=_sentence(answer, against)
                    )
                if may_round and _rounds_to(answer, expected):
                    told = _sentence(answer, f"{_quoted(expected)} to as many decimals as that has")
                    return Verdict(passed=True, source=SOURCE, comparison=told)
            failures.append((f1(found[-1], expected), against))
        score, against = max(failures, key=lambda failure: failure[0])
        return Verdict(
            passed=False,
            score=min(score, _BEST_WRONG_SCORE),
            feedback="That answer is wrong.",  # The model reads this, so it gives no hint.
            source=SOURCE,
            comparison=_sentence(found[-1], against),
        )


def matches(reply: str, expected: str) -> bool:
    return Expected((expected,)).judge(reply).passed


def _whole_answer(trajectory: Trajectory) -> str:
    """Runs stored by 0.1.0 hold `[1, 2` for `[1, 2]`, and `init__` for `__init__`. Mend those."""
    answer, read_again = trajectory.answer, final_answer(str(trajectory.reply))
    was_cut = answer in read_again and answer.strip("_]}.") == read_again.strip("_]}.") != ""
    return read_again if was_cut else answer


def _rounds_to(answer: str, expected: str) -> bool:
    """A whole number must be met exactly, unless it is a percentage."""
    number = re.fullmatch(r"[$€£]?(-?[\d,]*(?:\.(\d+))?) ?(%?)", expected.strip())
    if not number or not (number[2] or number[3]):
        return False
    try:
        value, wanted = float(answer), float(number[1].replace(",", ""))
    except ValueError:
        return False
    if number[3] and abs(value) <= 1:  # A share, such as 0.63 for 63%.
        value *= 100
    return abs(value - wanted) <= 0.5000001 * 0.1 ** len(number[2] or "")


def _sentence(answer: str, against: str) -> str:
    return f"Read the answer as {_quoted(answer)}, and compared it with {against}."


def _quoted(text: str) -> str:
    """The text on one line. A long one is cut between words, so that no secret is left in part."""
    line = " ".join(text.split())
    if len(line) > _LONGEST_QUOTE:
        line = line[:_LONGEST_QUOTE].rpartition(" ")[0] + "…"
    return f"“{line}”"
