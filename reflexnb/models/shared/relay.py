"""The backend for a hosted model. It makes each call itself, with the teacher's key.

Only the reply goes back. A provider's errors may quote its key or name the account, so they go to
the teacher, and the student gets a message of ours.
"""

import asyncio
import itertools
import json
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from reflexnb.core.errors import ModelError, PromptTooLong
from reflexnb.core.price import Price
from reflexnb.core.protocols import Model, model_name
from reflexnb.core.records import Message, Progress, Reply, Request, Usage
from reflexnb.models import queueing, retries
from reflexnb.models.prices import cost_on
from reflexnb.models.profile import profile_of
from reflexnb.models.shared.allowed import CONTEXT_TOKENS, most_prompt_tokens
from reflexnb.models.shared.calls import Call, Refusal, Stopped

PATIENCE_SECONDS = 600.0
"""How long one call waits for the provider's rate limit to pass."""

_FINISH_REASONS = {"end": "stop", "length": "length", "refusal": "content_filter"}
_UNAVAILABLE = (
    "The class's model is not available, and your teacher's page says why. Your work is kept: "
    "when the model is back, run the cell again to carry on."
)


@dataclass(frozen=True, kw_only=True)
class HostedBackend:
    model: Model
    most_tokens: int
    price: Price | None
    tell_teacher: Callable[[str], None]

    @property
    def limits(self) -> dict[str, int]:
        context = min(profile_of(self.model).context_tokens, CONTEXT_TOKENS)
        return {"context_length": context, "max_completion_tokens": self.most_tokens}

    def most_cost(self, body: dict[str, Any]) -> float | None:
        asked = most_prompt_tokens(body)
        # Writing to a provider's cache is the dearest way in which a prompt can be billed.
        usage = Usage(
            input_tokens=asked,
            cache_write_tokens=asked,
            output_tokens=body["max_tokens"],
        )
        return cost_on(self.model, usage, self.price)

    async def answer(self, call: Call) -> None:
        relay = _Relay(call)
        try:
            reply = await self._patiently(self._request(call.body, relay), relay)
        except PromptTooLong:
            raise Refusal(400, "The prompt is over the model's context length") from None
        except Refusal:
            raise
        except Exception as error:  # A provider that sends nonsense can cause any kind.
            is_ours = isinstance(error, ModelError)
            self.tell_teacher(str(error) if is_ours else f"A call raised {type(error).__name__}.")
            if isinstance(error, retries.ModelUnavailable):
                raise Stopped(503, _UNAVAILABLE) from None
            raise Refusal(502, "The provider gave no reply. Your teacher's page says why") from None
        if reply.usage.cost is not None and not self.price:
            call.cost = reply.usage.cost
        elif reply.usage.tokens:  # With no counts, the call stays at the most that it could cost.
            call.cost = cost_on(self.model, reply.usage, self.price)
        relay.finish(reply)

    def _request(self, body: dict[str, Any], progress: Progress) -> Request:
        messages = body["messages"]
        return Request(
            system="\n\n".join(each["content"] for each in messages if each["role"] == "system"),
            messages=tuple(Message(**each) for each in messages if each["role"] != "system"),
            temperature=body.get("temperature"),
            seed=body.get("seed"),
            max_tokens=body["max_tokens"],
            progress=progress,
        )

    async def _patiently(self, request: Request, relay: "_Relay") -> Reply:
        """Wait out rate limits. The call keeps its slot, so the whole class slows down."""
        retries.caller_handles_rate_limits.set(True)
        give_up_at, failures = time.monotonic() + PATIENCE_SECONDS, itertools.count(1)
        while True:
            try:
                return await relay.attempt(self.model, request)
            except retries.RateLimited as limit:
                relay.retry(str(limit))
                self.tell_teacher("The provider is limiting the rate of calls, so some wait.")
                wait = limit.wait or retries.backoff(min(next(failures), 5))
                if time.monotonic() + wait > give_up_at:
                    reason = f"{model_name(self.model)} keeps limiting the rate of calls: {limit}."
                    raise retries.ModelUnavailable(reason) from None
            await asyncio.sleep(wait)


class _Relay(Progress):
    """Passes one reply on to the student, in the form of Chat Completions."""

    def __init__(self, call: Call) -> None:
        self._call, self._is_accepted = call, False
        self._about = {
            "id": f"chatcmpl-{uuid.uuid4().hex}",
            "created": int(time.time()),
            "model": call.body.get("model", ""),
        }

    async def attempt(self, model: Model, request: Request) -> Reply:
        self._call.counts = True  # If the student now hangs up, the provider may still charge.
        try:
            return await model.complete(request)
        except Exception:
            self._call.counts = self._is_accepted
            raise

    def accepted(self) -> None:
        self._is_accepted = True

    def retry(self, message: str) -> None:
        """A broken reply may have been paid for, so asking again is a new call of the student's."""
        if self._is_accepted:
            raise Refusal(502, "the class's model broke off its reply", "server_error")

    def note(self, message: str) -> None:
        if self._call.is_streamed:
            self._call.send(queueing.note(message))

    def text(self, piece: str) -> None:
        if self._call.is_streamed:
            self._send_chunk({"content": piece})

    def finish(self, reply: Reply) -> None:
        usage, reason = reply.usage, _FINISH_REASONS[reply.stop]
        counts = {
            "prompt_tokens": usage.input_tokens,
            "completion_tokens": usage.output_tokens,
            "total_tokens": usage.tokens,
            "prompt_tokens_details": {"cached_tokens": usage.cache_read_tokens},
            "cost": self._call.cost,
        }
        if self._call.is_streamed:
            self._send_chunk({}, reason, usage=counts)
            self._call.write(b"data: [DONE]\n\n")
            return
        message = {"role": "assistant", "content": reply.text}
        choice = {"index": 0, "message": message, "finish_reason": reason}
        whole = {**self._about, "object": "chat.completion", "choices": [choice], "usage": counts}
        self._call.write(json.dumps(whole).encode())

    def _send_chunk(self, delta: dict[str, str], reason: str | None = None, **more: Any) -> None:
        role = {} if self._call.is_answering else {"role": "assistant"}
        self._call.is_answering = True
        choice = {"index": 0, "delta": role | delta, "finish_reason": reason}
        chunk = {**self._about, "object": "chat.completion.chunk", "choices": [choice], **more}
        self._call.send(chunk)
