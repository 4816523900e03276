"""OpenAI's Responses API."""

import json
from typing import Any, Literal

from reflexnb.core.images import Image
from reflexnb.core.records import Message, Reply, Request, ToolCall, Usage
from reflexnb.models.hosted import HostedModel, Json, given, native_form, with_images
from reflexnb.models.reply_size import ReplySize
from reflexnb.models.retries import incomplete_stream


class OpenAIModel(HostedModel):
    sdk_name = "openai"

    def _connect(self, sdk: Any, **settings: Any) -> Any:
        return sdk.AsyncOpenAI(api_key=self._key(), base_url=self.base_url, **settings)

    async def _stream(self, client: Any, request: Request) -> Reply:
        sent = [item for message in request.messages for item in _items(message)]
        call = self._events(
            client.responses,
            request.progress,
            input=with_images(request, sent, "input_text", _image),
            store=False,
            **_settings(request),
        )
        pieces: list[str] = []
        items: list[Json] = []
        refused, finished = False, None
        # Finished items repeat the streamed text, so the two are measured separately.
        streamed, kept = ReplySize(self.name), ReplySize(self.name)
        async with call as events:
            async for event in events:
                streamed.add(delta := str(event.get("delta") or ""))
                match kind := event.get("type"):
                    case "response.output_text.delta" | "response.refusal.delta":
                        refused |= kind == "response.refusal.delta"
                        pieces.append(delta)
                        request.progress.text(delta)
                    case "response.output_item.done":
                        items.append(event["item"])
                        kept.add(str(items[-1]))
                    case "response.completed" | "response.incomplete":
                        finished = event
                    case "response.failed" | "error":  # These are yielded, not raised.
                        error = event if kind == "error" else event["response"].get("error")
                        raise self._failure(200, error or "it failed", {})
        if finished is None:
            raise incomplete_stream()
        stop: Literal["end", "length", "refusal"] = "refusal" if refused else "end"
        if finished["type"] == "response.incomplete":
            reason = (finished["response"].get("incomplete_details") or {}).get("reason")
            stop = "refusal" if reason == "content_filter" else "length"
        calls = tuple(
            ToolCall(id=item["call_id"], name=item["name"], arguments=item["arguments"])
            for item in items
            if item["type"] == "function_call" and stop == "end"
        )
        return Reply(
            text="".join(pieces),
            stop=stop,
            usage=_usage(finished["response"].get("usage") or {}),
            calls=calls,
            native=json.dumps({"openai": items}) if calls else "",
        )


def _settings(request: Request) -> Json:
    return given(
        instructions=request.system or None,
        max_output_tokens=request.max_tokens,
        temperature=request.temperature,
        tools=[{"type": "function", "strict": False, **vars(t)} for t in request.tools] or None,
        reasoning=request.effort and {"effort": request.effort},
    )


def _items(message: Message) -> list[Json]:
    """A message as input items. OpenAI stores nothing, so we resend reasoning items too."""
    if message.role == "tool":
        call_id = message.calls[0].id
        return [{"type": "function_call_output", "call_id": call_id, "output": message.content}]
    calls = [
        {
            "type": "function_call",
            "call_id": call.id,
            "name": call.name,
            "arguments": call.arguments,
        }
        for call in message.calls
    ]
    plain = [{"type": "message", "role": message.role, "content": message.content}]
    return native_form(message, "openai") or calls or plain


def _image(image: Image) -> Json:
    return {"type": "input_image", "image_url": image.url, "detail": "high"}


def _usage(usage: Json) -> Usage:
    details = usage.get("input_tokens_details") or {}
    return Usage(
        input_tokens=usage.get("input_tokens") or 0,
        output_tokens=usage.get("output_tokens") or 0,
        cache_read_tokens=details.get("cached_tokens") or 0,
        cache_write_tokens=details.get("cache_write_tokens") or 0,
        cost=None,
    )
