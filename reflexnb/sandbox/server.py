"""The fork server: holds a run's variables warm, and forks a confined worker for each candidate.

The host sends pickles and gets lines of JSON back, so nothing from here is ever unpickled.
"""

import contextlib
import gc
import importlib
import importlib.util
import json
import os
import pickle
import sys
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

from reflexnb.sandbox import confine, scratch
from reflexnb.sandbox.execution import PASSED, Variables, has_nothing_to_try, program_of
from reflexnb.sandbox.instrument import instrumented
from reflexnb.sandbox.jobs import Job, Outcome
from reflexnb.sandbox.output import Output
from reflexnb.sandbox.supervisor import supervise
from reflexnb.sandbox.worker import FORK_UNSAFE, work

_MEMORY_ALLOWANCE = 2 * 2**30
_DEVICES = ("/dev/null", "/dev/zero", "/dev/urandom", "/dev/random")


class _LocalModules:
    """Finds the person's own modules without listing the folders that they are in."""

    def __init__(self, files: dict[str, str]) -> None:
        self.files = files

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name not in self.files:
            return None
        if not os.path.isdir(self.files[name]):
            return importlib.util.spec_from_file_location(name, self.files[name])
        spec = ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [self.files[name]]
        return spec


class Server:
    def __init__(self, settings: dict[str, Any], requests: int, replies: int) -> None:
        self.settings, self.requests, self.replies = settings, requests, replies
        self.scratch: str = settings["scratch"]
        self.has_mounts: bool = settings["level"] == "full"
        self.folders = [self.scratch, *(["/dev/shm"] if self.has_mounts else [])]
        self.variables = Variables()
        self.deferred: list[tuple[str, bytes, bool]] = []
        self.allowance = _MEMORY_ALLOWANCE
        self.size = confine.mapped_bytes()
        self.rules: dict[tuple[str, ...], int | None] = {}

    def load(self, modules: list[str], parcels: list[tuple[str, bytes, bool]]) -> dict[str, Any]:
        self.allowance += 10 * sum(len(data) for _, data, _ in parcels)
        if self.deferred or FORK_UNSAFE & {name.partition(".")[0] for name in modules}:
            self.deferred += parcels
            self.allowance += 4 * _MEMORY_ALLOWANCE  # These reserve far more than they use.
            return {}
        for name in modules:
            with contextlib.suppress(Exception):  # The check that needs it will say so.
                importlib.import_module(name)
        for parcel in parcels:
            try:
                self._unpack(*parcel)
            except Exception as error:
                return {"unloadable": parcel[0], "error": f"{type(error).__name__}: {error}"}
        gc.freeze()  # Collections in workers would copy every page.
        self.size = confine.mapped_bytes()
        return {}

    def run(self, job: Job) -> dict[str, Any]:
        for check in () if job.compiler else job.checks:
            with contextlib.suppress(SyntaxError):
                instrumented(program_of(check), job.targets)  # Compiled once, for every trial.
        outcomes = [PASSED] * len(job.checks) if has_nothing_to_try(job) else []
        output = Output()
        while len(outcomes) < len(job.checks):
            outcomes += self._attempt(job, len(outcomes), output)
        pairs = [[outcome.status, outcome.detail] for outcome in outcomes]
        return {"outcomes": pairs, "output": str(output), "figures": list(output.figures)}

    def _attempt(self, job: Job, first: int, output: Output) -> list[Outcome]:
        folder = scratch.lay_out(self.scratch, job.files)
        rules = self._rules(tuple(job.files.values()))
        calls = None if self.settings["level"] == "limits" else confine.call_filter(self.has_mounts)

        def confined_work(channel: int) -> None:
            os.close(self.requests)
            os.close(self.replies)
            os.chdir(folder)
            confine.confine(rules, calls, self.size + self.allowance)
            for parcel in self.deferred:
                self._unpack(*parcel)
            work(job, first, self.variables, channel)

        try:
            return supervise(job, first, confined_work, output, lifeline=self.requests)
        finally:
            for each in self.folders:
                scratch.empty(each)
            with contextlib.suppress(ChildProcessError):
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass

    def _rules(self, files: tuple[str, ...]) -> int | None:
        if files not in self.rules and self.settings["level"] != "limits":
            # Without mounts /proc is the host's, and command lines there can hold secrets.
            proc = ["/proc"] if self.has_mounts else ["/proc/cpuinfo", "/proc/meminfo"]
            readable = [*self.settings["readable"], *proc, *files]
            self.rules[files] = confine.file_rules(readable, [*self.folders, *_DEVICES])
        return self.rules.get(files)

    def _unpack(self, name: str, data: bytes, is_input: bool) -> None:
        variables = self.variables
        for namespace in [variables.for_checks, *([variables.for_candidate] if is_input else [])]:
            namespace[name], scopes = pickle.loads(data)
            variables.helper_scopes += scopes


def main() -> None:
    requests, replies = os.dup(0), os.dup(1)
    nothing = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1, 2):
        os.dup2(nothing, standard)
    incoming = os.fdopen(requests, "rb", closefd=False)
    settings = pickle.load(incoming)
    sys.path[:] = settings["path"]
    # This lists every folder now. Landlock will not let a worker list one that is partly readable.
    PathFinder.find_spec("no such module")
    sys.meta_path.append(_LocalModules(settings["modules"]))
    confine.drop_privileges()
    server = Server(settings, requests, replies)
    try:
        with contextlib.suppress(EOFError), os.fdopen(replies, "w", closefd=False) as outgoing:
            while True:
                request = pickle.load(incoming)
                reply = server.run(request) if isinstance(request, Job) else server.load(*request)
                del request
                print(json.dumps(reply), file=outgoing, flush=True)
    finally:
        with contextlib.suppress(OSError):
            os.rmdir(server.scratch)
        os._exit(0)
