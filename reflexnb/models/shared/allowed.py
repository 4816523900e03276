"""What a student on a roster may ask for. Anything else could make a call dearer."""

from typing import Any

from reflexnb.models.shared.calls import Refusal

CONTEXT_TOKENS = 32_000
"""The context that students are told of, unless the model's own is smaller."""
_MOST_PROMPT_BYTES = 4 * CONTEXT_TOKENS
_BYTES_FOR_EACH_MESSAGE = 16  # More than the tokens that a chat template puts around one.
_FIELDS = {
    "model": (str,),
    "messages": (list,),
    "stream": (bool,),
    "stream_options": (dict,),
    "max_tokens": (int,),
    "temperature": (int, float),
    "seed": (int,),
}


def checked(body: dict[str, Any], model_id: str, most_tokens: int) -> dict[str, Any]:
    """The request without its null fields, and always with a reply limit, as `max_tokens`."""
    body = {name: value for name, value in body.items() if value is not None}
    body.setdefault("max_tokens", body.pop("max_completion_tokens", most_tokens))
    for name, value in body.items():
        if name not in _FIELDS:
            raise Refusal(400, f"`{name[:50]}` is not allowed on this class's server")
        if type(value) not in _FIELDS[name]:
            raise Refusal(400, f"`{name}` has the wrong type")
    if body.get("model", model_id) != model_id:
        raise Refusal(404, f"This class has one model, compatible:{model_id}")
    if not 0 < body["max_tokens"] <= most_tokens:
        raise Refusal(400, f"This class's replies have from 1 to {most_tokens:,} tokens")
    if not 0 <= body.get("temperature", 0) <= 2:
        raise Refusal(400, "A temperature is from 0 to 2")
    messages = body.get("messages", [])
    if not all(map(_is_text, messages)):
        raise Refusal(400, "This class's server takes system, user and assistant text only")
    if not any(message["role"] == "user" for message in messages):
        raise Refusal(400, "The request has no user message")
    if most_prompt_tokens(body) > _MOST_PROMPT_BYTES:
        raise Refusal(400, "The prompt is over the context length of this class's server")
    return body


def most_prompt_tokens(body: dict[str, Any]) -> int:
    """An upper bound that needs no tokeniser: a token is never shorter than a byte."""
    texts = (message["content"].encode(errors="replace") for message in body["messages"])
    return sum(len(text) + _BYTES_FOR_EACH_MESSAGE for text in texts)


def _is_text(message: object) -> bool:
    return (
        isinstance(message, dict)
        and message.keys() == {"role", "content"}
        and message["role"] in ("system", "user", "assistant")
        and isinstance(message["content"], str)
    )
