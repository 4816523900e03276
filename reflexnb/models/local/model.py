"""`local`: starts its own server when it is first needed, and speaks Chat Completions to it."""

import asyncio
import importlib
from collections.abc import Mapping
from typing import Any, ClassVar

from reflexnb.core.records import Progress, Reply, Request
from reflexnb.models.local import catalog
from reflexnb.models.local.process import ServerProcess, server_for
from reflexnb.models.local.small import TEMPERATURE, SmallModel


class _Connection(SmallModel):
    # llama.cpp drops idle connections as they are reused.
    _headers: ClassVar[Mapping[str, str]] = {"Connection": "close"}

    def __init__(self, server: ServerProcess, extra_body: Mapping[str, Any] | None) -> None:
        super().__init__("local", server.news["label"], f"{server.news['url']}/v1", extra_body)
        self.server = server

    def _key(self) -> str:
        return self.server.key


class LocalModel:
    temperature = TEMPERATURE

    def __init__(self, model_id: str = "", extra_body: Mapping[str, Any] | None = None) -> None:
        self._sources = catalog.sources(model_id)
        self.extra_body = extra_body
        self._connection: _Connection | None = None
        self.source = self._sources[0]
        """The first choice."""
        self.name = f"local:{self.source.label}"
        self.context_tokens = self.source.context_tokens

    @property
    def download(self) -> str:
        """What would have to be downloaded first, in words; empty if nothing."""
        source = self.source
        if not source.repo or any(each.path.exists() for each in self._sources):
            return ""
        size = f" ({source.download_bytes / catalog.GB:.1f} GB)" if source.download_bytes else ""
        return source.label + size

    @property
    def is_undecided(self) -> bool:
        """Which model this is depends on what the hub will serve."""
        return len(self._sources) > 1 and bool(self.download)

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
            await server.until_ready(progress)
        except asyncio.CancelledError:
            if self.download:
                server.stop()  # Stop means stop downloading too.
            raise
        self._connection = _Connection(server, self.extra_body)
        self.name, self.context_tokens = self._connection.name, server.news["context"]

    async def complete(self, request: Request) -> Reply:
        await self.prepare(request.progress)
        assert self._connection
        return await self._connection.complete(request)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_connection": None}  # A copy elsewhere starts a server of its own.

    def __repr__(self) -> str:
        return f"reflexnb.model({self.name!r})"
