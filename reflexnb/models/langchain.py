"""A LangChain chat model as a model. Its settings, retries and keys stay its own."""

import asyncio
from typing import Any, Literal

from reflexnb.core.langchain_messages import model_named_in, usage_of
from reflexnb.core.records import Reply, Request
from reflexnb.core.threads import in_thread
from reflexnb.models.profile import ListedPrice, Profile

_STOPS: dict[object, Literal["length", "refusal"]] = {
    "length": "length",
    "max_tokens": "length",
    "refusal": "refusal",
    "content_filter": "refusal",
}


class LangChainModel:
    def __init__(self, chat: Any) -> None:
        self.chat = inner = chat
        while hasattr(type(inner), "model_fields") and "bound" in type(inner).model_fields:
            inner = inner.bound
        self.name = model_named_in(inner._get_ls_params())
        provider, _, model_id = self.name.partition(":")
        known = inner.profile or {}
        self._profile = Profile(
            context_tokens=known.get("max_input_tokens") or Profile.context_tokens,
            vision=known.get("image_inputs", True),
            price=ListedPrice(provider, model_id) if model_id else None,
        )

    async def complete(self, request: Request) -> Reply:
        for setting in ("temperature", "effort", "max_tokens"):
            if getattr(request, setting) is not None:
                request.progress.note(
                    f"--{setting.replace('_', '-')} is not sent to a LangChain model. "
                    "Set it where you make the model."
                )
        messages, loop = _messages(request), asyncio.get_running_loop()

        # LangChain's async clients stay tied to the first event loop that uses them, and each run
        # has a new loop. Its blocking clients have no such tie.
        def stream() -> Any:
            whole = None
            for chunk in self.chat.stream(messages):
                whole = chunk if whole is None else whole + chunk
                loop.call_soon_threadsafe(request.progress.text, str(chunk.text))
            return whole

        reply = await in_thread(stream)
        about = reply.response_metadata
        stop = _STOPS.get(about.get("finish_reason") or about.get("stop_reason"))
        return Reply(text=str(reply.text), stop=stop or "end", usage=usage_of(reply))


def _messages(request: Request) -> list[dict[str, Any]]:
    messages: list[dict[str, Any]] = [
        {"role": message.role, "content": message.content} for message in request.messages
    ]
    if request.images:
        task, blocks = messages[request.task_message], []
        for image in request.images:
            blocks.append({"type": "text", "text": image.label})
            blocks.append({"type": "image", "base64": image.base64, "mime_type": image.media_type})
        task["content"] = [*blocks, {"type": "text", "text": task["content"]}]
    return [{"role": "system", "content": request.system}] * bool(request.system) + messages
