"""The process that runs one candidate. It reports each step as a line of JSON."""

import contextlib
import json
import os
import signal
import sys
from collections.abc import Callable
from typing import Any

from reflexnb.sandbox import figures
from reflexnb.sandbox.execution import PASSED, Variables, run_candidate, run_check, solution_module
from reflexnb.sandbox.jobs import Job, Outcome

# Their thread pools do not survive a fork, so with these each check gets a process of its own.
FORK_UNSAFE = frozenset({"polars", "duckdb", "torch", "jax", "tensorflow"})

CANDIDATE_STEP = -1

_Report = Callable[[int, Outcome], None]


def work(job: Job, first: int, variables: Variables, channel: int) -> None:
    """Run the candidate once, then each check from `first` on in a copy of this process."""
    write, dumps, shown = os.write, json.dumps, figures.open_figures()

    def report(step: int, outcome: Outcome) -> None:
        _flush()
        for picture in figures.drawn(but_for=shown):
            write(channel, dumps(["figure", picture]).encode() + b"\n")
        shown.update(figures.open_figures())
        line = f"[{step}]" if outcome is PASSED else dumps([step, outcome.status, outcome.detail])
        write(channel, line.encode() + b"\n")

    if job.compiler:
        return _work_in_rust(job, first, report)
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed()
    with solution_module({}) as own:
        namespace = run_candidate(job, variables, own)
        if isinstance(namespace, Outcome):
            return report(CANDIDATE_STEP, namespace)
        report(CANDIDATE_STEP, PASSED)
        return _run_checks(job, first, namespace, report)


def _run_checks(job: Job, first: int, namespace: dict[str, Any], report: _Report) -> None:
    for step, check in list(enumerate(job.checks))[first:]:
        if step == len(job.checks) - 1 or any(name in sys.modules for name in FORK_UNSAFE):
            return report(step, run_check(check, namespace, job))
        if not (child := os.fork()):
            try:
                report(step, run_check(check, namespace, job))
            finally:
                os._exit(0)
        # The server keeps the first report of each step, so this counts only if there was none.
        report(step, ended_early(os.waitpid(child, 0)[1]))
    return None


def _work_in_rust(job: Job, first: int, report: _Report) -> None:
    from reflexnb.sandbox import rust

    built = rust.compile_all(job)
    report(CANDIDATE_STEP, PASSED if built.status == "passed" else built)
    for step in range(first, len(job.checks)) if built.status == "passed" else ():
        outcome = rust.run_check(step) if job.code is not None else PASSED
        report(step, PASSED if outcome.status == "passed" else outcome)


def ended_early(wait_status: int) -> Outcome:
    code = os.waitstatus_to_exitcode(wait_status)
    how = f"crashed ({signal.strsignal(-code)})" if code < 0 else f"exited with status {code}"
    return Outcome(status="failed", detail=f"the process {how} before the check finished")


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
