"""Anthropic's Messages API."""

import json
from dataclasses import replace
from typing import Any, Literal

from reflexnb.core.errors import ModelError
from reflexnb.core.images import Image
from reflexnb.core.records import Message, Reply, Request, ToolCall, Usage
from reflexnb.models.hosted import HostedModel, Json, given, native_form, with_images
from reflexnb.models.http_errors import refusal
from reflexnb.models.reply_size import ReplySize
from reflexnb.models.retries import incomplete_stream

_CACHED = {"type": "ephemeral"}
_USAGE_FIELDS = (
    "input_tokens",
    "output_tokens",
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
)
_DELTA_FIELDS = {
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

    def _connect(self, sdk: Any, **settings: Any) -> Any:
        return sdk.AsyncAnthropic(api_key=self._key(), base_url=self.base_url, **settings)

    async def _stream(self, client: Any, request: Request) -> Reply:
        call = self._events(
            client.messages,
            request.progress,
            messages=with_images(request, _messages(request), "text", _image),
            max_tokens=request.max_tokens,
            **given(
                system=request.system or None,
                output_config=request.effort and {"effort": request.effort},
            ),
            **_tool_settings(request),
        )
        blocks: dict[int, Json] = {}
        counts = dict.fromkeys(_USAGE_FIELDS, 0)
        details: Json = {}
        reason, size = None, ReplySize(self.name)
        async with call as events:
            async for event in events:
                kind, delta = event.get("type"), event.get("delta") or {}
                if kind == "content_block_start":
                    blocks[event["index"]] = event["content_block"]
                    size.add(str(event["content_block"]))
                elif kind == "content_block_delta" and (
                    field := _DELTA_FIELDS.get(delta.get("type", ""))
                ):
                    block = blocks.setdefault(event["index"], {})
                    size.add(piece := delta[field])
                    block[field] = (block.get(field) or "") + piece
                    if field == "text":
                        request.progress.text(piece)
                elif kind in ("message_start", "message_delta"):
                    usage = event.get("message", event).get("usage") or {}
                    counts |= given(**{name: usage.get(name) for name in _USAGE_FIELDS})
                    reason = delta.get("stop_reason") or reason
                    details = delta.get("stop_details") or details
        if reason is None:
            raise incomplete_stream()
        if reason not in _STOPS:
            raise ModelError(f"{self.name} stopped with `{reason}` before it finished its reply.")
        if reason == "refusal":
            self._report_refusal(request, details)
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

    def _report_refusal(self, request: Request, details: Json) -> None:
        """A category means that a filter blocked the task, so further trials would fail too."""
        category, explanation = details.get("category"), details.get("explanation")
        reason = ", ".join(filter(None, (category, explanation)))[:400].rstrip(". ")
        if category and request.role == "actor":
            raise refusal(self.name, reason)
        if reason:
            request.progress.note(f"{self.name} refused the {request.role}'s request: {reason}.")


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
    # Cache the prefix that every trial repeats. The whole prompt differs from trial to trial.
    text, stable = request.messages[-1].content, request.stable_prefix
    if text[:stable].strip() and not request.tools:
        blocks = [{"type": "text", "text": text[:stable], "cache_control": _CACHED}]
        rest = [{"type": "text", "text": text[stable:]}] if text[stable:].strip() else []
        messages[-1]["content"] = blocks + rest
    return messages


def _image(image: Image) -> Json:
    source = {"type": "base64", "media_type": image.media_type, "data": image.base64}
    return {"type": "image", "source": source}


def _content(message: Message) -> object:
    uses = [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": json.loads(call.arguments)}
        for call in message.calls
    ]
    return native_form(message, "anthropic") or uses or message.content
