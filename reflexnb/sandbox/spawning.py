"""Gives each job a new Python process, as Windows has no fork and macOS has no safe one.

Starting Python and loading the variables is slow, so the next worker does that while a model writes
the next solution.
"""

import contextlib
import json
import os
import pickle
import queue
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterable
from typing import IO, Any

from reflexnb.sandbox import pipes, processes, startup
from reflexnb.sandbox.environment import at_home_in
from reflexnb.sandbox.jobs import MEMORY_BYTES
from reflexnb.sandbox.scratch import Scratch
from reflexnb.sandbox.watch import POLL_SECONDS, Watch
from reflexnb.sandbox.worker import Progress

_MEASURED_EVERY_SECONDS = 0.05
_MOST_UNREAD_CHUNKS = 64
_SECONDS_TO_END = 1


class SpawnedWorkers:
    def __init__(self, settings: dict[str, Any]) -> None:
        processes.end_children_with_this_process()
        self._root: str = settings["scratch"]
        self._settings = self._saved(settings)
        # The reply to this empty load says that Python has started, so no check is timed for that.
        self._loads = [self._saved(([], []))]
        self._allowance = MEMORY_BYTES
        self._worker = _Worker(self._root, self._settings, self._loads)
        self._changing_worker = threading.Lock()
        threading.Thread(target=self._end_with, args=(settings["host"],), daemon=True).start()

    def load(self, modules: list[str], sent: list[tuple[str, bytes, bool, str]]) -> dict[str, Any]:
        """Each variable comes with whether it is an input, and its shared file's path, if any."""
        self._worker.load(path := self._saved((modules, sent)))
        if problem := self._worker.until_loaded():
            self._replace_worker()
            return problem
        self._loads.append(path)
        for _, data, _, file in sent:
            self._allowance += 10 * (len(data) + (os.path.getsize(file) if file else 0))
        return {}

    def run(self, progress: Progress, held: int) -> None:
        """Run one worker, and add its results to `progress`. `held` is saved values' bytes."""
        if self._worker.until_loaded():
            raise SystemExit  # The host starts again, and then reports what cannot be loaded.
        self._worker.run(progress, self._allowance + 4 * held)
        self._replace_worker()

    def close(self) -> None:
        with self._changing_worker:
            self._worker.end()
            shutil.rmtree(self._root, ignore_errors=True)

    def _replace_worker(self) -> None:
        with self._changing_worker:
            self._worker.end()
            self._worker = _Worker(self._root, self._settings, self._loads)

    def _saved(self, value: object) -> str:
        """A pipe would make this process wait until the worker had started."""
        with tempfile.NamedTemporaryFile(dir=self._root, delete=False) as file:
            pickle.dump(value, file, protocol=5)
        return file.name

    def _end_with(self, host: int) -> None:
        processes.wait_for_parent(host)
        with self._changing_worker:
            self._worker.tree.kill()
            shutil.rmtree(self._root, ignore_errors=True)
            os._exit(0)


class _Worker:
    def __init__(self, root: str, settings: str, loads: Iterable[str]) -> None:
        self._home = tempfile.mkdtemp(dir=root)
        self._process = process = subprocess.Popen(
            startup.command_for("reflexnb.sandbox.spawned_worker", settings),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | at_home_in(self._home),
            **processes.detached(),
        )
        self.tree = processes.ProcessTree(process)
        self._unanswered = 0
        self._chunks: queue.Queue[tuple[IO[bytes], bytes]] = queue.Queue(_MOST_UNREAD_CHUNKS)
        self._open_pipes: set[IO[bytes]] = set()
        self.load(*loads)

    def load(self, *paths: str) -> None:
        for path in paths:
            self._send(path)
        self._unanswered += len(paths)

    def until_loaded(self) -> dict[str, Any]:
        """Wait for the reply to each load. Returns the problem with one, if there is any."""
        assert self._process.stdout
        while self._unanswered:
            self._unanswered -= 1
            if not (line := self._process.stdout.readline()):
                raise SystemExit  # The host reports that the sandbox has ended.
            if problem := dict(json.loads(line)):
                return problem
        return {}

    def run(self, progress: Progress, allowance: int) -> None:
        files, before = Scratch.prepare(progress.job, self._home, []), self.tree.memory()
        for pipe in (self._process.stdout, self._process.stderr):
            assert pipe
            self._open_pipes.add(pipe)
            threading.Thread(target=self._read, args=(pipe,), daemon=True).start()
        state = {name: getattr(progress, name) for name in ("job", "values", "outcomes", "fatal")}
        self._send((state, files))
        watch = Watch(progress)
        broken_limit = self._follow(watch, allowance, before)
        if not (broken_limit or progress.is_done):  # It is ending, and will have its own status.
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(_SECONDS_TO_END)
        self.tree.kill()
        deadline = time.monotonic() + _SECONDS_TO_END
        while self._open_pipes and time.monotonic() < deadline:
            self._take_chunk(progress, None)
        watch.finish(broken_limit, self._process.returncode)

    def end(self) -> None:
        if self._process.returncode is None:
            self.tree.kill()
        for pipe in {self._process.stdin, self._process.stdout, self._process.stderr}:
            if pipe and pipe not in self._open_pipes:
                with contextlib.suppress(OSError):
                    pipe.close()
        shutil.rmtree(self._home, ignore_errors=True)

    def _follow(self, watch: Watch, allowance: int, before: int) -> str:
        """Read until the worker is done or gone. Returns the limit that it broke, if any."""
        next_measure = time.monotonic() + _MEASURED_EVERY_SECONDS
        while self._process.stdout in self._open_pipes:
            self._take_chunk(watch.progress, watch)
            if watch.progress.is_done:
                break
            if broken_limit := watch.broken_limit():
                return broken_limit
            if time.monotonic() > next_measure:
                if broken_limit := self.tree.broken_limit(allowance, before):
                    return broken_limit
                next_measure = time.monotonic() + _MEASURED_EVERY_SECONDS
        return ""

    def _take_chunk(self, progress: Progress, watch: Watch | None) -> None:
        """Without `watch`, the worker has been ended, and only what it printed still counts."""
        try:
            pipe, data = self._chunks.get(timeout=POLL_SECONDS)
        except queue.Empty:
            return
        if not data:
            self._open_pipes.remove(pipe)
        elif pipe is self._process.stderr:
            progress.output.add(data)
        elif watch:
            watch.read_reports(data)

    def _read(self, pipe: IO[bytes]) -> None:
        """Each pipe has a thread, because Windows cannot wait on several pipes at once."""
        while data := os.read(pipe.fileno(), pipes.CHUNK_BYTES):
            self._chunks.put((pipe, data))
        self._chunks.put((pipe, b""))

    def _send(self, request: object) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):  # If it has ended, reading from it will show that.
            pickle.dump(request, self._process.stdin, protocol=5)
            self._process.stdin.flush()
