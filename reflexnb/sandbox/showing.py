"""Turns values into short text for feedback. Whatever is cut off is marked as clipped."""

from typing import Any

_VALUE_LIMIT, _BRIEF_LIMIT = 600, 160


def shorten(text: str, limit: int = _VALUE_LIMIT) -> str:
    if len(text) <= limit:
        return text
    return f"{text[:limit]} [… {len(text) - limit:,} characters clipped]"


def show(value: object) -> str:
    """A value that takes several lines, such as a table, starts on a new line."""
    text = shorten(_repr(value))
    return f"\n{text}" if "\n" in text else text


def brief(value: object) -> str:
    """The value on one short line. For a table, its columns say more than its first cells."""
    if type(value).__name__ == "DataFrame":
        table: Any = value
        return shorten(f"<a table of {len(table):,} rows, with columns {list(table.columns)}>")
    text = _repr(value)
    return shorten(" ".join(text.split()) if "\n" in text else text, _BRIEF_LIMIT)


def _repr(value: object) -> str:
    try:
        return repr(value)
    except Exception as error:
        return f"<{type(value).__name__} whose repr raised {type(error).__name__}>"
