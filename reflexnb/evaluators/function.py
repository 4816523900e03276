"""A person's own function, or Evaluator, as the judge."""

import numbers
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from reflexnb.core.errors import BrokenCheck, blaming
from reflexnb.core.prompts import clip
from reflexnb.core.protocols import Evaluator, Submission, object_name
from reflexnb.core.records import Trajectory, Verdict
from reflexnb.core.tools import OnCaller
from reflexnb.sandbox.output import called

_LONGEST_FEEDBACK = 4000


@dataclass(frozen=True)
class OwnEvaluator:
    judge: Callable[[str], object] | Evaluator
    on_caller: OnCaller
    shown: Callable[[Trajectory], str]
    """Picks the part of an attempt that a plain function is given."""

    @property
    def source(self) -> str:
        return f"your evaluator {object_name(self.judge)}"

    async def evaluate(self, submission: Submission) -> Verdict:
        def call() -> object:
            if isinstance(self.judge, Evaluator):
                return self.judge.evaluate(submission)
            return self.judge(self.shown(submission.trajectory))

        advice = "To fail an answer, return False or (False, why)."
        with blaming(f"The evaluator {object_name(self.judge)}", BrokenCheck, advice):
            result, output = await called(call, self.on_caller)
        verdict = self._as_verdict(result)
        return replace(
            verdict,
            source=verdict.source or self.source,
            feedback=clip(verdict.feedback, _LONGEST_FEEDBACK),
            output=verdict.output or output,
        )

    def _as_verdict(self, result: Any) -> Verdict:
        match result:
            case Verdict(score=score) if _is_score(score):
                feedback = str(result.feedback)
                return replace(
                    result, passed=bool(result.passed), score=float(score), feedback=feedback
                )
            case (score, str(feedback)) if _is_score(score):
                return Verdict(passed=bool(score == 1), score=float(score), feedback=feedback)
            case score if _is_score(score):
                return Verdict(passed=bool(score == 1), score=float(score))
        raise BrokenCheck(
            f"The evaluator {object_name(self.judge)} returned {clip(repr(result), 80)}. Return a "
            "bool, a score from 0 to 1, a (bool or score, feedback) pair, or a Verdict."
        )


def _is_score(value: Any) -> bool:
    is_number = isinstance(value, numbers.Real) or type(value).__name__ in ("bool", "bool_")
    return is_number and bool(0 <= value <= 1)
