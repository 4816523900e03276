"""What the three adapters share: a client for each event loop, and their SDKs' errors."""

import asyncio
import importlib
import json
import os
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping
from typing import Any, ClassVar
from urllib.parse import urlsplit

from reflexnb.core.errors import ModelError, PromptTooLong
from reflexnb.core.records import Message, Progress, Reply, Request, Usage
from reflexnb.core.secrets import MASK, Secrets
from reflexnb.models.prices import cost_of
from reflexnb.models.retries import (
    ModelUnavailable,
    RateLimited,
    Transient,
    Unreachable,
    asked_wait,
    retried,
)

SILENCE_SECONDS = 300.0

_OUT_OF_MONEY = re.compile(r"insufficient_quota|spend_limit|billing_error|credit balance")
_TOO_LONG = re.compile(
    r"context[ _](length|window|size)|prompt is too long|too many tokens|exceed_context", re.I
)
_TOO_MANY = re.compile(r"rate_limit|overloaded")
_CALLERS_FAULT = re.compile(r"invalid_|authentication|permission|not_found|_policy")


class HostedModel(ABC):
    """A model behind one of the official SDKs."""

    sdk_name: ClassVar[str]
    key_variable: str
    context_tokens = 128_000
    native_tools = True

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
        key = os.environ.get(self.key_variable, "").strip()
        if not key.isascii() or not key.isprintable():
            raise ModelUnavailable(
                f"{self.key_variable} holds characters that no key has. Set it again."
            )
        return key

    def _required_key(self) -> str:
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
            timeout = sdk.Timeout(SILENCE_SECONDS, connect=10)
            client = self._connect(sdk, max_retries=0, timeout=timeout)
            closer = self._close_with_loop(loop, client)
            self._clients[loop] = client, closer
            await anext(closer)

    async def complete(self, request: Request) -> Reply:
        await self.prepare(request.progress)
        client, _ = self._clients[asyncio.get_running_loop()]
        return await retried(self.name, lambda: self._attempt(client, request), request.progress)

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
        """The error for a bad status or, with status 200, for an error inside a stream."""
        said = _message_in(body)
        said = Secrets().mask(said.replace(self._key(), MASK) if self._key() else said)[:400]
        what = f"{said.rstrip('. ')} (HTTP {status})" if status != 200 else said.rstrip(". ")
        if status in (401, 403):
            # Providers quote the key back, in part or whole, so their words are left out.
            return ModelUnavailable(
                f"{self.name} refused access (HTTP {status}). Check that {self.key_variable} "
                "holds a valid key that may use this model."
            )
        if status == 402 or _OUT_OF_MONEY.search(str(body)):
            return ModelUnavailable(
                f"{self.name}: {what}. Add credit or raise the account's limit."
            )
        if status == 413 or (status in (200, 400) and _TOO_LONG.search(str(body))):
            return PromptTooLong(f"{self.name}: {what}. Shorten the task or your reflections.")
        if status == 404:
            return ModelUnavailable(f"{self.name}: {what}. Check the model's id and the base URL.")
        passing = status in (408, 409, 429) or status >= 500
        passing = passing or (status == 200 and not _CALLERS_FAULT.search(str(body)))
        if {"true": True, "false": False}.get(headers.get("x-should-retry", ""), passing):
            too_many = status in (429, 529) or _TOO_MANY.search(str(body))
            return (RateLimited if too_many else Transient)(what, wait=asked_wait(headers))
        return ModelError(f"{self.name} rejected the request: {what}. Check the model's options.")

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_clients": {}}  # A copy on another machine connects for itself.

    def __repr__(self) -> str:
        return f"reflexnb.model({self.name!r})"


def given(**settings: object) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def own_form(message: Message, api: str) -> Any:
    """What this API returned for a reply, if the reply came from it."""
    return json.loads(message.native).get(api) if message.native else None


def _message_in(body: object) -> str:
    while isinstance(body, Mapping) and (inner := body.get("error") or body.get("message")):
        body = inner
    return " ".join(str(body).split())
