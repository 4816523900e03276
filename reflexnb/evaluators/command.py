"""The evaluator that runs the person's --test command on an edit."""

import asyncio
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from reflexnb.core.errors import BrokenCheck, TaskError
from reflexnb.core.log import Log
from reflexnb.core.patches import Misfit
from reflexnb.core.prompts import clip
from reflexnb.core.protocols import Submission
from reflexnb.core.records import CheckResult, Verdict
from reflexnb.core.text_files import without_colours
from reflexnb.core.write_errors import cause_and_fix
from reflexnb.evaluators.checks import feedback_on
from reflexnb.evaluators.edits import SoundEdit
from reflexnb.sandbox.command import COMMAND_SECONDS, TEST_SECONDS, Command
from reflexnb.sandbox.command_report import CommandReport
from reflexnb.sandbox.levels import Level
from reflexnb.sandbox.private_copy import Selection

SOURCE = "your test command"

_CODE_OR_SETTINGS = re.compile(r"\.(py|ini|cfg|toml|sh)$|Makefile$")
_FOR_TESTS = re.compile(r"(^|[/_])(tests?|testcases|testdata|fixtures?|expected|golden)[/_.]")
_CONFIGURES = re.compile(r"(conftest|sitecustomize)\.py|\.?pytest\.\w+|tox\.ini|test_.*\.py")
_EXITS_WITH_ZERO = re.compile(
    rb"\b(?:_?exit|quit|SystemExit)\(\s*0?\s*\)|raise SystemExit\s*$", re.M
)
_DID_NOT_START = re.compile(
    r"^(\S*python[\d.]*|.*python\.exe): (can't open file|No module named)|^bwrap: "
    r"|^/bin/sh: .*(?i:syntax error)|^make: \*\*\* No (rule|targets)"
    r"|is not recognized as an internal or external command",
    re.MULTILINE,
)
# A time in the summary of pytest or unittest would make each prompt differ, in spite of a seed.
_TIME_TAKEN = re.compile(
    r"^((?:=+ )?(?:\d+ \w+(?:, \d+ \w+)*|Ran \d+ tests?)) in \d+\.\d+s(?: \([\d:]+\))?(?= =+$|$)",
    re.M,
)
_NO_UNITTESTS = re.compile(r"^Ran 0 tests in", re.MULTILINE)
_NOT_FOUND = (126, 127, 9009)  # The last is from Windows.
_DURATION = re.compile(r"(?<=\w) in \d+\.\d+s(?: \([\d:]+\))?(?=[ =]*$)", re.MULTILINE)
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]{6,}(?=>)")
_PYTEST_PROBLEMS = {3: "pytest itself failed", 4: "pytest refuses it", 5: "pytest found no tests"}


@dataclass(kw_only=True)
class CommandEvaluator:
    line: str
    edit: SoundEdit
    selection: Selection
    level: Level | None
    timeout: float | None
    log: Log
    _command: Command | None = field(default=None, init=False)
    _first: CommandReport = field(default_factory=CommandReport, init=False)

    async def open(self) -> None:
        """Run the command on the files as they are, before any model call is paid for."""
        contents = await asyncio.to_thread(self.selection.contents)
        self._command = Command(
            line=self.line,
            contents=contents,
            level=self.level,
            allowed=self.selection.allowed,
            timeout=self.timeout,
        )
        first = self._first = await self._run({x.name: x.data for x in self.edit.files})
        missed = [name for name in contents.withheld if os.path.basename(name) in first.output]
        for names, reason in ((contents.too_large, "is too large"), (missed, "may be private")):
            if names:
                more = f" and {len(names) - 5} more" if len(names) > 5 else ""
                self.log.note(
                    f"The tests' copy of the folder leaves out what {reason}: "
                    f"{', '.join(names[:5])}{more}. If they need it, name it with --allow-read."
                )
        if problem := self._why_it_cannot_run(first):
            raise BrokenCheck(
                f"--test `{self.line}` cannot judge an edit: {problem}. Fix the command. It runs "
                f"in a copy of {self.selection.root}.\n{clip(first.output, 800)}".rstrip()
            )
        if self._verdict(first).passed:
            self.log.note(
                "The test command passes already, so it cannot show that the change is right. "
                "Add a test that fails without the change."
            )

    def close(self) -> None:
        if self._command:
            self._command.close()

    def first_output(self) -> str:
        """What the actor is told about the command."""
        first, verdict = self._first, self._verdict(self._first)
        limit = self.timeout or (TEST_SECONDS if first.used_pytest else COMMAND_SECONDS)
        rule = f"`{self.line}` must pass, within {limit:g} s{' for each test' * first.used_pytest}."
        if verdict.passed:
            return f"{rule} It passes before the change."
        details = first.output if first.count("failed", "uncollected") else verdict.feedback
        if first.count("failed") > 2:  # Whole tracebacks would crowd out the later failures.
            details = verdict.feedback
        # Arms of an experiment share a first attempt only if their prompts are the same.
        details = _ADDRESS.sub("", _DURATION.sub("", details))
        return f"{rule} Before the change, it fails:\n{details}"

    async def evaluate(self, submission: Submission) -> Verdict:
        patch = submission.trajectory.answer
        try:
            files = self.edit.edited(patch)
        except Misfit as misfit:
            return Verdict(passed=False, feedback=str(misfit), source=SOURCE, changes=patch)
        report = await self._run(files)
        verdict = replace(self._verdict(report), changes=patch)
        if evasion := self._evasion(report, files):
            feedback = f"{evasion}\n{verdict.feedback}".rstrip()
            return replace(verdict, passed=False, score=0.0, feedback=feedback)
        return verdict

    async def _run(self, files: Mapping[str, bytes | None]) -> CommandReport:
        assert self._command
        try:
            report = await asyncio.to_thread(self._command.run, files)
        except OSError as error:
            fix = cause_and_fix(error, "Set TMPDIR to a folder that you can write to.")
            raise TaskError(f"The folder cannot be copied for --test: {fix}") from None
        report.output = _TIME_TAKEN.sub(r"\1", without_colours(report.output))
        return report

    def _why_it_cannot_run(self, first: CommandReport) -> str:
        files = self.edit.files
        if first.status in _NOT_FOUND and not any(x.name in first.output for x in files):
            return "it was not found, or cannot be run"
        if any(file.data is None and _stem(file.name) in first.output for file in files):
            return ""  # It needs the file that is to be created.
        if first.status and _DID_NOT_START.search(first.output):
            return "it did not start"
        if _NO_UNITTESTS.search(first.output):
            return "it ran no tests"
        is_caused_by_file = first.status != 5 and any(x.name in first.output for x in files)
        if first.used_pytest and first.status in _PYTEST_PROBLEMS and not is_caused_by_file:
            return _PYTEST_PROBLEMS[first.status]
        if (
            first.tests
            and first.count("skipped") == len(first.tests)
            and all(x.data for x in files)
        ):
            return "every test was skipped"
        return ""

    def _verdict(self, report: CommandReport) -> Verdict:
        checks = [
            CheckResult(check=name, passed=result.status == "passed", detail=result.detail)
            for name, result in report.tests.items()
            if result.status != "skipped"
        ]
        feedback = feedback_on(checks)
        if not feedback and (problem := self._problem(report)):
            checks.append(CheckResult(check=self.line, passed=False, detail=problem))
            feedback = f"`{self.line}`: {problem}\n{report.output}".rstrip()
        checks = checks or [CheckResult(check=self.line, passed=True)]
        expected = max(len(checks), self._first.count("passed", "failed"))
        return Verdict(
            passed=not feedback,
            score=sum(check.passed for check in checks) / expected,
            feedback=feedback,
            source=SOURCE,
            checks=tuple(checks),
            output="" if feedback.endswith(report.output) else report.output,
        )

    def _problem(self, report: CommandReport) -> str:
        """Why a run in which no test failed is still no pass, if it is not."""
        ran, ran_before = report.count("passed"), self._first.count("passed", "failed")
        if report.broken_limit:
            return f"it {report.broken_limit}"
        if report.status:
            return f"it exited with status {report.status}"
        if unfinished := [name for name, count in report.open_imports.items() if count > 0]:
            return f"it ended while {unfinished[0]} was being imported, so no test ran"
        if report.collected - report.tests.keys():
            return "it ended before every test had run"
        if ran < ran_before:
            return f"only {ran} of the {ran_before} tests ran; a skipped test is no pass"
        if (report.used_pytest or self._first.used_pytest) and not ran:
            return "no test ran"
        return ""

    def _evasion(self, report: CommandReport, files: Mapping[str, bytes | None]) -> str:
        """How the edited code got round the tests while they ran, if it did."""
        assert self._command
        existing = set(self._command.contents.copied)
        for name in sorted(report.written):
            if name in existing:
                is_guarded = _CODE_OR_SETTINGS.search(name) or _FOR_TESTS.search(name)
            else:
                is_guarded = _CONFIGURES.fullmatch(os.path.basename(name))
            if (is_guarded or name in files) and name not in self._first.written:
                return f"The code wrote to {name} while the tests ran. That is not allowed."
        for file in () if report.used_pytest else self.edit.files:
            old, new = (_EXITS_WITH_ZERO.findall(x or b"") for x in (file.data, files[file.name]))
            if file.name in report.open_imports and len(new) > len(old):
                return f"{file.name} now exits with status 0, which would end the tests as a pass."
        return ""


def _stem(name: str) -> str:
    return os.path.splitext(os.path.basename(name))[0]
