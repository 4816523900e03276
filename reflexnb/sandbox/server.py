"""The sandbox's server: holds a run's variables and saved values, and has a worker run each job.

The host sends pickles and gets lines of JSON back. The one exception is a solution's saved values,
which the host asks for only when the solution has passed and is about to be bound.
"""

import contextlib
import gc
import importlib
import json
import os
import pickle
from typing import Any, Protocol

from reflexnb.sandbox import startup
from reflexnb.sandbox.execution import has_nothing_to_try
from reflexnb.sandbox.instrument import compiled
from reflexnb.sandbox.jobs import PASSED, Job
from reflexnb.sandbox.solution import compiled_code
from reflexnb.sandbox.worker import Progress


class Workers(Protocol):
    def load(self, modules: list[str], sent: list[Any]) -> dict[str, Any]: ...

    def run(self, progress: Progress, held: int) -> None: ...

    def close(self) -> None: ...


class Server:
    """The host calls `load`, `run`, `saved_values` and `forget_values` by name."""

    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self.values: dict[str | None, bytes | bytearray | str | None] = {}

    def load(self, modules: list[str], sent: list[Any]) -> dict[str, Any]:
        return self.workers.load(modules, sent)

    def run(self, job: Job) -> dict[str, Any]:
        for index, check in enumerate(() if job.compiler else job.checks):
            with contextlib.suppress(SyntaxError):
                compiled(check, index, job.targets)  # It is cached, so later trials reuse it.
        if job.code and not job.compiler:
            with contextlib.suppress(Exception):  # The worker will report it.
                compiled_code(job.code, job.filename)
        progress = Progress(job)
        if job.keep_values:
            importlib.import_module("reflexnb.sandbox.values")
            progress.values = self.values.get(job.code)
        if job.finds_result:
            importlib.import_module("reflexnb.sandbox.results")
        if has_nothing_to_try(job):
            progress.outcomes = dict.fromkeys(range(len(job.checks)), PASSED)
        while not progress.is_done:
            self.workers.run(progress, sum(len(saved or "") for saved in self.values.values()))
        if job.keep_values:
            self.values[job.code] = progress.values
        reported = (progress.outcomes[n] for n, check in enumerate(job.checks) if check.reported)
        return {
            "outcomes": [[each.status, each.detail, each.closeness] for each in reported],
            "output": str(progress.output),
            "figures": list(progress.output.figures),
            "facts": progress.facts,
        }

    def saved_values(self, code: str) -> dict[str, Any]:
        saved = self.values.get(code)
        return {"problem": saved} if isinstance(saved, str | None) else {"data": saved}

    def forget_values(self, code: str) -> dict[str, Any]:
        self.values.pop(code, None)
        return {}


def _workers(settings: dict[str, Any], requests: int, replies: int) -> Workers:
    if settings["socket"] is None:  # Only a server that forks is sent open files.
        from reflexnb.sandbox.spawning import SpawnedWorkers

        return SpawnedWorkers(settings)
    from reflexnb.sandbox.forking import ForkedWorkers

    return ForkedWorkers(settings, requests, replies)


def main() -> None:
    requests, replies = startup.take_pipes()
    incoming = os.fdopen(requests, "rb", closefd=False)
    settings = pickle.load(incoming)
    startup.find_modules(settings)
    gc.set_threshold(10_000)  # Reading a check makes thousands of nodes, and no cycles.
    server = Server(_workers(settings, requests, replies))
    try:
        with contextlib.suppress(EOFError), os.fdopen(replies, "wb", closefd=False) as outgoing:
            while True:
                method, arguments = pickle.load(incoming)
                reply = getattr(server, method)(*arguments)
                del arguments
                data = reply.pop("data", b"")  # Raw bytes follow the line that gives their size.
                outgoing.write(json.dumps({**reply, "size": len(data)}).encode() + b"\n")
                outgoing.write(data)
                outgoing.flush()
    finally:
        server.workers.close()
        os._exit(0)
