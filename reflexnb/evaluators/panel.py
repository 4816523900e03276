"""Several evaluators as one: all must pass."""

from dataclasses import dataclass

from reflexnb.core.protocols import Evaluator, Submission
from reflexnb.core.records import Verdict


@dataclass(frozen=True)
class Panel:
    members: tuple[Evaluator, ...]

    async def evaluate(self, submission: Submission) -> Verdict:
        if fault := submission.trajectory.fault:
            return Verdict(passed=False, feedback=fault, source="reflexnb")
        verdicts: list[Verdict] = []
        for member in self.members:
            verdicts.append(await member.evaluate(submission))
            if not verdicts[-1].passed:
                break  # Later members are not sandboxed, and may cost money.
        return Verdict(
            passed=bool(verdicts) and all(verdict.passed for verdict in verdicts),
            score=sum(verdict.score for verdict in verdicts) / len(self.members),
            feedback="\n".join(verdict.feedback for verdict in verdicts if verdict.feedback),
            source=" and ".join(verdict.source for verdict in verdicts),
            checks=tuple(check for verdict in verdicts for check in verdict.checks),
            figures=tuple(figure for verdict in verdicts for figure in verdict.figures),
            comparison=" ".join(verdict.comparison for verdict in verdicts if verdict.comparison),
            closeness=verdicts[-1].closeness if verdicts else 0.0,
            output="\n".join(verdict.output for verdict in verdicts if verdict.output),
        )
