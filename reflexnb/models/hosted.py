"""What the three adapters share: a key, a client for each event loop, and retries."""

import asyncio
import contextlib
import importlib
import json
import os
from abc import ABC, abstractmethod
from collections.abc import AsyncIterable, AsyncIterator, Mapping
from typing import Any, ClassVar
from urllib.parse import urlsplit

from reflexnb.core.records import Message, Progress, Reply, Request, Usage
from reflexnb.models.prices import cost_of
from reflexnb.models.refusals import refusal
from reflexnb.models.retries import ModelUnavailable, Transient, Unreachable, retried

SILENCE_SECONDS = 300.0

Json = dict[str, Any]


class HostedModel(ABC):
    """A model behind one of the official SDKs."""

    sdk_name: ClassVar[str]
    key_variable: str
    context_tokens = 128_000
    native_tools = True
    _headers: ClassVar[Mapping[str, str]] = {}

    def __init__(
        self,
        provider: str,
        model_id: str,
        base_url: str | None = None,
        extra_body: Mapping[str, Any] | None = None,
    ) -> None:
        self.name, self.model_id = f"{provider}:{model_id}", model_id
        self.base_url, self.extra_body = base_url, dict(extra_body or {})
        self._clients: dict[asyncio.AbstractEventLoop, tuple[Any, object]] = {}

    @abstractmethod
    def _connect(self, sdk: Any, **settings: Any) -> Any:
        """Build the SDK's async client."""

    @abstractmethod
    async def _stream(self, client: Any, request: Request) -> Reply:
        """Make one call. A stream without its proper ending is never a reply."""

    def _key(self) -> str:
        return key_in(self.key_variable)

    def required_key(self) -> str:
        if key := self._key():
            return key
        raise ModelUnavailable(
            f"{self.name} needs a key. Set {self.key_variable} in the environment, or use the "
            "model `local`, which needs none."
        )

    async def prepare(self, progress: Progress) -> None:
        # A client belongs to one event loop: reused in another, it fails or sends twice.
        loop = asyncio.get_running_loop()
        if loop in self._clients:
            return
        sdk = await asyncio.to_thread(importlib.import_module, self.sdk_name)
        await asyncio.to_thread(cost_of, self.name, Usage())  # The price list is slow to load too.
        if loop not in self._clients:
            from reflexnb.models.transport import client_settings  # As slow to import as the SDK.

            client = self._connect(
                sdk,
                max_retries=0,
                timeout=sdk.Timeout(SILENCE_SECONDS, connect=10),
                http_client=sdk.DefaultAsyncHttpxClient(
                    headers=self._headers, **client_settings(self.name, self.base_url)
                ),
            )
            closer = self._close_with_loop(loop, client)
            self._clients[loop] = client, closer
            await anext(closer)

    async def complete(self, request: Request) -> Reply:
        await self.prepare(request.progress)
        client, _ = self._clients[asyncio.get_running_loop()]
        return await retried(self.name, lambda: self._attempt(client, request), request.progress)

    @contextlib.asynccontextmanager
    async def _events(self, resource: Any, **body: Any) -> AsyncIterator[AsyncIterable[Json]]:
        """A call's stream as plain JSON. Typed events are over a quarter of the SDK's work."""
        plain = importlib.import_module(self.sdk_name).AsyncStream[object]
        call = resource.with_streaming_response.create(
            model=self.model_id, stream=True, extra_body=self.extra_body, **body
        )
        async with call as response, await response.parse(to=plain) as events:
            yield events

    async def _close_with_loop(
        self, loop: asyncio.AbstractEventLoop, client: Any
    ) -> AsyncIterator[None]:
        """A loop finishes its async generators as it shuts down, which closes the client."""
        try:
            yield
        finally:
            del self._clients[loop]
            await client.close()

    async def _attempt(self, client: Any, request: Request) -> Reply:
        sdk = importlib.import_module(self.sdk_name)
        try:
            return await self._stream(client, request)
        except sdk.APITimeoutError:
            raise Transient(f"no answer for {SILENCE_SECONDS:g} s") from None
        except sdk.APIConnectionError:
            host = urlsplit(str(client.base_url)).netloc.rpartition("@")[2]
            advice = f"Check that {host} is running and can be reached."
            raise Unreachable("the connection failed", advice) from None
        except json.JSONDecodeError:
            raise Transient("the stream was garbled") from None
        except sdk.APIError as error:
            headers = getattr(getattr(error, "response", None), "headers", {})
            status = getattr(error, "status_code", 200)
            raise self._failure(status, error.body or error.message, headers) from None

    def _failure(self, status: int, body: object, headers: Mapping[str, str]) -> Exception:
        return refusal(self.name, status, body, headers, key=self._key(), key_fix=self._key_fix())

    def _key_fix(self) -> str:
        return f"Check that {self.key_variable} holds a valid key that may use this model."

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_clients": {}}  # A copy on another machine connects for itself.

    def __repr__(self) -> str:
        return f"reflexnb.model({self.name!r})"


def key_in(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not key.isascii() or not key.isprintable():
        raise ModelUnavailable(f"{variable} holds characters that no key has. Set it again.")
    return key


def given(**settings: object) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def own_form(message: Message, api: str) -> Any:
    """What this API returned for a reply, if the reply came from it."""
    return json.loads(message.native).get(api) if message.native else None
