"""The Chat Completions API, which most other model servers implement."""

import math
import os
from dataclasses import replace
from typing import Any, ClassVar, Literal

from reflexnb.core.images import Image
from reflexnb.core.records import Reply, Request, Usage
from reflexnb.models.addresses import split_query
from reflexnb.models.hosted import HostedModel, Json, given, with_images
from reflexnb.models.queueing import QueueStatus
from reflexnb.models.reply_size import ReplySize
from reflexnb.models.retries import Transient, incomplete_stream

_STOPS: dict[str, Literal["length", "refusal"]] = {
    "length": "length",
    "model_length": "length",  # Mistral's word for a full context.
    "content_filter": "refusal",
}
_BROKEN_OFF = ("error", "abort", "aborted", "insufficient_system_resource")


class ChatCompletionsModel(HostedModel):
    sdk_name = "openai"
    _limit_field: ClassVar[str] = "max_tokens"
    _thinks = False
    """Whether the model has been seen to think before it answers."""
    _needs_room = False
    """Whether its thinking has overrun a usual reply limit."""

    def _connect(self, sdk: Any, **settings: Any) -> Any:
        # By default the SDK would send the user's OpenAI key, ids and headers to this server.
        custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
        private = ["OpenAI-Organization", "OpenAI-Project", *(h.split(":")[0] for h in custom)]
        key = self._key() or "none"
        headers = {
            name.strip(): sdk.Omit() for name in private if name.strip().lower() != "authorization"
        }
        headers["Authorization"] = f"Bearer {key}"
        url, query = split_query(self.base_url or "")
        return sdk.AsyncOpenAI(
            api_key=key, base_url=url, default_query=query, default_headers=headers, **settings
        )

    def _stop_sequences(self, request: Request) -> list[str] | None:
        """None, since a model that thinks aloud may write code blocks before its answer."""
        return None

    def _call_headers(self) -> Json:
        return {}

    async def complete(self, request: Request) -> Reply:
        """A small model's usual limits are meant for its answer, so thinking gets more room."""
        usual = None if request.max_tokens else self._profile.max_tokens.get(request.role)
        if not usual:
            return await super().complete(request)
        spent = Usage()
        if not self._needs_room:
            reply = await super().complete(request)
            if not (self._thinks and reply.stop == "length"):
                return reply
            spent, self._needs_room = reply.usage, True
            request.progress.retry(f"{self.name} thinks first, so it is given a longer limit.")
        roomy = replace(request, max_tokens=usual + self.context_tokens // 2)
        reply = await super().complete(roomy)
        return replace(reply, usage=spent + reply.usage)

    async def _stream(self, client: Any, request: Request) -> Reply:
        system = [{"role": "system", "content": request.system}] if request.system else []
        said = [{"role": m.role, "content": m.content} for m in request.messages]
        call = self._events(
            client.chat.completions,
            request.progress,
            messages=system + with_images(request, said, "text", _image),
            extra_headers=self._call_headers(),
            stream_options={"include_usage": True},
            **given(
                **{self._limit_field: request.max_tokens},
                temperature=request.temperature,
                reasoning_effort=request.effort,
                stop=self._stop_sequences(request),
                seed=request.seed if self._profile.takes_seed else None,
            ),
        )
        pieces: list[str] = []
        usage: Json = {}
        reason, thinking = None, False
        size, queue = ReplySize(self.name), QueueStatus(request.progress)
        async with call as chunks:
            async for chunk in chunks:
                queue.update(chunk)
                usage = chunk.get("usage") or usage
                for choice in chunk.get("choices") or ():
                    reason = choice.get("finish_reason") or reason
                    text, thought = _text_and_thinking(choice.get("delta") or {})
                    size.add(text, thought)
                    if text:
                        pieces.append(text)
                        request.progress.text(text)
                    elif thought and not thinking:
                        thinking = self._thinks = True
                        request.progress.status("Thinking")
                if request.max_tokens and len(pieces) > request.max_tokens:
                    # Some servers ignore the limit. Each piece is at least one token.
                    reason = "length"
                    break
        if reason is None:
            raise incomplete_stream()
        if reason in _BROKEN_OFF:
            raise Transient(f"the server ended the reply with `{reason}`")
        reason = str(reason).partition(":")[0]  # Gemini adds a cause after a colon.
        is_usual_limit = request.max_tokens in self._profile.max_tokens.values()
        if reason == "length" and thinking and not pieces and not is_usual_limit:
            request.progress.note(
                f"{self.name} used up its reply on thinking. Raise --max-tokens, or lower --effort."
            )
        return Reply(text="".join(pieces), stop=_STOPS.get(reason, "end"), usage=_usage(usage))


class AzureModel(ChatCompletionsModel):
    _limit_field = "max_completion_tokens"

    def _call_headers(self) -> Json:
        from openai import Omit

        # The APIs that take an api-version read a bearer token as a Microsoft Entra token.
        return {"api-key": self._key(), "Authorization": Omit()}


def _image(image: Image) -> Json:
    return {"type": "image_url", "image_url": {"url": image.url}}


def _text_and_thinking(delta: Json) -> tuple[str, str]:
    thought = delta.get("reasoning") or delta.get("reasoning_content")
    content = delta.get("content") or ""
    if isinstance(content, list):  # Mistral sends parts, of the types text and thinking.
        thought = [part["thinking"] for part in content if part.get("thinking")] or thought
        content = "".join(part.get("text") or "" for part in content if part.get("type") == "text")
    return content, str(thought or "")


def _usage(usage: Json) -> Usage:
    asked, written = usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
    return Usage(
        input_tokens=asked,
        # Gemini bills thinking as output, but counts it only in the total.
        output_tokens=max(written, (usage.get("total_tokens") or 0) - asked) if asked else written,
        cache_read_tokens=cached or usage.get("prompt_cache_hit_tokens") or 0,
        cost=_reported_cost(usage),
    )


def _reported_cost(usage: Json) -> float | None:
    """The dollars that a gateway such as OpenRouter says it has charged."""
    charges = [usage.get("cost")]
    if usage.get("is_byok"):  # With the user's own key for the provider, `cost` is only a fee.
        charges.append((usage.get("cost_details") or {}).get("upstream_inference_cost"))
    amounts = [each for each in charges if isinstance(each, int | float) and 0 <= each < math.inf]
    return sum(amounts) if amounts == charges else None
