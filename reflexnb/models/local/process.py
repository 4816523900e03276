"""Starts and watches the child process that serves a local model to all of a kernel's runs."""

import asyncio
import atexit
import importlib.util
import json
import os
import secrets
import subprocess
import sys
import threading
from dataclasses import asdict
from typing import Any

from reflexnb.core.records import Progress
from reflexnb.models.local.catalog import Source
from reflexnb.models.local.machine import why_it_ended
from reflexnb.models.retries import ModelUnavailable
from reflexnb.sandbox.processes import detached

_NEEDED = ("xllamacpp", "huggingface_hub", "gguf", "psutil", "filelock", "numpy")
_running: dict[tuple[Source, ...], "ServerProcess"] = {}
_starting = threading.Lock()


class ServerProcess:
    def __init__(self, sources: tuple[Source, ...], slots: int = 1) -> None:
        require_extra()
        self.key = secrets.token_urlsafe(24)
        self.news: dict[str, Any] = {"status": f"Starting {sources[0].label}", "fraction": None}
        """The latest value of each field that the child has reported: status, fraction, note,
        error, and, once it is ready, url and label."""
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "reflexnb.models.local.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            encoding="utf-8",
            env={"OMP_WAIT_POLICY": "passive", **os.environ},
            **detached(),
        )
        wanted = [asdict(source) for source in sources]
        config = {"sources": wanted, "slots": slots, "key": self.key, "parent": os.getpid()}
        print(json.dumps(config), file=self.process.stdin, flush=True)
        self._reader = threading.Thread(target=self._listen, name="reflexnb-local", daemon=True)
        self._reader.start()

    @property
    def alive(self) -> bool:
        return "error" not in self.news and self.process.poll() is None

    async def until_ready(self, progress: Progress) -> None:
        shown: dict[str, Any] = {}
        while True:
            news = self.news
            if news.get("note") != shown.get("note"):
                progress.note(news["note"])
            if "error" in news:
                raise ModelUnavailable(news["error"])
            if "url" in news:
                return
            if news is not shown:
                progress.status(news["status"], news["fraction"])
            shown = news
            await asyncio.sleep(0.1)

    def stop(self) -> None:
        self.process.kill()
        self._reader.join()

    def _listen(self) -> None:
        with self.process:
            for line in self.process.stdout or ():
                self.news = self.news | json.loads(line)
        self.news = {"error": why_it_ended(self.process.returncode)} | self.news


def require_extra() -> None:
    """Raise an error if the packages of the `local` extra are not installed."""
    if missing := [name for name in _NEEDED if not importlib.util.find_spec(name)]:
        raise ModelUnavailable(
            f"The local model needs {', '.join(missing)}. In reflexnb's folder, run "
            "pip install '.[local]'; or set an API key and use a hosted model."
        )


def server_for(sources: tuple[Source, ...]) -> ServerProcess:
    """The running server for these sources, which is started if there is none."""
    with _starting:
        for wanted, server in _running.items():
            fell_back_to_it = sources[0] in wanted and server.news.get("label") == sources[0].label
            if server.alive and (wanted == sources or fell_back_to_it):
                return server
        _running[sources] = ServerProcess(sources)
        return _running[sources]


@atexit.register
def stop_all() -> None:
    while _running:
        _running.popitem()[1].stop()
