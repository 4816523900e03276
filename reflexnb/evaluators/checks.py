"""The person's checks as the judge."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from reflexnb.core.errors import BrokenCheck, TaskError
from reflexnb.core.log import Log
from reflexnb.core.prompts import clip
from reflexnb.core.protocols import Submission
from reflexnb.core.records import CheckResult, Verdict
from reflexnb.core.tools import OnCaller
from reflexnb.sandbox import visible
from reflexnb.sandbox.client import Sandbox
from reflexnb.sandbox.jobs import Check, Report, SandboxError
from reflexnb.sandbox.packing import Parcel, pack
from reflexnb.sandbox.pool import SharedSandboxes
from reflexnb.sandbox.suite import Suite
from reflexnb.sandbox.unconfined import run_here

SOURCE = "your checks"
_FAILURES_TOLD = 8
_BY = {"person": "", "model": "  (model-written)"}
_SECONDS_PER_MEGABYTE = 1.0


@dataclass(kw_only=True)
class CheckEvaluator:
    visible: Suite
    hidden: Suite
    log: Log
    timeout: float | None
    on_caller: OnCaller
    in_process: bool = False
    shared: SharedSandboxes | None = None
    _sandbox: Sandbox | None = None
    _parcels: dict[str, Parcel] = field(default_factory=dict)

    async def open(self) -> None:
        """Copy the variables in and try the checks out, before anything is paid for."""
        if self.in_process or not (self.visible.stands_alone and self.hidden.stands_alone):
            self.shared = None
        if not self.in_process and not self.shared:
            await self.on_caller(self._pack)  # A connection can be read on its own thread only.
            for note in (note for parcel in self._parcels.values() for note in parcel.notes):
                self.log.note(note)
            self._sandbox = await self._off_loop(self._new_sandbox)
            size = sum(len(parcel.data) for parcel in self._parcels.values())
            self.timeout = self.timeout or 10 + round(size / 2**20 * _SECONDS_PER_MEGABYTE)
            await self._load(self.visible)
        await self._judge(self.visible, None, SOURCE)

    def close(self) -> None:
        if self._sandbox:
            self._sandbox.close()

    async def evaluate(self, submission: Submission) -> Verdict:
        return await self.evaluate_visible(submission.trajectory.answer)

    async def evaluate_visible(self, answer: str) -> Verdict:
        return await self._judge(self.visible, answer, SOURCE)

    async def evaluate_hidden(self, answer: str) -> Verdict:
        # Sent only now: a candidate can read whatever the server held when it forked.
        await self._load(self.hidden)
        return await self._judge(self.hidden, answer, "your hidden checks")

    def _pack(self) -> None:
        for name, value in {**self.visible.variables, **self.hidden.variables}.items():
            targets = self.visible.job.targets
            try:
                self._parcels[name] = pack(name, value, targets, self.log.secrets.mask_bytes)
            except SandboxError as error:
                raise TaskError(str(error)) from None

    def _new_sandbox(self) -> Sandbox:
        used = self.visible.modules.union(
            self.hidden.modules, *(parcel.modules for parcel in self._parcels.values())
        )
        modules = visible.local_modules(used)
        for name, place in modules.items():
            if any(self.log.secrets.mask_bytes(text) != text for text in visible.sources(place)):
                raise TaskError(
                    f"The module `{name}` has a secret in its source, so it stays out of the "
                    "sandbox. Move the secret to the environment, or pass --sandbox off."
                )
        files = {**self.visible.job.files, **self.hidden.job.files}
        return Sandbox(files=files.values(), modules=modules)

    async def _load(self, suite: Suite) -> None:
        if sandbox := self._sandbox:
            parcels = [self._parcels.pop(n) for n in suite.variables if n in self._parcels]
            await self._off_loop(lambda: sandbox.load(parcels, suite.job.inputs, suite.modules))

    async def run(
        self, checks: Sequence[Check], code: str | None, suite: Suite | None = None
    ) -> Report:
        """Any checks, with the variables and files of a suite: by default the visible one."""
        suite = suite or self.visible
        job = replace(
            suite.job, code=code, checks=tuple(checks), timeout=self.timeout or suite.job.timeout
        )
        if not checks:
            return Report(outcomes=())
        if self.shared:
            return await self.shared.run(job, suite.modules, hidden=suite is self.hidden)
        if self._sandbox:
            return await asyncio.to_thread(self._sandbox.run, job)
        report: Report = await self.on_caller(lambda: run_here(job, suite.variables))
        return report

    async def _judge(self, suite: Suite, code: str | None, source: str) -> Verdict:
        if not suite.labels:
            return Verdict(passed=False, source=source)
        report = await self.run(suite.job.checks, code, suite)
        results = []
        for label, line, outcome in zip(suite.labels, suite.lines, report.outcomes, strict=True):
            if outcome.status == "broken":
                raise BrokenCheck(_broken(label, line, outcome.detail))
            passed = outcome.status == "passed"
            results.append(CheckResult(check=label, passed=passed, detail=outcome.detail))
        return Verdict(
            passed=all(result.passed for result in results),
            score=sum(result.passed for result in results) / len(results),
            feedback=feedback_on(results),
            source=source,
            checks=tuple(results),
            output=report.output,
            figures=report.figures,
        )

    @staticmethod
    async def _off_loop(work: Callable[[], Any]) -> Any:
        try:
            return await asyncio.to_thread(work)
        except SandboxError as error:
            raise TaskError(str(error)) from None


def feedback_on(results: list[CheckResult]) -> str:
    failed = [result for result in results if not result.passed]
    if len(failed) == len(results) > 1 and len({result.detail for result in failed}) == 1:
        return f"Every check: {failed[0].detail}"
    told = [
        f"{clip(result.check, 400)}{_BY[result.author]}\n  {result.detail}"
        for result in failed[:_FAILURES_TOLD]
    ]
    more = [f"and {len(failed) - len(told)} more"] if len(failed) > len(told) else []
    return "\n".join(told + more)


def _broken(label: str, line: int, detail: str) -> str:
    about_files = any(word in detail for word in ("FileNotFoundError", "PermissionError"))
    advice = "Check the path, or name it with --allow-read." if about_files else "Fix the check."
    return (
        f"The check on line {line} is broken, whatever the solution: "
        f"{clip(label.splitlines()[0], 120)}\n  {detail}\n{advice}"
    )
