"""Reading a household command, however loosely it is typed."""

import re
from dataclasses import dataclass

_FORMS = (
    ("go", r"go (?:to )?(.+)"),
    ("open", r"open (.+)"),
    ("close", r"close (.+)"),
    ("take", r"(?:take|pick up) (.+?)(?: from (.+))?"),
    ("put", r"(?:put|place|move) (.+?) (?:in/on|in|on|into|onto|to) (.+)"),
    ("clean", r"clean (.+?) (?:with|in) (.+)"),
    ("heat", r"heat (.+?) (?:with|in) (.+)"),
    ("cool", r"cool (.+?) (?:with|in) (.+)"),
    ("use", r"(?:use|turn on) (.+)"),
    ("examine", r"(?:examine|look at) (.+)"),
    ("look", r"look(?: around)?"),
    ("inventory", r"inventory"),
)


@dataclass(frozen=True)
class Command:
    verb: str
    names: tuple[str, ...]


def tidy(action: str) -> str:
    """Lower case and single spaces, with no articles, quotes or closing full stop."""
    words = action.lower().strip(" \t\r\n>`'\".!").split()
    return " ".join(word for word in words if word not in ("a", "an", "the"))


def parse(action: str) -> Command | None:
    text = tidy(action)
    for verb, form in _FORMS:
        if match := re.fullmatch(form, text):
            return Command(verb, tuple(name for name in match.groups() if name))
    return None
