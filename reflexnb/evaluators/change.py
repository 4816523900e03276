"""Adds what changed to the verdict on an update, and fails an update that did nothing."""

from dataclasses import dataclass, replace

from reflexnb.core.protocols import Evaluator, Submission
from reflexnb.core.records import Verdict
from reflexnb.evaluators.checks import CheckEvaluator, on_changed_inputs
from reflexnb.evaluators.crashes import SOURCE

NO_CHANGE = "The code changes nothing"
BY_EXPRESSION = "The code's last expression is the new `{}`."


@dataclass(frozen=True, kw_only=True)
class MakesAChange:
    first: Evaluator
    """The evaluator that runs the code."""
    runner: CheckEvaluator
    may_reuse_code: bool
    """Whether an attempt with no reply can only be code that passed in an earlier run."""

    async def evaluate(self, submission: Submission) -> Verdict:
        verdict = await self.first.evaluate(submission)
        trajectory, task = submission.trajectory, submission.task
        facts = self.runner.facts_of(trajectory.answer)
        if not facts.changes:  # The code did not run to its end.
            return verdict
        how = facts.set_by_expression and BY_EXPRESSION.format(facts.set_by_expression)
        verdict = replace(
            verdict,
            changes=facts.changes,
            fingerprint=facts.fingerprint,
            comparison=f"{how} {on_changed_inputs(facts)}".strip(),
        )
        names = " or ".join(f"`{name}`" for name in task.targets)
        if facts.fingerprint == facts.fingerprint_before:
            if verdict.passed and self.may_reuse_code and not trajectory.reply:
                told = f"The code that passed before finds nothing to change in {names}."
                return replace(verdict, comparison=told)
            held = " The checks pass, but they passed before too." * bool(verdict.checks)
            return _failed(verdict, f"{NO_CHANGE} in {names}.{held * verdict.passed}")
        if facts.emptied and not task.checks:
            return replace(
                _failed(verdict, f"The code leaves {facts.emptied} empty. Check its filter."),
                comparison="If it is meant to be empty, say so in an assert.",
            )
        return verdict


@dataclass(frozen=True)
class SeesChanges:
    """Gives a later evaluator, such as the judge, what changed as the code's result."""

    evaluator: Evaluator
    runner: CheckEvaluator

    async def evaluate(self, submission: Submission) -> Verdict:
        changes = self.runner.facts_of(submission.trajectory.answer).changes
        trajectory = replace(submission.trajectory, result=changes, is_code=True)
        return await self.evaluator.evaluate(replace(submission, trajectory=trajectory))


def _failed(verdict: Verdict, reason: str) -> Verdict:
    feedback = f"{reason}\n{verdict.feedback * (not verdict.passed)}".strip()
    source = SOURCE if verdict.passed else verdict.source
    return replace(verdict, passed=False, score=0.0, measure=None, feedback=feedback, source=source)
