"""The evaluator for `--maximize` and `--minimize`. Any attempt that has a number passes."""

import math
from dataclasses import dataclass

from reflexnb.core.protocols import Submission
from reflexnb.core.records import Verdict
from reflexnb.core.state import RunState
from reflexnb.evaluators.checks import CheckEvaluator
from reflexnb.sandbox.suite import Suite

SOURCE = "your measure"


@dataclass(frozen=True)
class Measure:
    runner: CheckEvaluator
    suite: Suite
    is_first: bool
    """Whether no check has run the code, so that this must report its output and result."""

    async def evaluate(self, submission: Submission) -> Verdict:
        answer = submission.trajectory.answer
        report = await self.runner.run(self.suite.job.checks, answer, self.suite)
        [outcome] = report.outcomes
        number = _finite(report.facts.measure) if outcome.status == "passed" else None
        if number is None:
            why = outcome.detail or f"it is {report.facts.measure or 'missing'}"
            feedback = f"It cannot be measured: {why}"
        else:
            feedback = _compared(number, self.runner.log.state)
        return Verdict(
            passed=number is not None,
            feedback=feedback,
            source=SOURCE,
            measure=number,
            result=report.facts.result * self.is_first,
            output=report.output * self.is_first,
            figures=report.figures * self.is_first,
        )


def _finite(text: str) -> float | None:
    try:
        return number if math.isfinite(number := float(text)) else None
    except ValueError:
        return None


def _compared(number: float, state: RunState) -> str:
    better = "Higher" if state.plan.goal == "maximize" else "Lower"
    told = f"The measure is {number:.6g}. {better} is better."
    if (best := state.best) and best.verdict and best.verdict.measure is not None:
        return f"{told} The best before was {best.verdict.measure:.6g}, in trial {best.number}."
    return told
