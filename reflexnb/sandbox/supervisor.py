"""Watches one worker, collects what it reports, and ends it when it goes over a limit."""

import contextlib
import json
import os
import select
import signal
import time
from collections.abc import Callable, Iterator

from reflexnb.sandbox import pipes, sizes
from reflexnb.sandbox.figures import MOST_FIGURES
from reflexnb.sandbox.jobs import PASSED, Outcome
from reflexnb.sandbox.output import FLOOD_BYTES
from reflexnb.sandbox.showing import shorten
from reflexnb.sandbox.worker import SAVING_STEP, SOLUTION_STEP, Progress

MOST_PROCESSES = 64
_POLL_SECONDS = 0.02
_COMPILE_SECONDS = 60
_LONGEST_REPORT = 2**20
_MOST_FACTS = 32


def supervise(progress: Progress, work: Callable[[int], None], host: int) -> None:
    """Fork a worker and add its results to `progress`. `host` is the pipe that requests come on."""
    reports, channel = os.pipe()
    printed, printer = os.pipe()
    if progress.must_save:
        pipes.widen(reports)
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
    watch = _Watch(progress, worker)
    try:
        broken_limit = watch.follow(reports, printed, host)
    finally:
        with contextlib.suppress(OSError):
            os.killpg(worker, signal.SIGKILL)
        wait_status = os.waitpid(worker, 0)[1]
        os.close(reports)
        os.close(printed)
    if not progress.is_done:
        watch.end_step(Outcome(status="failed", detail=broken_limit or _how_it_ended(wait_status)))


class _Watch:
    def __init__(self, progress: Progress, worker: int) -> None:
        self._progress, self._job, self._worker = progress, progress.job, worker
        self._step = SOLUTION_STEP
        compiling = _COMPILE_SECONDS if self._job.compiler else 0
        self._deadline = time.monotonic() + self._job.timeout + compiling
        self._unread = bytearray()
        self._values_size: int | None = None
        """Set while the saved values arrive. They are raw bytes, which are never loaded here."""

    def end_step(self, outcome: Outcome) -> None:
        """Record that the current step has ended the worker."""
        if self._step == SOLUTION_STEP and isinstance(self._progress.values, bytes | bytearray):
            self._progress.values = "it could not be loaded again"  # So the code is run instead.
            return
        self._progress.fatal[self._step] = outcome
        self._record(outcome)

    def follow(self, reports: int, printed: int, host: int) -> str:
        """Read until the worker is done or gone. Returns the limit that it broke, if any."""
        progress, output = self._progress, self._progress.output
        sources, flood = [printed, reports, host], output.size + FLOOD_BYTES
        next_count = time.monotonic() + _POLL_SECONDS
        while not progress.is_done:
            for source in select.select(sources, [], [], _POLL_SECONDS)[0]:
                if source == host:
                    raise SystemExit  # The host sends nothing during a job, so it has gone.
                data = os.read(source, pipes.CHUNK_BYTES if self._values_size else 2**16)
                if source == reports and not data:
                    return ""
                if source == reports:
                    self._read_reports(data)
                elif data:
                    output.add(data)
                else:
                    sources.remove(printed)
            now = time.monotonic()
            if now > self._deadline:
                return f"timed out after {self._job.timeout:g} s"
            if output.size > flood:
                return f"printed more than {FLOOD_BYTES // 2**20} MB"
            if now > next_count and not progress.is_done:
                next_count = now + _POLL_SECONDS
                if sum(1 for _ in group_members(self._worker)) > MOST_PROCESSES:
                    return f"started more than {MOST_PROCESSES} processes"
        # The last report can arrive in the same read as an earlier one, ahead of what was printed.
        if select.select([printed], [], [], 0)[0]:
            output.add(os.read(printed, 2**16))
        return ""

    def _record(self, outcome: Outcome) -> None:
        progress = self._progress
        if self._step == SOLUTION_STEP and outcome.status != "passed":
            progress.outcomes = dict.fromkeys(range(len(self._job.checks)), outcome) | (
                progress.outcomes
            )
        elif self._step == SAVING_STEP and outcome.status != "passed":
            progress.values = outcome.detail
        elif self._step >= 0:
            progress.outcomes.setdefault(self._step, outcome)
        is_saving_next = self._step == SOLUTION_STEP and progress.must_save
        self._step = SAVING_STEP if is_saving_next else max(self._step + 1, 0)
        # Saving a large value takes longer than a short --check-timeout allows.
        self._deadline = time.monotonic() + self._job.timeout + 30 * is_saving_next

    def _read_reports(self, data: bytes) -> None:
        self._unread += data
        while self._values_size is None or self._take_values(self._values_size):
            if (end := self._unread.find(b"\n")) < 0:
                del self._unread[:-_LONGEST_REPORT]
                return
            line = self._unread[:end]
            del self._unread[: end + 1]
            with contextlib.suppress(ValueError):
                self._read_report(json.loads(line))

    def _read_report(self, report: object) -> None:
        figures = self._progress.output.figures
        match report:
            case [self._step] if not self._progress.is_done:
                self._record(PASSED)
            case [self._step, "passed" | "failed" | "broken" as status, str(text), float(near)]:
                near = near if 0 <= near <= 1 else 0.0
                self._record(Outcome(status=status, detail=shorten(text, 2500), closeness=near))
            case ["figure", str(picture)] if len(figures) < MOST_FIGURES:
                figures[picture] = None
            case ["facts", dict(facts)] if len(self._progress.facts | facts) < _MOST_FACTS:
                self._progress.facts |= facts
            case ["values", int(size)] if self._step == SAVING_STEP and sizes.fits(size):
                self._values_size = size

    def _take_values(self, size: int) -> bool:
        if len(self._unread) < size:
            return False
        values, self._unread, self._values_size = self._unread, self._unread[size:], None
        del values[size:]
        self._progress.values = values
        self._record(PASSED)
        return True


def _how_it_ended(wait_status: int) -> str:
    code = os.waitstatus_to_exitcode(wait_status)
    how = f"crashed ({signal.strsignal(-code)})" if code < 0 else f"exited with status {code}"
    return f"the process {how} before the check finished"


def group_members(group: int) -> Iterator[int]:
    # Processes are counted here, because RLIMIT_NPROC does not apply to root.
    for name in os.listdir("/proc") if os.path.isdir("/proc") else ():
        with contextlib.suppress(OSError):
            if name.isdigit() and os.getpgid(int(name)) == group:
                yield int(name)
