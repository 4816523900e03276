"""Runs the code that answers a request about data, and fails it where no judge is needed."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from reflexnb.core.protocols import Submission
from reflexnb.core.records import MISSING_OPTION, Trajectory, Verdict
from reflexnb.evaluators.checks import CheckEvaluator, on_changed_inputs
from reflexnb.evaluators.crashes import SOURCE
from reflexnb.evaluators.expected import Expected
from reflexnb.sandbox.facts import Facts
from reflexnb.sandbox.input_use import unused
from reflexnb.sandbox.jobs import Check

_EMPTY = "The result is empty. Check the filter against the values in the data."
_NOT_A_NUMBER = (
    "The result is nan. Drop the missing values from the columns that it is computed from, and "
    "check any filter against the values in the data."
)
_NUMBER = re.compile(r"[-+]?\.?\d[\d,.]*(?:e[-+]?\d+)?")


@dataclass(frozen=True, kw_only=True)
class ComputedResult:
    """A pass has no source and no score, since it says nothing of whether the result is right."""

    runner: CheckEvaluator
    data: tuple[str, ...]
    """The tables and data files that the task names. The code must use at least one."""
    required: Collection[str]
    """Those that were named in braces or backticks. The code must use each of them."""
    wants_figure: bool = False
    wants_change: bool = False
    """The request reads as a change to its data, which nothing can make without --update."""
    may_be_empty: bool = False
    """Whether an empty list or table goes on to be compared with an expected answer."""
    may_show_copy: bool = False
    """Whether a changed copy of an input will do as the result."""

    async def evaluate(self, submission: Submission) -> Verdict:
        trajectory = submission.trajectory
        if not (trajectory.is_code or submission.task.is_code):
            return self._needs_update() if self.wants_change else _of_prose(trajectory)
        report = await self.runner.run([Check(source="pass")], trajectory.answer)
        facts, [outcome] = report.facts, report.outcomes
        only_changes = facts.changed_inputs and (facts.is_empty or facts.result_is_input)
        is_wanted = self.may_show_copy or self.wants_figure or submission.task.targets
        if self.wants_change or (only_changes and not is_wanted):
            verdict = self._needs_update(facts.changed_inputs.split())
        elif outcome.status != "passed":
            verdict = _failed(f"The code does not run: {outcome.detail}")
        elif flaw := self._flaw(trajectory.answer, facts):
            verdict = _failed(flaw)
        else:
            verdict = Verdict(passed=True, score=0.0, comparison=on_changed_inputs(facts))
        output = "" if facts.is_printed and verdict.passed else report.output
        return replace(verdict, result=facts.result, output=output, figures=report.figures)

    def _flaw(self, code: str, facts: Facts) -> str:
        ignored = unused(code, self.data, self.runner.visible.job.files)
        if len(ignored) < len(self.data):
            ignored = [name for name in ignored if name in self.required]
        if ignored:
            return f"The code never uses {ignored[0]}. Work from {ignored[0]}, and make up no data."
        if self.wants_figure and not facts.has_figure:
            return "The code draws no figure, or one with nothing in it."
        if facts.is_empty and facts.result:
            advice = _NOT_A_NUMBER if re.search(r"\bnan\W*$", facts.result) else _EMPTY
            return "" if self.may_be_empty else advice
        if facts.is_empty:
            return "The code gives no result. Make its last line an expression."
        return ""

    def _needs_update(self, changed: list[str] | None = None) -> Verdict:
        names = changed or self.runner.visible.job.tables[:1]
        if not names:
            return needs_edit(self.data[0])
        options = " ".join(f"--update {name}" for name in names)
        return Verdict(
            passed=False,
            source=MISSING_OPTION,
            feedback=f"Your `{names[0]}` is as it was, since code gets only a copy of it. To "
            f"change it, add {options}. To see a changed copy only, add --actor code.",
        )


@dataclass(frozen=True)
class ExpectedResult:
    """`--expect`, for an attempt that may be code."""

    expected: Expected
    runner: CheckEvaluator

    async def evaluate(self, submission: Submission) -> Verdict:
        trajectory = submission.trajectory
        if not (trajectory.is_code or submission.task.is_code):
            return await self.expected.evaluate(submission)
        facts = self.runner.facts_of(trajectory.answer)
        if facts.is_printed:
            return self.expected.judge(facts.result, may_round=True)
        verdict = self.expected.judge_value(facts.sole_value, facts.result)
        wants_number = all(_NUMBER.fullmatch(each.strip()) for each in self.expected.answers)
        if verdict.passed or not wants_number or _NUMBER.fullmatch(facts.sole_value):
            return verdict
        return replace(verdict, feedback="The result must be one number, and it is not.")


@dataclass(frozen=True)
class Unapplied:
    """Fails every answer, because words cannot make the change that was asked for."""

    verdict: Verdict

    async def evaluate(self, submission: Submission) -> Verdict:
        return self.verdict


def needs_edit(path: str) -> Verdict:
    return Verdict(
        passed=False,
        source=MISSING_OPTION,
        feedback=f"{path} is as it was. To change it, add --edit {path}, and --test with a "
        "command that tests it. For advice only, add --actor direct.",
    )


def needs_table() -> Verdict:
    return Verdict(
        passed=False,
        source=MISSING_OPTION,
        feedback="Nothing was changed, because the task names no table. To change `df`, say, add "
        "--update df. For advice only, add --actor direct.",
    )


def _of_prose(trajectory: Trajectory) -> Verdict:
    if trajectory.steps:
        result = "The answer is prose, written after looking at the data. It was not computed."
    else:
        result = "No code ran, so no number in this answer was computed from the data."
    return Verdict(passed=True, score=0.0, result=result)


def _failed(feedback: str) -> Verdict:
    return Verdict(passed=False, source=SOURCE, feedback=feedback)
