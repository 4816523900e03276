"""Warm sandboxes that many runs share. Starting one takes far longer than running a job in it."""

import asyncio
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

from reflexnb.sandbox.client import Sandbox
from reflexnb.sandbox.jobs import Job, Report, SandboxError

_MOST_AT_ONCE = 16


class SharedSandboxes(Protocol):
    async def run(self, job: Job, modules: frozenset[str], *, hidden: bool) -> Report: ...


class SandboxPool:
    """Runs jobs that need no variables. One runs on each core, as time limits are wall time."""

    def __init__(self) -> None:
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        self._threads = ThreadPoolExecutor(min(max(cores, 2), _MOST_AT_ONCE), "reflexnb-sandbox")
        self._started: dict[object, tuple[Sandbox, set[str]]] = {}
        self._closed = False
        self._lock = threading.Lock()

    async def run(self, job: Job, modules: frozenset[str], *, hidden: bool) -> Report:
        return await asyncio.wrap_future(self._threads.submit(self._run, job, modules, hidden))

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        for sandbox, _ in self._started.values():
            sandbox.close()

    def _run(self, job: Job, modules: frozenset[str], hidden: bool) -> Report:
        # A solution can read what its server once held, so hidden checks get their own servers.
        key = threading.get_ident(), hidden, *job.files.values()
        with self._lock:
            if self._closed:
                raise SandboxError("The sandboxes have been closed.")
            if is_new := key not in self._started:
                self._started[key] = Sandbox(files=job.files.values()), set()
        sandbox, loaded = self._started[key]
        if is_new or not modules <= loaded:  # Loading also reports a failure to start.
            sandbox.load((), (), modules)
            loaded |= modules
        return sandbox.run(job)
