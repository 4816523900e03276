"""The backend for a local model. It passes calls to llama.cpp, and its replies back unchanged."""

from dataclasses import dataclass, field
from typing import Any

import httpx2

from reflexnb.models import queueing
from reflexnb.models.local.catalog import SMALL_MODEL
from reflexnb.models.shared.calls import Call, Refusal

_DEFAULTS = {"temperature": SMALL_MODEL.temperature, "max_tokens": SMALL_MODEL.max_tokens["actor"]}


def llama_client(url: str, key: str) -> httpx2.AsyncClient:
    # llama.cpp may close an idle connection just as we reuse it, so we keep none open. There is no
    # timeout, because it sends nothing while it reads a long prompt.
    headers = {"Authorization": f"Bearer {key}", "Connection": "close"}
    limits = httpx2.Limits(max_connections=None)
    return httpx2.AsyncClient(
        base_url=url, headers=headers, timeout=None, limits=limits, trust_env=False
    )


@dataclass(frozen=True)
class LlamaBackend:
    client: httpx2.AsyncClient
    limits: dict[str, int] = field(default_factory=dict)

    def most_cost(self, body: dict[str, Any]) -> float:
        return 0.0

    async def answer(self, call: Call) -> None:
        if call.is_streamed:
            call.send(queueing.notice(0))
        body = _DEFAULTS | call.body
        try:
            async with self.client.stream("POST", "/v1/chat/completions", json=body) as reply:
                call.counts = reply.is_success
                await _pass_back(reply, call)
        except httpx2.TransportError:
            if call.is_streamed:
                call.write(b"\n\n")  # End any event that was cut in half.
            raise Refusal(502, "the class's model broke off its reply", "server_error") from None


async def _pass_back(reply: httpx2.Response, call: Call) -> None:
    if not call.is_streamed:
        content = await reply.aread()
        call.set_status(reply.status_code)
        call.write(content)
    elif reply.is_success:
        async for chunk in reply.aiter_bytes():
            call.is_answering = True  # Stop the queue's notices: one could now split an event.
            call.write(chunk)
    else:  # We have sent status 200, so the error goes in the stream.
        await reply.aread()
        call.send(_error_in(reply))


def _error_in(reply: httpx2.Response) -> dict[str, Any]:
    try:
        return {"error": reply.json()["error"]}
    except (ValueError, LookupError, TypeError):
        return {"error": {"message": f"llama.cpp answered HTTP {reply.status_code}"}}
