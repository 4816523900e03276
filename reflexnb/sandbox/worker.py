"""The process that runs one solution and its checks. It reports each step as a line of JSON."""

import builtins
import json
import os
import sys
from dataclasses import dataclass, field

from reflexnb.sandbox import figures, scratch
from reflexnb.sandbox.copying import References
from reflexnb.sandbox.execution import display, measure_in, runner_for
from reflexnb.sandbox.jobs import PASSED, Job, Outcome
from reflexnb.sandbox.output import Output, captured
from reflexnb.sandbox.solution import Solution
from reflexnb.sandbox.variables import Variables

SOLUTION_STEP, SAVING_STEP = -2, -1
"""These come before the job's own steps, which are numbered from 0."""


@dataclass
class Progress:
    """How far a job has got. If a step ends its worker, the next worker goes on from here."""

    job: Job
    values: bytes | bytearray | str | None = None
    """The solution's saved values, or why they cannot be saved. None if they have not been."""
    outcomes: dict[int, Outcome] = field(default_factory=dict)
    fatal: dict[int, Outcome] = field(default_factory=dict)
    """The steps that timed out or crashed, which are not run again."""
    output: Output = field(default_factory=Output)
    facts: dict[str, object] = field(default_factory=dict)

    @property
    def is_done(self) -> bool:
        return len(self.outcomes) == len(self.job.checks)

    @property
    def must_save(self) -> bool:
        return self.job.keep_values and self.values is None


class Reporter:
    def __init__(self, channel: int) -> None:
        # The solution could replace these in their modules, so they are looked up before it runs.
        self._channel, self._write, self._dumps = channel, os.write, json.dumps
        self._shown = figures.open_figures()

    def step(self, step: int, outcome: Outcome, with_figures: bool = True) -> None:
        for stream in (sys.stdout, sys.stderr):
            try:  # noqa: SIM105  contextlib.suppress is slow in a process that has just forked.
                stream.flush()
            except Exception:
                pass
        for picture in figures.drawn(but_for=self._shown) if with_figures else ():
            self._line(["figure", picture])
        if step < 0:
            self._shown = figures.open_figures()
        if outcome is PASSED:
            self._send(b"[%d]\n" % step)
        else:
            self._line([step, outcome.status, outcome.detail, float(outcome.closeness)])

    def facts(self, facts: dict[str, object]) -> None:
        if facts:
            self._line(["facts", facts])

    def values(self, data: bytes) -> None:
        self._line(["values", len(data)])
        self._send(data)

    def _line(self, message: list[object]) -> None:
        self._send(self._dumps(message).encode() + b"\n")

    def _send(self, data: bytes) -> None:
        unsent = memoryview(data)
        while unsent:
            unsent = unsent[self._write(self._channel, unsent) :]


def work(progress: Progress, variables: Variables, files: scratch.Scratch, channel: int) -> None:
    job, report = progress.job, Reporter(channel)
    if job.compiler:
        return _work_in_rust(progress, report)
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed()
    vars(builtins)["display"] = display
    solution = Solution(job, variables)
    sys.modules[job.module_name] = solution.module
    versions = files.versions() if progress.must_save else {}
    if isinstance(progress.values, bytes | bytearray):
        scratch.write_all(solution.restore(progress.values, variables.definitions))
        outcome = PASSED
    else:
        outcome = solution.run()
    report.facts(solution.facts)
    report.step(SOLUTION_STEP, outcome)
    if outcome is not PASSED:
        return None
    if progress.must_save:
        try:
            references = References(variables.definitions)
            report.values(solution.save(references, files.written_since(versions)))
        except Exception as error:
            report.step(SAVING_STEP, Outcome(status="failed", detail=str(error) or repr(error)))
    runner = runner_for(job, variables.for_checks, solution)
    for index in range(len(job.checks)):
        if index in progress.fatal:
            outcome = runner.skip(index, progress.fatal[index])
        elif index in progress.outcomes:  # It runs again only to rebuild the solution's state.
            with captured():
                outcome = runner.run(index)
        else:
            outcome = runner.run(index)
        report.facts(measure_in(variables.for_checks))
        report.step(index, outcome, with_figures=job.checks[index].kind != "setup")
    return None


def _work_in_rust(progress: Progress, report: Reporter) -> None:
    from reflexnb.sandbox import rust

    job = progress.job
    built = rust.compile_all(job)
    report.step(SOLUTION_STEP, PASSED if built.status == "passed" else built)
    for index in range(len(job.checks)) if built.status == "passed" else ():
        is_needed = job.code is not None and index not in progress.outcomes
        report.step(index, rust.run_check(index) if is_needed else PASSED)
