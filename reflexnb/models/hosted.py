"""The base of every API adapter: the key, an SDK client for each event loop, and retries."""

import asyncio
import contextlib
import importlib
import json
import os
from abc import ABC, abstractmethod
from collections.abc import AsyncIterable, AsyncIterator, Callable, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, ClassVar
from urllib.parse import urlsplit

from reflexnb.core.images import Image
from reflexnb.core.records import Message, Progress, Reply, Request, Usage
from reflexnb.models.http_errors import error_for, message_in
from reflexnb.models.probes import Probe, Server
from reflexnb.models.profile import Profile, adapt_request
from reflexnb.models.retries import ModelUnavailable, Transient, Unreachable, with_retries
from reflexnb.models.workarounds import Workarounds

SILENCE_SECONDS = 300.0
CONNECT_SECONDS = 5.0

Json = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class ModelSpec:
    """What an adapter is built from. `choice.model` fills it in from the provider's row."""

    provider: str
    model_id: str
    profile: Profile
    base_url: str | None = None
    extra_body: Mapping[str, Any] | None = None
    key_variable: str = ""
    needs_key: bool = False
    key_advice: str = ""
    start_advice: str = ""
    probe: Probe | None = None


@dataclass(frozen=True)
class _Connection:
    """What a model keeps for one event loop."""

    client: Any
    closer: object
    probing: asyncio.Lock


class HostedModel(ABC):
    """A model that is called through an official SDK. Subclasses add `_connect` and `_stream`."""

    sdk_name: ClassVar[str]
    _headers: ClassVar[Mapping[str, str]] = {}

    def __init__(self, spec: ModelSpec) -> None:
        self._spec, self._profile = spec, spec.profile
        self.name, self.model_id = f"{spec.provider}:{spec.model_id}", spec.model_id
        self.base_url, self.extra_body = spec.base_url, dict(spec.extra_body or {})
        self.key_variable = spec.key_variable
        self.native_tools = spec.profile.native_tools
        self.temperature = spec.profile.temperature
        self._clients: dict[asyncio.AbstractEventLoop, _Connection] = {}
        self._probe, self._workarounds = spec.probe, Workarounds()
        self._users_context: int | None = None
        self._has_answered = False

    @property
    def context_tokens(self) -> int:
        """The size that the user has set, else the server's, else the provider's usual one."""
        return self._users_context or self._profile.context_tokens

    @context_tokens.setter
    def context_tokens(self, tokens: int) -> None:
        self._users_context = tokens

    @abstractmethod
    def _connect(self, sdk: Any, **settings: Any) -> Any:
        """Build the SDK's async client."""

    @abstractmethod
    async def _stream(self, client: Any, request: Request) -> Reply:
        """Make one call. Raise `incomplete_stream()` if the API's final event never comes."""

    def _key(self) -> str:
        return self.required_key() if self._spec.needs_key else key_in(self.key_variable)

    def required_key(self) -> str:
        return required_key(self.name, self.key_variable)

    async def prepare(self, progress: Progress) -> None:
        # A client belongs to one event loop: reused in another, it fails or sends twice.
        loop = asyncio.get_running_loop()
        if loop not in self._clients:
            await self._open(loop)
        if self._probe:
            await self._ask_for_limits(self._clients[loop], progress)

    async def _open(self, loop: asyncio.AbstractEventLoop) -> None:
        self._key()  # Report a missing key before the slow imports.
        sdk = await asyncio.to_thread(importlib.import_module, self.sdk_name)
        if price := self._profile.price:
            await asyncio.to_thread(price.cost, Usage())  # The price list is slow to load too.
        if loop not in self._clients:
            from reflexnb.models.transport import client_settings  # As slow to import as the SDK.

            client = self._connect(
                sdk,
                max_retries=0,
                timeout=sdk.Timeout(SILENCE_SECONDS, connect=CONNECT_SECONDS),
                http_client=sdk.DefaultAsyncHttpxClient(
                    headers=self._headers, **client_settings(self.name, self.base_url)
                ),
            )
            closer = self._close_with_loop(loop, client)
            self._clients[loop] = _Connection(client, closer, asyncio.Lock())
            await anext(closer)

    async def _ask_for_limits(self, connection: _Connection, progress: Progress) -> None:
        """Ask once. Calls that are made at the same time all wait for that one answer."""
        async with connection.probing:
            if not self._probe:
                return
            server = Server(client=connection.client, model_id=self.model_id, progress=progress)
            # A server may answer with anything. If it is down, the call that follows says so.
            with contextlib.suppress(Exception):
                limits = await self._probe(server)
                self._profile = replace(self._profile, **given(**vars(limits)))
            self._probe = None

    async def complete(self, request: Request) -> Reply:
        await self.prepare(request.progress)
        client = self._clients[asyncio.get_running_loop()].client
        adapted = adapt_request(self, request)
        return await with_retries(
            self.name, lambda: self._attempt(client, adapted), request.progress
        )

    @contextlib.asynccontextmanager
    async def _events(
        self, resource: Any, progress: Progress, **body: Any
    ) -> AsyncIterator[AsyncIterable[Json]]:
        """Stream a call as plain JSON. Building typed events is over 25% of the SDK's CPU time."""
        sdk = importlib.import_module(self.sdk_name)
        async with contextlib.AsyncExitStack() as closing:
            response = None
            while response is None:
                body, notes = self._workarounds.apply(body)
                for note in notes:
                    progress.note(f"{self.name} {note}")
                call = resource.with_streaming_response.create(
                    model=self.model_id, stream=True, extra_body=self.extra_body, **body
                )
                try:
                    response = await closing.enter_async_context(call)
                except sdk.APIStatusError as error:
                    # llama.cpp answers 500 when a chat template rejects the messages.
                    is_rejection = error.status_code in (400, 422, 500)
                    if not (is_rejection and self._workarounds.learn(body, message_in(error.body))):
                        raise
            self._has_answered = True
            progress.accepted()
            async with await response.parse(to=sdk.AsyncStream[object]) as events:
                yield events

    async def _close_with_loop(
        self, loop: asyncio.AbstractEventLoop, client: Any
    ) -> AsyncIterator[None]:
        """Close the client when its event loop shuts down, which finalises async generators."""
        try:
            yield
        finally:
            del self._clients[loop]
            await client.close()

    async def _attempt(self, client: Any, request: Request) -> Reply:
        sdk = importlib.import_module(self.sdk_name)
        try:
            return await self._stream(client, request)
        except sdk.APIConnectionError as error:
            raise self._connection_failure(client, error.__cause__) from None
        except json.JSONDecodeError:
            raise Transient("the stream was garbled") from None
        except sdk.APIError as error:
            headers = getattr(getattr(error, "response", None), "headers", {})
            status = getattr(error, "status_code", 200)
            raise self._failure(status, error.body or error.message, headers) from None

    def _connection_failure(self, client: Any, cause: BaseException | None) -> Exception:
        import httpx2  # Slow to import, and the SDK has done so by now.

        host = urlsplit(str(client.base_url)).netloc.rpartition("@")[2]
        advice = f"Check that {host} is running and can be reached. {self._spec.start_advice}"
        if isinstance(cause, httpx2.ConnectTimeout):
            reason = f"no connection after {CONNECT_SECONDS:g} s"
            if self._has_answered:
                return Unreachable(reason, advice.strip())
            # The address is probably wrong, and each further try would take as long.
            return ModelUnavailable(f"{self.name}: {reason}. {advice.strip()}")
        if isinstance(cause, httpx2.TimeoutException):
            return Transient(f"no answer for {SILENCE_SECONDS:g} s")
        if isinstance(cause, httpx2.ReadError | httpx2.RemoteProtocolError):
            return Transient("the connection was lost before the reply ended")
        return Unreachable("the connection failed", advice.strip())

    def _failure(self, status: int, body: object, headers: Mapping[str, str]) -> Exception:
        key, advice = self._key(), self._spec.key_advice
        return error_for(self.name, status, body, headers, key=key, key_advice=advice)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_clients": {}}  # A copy on another machine connects for itself.

    def __repr__(self) -> str:
        return f"reflexnb.model({self.name!r})"


def key_in(variable: str) -> str:
    """The API key in an environment variable, or "" if it is not set."""
    key = os.environ.get(variable, "").strip()
    if not key.isascii() or not key.isprintable():
        raise ModelUnavailable(f"{variable} holds characters that no key has. Set it again.")
    return key


def required_key(name: str, variable: str) -> str:
    if key := key_in(variable):
        return key
    raise ModelUnavailable(
        f"{name} needs a key. Set {variable} in the environment, or use the model `local`, which "
        "needs none."
    )


def given(**settings: object) -> dict[str, Any]:
    """The keyword arguments that are not None."""
    return {name: value for name, value in settings.items() if value is not None}


def with_images(
    request: Request, messages: list[Json], text_type: str, part_for: Callable[[Image], Json]
) -> list[Json]:
    """An API's messages, with each image and its label before the text of the task."""
    if request.images:
        task = messages[request.task_message]
        parts = task["content"]
        parts = parts if isinstance(parts, list) else [{"type": text_type, "text": parts}]
        pairs = (({"type": text_type, "text": x.label}, part_for(x)) for x in request.images)
        task["content"] = [*chain.from_iterable(pairs), *parts]
    return messages


def native_form(message: Message, api: str) -> Any:
    """An earlier reply exactly as `api` returned it, or None if it came from another API."""
    return json.loads(message.native).get(api) if message.native else None
