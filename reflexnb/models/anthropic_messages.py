"""Anthropic's Messages API."""

import json
from dataclasses import replace
from typing import Any, Literal

from reflexnb.core.errors import ModelError
from reflexnb.core.records import Message, Reply, Request, ToolCall, Usage
from reflexnb.models.hosted import HostedModel, Json, given, own_form
from reflexnb.models.reply_size import ReplySize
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
_GROWS = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}
_STOPS: dict[str, Literal["end", "length", "refusal"]] = {
    "end_turn": "end",
    "stop_sequence": "end",
    "tool_use": "end",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refusal",
}


class AnthropicModel(HostedModel):
    sdk_name = "anthropic"
    key_variable = "ANTHROPIC_API_KEY"
    context_tokens = 200_000

    def _connect(self, sdk: Any, **settings: Any) -> Any:
        return sdk.AsyncAnthropic(api_key=self.required_key(), **settings)

    async def _stream(self, client: Any, request: Request) -> Reply:
        call = self._events(
            client.messages,
            messages=_messages(request),
            max_tokens=request.max_tokens or _MAX_TOKENS,
            **given(system=request.system or None, output_config=self._output_config(request)),
            **_tool_settings(request),
        )
        blocks: dict[int, Json] = {}
        counts = dict.fromkeys(_COUNTS, 0)
        reason, size = None, ReplySize(self.name)
        async with call as events:
            async for event in events:
                kind, delta = event.get("type"), event.get("delta") or {}
                if kind == "content_block_start":
                    blocks[event["index"]] = event["content_block"]
                    size.add(str(event["content_block"]))
                elif kind == "content_block_delta" and (field := _GROWS.get(delta.get("type", ""))):
                    block = blocks.setdefault(event["index"], {})
                    size.add(piece := delta[field])
                    block[field] = (block.get(field) or "") + piece
                    if field == "text":
                        request.progress.text(piece)
                elif kind in ("message_start", "message_delta"):
                    usage = event.get("message", event).get("usage") or {}
                    counts |= given(**{name: usage.get(name) for name in _COUNTS})
                    reason = delta.get("stop_reason") or reason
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
        text = "".join(block.get("text", "") for block in blocks.values())
        reply = Reply(text=text, stop=_STOPS[reason], usage=usage)
        return _with_calls(reply, list(blocks.values())) if reason == "tool_use" else reply

    def _output_config(self, request: Request) -> dict[str, str] | None:
        if request.temperature is not None:
            request.progress.note(f"{self.name} has no temperature, so none was sent.")
        if request.effort is None:
            return None
        if request.effort not in _EFFORTS or "haiku-4" in self.model_id:
            request.progress.note(f"{self.name} has no effort `{request.effort}`; none was sent.")
            return None
        return {"effort": request.effort}


def _tool_settings(request: Request) -> Json:
    if not request.tools:
        return {}
    tools = [
        {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
        for tool in request.tools
    ]
    # A conversation with tools only grows, so all of it is worth caching.
    return {"tools": tools, "cache_control": _CACHED}


def _with_calls(reply: Reply, blocks: list[Json]) -> Reply:
    calls = []
    for block in blocks:
        if block.get("type") == "tool_use":
            block["input"] = json.loads(block.pop("partial_json", "") or "{}")
            arguments = json.dumps(block["input"], ensure_ascii=False)
            calls.append(ToolCall(id=block["id"], name=block["name"], arguments=arguments))
    kept = [block for block in blocks if block.get("text") != ""]
    return replace(reply, calls=tuple(calls), native=json.dumps({"anthropic": kept}))


def _messages(request: Request) -> list[Json]:
    messages: list[Json] = []
    for message in request.messages:
        if message.role != "tool":
            messages.append({"role": message.role, "content": _content(message)})
            continue
        result = {"type": "tool_result", "tool_use_id": message.calls[0].id}
        if messages[-1]["role"] != "user":  # All results for one reply go in one message.
            messages.append({"role": "user", "content": []})
        messages[-1]["content"].append({**result, "content": message.content})
    # Mark the end of what every trial repeats. A mark on the whole prompt would never be hit.
    text, stable = request.messages[-1].content, request.stable_prefix
    if text[:stable].strip() and not request.tools:
        blocks = [{"type": "text", "text": text[:stable], "cache_control": _CACHED}]
        rest = [{"type": "text", "text": text[stable:]}] if text[stable:].strip() else []
        messages[-1]["content"] = blocks + rest
    return messages


def _content(message: Message) -> object:
    uses = [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": json.loads(call.arguments)}
        for call in message.calls
    ]
    return own_form(message, "anthropic") or uses or message.content
