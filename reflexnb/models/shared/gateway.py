"""The HTTP server in front of a class's model. It checks keys, and queues calls.

llama.cpp can queue calls itself, but it tells the caller nothing while they wait. The gateway also
keeps students away from the model's other endpoints.
"""

import asyncio
import contextlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tornado import httpserver, web

from reflexnb.models import queueing
from reflexnb.models.local.catalog import SHARED
from reflexnb.models.shared.calls import Access, Backend, Call, Refusal
from reflexnb.models.shared.slots import SlotQueue, Ticket

HEARTBEAT_SECONDS = 1.0
_MAX_REQUEST_BYTES = 2**20  # Many times what fits in any built-in model's context.


@dataclass(frozen=True, kw_only=True)
class Gateway:
    model_id: str
    access: Access
    queue: SlotQueue
    backend: Backend

    def server(self, more_routes: Sequence[Any] = ()) -> httpserver.HTTPServer:
        routes = [("/v1/models", _Models), ("/v1/chat/completions", _Chat), *more_routes]
        application = web.Application(
            routes, gateway=self, default_handler_class=_NotFound, log_function=lambda _: None
        )
        return httpserver.HTTPServer(application, max_body_size=_MAX_REQUEST_BYTES)


class Handler(web.RequestHandler):
    """A handler that answers a Refusal with its status and message."""

    @property
    def gateway(self) -> Gateway:
        gateway: Gateway = self.settings["gateway"]
        return gateway

    @property
    def key(self) -> str:
        scheme, _, key = self.request.headers.get("Authorization", "").partition(" ")
        return key if scheme == "Bearer" else ""

    def json_body(self) -> dict[str, Any]:
        try:
            body = json.loads(self.request.body)
        except (ValueError, RecursionError):
            body = None
        if not isinstance(body, dict):
            raise Refusal(400, "The request is not a JSON object")
        return body

    def log_exception(self, typ: Any, value: BaseException | None, tb: Any) -> None:
        if not isinstance(value, Refusal):
            super().log_exception(typ, value, tb)

    def write_error(self, status_code: int, **details: Any) -> None:
        error = details["exc_info"][1] if "exc_info" in details else None
        if isinstance(error, Refusal):
            self.set_status(error.status)
            self.finish(error.body)
        else:
            super().write_error(status_code, **details)


class _NotFound(Handler):
    def prepare(self) -> None:
        raise Refusal(404, "There is nothing here. This server's base URL ends in /v1")


class _Models(Handler):
    def get(self) -> None:
        self.gateway.access.student_with(self.key)
        model = {"id": self.gateway.model_id, "object": "model", "owned_by": "reflexnb"}
        self.finish({"object": "list", "data": [model | self.gateway.backend.limits]})


class _Chat(Handler):
    _work: asyncio.Task[None] | None = None
    _has_sent = False

    async def post(self) -> None:
        call = self._admitted_call()
        kind = "text/event-stream" if call.is_streamed else "application/json"
        self.set_header("Content-Type", kind)
        self.set_header("X-Accel-Buffering", "no")  # Stops an nginx proxy from buffering notices.
        self._work = asyncio.create_task(self._answer(call))
        try:
            # The task is cancelled when the student disconnects, or when the server stops.
            with contextlib.suppress(asyncio.CancelledError):
                await self._work
        except Refusal as refusal:
            if not self._has_sent:
                raise
            call.send(refusal.body)  # Status 200 has been sent, so the error goes in the stream.

    def on_connection_close(self) -> None:
        """Leave the queue, or hang up on the model, which then frees the slot."""
        if self._work:
            self._work.cancel()

    def _admitted_call(self) -> Call:
        student, body = self.gateway.access.student_with(self.key), self.json_body()
        asked, served = str(body.get("model")), self.gateway.model_id
        if asked.startswith(SHARED) and asked != served:  # Runs would record the wrong model.
            raise Refusal(404, f"This server now has compatible:{served}")
        call = Call(
            student=student, key=self.key, body=body, write=self._send, set_status=self.set_status
        )
        self.gateway.access.admit(call)
        call.cost = self.gateway.backend.most_cost(call.body)
        return call

    async def _answer(self, call: Call) -> None:
        with self.gateway.queue.ticket(call.student) as ticket:
            heartbeat = asyncio.create_task(self._send_heartbeats(call, ticket))
            try:
                await ticket.has_slot.wait()
                async with self.gateway.access.charging(call):
                    await self.gateway.backend.answer(call)
            finally:
                heartbeat.cancel()

    async def _send_heartbeats(self, call: Call, ticket: Ticket) -> None:
        """Send the call its place until the reply starts, so the client does not time out."""
        while call.is_streamed and not call.is_answering:
            call.send(queueing.notice(self.gateway.queue.place(ticket)))
            await asyncio.sleep(HEARTBEAT_SECONDS)

    def _send(self, data: bytes) -> None:
        # We do not wait for the student to read it, so a slow reader cannot hold a slot.
        self._has_sent = True
        self.write(data)
        self.flush()
