"""The journal's format: one event on each line, as JSON."""

import codecs
import json
import os
import re
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from reflexnb.core import events as e
from reflexnb.core.errors import StorageError
from reflexnb.core.state import RunState, fold

MOST_BYTES = 200 * 2**20

_REMEDY = "It has been left as it is. Restore or delete it, or pass --fresh to ignore it."
_COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


class Empty(StorageError):
    """The file was cut off before its first event."""


@dataclass(frozen=True, kw_only=True)
class Stored:
    events: tuple[e.Event, ...]
    path: Path | None = None
    size: int = 0
    """The file's size when it was read."""
    whole: int = 0
    """The file's size without a half-written last line."""

    @property
    def state(self) -> RunState:
        return fold(self.events)


def encode(event: e.Event) -> bytes:
    return portable(_COMPACT.encode(e.to_json(event))).encode(errors="replace") + b"\n"


def readable_line(event: e.Event) -> bytes:
    """Encode an event, and check that it can be read back.

    Raises ValueError if a field has the wrong type, which a person's own role can cause.
    """
    from pydantic_core import ValidationError

    try:
        event_in(_parsed(line := encode(event)))
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"]))
        raise ValueError(f"`{field}` has a wrong type or value") from None
    except TypeError as error:
        raise ValueError(str(error)) from None
    return line


def portable(text: str) -> str:
    """Replace this machine's folders in JSON text with names like ⟦home⟧. `decode` undoes it."""
    text = text.replace("⟦", "⟦⟧")
    for name, folder in _folders().items() if "/" in text or "\\\\" in text else ():
        if len(folder) > 3 and folder in text:
            # A path may follow an escape such as \n, but not a word or another path.
            start = r"(?:(?<![\w./-])|(?<=\\[nt]))"
            text = re.sub(rf"{start}{re.escape(folder)}(?![\w-])", f"⟦{name}⟧", text)
    return text


def read(path: Path) -> Stored:
    """Read a journal, executing nothing.

    A half-written last line is dropped; other damage raises.
    """
    try:
        if path.stat().st_size > MOST_BYTES:
            raise StorageError(f"{shown(path)} is {over_the_limit()}. {_REMEDY}")
        data = path.read_bytes()
    except OSError as error:
        raise StorageError(f"{shown(path)} cannot be read: {error.strerror}.") from None
    *lines, last = data.removeprefix(codecs.BOM_UTF8).split(b"\n")
    whole = len(data) - len(last)
    if _is_json(last):  # The last line is complete and only lacks its newline.
        lines, whole = [*lines, last], len(data)
    events: list[e.Event] = []
    state: RunState | None = None
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            events.append(event := decode(line, path))
            state = applied(state, event)
        except (ValueError, LookupError, TypeError, OverflowError):
            raise StorageError(f"{shown(path)} is damaged at line {number}. {_REMEDY}") from None
    if not events:
        raise Empty(f"{shown(path)} holds no run. It can be deleted.")
    return Stored(events=tuple(events), path=path, size=len(data), whole=whole)


def over_the_limit() -> str:
    return f"over the limit of {MOST_BYTES // 2**20} MB for a journal"


def shown(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def applied(state: RunState | None, event: e.Event) -> RunState:
    if state is None and isinstance(event, e.RunStarted):
        return RunState.begin(event)
    if state is None or not state.can_follow(event):
        raise ValueError("out of order")
    state.apply(event)
    return state


def decode(line: bytes, path: Path) -> e.Event:
    folders = {"": "⟦", **_folders()} if "⟦".encode() in line else {}
    data = _parsed(re.sub(r"⟦(\w*)⟧", lambda name: folders.get(name[1], name[0]), line.decode()))
    if data["type"] == e.RunStarted.type and data["format"] > e.FORMAT:
        raise StorageError(
            f"{shown(path)} is in format {data['format']}, and this reflexnb reads up to "
            f"{e.FORMAT}. Upgrade reflexnb, or pass --fresh to ignore it. It is left as it is."
        )
    return event_in(data)


def _parsed(line: str | bytes) -> Any:
    from pydantic_core import from_json  # Unlike json, it refuses data nested too deeply to show.

    return from_json(line)


def event_in(data: dict[str, Any]) -> e.Event:
    if data["type"] not in e.STORED:
        return e.Unknown(data=data, at=float(data.get("at", 0)))
    event: e.Event = _reader(data["type"]).validate_python(data)
    return event


@cache
def _reader(kind: str) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(e.STORED[kind])


def _folders() -> dict[str, str]:
    """The working, home and Python folders by name, JSON-escaped, longest first."""
    places = {"folder": os.getcwd(), "home": os.path.expanduser("~"), "python": sys.prefix}
    spelled = ((name, _COMPACT.encode(path)[1:-1]) for name, path in places.items())
    return dict(sorted(spelled, key=lambda pair: -len(pair[1])))


def _is_json(line: bytes) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False
