"""A proxy in front of llama.cpp. It checks the key, queues calls, and tells each its place.

llama.cpp can queue calls itself, but it tells the caller nothing while they wait. The proxy also
keeps students away from llama.cpp's other endpoints.
"""

import asyncio
import contextlib
import hmac
import json
from dataclasses import dataclass
from typing import Any

import httpx2
from tornado import httpserver, iostream, web

from reflexnb.models import queueing
from reflexnb.models.local.catalog import SHARED, SMALL_MODEL
from reflexnb.models.shared.slots import SlotQueue

HEARTBEAT_SECONDS = 1.0
_MAX_REQUEST_BYTES = 2**20  # Many times what fits in any built-in model's context.


@dataclass(frozen=True, kw_only=True)
class Gateway:
    model_id: str
    key: str
    """The key that callers must send. Empty if none is required."""
    queue: SlotQueue
    llama: httpx2.AsyncClient

    def server(self) -> httpserver.HTTPServer:
        routes: list[Any] = [("/v1/models", _Models), ("/v1/chat/completions", _Chat)]
        application = web.Application(
            routes, gateway=self, default_handler_class=_NotFound, log_function=lambda _: None
        )
        return httpserver.HTTPServer(application, max_body_size=_MAX_REQUEST_BYTES)


def llama_client(url: str, key: str) -> httpx2.AsyncClient:
    # llama.cpp may close an idle connection just as we reuse it, so we keep none open. There is no
    # timeout, because it sends nothing while it reads a long prompt.
    headers = {"Authorization": f"Bearer {key}", "Connection": "close"}
    limits = httpx2.Limits(max_connections=None)
    return httpx2.AsyncClient(
        base_url=url, headers=headers, timeout=None, limits=limits, trust_env=False
    )


class _Handler(web.RequestHandler):
    @property
    def gateway(self) -> Gateway:
        gateway: Gateway = self.settings["gateway"]
        return gateway

    def prepare(self) -> None:
        sent, key = self.request.headers.get("Authorization", ""), self.gateway.key
        if key and not hmac.compare_digest(sent.encode(), f"Bearer {key}".encode()):
            raise self.reject(401, "Send the key that `reflexnb serve` printed")

    def reject(self, status: int, message: str) -> web.Finish:
        self.set_status(status)
        return web.Finish({"error": {"message": message}})


class _NotFound(_Handler):
    def prepare(self) -> None:
        raise self.reject(404, "There is nothing here. This server's base URL ends in /v1")


class _Models(_Handler):
    def get(self) -> None:
        model = {"id": self.gateway.model_id, "object": "model", "owned_by": "reflexnb"}
        self.finish({"object": "list", "data": [model]})


class _Chat(_Handler):
    _work: asyncio.Task[None] | None = None
    _answering = False

    async def post(self) -> None:
        body = self._body()
        self._work = asyncio.create_task(self._answer(body))
        # The task is cancelled when the student disconnects, or when the server stops.
        with contextlib.suppress(asyncio.CancelledError):
            await self._work

    def on_connection_close(self) -> None:
        """Leave the queue, or hang up on llama.cpp, which then frees the slot."""
        if self._work:
            self._work.cancel()

    def _body(self) -> dict[str, Any]:
        try:
            body = json.loads(self.request.body)
        except (ValueError, RecursionError):
            body = None
        if not isinstance(body, dict):
            raise self.reject(400, "The request is not a JSON object")
        asked, served = str(body.get("model")), self.gateway.model_id
        if asked.startswith(SHARED) and asked != served:  # Runs would record the wrong model.
            raise self.reject(404, f"This server now has compatible:{served}")
        temperature, max_tokens = SMALL_MODEL.temperature, SMALL_MODEL.max_tokens["actor"]
        return {"temperature": temperature, "max_tokens": max_tokens, **body}

    async def _answer(self, body: dict[str, Any]) -> None:
        queue, streamed = self.gateway.queue, body.get("stream") is True
        self.set_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.set_header("X-Accel-Buffering", "no")  # Stops an nginx proxy from buffering notices.
        try:
            with queue.ticket() as ticket:
                async with asyncio.TaskGroup() as together:
                    heartbeat = (
                        together.create_task(self._send_heartbeats(ticket)) if streamed else None
                    )
                    await queue.wait_for_slot(ticket)
                    await (self._stream(body) if streamed else self._reply(body))
                    if heartbeat:
                        heartbeat.cancel()
        except* iostream.StreamClosedError:
            pass
        except* httpx2.TransportError:
            self.request.connection.close()  # type: ignore[union-attr]

    async def _send_heartbeats(self, ticket: object) -> None:
        """Send the call its place until the reply starts, so the client does not time out."""
        while not self._answering:
            await self._send(queueing.notice(self.gateway.queue.place(ticket)))
            await asyncio.sleep(HEARTBEAT_SECONDS)

    async def _stream(self, body: dict[str, Any]) -> None:
        await self._send(queueing.notice(0))
        async with self.gateway.llama.stream("POST", "/v1/chat/completions", json=body) as reply:
            if not reply.is_success:  # We have sent status 200, so the error goes in the stream.
                await reply.aread()
                await self._send(_error_in(reply))
                return
            async for chunk in reply.aiter_bytes():
                self._answering = True  # Stop the notices: one could now split an event.
                self.write(chunk)
                await self.flush()

    async def _reply(self, body: dict[str, Any]) -> None:
        reply = await self.gateway.llama.post("/v1/chat/completions", json=body)
        self.set_status(reply.status_code)
        self.write(reply.content)

    async def _send(self, event: dict[str, Any]) -> None:
        self.write(f"data: {json.dumps(event)}\n\n")
        await self.flush()


def _error_in(reply: httpx2.Response) -> dict[str, Any]:
    try:
        return {"error": reply.json()["error"]}
    except (ValueError, LookupError, TypeError):
        return {"error": {"message": f"llama.cpp answered HTTP {reply.status_code}"}}
