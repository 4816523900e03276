"""Watches one worker, and ends it when it goes over a limit."""

import contextlib
import json
import os
import select
import signal
import time
from collections.abc import Callable, Iterator

from reflexnb.sandbox.explain import shorten
from reflexnb.sandbox.figures import MOST_FIGURES
from reflexnb.sandbox.jobs import Job, Outcome
from reflexnb.sandbox.output import FLOOD_BYTES, Output
from reflexnb.sandbox.worker import CANDIDATE_STEP, ended_early

MOST_PROCESSES = 64
_PATROL_SECONDS = 0.02
_COMPILE_SECONDS = 60
_LONGEST_REPORT = 2**20


def supervise(
    job: Job, first: int, work: Callable[[int], None], output: Output, lifeline: int
) -> list[Outcome]:
    """Fork a worker. Gives the outcomes of one check or more, from `first` on."""
    reports, channel = os.pipe()
    printed, printer = os.pipe()
    if not (worker := os.fork()):
        try:
            os.setpgid(0, 0)
            os.dup2(printer, 1)
            os.dup2(printer, 2)
            for descriptor in (reports, printed, printer):
                os.close(descriptor)
            work(channel)
        finally:
            os._exit(0)
    with contextlib.suppress(OSError):
        os.setpgid(worker, worker)
    os.close(channel)
    os.close(printer)
    watch = _Watch(job, first, worker, output)
    try:
        overrun = watch.follow(reports, printed, lifeline)
    finally:
        with contextlib.suppress(OSError):
            os.killpg(worker, signal.SIGKILL)
        wait_status = os.waitpid(worker, 0)[1]
        os.close(reports)
        os.close(printed)
    if overrun or not watch.outcomes:
        watch.take(
            Outcome(status="failed", detail=overrun) if overrun else ended_early(wait_status)
        )
    return watch.outcomes


class _Watch:
    def __init__(self, job: Job, first: int, worker: int, output: Output) -> None:
        self.job, self.first, self.worker, self.output = job, first, worker, output
        self.outcomes: list[Outcome] = []
        self._step = CANDIDATE_STEP
        self._deadline = time.monotonic() + job.timeout + (_COMPILE_SECONDS if job.compiler else 0)
        self._unread = b""

    def take(self, outcome: Outcome) -> None:
        if self._step != CANDIDATE_STEP:
            self.outcomes.append(outcome)
        elif outcome.status != "passed":
            self.outcomes = [outcome] * (len(self.job.checks) - self.first)
        self._step = self.first + len(self.outcomes)
        self._deadline = time.monotonic() + self.job.timeout

    def follow(self, reports: int, printed: int, lifeline: int) -> str:
        """Read until the worker is done or gone. Gives the limit that it broke, if any."""
        sources, flood = [printed, reports, lifeline], self.output.size + FLOOD_BYTES
        patrol = time.monotonic() + _PATROL_SECONDS
        while self._step < len(self.job.checks):
            for source in select.select(sources, [], [], _PATROL_SECONDS)[0]:
                if source == lifeline:
                    raise SystemExit  # The host sends nothing during a job, so it has gone.
                data = os.read(source, 2**16)
                if source == reports and not data:
                    return ""
                if source == reports:
                    self._read_reports(data)
                elif data:
                    self.output.add(data)
                else:
                    sources.remove(printed)
            now = time.monotonic()
            if now > self._deadline:
                return f"timed out after {self.job.timeout:g} s"
            if self.output.size > flood and self._step < len(self.job.checks):
                return f"printed more than {FLOOD_BYTES // 2**20} MB"
            if now > patrol and self._step < len(self.job.checks):
                patrol = now + _PATROL_SECONDS
                if sum(1 for _ in _members(self.worker)) > MOST_PROCESSES:
                    return f"started more than {MOST_PROCESSES} processes"
        return ""

    def _read_reports(self, data: bytes) -> None:
        *lines, self._unread = (self._unread[-_LONGEST_REPORT:] + data).split(b"\n")
        for line in lines:
            with contextlib.suppress(ValueError):
                match json.loads(line):
                    case ["figure", str(picture)] if len(self.output.figures) < MOST_FIGURES:
                        self.output.figures[picture] = None
                    case [self._step]:
                        self.take(Outcome(status="passed"))
                    case [self._step, "failed" | "broken" as status, str(detail)]:
                        self.take(Outcome(status=status, detail=shorten(detail, 2500)))


def _members(group: int) -> Iterator[int]:
    # Counted rather than left to RLIMIT_NPROC, which does not bind root.
    for name in os.listdir("/proc") if os.path.isdir("/proc") else ():
        with contextlib.suppress(OSError):
            if name.isdigit() and os.getpgid(int(name)) == group:
                yield int(name)
