"""OpenAI's Responses API."""

import json
import re
from typing import Any, Literal

from reflexnb.core.records import Message, Reply, Request, ToolCall, Usage
from reflexnb.models.hosted import HostedModel, given, own_form
from reflexnb.models.reply_size import ReplySize
from reflexnb.models.retries import cut_short

_REASONING_MODEL = re.compile(r"gpt-([5-9]|\d\d)|o\d")
_PLAIN_MODEL = re.compile(r"gpt-[34]")


class OpenAIModel(HostedModel):
    sdk_name = "openai"
    key_variable = "OPENAI_API_KEY"

    def _connect(self, sdk: Any, **settings: Any) -> Any:
        return sdk.AsyncOpenAI(api_key=self.required_key(), **settings)

    async def _stream(self, client: Any, request: Request) -> Reply:
        stream = await client.responses.create(
            model=self.model_id,
            input=[item for message in request.messages for item in _items(message)],
            store=False,
            stream=True,
            extra_body=self.extra_body,
            **self._settings(request),
        )
        pieces: list[str] = []
        items: list[dict[str, Any]] = []
        refused, finished = False, None
        # Finished items say again what was streamed, so each has its own count.
        streamed, kept = ReplySize(self.name), ReplySize(self.name)
        async with stream:
            async for event in stream:
                streamed.add(str(getattr(event, "delta", "")))
                match event.type:
                    case "response.output_text.delta" | "response.refusal.delta":
                        refused |= event.type == "response.refusal.delta"
                        pieces.append(event.delta)
                        request.progress.text(event.delta)
                    case "response.output_item.done":
                        items.append(event.item.to_dict())
                        kept.add(str(items[-1]))
                    case "response.completed" | "response.incomplete":
                        finished = event
                    case "response.failed" | "error":  # These are yielded, not raised.
                        error = event.response.error if event.type != "error" else event
                        raise self._failure(200, error.to_dict() if error else "it failed", {})
        if finished is None:
            raise cut_short()
        stop: Literal["end", "length", "refusal"] = "refusal" if refused else "end"
        if finished.type == "response.incomplete":
            reason = getattr(finished.response.incomplete_details, "reason", None)
            stop = "refusal" if reason == "content_filter" else "length"
        calls = tuple(
            ToolCall(id=item["call_id"], name=item["name"], arguments=item["arguments"])
            for item in items
            if item["type"] == "function_call" and stop == "end"
        )
        return Reply(
            text="".join(pieces),
            stop=stop,
            usage=_usage(finished.response.usage),
            calls=calls,
            native=json.dumps({"openai": items}) if calls else "",
        )

    def _settings(self, request: Request) -> dict[str, Any]:
        temperature, effort = request.temperature, request.effort
        if temperature is not None and _REASONING_MODEL.match(self.model_id) and effort != "none":
            temperature = None
            request.progress.note(
                f"{self.name} takes a temperature only with --effort none, so none was sent."
            )
        if effort and _PLAIN_MODEL.match(self.model_id):
            effort = None
            request.progress.note(f"{self.name} has no effort setting, so none was sent.")
        return given(
            instructions=request.system or None,
            max_output_tokens=request.max_tokens,
            temperature=temperature,
            tools=[{"type": "function", "strict": False, **vars(t)} for t in request.tools] or None,
            reasoning=effort and {"effort": effort},
        )


def _items(message: Message) -> list[dict[str, Any]]:
    """With nothing stored at OpenAI, every item of a reply must go back, reasoning included."""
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
    return own_form(message, "openai") or calls or plain


def _usage(usage: Any) -> Usage:
    details = getattr(usage, "input_tokens_details", None)
    return Usage(
        input_tokens=getattr(usage, "input_tokens", 0) or 0,
        output_tokens=getattr(usage, "output_tokens", 0) or 0,
        cache_read_tokens=getattr(details, "cached_tokens", 0) or 0,
        cache_write_tokens=getattr(details, "cache_write_tokens", 0) or 0,
        cost=None,
    )
