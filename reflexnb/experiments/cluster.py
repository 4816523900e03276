"""Runs an experiment's model calls and checks on a Dask cluster.

The loops, the journals and the budget stay in this process, so workers need no shared disk. If a
worker dies, only its current jobs are lost, and Dask gives those to another worker.
"""

import asyncio
import contextlib
import os
import threading
import uuid
from collections.abc import Callable, Coroutine
from dataclasses import replace
from importlib import import_module
from typing import Any, cast, get_args

import cloudpickle

from reflexnb.core.errors import OptionError, ReflexionError, TaskError
from reflexnb.core.protocols import Model, model_name
from reflexnb.core.records import Progress, Reply, Request
from reflexnb.experiments.design import Design
from reflexnb.experiments.workers import Workers
from reflexnb.models import retries
from reflexnb.models.profile import profile_of
from reflexnb.reading.rust import toolchain
from reflexnb.sandbox import levels
from reflexnb.sandbox.jobs import Job, Report, SandboxError


def size_of(client: Any) -> int:
    """The number of Dask workers. Raises OptionError if `client` is not a usable Dask client."""
    if not hasattr(client, "get_executor") or getattr(client, "asynchronous", False):
        raise OptionError(
            f"`client` takes a Dask client that is not asynchronous, not {type(client).__name__}. "
            "Run pip install '.[dask]' in reflexnb's folder, and pass distributed.Client(…)."
        )
    if client.status != "running":
        raise OptionError(f"The Dask client is {client.status}. Pass one that is running.")
    return max(1, len(client.nthreads()))


class ClusterWorkers(Workers):
    def __init__(self, client: Any, design: Design) -> None:
        super().__init__()
        self._client, self._executor = client, client.get_executor(pure=False)
        self._id = uuid.uuid4().hex
        # A scripted model stays in this process: each copy would restart from its first reply.
        models = [m for arm in design.arms for m in arm.models if profile_of(m).backend != "script"]
        self._pickled = {id(model): _pickled(model) for model in models}

    async def prepare(self, model: Model, progress: Progress) -> None:
        """Do nothing here, because each Dask worker prepares its own copy of the model."""

    async def complete(self, model: Model, request: Request) -> Reply:
        if id(model) not in self._pickled:
            return await super().complete(model, request)
        plain = replace(request, progress=Progress())
        answer = await self._remotely(_complete, id(model), self._pickled[id(model)], plain)
        reply, notes = cast(tuple[Reply, list[str]], answer)
        for note in notes:
            request.progress.note(note)
        return reply

    async def run(self, job: Job, modules: frozenset[str], *, hidden: bool) -> Report:
        report: Report = await self._remotely(_run, job, modules, hidden, levels.strongest())
        return report

    def close(self) -> None:
        super().close()
        with contextlib.suppress(Exception):  # The cluster may be gone already.
            self._client.run(_close_state, self._id, on_error="ignore")

    async def _remotely(self, function: Callable[..., Any], *arguments: Any) -> Any:
        # Pickle the arguments, or Dask would search them for task keys and write them to its logs.
        payload = cloudpickle.dumps((function, arguments))
        result = await asyncio.wrap_future(self._executor.submit(reflexnb_work, self._id, payload))
        if isinstance(result := cloudpickle.loads(result), Exception):
            raise result
        return result


def _pickled(model: Model) -> bytes:
    try:
        return bytes(cloudpickle.dumps(model))
    except Exception as error:
        raise OptionError(
            f"{model_name(model)} cannot be sent to Dask's workers ({error}). Have it open its "
            "connections in complete(), or leave `client` out."
        ) from None


class _WorkerState(Workers):
    """What a Dask worker keeps between an experiment's jobs: models, connections and sandboxes."""

    def __init__(self) -> None:
        super().__init__()
        self.models: dict[int, Model] = {}
        self._loop = loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()

        def serve() -> None:
            with asyncio.Runner(loop_factory=lambda: loop) as runner:
                runner.run(self._closing.wait())

        threading.Thread(target=serve, name="reflexnb", daemon=True).start()

    def wait_for(self, work: Coroutine[Any, Any, Any]) -> Any:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def close(self) -> None:
        super().close()
        self._loop.call_soon_threadsafe(self._closing.set)


class _Notes(Progress):
    def __init__(self) -> None:
        self.notes: list[str] = []

    def note(self, message: str) -> None:
        self.notes.append(message)

    retry = note


_states: dict[str, _WorkerState] = {}
_states_lock = threading.Lock()


def reflexnb_work(experiment: str, payload: bytes) -> bytes:
    """Run one job on a Dask worker. Dask's dashboard shows this function's name."""
    with _states_lock:
        state = _states[experiment] = _states.get(experiment) or _WorkerState()
    function, arguments = cloudpickle.loads(payload)
    try:
        result = function(state, *arguments)
    except (ReflexionError, retries.RateLimited, SandboxError) as error:
        result = error
    return bytes(cloudpickle.dumps(result))


def _close_state(experiment: str) -> None:
    if state := _states.pop(experiment, None):
        state.close()


def _complete(
    state: _WorkerState, key: int, pickled: bytes, request: Request
) -> tuple[Reply, list[str]]:
    model = state.models.get(key) or state.models.setdefault(key, cloudpickle.loads(pickled))
    if profile_of(model).backend == "server":
        # Waiting for a provider should not take up one of the worker's threads.
        import_module("distributed").secede()

    async def call() -> Reply:
        retries.caller_handles_rate_limits.set(True)
        await state.prepare(model, progress)
        return await state.complete(model, replace(request, progress=progress))

    progress = _Notes()
    return state.wait_for(call()), progress.notes


def _run(
    state: _WorkerState, job: Job, modules: frozenset[str], hidden: bool, level: levels.Level
) -> Any:
    strengths = get_args(levels.Level)
    if strengths.index(levels.strongest()) > strengths.index(level):
        raise TaskError(
            f"On a worker, code would be {levels.LABELS[levels.strongest()]}, and here it is "
            f"{levels.LABELS[level]}. Install bubblewrap there, and allow user namespaces."
        )
    if job.compiler:
        root = toolchain()
        job = replace(job, compiler=os.path.join(root, "bin", "rustc"), files={root: root})
    return state.wait_for(state.run(job, modules, hidden=hidden))
