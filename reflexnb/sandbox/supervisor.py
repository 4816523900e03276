"""Forks one worker, follows it, and ends it when it goes over a limit."""

import contextlib
import os
import select
import signal
import time
from collections.abc import Callable, Iterator

from reflexnb.sandbox import pipes
from reflexnb.sandbox.jobs import MOST_PROCESSES
from reflexnb.sandbox.watch import POLL_SECONDS, Watch
from reflexnb.sandbox.worker import Progress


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
    watch = Watch(progress)
    try:
        broken_limit = _follow(watch, worker, reports, printed, host)
    finally:
        with contextlib.suppress(OSError):
            os.killpg(worker, signal.SIGKILL)
        wait_status = os.waitpid(worker, 0)[1]
        os.close(reports)
        os.close(printed)
    watch.finish(broken_limit, os.waitstatus_to_exitcode(wait_status))


def _follow(watch: Watch, worker: int, reports: int, printed: int, host: int) -> str:
    """Read until the worker is done or gone. Returns the limit that it broke, if any."""
    progress, output = watch.progress, watch.progress.output
    sources, next_count = [printed, reports, host], time.monotonic() + POLL_SECONDS
    while not progress.is_done:
        for source in select.select(sources, [], [], POLL_SECONDS)[0]:
            if source == host:
                raise SystemExit  # The host sends nothing during a job, so it has gone.
            data = os.read(source, pipes.CHUNK_BYTES if watch.expects_values else 2**16)
            if source == reports and not data:
                return ""
            if source == reports:
                watch.read_reports(data)
            elif data:
                output.add(data)
            else:
                sources.remove(printed)
        if broken_limit := watch.broken_limit():
            return broken_limit
        if time.monotonic() > next_count and not progress.is_done:
            next_count = time.monotonic() + POLL_SECONDS
            if sum(1 for _ in group_members(worker)) > MOST_PROCESSES:
                return f"started more than {MOST_PROCESSES} processes"
    # The last report can arrive in the same read as an earlier one, ahead of what was printed.
    if select.select([printed], [], [], 0)[0]:
        output.add(os.read(printed, 2**16))
    return ""


def group_members(group: int) -> Iterator[int]:
    # Processes are counted here, because RLIMIT_NPROC does not apply to root.
    for name in os.listdir("/proc") if os.path.isdir("/proc") else ():
        with contextlib.suppress(OSError):
            if name.isdigit() and os.getpgid(int(name)) == group:
                yield int(name)
