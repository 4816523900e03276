"""Anthropic's Messages API."""

from typing import Any, Literal

from reflexnb.core.errors import ModelError
from reflexnb.core.records import Reply, Request, Usage
from reflexnb.models.hosted import HostedModel, given, turns
from reflexnb.models.retries import cut_short

_MAX_TOKENS = 16_000  # The API requires one, and thinking counts towards it.
_EFFORTS = ("low", "medium", "high", "xhigh", "max")
_CACHED = {"type": "ephemeral"}
_COUNTS = (
    "input_tokens",
    "output_tokens",
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
)
_STOPS: dict[str, Literal["end", "length", "refusal"]] = {
    "end_turn": "end",
    "stop_sequence": "end",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refusal",
}


class AnthropicModel(HostedModel):
    sdk_name = "anthropic"
    key_variable = "ANTHROPIC_API_KEY"
    context_tokens = 200_000

    def _connect(self, sdk: Any, **settings: Any) -> Any:
        return sdk.AsyncAnthropic(api_key=self._required_key(), **settings)

    async def _stream(self, client: Any, request: Request) -> Reply:
        stream = await client.messages.create(
            model=self.model_id,
            messages=_with_cache_mark(request),
            max_tokens=request.max_tokens or _MAX_TOKENS,
            stream=True,
            extra_body=self.extra_body,
            **given(system=request.system or None, output_config=self._output_config(request)),
        )
        pieces: list[str] = []
        counts = dict.fromkeys(_COUNTS, 0)
        reason = None
        async with stream:
            async for event in stream:
                if event.type == "content_block_delta" and event.delta.type == "text_delta":
                    pieces.append(event.delta.text)
                    request.progress.text(event.delta.text)
                elif event.type in ("message_start", "message_delta"):
                    usage = getattr(event, "message", event).usage
                    counts |= given(**{name: getattr(usage, name, None) for name in _COUNTS})
                    reason = event.delta.stop_reason if event.type == "message_delta" else reason
        if reason is None:
            raise cut_short()
        if reason not in _STOPS:
            raise ModelError(f"{self.name} stopped with `{reason}`, which is no finished reply.")
        fresh, output, read, written = counts.values()
        usage = Usage(
            input_tokens=fresh + read + written,
            output_tokens=output,
            cache_read_tokens=read,
            cache_write_tokens=written,
            cost=None,
        )
        return Reply(text="".join(pieces), stop=_STOPS[reason], usage=usage)

    def _output_config(self, request: Request) -> dict[str, str] | None:
        if request.temperature is not None:
            request.progress.note(f"{self.name} has no temperature, so none was sent.")
        if request.effort is None:
            return None
        if request.effort not in _EFFORTS or "haiku-4" in self.model_id:
            request.progress.note(f"{self.name} has no effort `{request.effort}`; none was sent.")
            return None
        return {"effort": request.effort}


def _with_cache_mark(request: Request) -> list[dict[str, Any]]:
    """Mark the end of what every trial repeats. A mark on the whole prompt would never be hit."""
    messages = turns(request)
    text, stable = messages[-1]["content"], request.stable_prefix
    if text[:stable].strip():
        blocks = [{"type": "text", "text": text[:stable], "cache_control": _CACHED}]
        rest = [{"type": "text", "text": text[stable:]}] if text[stable:].strip() else []
        messages[-1]["content"] = blocks + rest
    return messages
