"""Rewrites a request that a server has rejected for one of its parts, so it can be sent again.

What a server accepts depends on the model behind it, so no table of providers can know this in
advance. A rejected request costs nothing.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Body = dict[str, Any]

_UNSUPPORTED = (
    r"unsupported|unrecognized|unknown|forbidden|not (be )?(support|enabled|allowed|permitted)"
)


@dataclass(frozen=True, kw_only=True)
class Workaround:
    field: str
    """The field of the request that is changed."""
    named_by: str
    """A pattern for the words by which a server's error refers to that field."""
    complaint: str = _UNSUPPORTED
    change: Callable[[Body], Body] | None = None
    """Returns the new request. Without it, the field is left out."""
    note: str = ""
    """Follows the model's name in the view. Empty if the reply is not affected."""
    depends_on_value: bool = False
    """Whether the server may accept the field when it has another value."""

    def answers(self, error: str) -> bool:
        return all(re.search(each, error, re.I) for each in (self.named_by, self.complaint))

    def applied_to(self, body: Body) -> Body:
        if self.field not in body:
            return body
        return self.change(body) if self.change else _without(body, self.field)

    def case_in(self, body: Body) -> tuple[str, str, int]:
        """What to remember about a rejected request, in order to recognise the next one like it."""
        value = hash(str(body.get(self.field))) if self.depends_on_value else 0
        return self.field, self.named_by, value


def _without(body: Body, field: str) -> Body:
    return {name: value for name, value in body.items() if name != field}


def _with_completion_limit(body: Body) -> Body:
    return {**_without(body, "max_tokens"), "max_completion_tokens": body["max_tokens"]}


def _with_system_as_user(body: Body) -> Body:
    system, *messages = body["messages"]
    if system["role"] != "system":
        return body
    if isinstance(content := messages[0]["content"], list):  # It holds images.
        content = [{"type": "text", "text": system["content"]}, *content]
    else:
        content = f"{system['content']}\n\n{content}"
    return {**body, "messages": [{**messages[0], "content": content}, *messages[1:]]}


def _without_thinking(body: Body) -> Body:
    def visible(content: Any) -> Any:
        if not isinstance(content, list):
            return content
        return [each for each in content if each["type"] not in ("thinking", "redacted_thinking")]

    messages = [{**each, "content": visible(each["content"])} for each in body["messages"]]
    return {**body, "messages": messages}


_WORKAROUNDS = (
    Workaround(
        field="max_tokens",
        named_by=r"use 'max_completion_tokens'",
        change=_with_completion_limit,
    ),
    Workaround(field="stream_options", named_by=r"stream_options"),
    Workaround(field="seed", named_by=r"\bseed\b", note="takes no seed, so none was sent."),
    Workaround(
        field="temperature",
        named_by=r"\btemperature\b",
        note="rejects that temperature, so none was sent.",
        depends_on_value=True,
    ),
    *(
        Workaround(
            field=field,
            named_by=r"effort|support thinking|thinking level",
            complaint=rf"{_UNSUPPORTED}|input should be",
            note="rejects that effort, so none was sent.",
            depends_on_value=True,
        )
        for field in ("reasoning_effort", "reasoning", "output_config")
    ),
    Workaround(
        field="messages",
        named_by=r"system['\"`]? (role|prompt|message)|role\W+system|got system"
        r"|developer instruction|roles must alternate",
        complaint=rf"{_UNSUPPORTED}|are supported|must alternate",
        change=_with_system_as_user,
        note="has no system role, so those instructions begin the first message.",
    ),
    # Claude's thinking is tied to the tools and messages before it. Those change when a tool is
    # edited before a run resumes, and when a prompt is clipped.
    Workaround(
        field="messages",
        named_by=r"thinking`? block",
        complaint=r"invalid `?signature|cannot be modified",
        change=_without_thinking,
        note="went on without its earlier thinking, because the tools or the prompt had changed.",
        depends_on_value=True,
    ),
)


class Workarounds:
    """The workarounds that one model has turned out to need."""

    def __init__(self) -> None:
        self._needed: set[tuple[str, str, int]] = set()

    def apply(self, body: Body) -> tuple[Body, list[str]]:
        """The request to send in place of `body`, and a note for each change that matters."""
        notes = []
        for each in _WORKAROUNDS:
            if each.case_in(body) in self._needed and (changed := each.applied_to(body)) != body:
                body = changed
                notes += [each.note] if each.note else []
        return body, notes

    def learn(self, sent: Body, error: str) -> bool:
        """Take note of a rejection. Returns True if `apply` will now change that request."""
        found = [w for w in _WORKAROUNDS if w.answers(error) and w.applied_to(sent) != sent]
        self._needed |= {each.case_in(sent) for each in found}
        return bool(found)
