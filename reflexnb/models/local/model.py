"""`local`: starts its own server when it is first needed, and speaks Chat Completions to it."""

import asyncio
import importlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

from reflexnb.core.records import Progress, Reply, Request
from reflexnb.models.chat_completions import CompatibleModel
from reflexnb.models.local import catalog
from reflexnb.models.local.process import ServerProcess, server_for
from reflexnb.models.retries import ModelUnavailable

# Small models ramble, and each token takes a noticeable time.
_MAX_TOKENS = {"actor": 768, "reflector": 120, "judge": 150, "tester": 300}


class _Connection(CompatibleModel):
    # llama.cpp drops idle connections as they are reused.
    _headers: ClassVar[Mapping[str, str]] = {"Connection": "close"}

    def __init__(self, server: ServerProcess, extra_body: Mapping[str, Any] | None) -> None:
        super().__init__("local", server.news["label"], f"{server.news['url']}/v1", extra_body)
        self.server = server

    def _key(self) -> str:
        return self.server.key


class LocalModel:
    temperature = 0.3

    def __init__(self, model_id: str = "", extra_body: Mapping[str, Any] | None = None) -> None:
        self._sources = catalog.sources(model_id)
        self.extra_body = extra_body
        self._connection: _Connection | None = None
        self.name = f"local:{self._sources[0].label}"
        self.context_tokens = self._sources[0].context_tokens

    @property
    def download(self) -> str:
        """What would have to be downloaded first, in words; empty if nothing."""
        source = self._sources[0]
        if not source.repo or any(each.path.exists() for each in self._sources):
            return ""
        size = f" ({source.download_bytes / catalog.GB:.1f} GB)" if source.download_bytes else ""
        return source.label + size

    def warm_up(self) -> None:
        """Start loading in the background, unless that needs a download."""
        if not self.download:
            server_for(self._sources)

    async def prepare(self, progress: Progress) -> None:
        if self._connection and self._connection.server.alive:
            return
        server = server_for(self._sources)
        try:
            progress.status(server.news["status"])
            await asyncio.to_thread(importlib.import_module, _Connection.sdk_name)
            await _until_ready(server, progress)
        except asyncio.CancelledError:
            if self.download:
                server.stop()  # Stop means stop downloading too.
            raise
        self._connection = _Connection(server, self.extra_body)
        self.name, self.context_tokens = self._connection.name, server.news["context"]

    async def complete(self, request: Request) -> Reply:
        await self.prepare(request.progress)
        assert self._connection
        if request.effort:
            request.progress.note(f"{self.name} has no effort setting, so none was sent.")
        tuned = replace(
            request,
            effort=None,
            max_tokens=request.max_tokens or _MAX_TOKENS[request.role],
            temperature=self.temperature if request.temperature is None else request.temperature,
        )
        return await self._connection.complete(tuned)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_connection": None}  # A copy elsewhere starts a server of its own.

    def __repr__(self) -> str:
        return f"reflexnb.model({self.name!r})"


async def _until_ready(server: ServerProcess, progress: Progress) -> None:
    shown = None
    while True:
        news = server.news
        if "note" in news:
            progress.note(news["note"])
        if "error" in news:
            raise ModelUnavailable(news["error"])
        if "url" in news:
            return
        if news is not shown:
            progress.status(news["status"], news["fraction"])
        shown = news
        await asyncio.sleep(0.1)
