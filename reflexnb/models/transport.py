"""Settings for the HTTP client that an SDK uses."""

from collections.abc import AsyncIterator
from typing import Any
from urllib.parse import urlsplit

import httpx2

from reflexnb.models.reply_size import MAX_REPLY_CHARACTERS, too_long

_MAX_EVENT_BYTES = 16 * MAX_REPLY_CHARACTERS  # JSON may spend twelve bytes on one character.
_LOOPBACK = tuple(("http", host) for host in ("127.0.0.1", "localhost", "::1"))


def client_settings(name: str, base_url: str | None) -> dict[str, Any]:
    async def limit(response: httpx2.Response) -> None:
        response.stream = _Limited(name, response)

    url = urlsplit(base_url or "")
    # A proxy cannot reach this machine's loopback.
    direct = (url.scheme, url.hostname) in _LOOPBACK
    return {"event_hooks": {"response": [limit]}, "trust_env": not direct}


class _Limited(httpx2.AsyncByteStream):
    """Limits the size of one event or error body, which an SDK reads whole before we see it."""

    def __init__(self, name: str, response: httpx2.Response) -> None:
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        self._name, self._stream = name, response.stream
        kind = response.headers.get("content-type", "")
        self._has_events = response.is_success and "event-stream" in kind

    async def __aiter__(self) -> AsyncIterator[bytes]:
        held = 0
        async for chunk in self._stream:
            ends_event = self._has_events and (b"\n\n" in chunk or b"\n\r\n" in chunk)
            held = 0 if ends_event else held + len(chunk)
            if held > _MAX_EVENT_BYTES:
                raise too_long(self._name)
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
