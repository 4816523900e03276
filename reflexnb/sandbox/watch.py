"""Collects what one worker reports, and says when it has gone over its time or output limit."""

import contextlib
import json
import signal
import time

from reflexnb.sandbox import sizes
from reflexnb.sandbox.figures import MOST_FIGURES
from reflexnb.sandbox.jobs import PASSED, Outcome
from reflexnb.sandbox.output import FLOOD_BYTES
from reflexnb.sandbox.showing import shorten
from reflexnb.sandbox.worker import SAVING_STEP, SOLUTION_STEP, Progress

POLL_SECONDS = 0.02
_COMPILE_SECONDS = 60
_LONGEST_REPORT = 2**20
_MOST_FACTS = 32
_FIRST_WINDOWS_CRASH = 0xC0000000


class Watch:
    def __init__(self, progress: Progress) -> None:
        self.progress, self._job = progress, progress.job
        self._step = SOLUTION_STEP
        compiling = _COMPILE_SECONDS if self._job.compiler else 0
        self._deadline = time.monotonic() + self._job.timeout + compiling
        self._flood = progress.output.size + FLOOD_BYTES
        self._unread = bytearray()
        self._values_size: int | None = None
        """Set while the saved values arrive. They are raw bytes, which are never loaded here."""

    @property
    def expects_values(self) -> bool:
        return bool(self._values_size)

    def broken_limit(self) -> str:
        if time.monotonic() > self._deadline:
            return f"timed out after {self._job.timeout:g} s"
        if self.progress.output.size > self._flood:
            return f"printed more than {FLOOD_BYTES // 2**20} MB"
        return ""

    def finish(self, broken_limit: str, exit_code: int) -> None:
        """The worker has ended. If it was in the middle of a step, that step has failed."""
        if self.progress.is_done:
            return
        if self._step == SOLUTION_STEP and isinstance(self.progress.values, bytes | bytearray):
            self.progress.values = "it could not be loaded again"  # So the code is run instead.
            return
        outcome = Outcome(status="failed", detail=broken_limit or _how_it_ended(exit_code))
        self.progress.fatal[self._step] = outcome
        self._record(outcome)

    def _record(self, outcome: Outcome) -> None:
        progress = self.progress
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

    def read_reports(self, data: bytes) -> None:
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
        figures = self.progress.output.figures
        match report:
            case [self._step] if not self.progress.is_done:
                self._record(PASSED)
            case [self._step, "passed" | "failed" | "broken" as status, str(text), float(near)]:
                near = near if 0 <= near <= 1 else 0.0
                self._record(Outcome(status=status, detail=shorten(text, 2500), closeness=near))
            case ["figure", str(picture)] if len(figures) < MOST_FIGURES:
                figures[picture] = None
            case ["facts", dict(facts)] if len(self.progress.facts | facts) < _MOST_FACTS:
                self.progress.facts |= facts
            case ["values", int(size)] if self._step == SAVING_STEP and sizes.fits(size):
                self._values_size = size

    def _take_values(self, size: int) -> bool:
        if len(self._unread) < size:
            return False
        values, self._unread, self._values_size = self._unread, self._unread[size:], None
        del values[size:]
        self.progress.values = values
        self._record(PASSED)
        return True


def _how_it_ended(code: int) -> str:
    if code < 0:
        how = f"crashed ({signal.strsignal(-code)})"
    elif code >= _FIRST_WINDOWS_CRASH:
        how = f"crashed (status 0x{code:X})"
    else:
        how = f"exited with status {code}"
    return f"the process {how} before the check finished"
