"""Keeps a run's variables loaded, and forks a confined worker for each job. This is for Linux."""

import contextlib
import gc
import importlib
import os
import sys
from importlib.machinery import PathFinder
from types import ModuleType
from typing import Any

from reflexnb.sandbox import confine, scratch
from reflexnb.sandbox.jobs import MEMORY_BYTES
from reflexnb.sandbox.supervisor import supervise
from reflexnb.sandbox.variables import Unpacker, Variables
from reflexnb.sandbox.worker import Progress, work

# Their thread pools do not survive a fork, so they are imported by each worker and not here.
_FORK_UNSAFE = frozenset({"polars", "duckdb", "torch", "jax", "tensorflow"})
_SAFE_BESIDE_THEM = ("numpy", "pandas")
_DEVICES = ("/dev/null", "/dev/zero", "/dev/urandom", "/dev/random")


class ForkedWorkers:
    def __init__(self, settings: dict[str, Any], requests: int, replies: int) -> None:
        # This lists every folder now. Landlock lets no worker list one that is partly readable.
        PathFinder.find_spec("no such module")
        if settings["level"] == "partial":
            importlib.import_module("reflexnb.sandbox.injected.reflexnb_landlock").adapt()
        confine.drop_privileges()
        self.settings, self.requests, self.replies = settings, requests, replies
        self.scratch: str = settings["scratch"]
        self.has_mounts: bool = settings["level"] == "full"
        self.folders = [self.scratch, *settings["private"], *["/dev/shm"] * self.has_mounts]
        # The checks run as `__main__`, as in a notebook. `Pool.map` looks for functions there.
        self.main = ModuleType("__main__")
        self.variables = Variables(vars(self.main))
        self.unpacker = Unpacker(self.variables)
        self.deferred: list[tuple[str, bytes, bool, int | None]] = []
        self.allowance = MEMORY_BYTES
        self.size = confine.mapped_bytes()
        self.rules: dict[tuple[str, ...], int | None] = {}

    def load(self, modules: list[str], sent: list[tuple[str, bytes, bool, bool]]) -> dict[str, Any]:
        """Each variable comes with whether it is an input, and whether it has a shared file."""
        packed = [
            (name, data, is_input, self._receive_file() if has_file else None)
            for name, data, is_input, has_file in sent
        ]
        for _, data, _, file in packed:
            self.allowance += 10 * (len(data) + (os.fstat(file).st_size if file else 0))
        packages = {name.partition(".")[0] for name in modules}
        if self.deferred or _FORK_UNSAFE & packages:
            self.deferred += packed
            self.allowance += 4 * MEMORY_BYTES  # These reserve far more than they use.
            modules, packed = [name for name in _SAFE_BESIDE_THEM if name in packages], []
        for name in modules:
            with contextlib.suppress(Exception):  # The check that needs it will say so.
                importlib.import_module(name)
        if problem := self.unpacker.unpack_all(packed):
            return problem
        gc.freeze()  # Otherwise a collection in a worker would copy every page.
        self.size = confine.mapped_bytes()
        return {}

    def run(self, progress: Progress, held: int) -> None:
        """Run one worker, and add its results to `progress`. `held` is saved values' bytes."""
        job, private = progress.job, self.settings["private"]
        files = scratch.Scratch.prepare(job, self.scratch, private)
        rules = self._rules(tuple(scratch.mounted_at(real, private) for real in job.files.values()))
        calls = None
        if self.settings["level"] != "limits":
            calls = confine.call_filter(self.has_mounts, self.settings["local_sockets"])

        def confined_work(channel: int) -> None:
            gc.freeze()  # Otherwise a collection would copy the server's pages.
            for to_the_host in (self.requests, self.replies, self.settings["socket"]):
                os.close(to_the_host)
            files.enter()
            confine.confine(rules, calls, self.size + self.allowance + 4 * held)
            sys.modules["__main__"] = self.main
            for variable in self.deferred:  # A look has no checks, so one copy will do for it.
                self.unpacker.unpack(*variable, copies=not job.is_look)
            work(progress, self.variables, files, channel)

        try:
            supervise(progress, confined_work, host=self.requests)
        finally:
            with contextlib.suppress(OSError):  # It is usually empty, and this is much quicker.
                os.rmdir(files.working_folder)
            for each in self.folders:
                scratch.empty(each)
            with contextlib.suppress(ChildProcessError):
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass

    def close(self) -> None:
        with contextlib.suppress(OSError):
            os.rmdir(self.scratch)

    def _receive_file(self) -> int:
        import socket  # Each module that is loaded makes every fork slower.

        with socket.socket(fileno=os.dup(self.settings["socket"])) as host:
            return socket.recv_fds(host, 1, 1)[1][0]

    def _rules(self, files: tuple[str, ...]) -> int | None:
        if files not in self.rules and self.settings["level"] != "limits":
            # Without mounts /proc is the host's, and command lines there can hold secrets.
            proc = ["/proc"] if self.has_mounts else ["/proc/cpuinfo", "/proc/meminfo"]
            readable = [*self.settings["readable"], *proc, *files]
            self.rules[files] = confine.file_rules(readable, [*self.folders, *_DEVICES])
        return self.rules.get(files)
