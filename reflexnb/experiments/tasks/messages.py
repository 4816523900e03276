"""Turns a list of chat messages, as OpenAI evals and Inspect write a task, into one text."""

from collections.abc import Mapping
from typing import Any

from reflexnb.core.errors import TaskError
from reflexnb.experiments.tasks.cell_values import items_of


def is_conversation(value: object) -> bool:
    items = [] if isinstance(value, Mapping) else items_of(value)
    return bool(items) and all(isinstance(x, Mapping) and "role" in x for x in items)


def conversation_text(value: object, where: str) -> str:
    """Instructions and one question are joined. With more turns, each says who spoke."""
    messages: list[Any] = items_of(value)
    # OpenAI evals writes worked examples as system messages named example_user and so on.
    names = (str(each.get("name") or each["role"]).strip().lower() for each in messages)
    roles = [name.removeprefix("example_") for name in names]
    texts = [_text(each.get("content"), where) for each in messages]
    if {*roles[:-1]} <= {"system", "developer"} and roles[-1] != "assistant":
        return "\n\n".join(texts)
    return "\n\n".join(f"{r.capitalize()}: {text}" for r, text in zip(roles, texts, strict=True))


def _text(content: object, where: str) -> str:
    if content is None:
        raise TaskError(f"{where}: a message has no `content`. Fill it in, or remove the message.")
    pieces = []
    for part in items_of(content):
        text = part.get("text") if isinstance(part, Mapping) else part
        if not isinstance(text, str):
            what = part.get("type", "a record") if isinstance(part, Mapping) else repr(part)
            raise TaskError(
                f"{where}: a message holds {what}, and only text is read. To show an image, put "
                "its file's path in the text."
            )
        pieces.append(text.strip())
    return "\n".join(pieces)
