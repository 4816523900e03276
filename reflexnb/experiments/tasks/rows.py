"""Records from JSON and JSON Lines, each with the line that it began on."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from reflexnb.core.errors import TaskError

_SPACE = re.compile(r"(?:\s+|(?:#|//)[^\n]*)*+")  # Between records, comments too.


@dataclass(frozen=True, kw_only=True)
class Row:
    values: Any
    number: int
    """Its place among the records, from 1."""
    where: str


class Cells(list[tuple[Any, Any]]):
    """A table's row as names and values. Unlike a dict, it can show that a name stands twice."""


def json_rows(text: str, name: str) -> list[Row]:
    """From a list of records, an object that holds one such list, or records one after another."""
    try:
        found = list(_values(text))
    except json.JSONDecodeError as error:
        raise TaskError(
            f"{name}, line {error.lineno}: this is not valid JSON ({error.msg.removesuffix(' at')}"
            f" at column {error.colno}). Mend it there."
        ) from None
    except _Twice as twice:
        key, at = twice.args
        line = text.count("\n", 0, at) + 1
        raise TaskError(f"{name}, line {line}: the record has `{key}` twice. Keep one.") from None
    except RecursionError:
        raise TaskError(f"{name} is nested too deeply to be a list of tasks.") from None
    if len(found) == 1 and (records := _wrapped(found[0][0])):
        return [
            Row(values=record, number=number, where=f"{name}, record {number}")
            for number, record in enumerate(records, 1)
        ]
    rows, line, counted_to = [], 1, 0
    on_one_line = len(found) > 1 and "\n" not in text[found[0][1] : found[-1][1]]
    for number, (value, at) in enumerate(found, 1):
        line, counted_to = line + text.count("\n", counted_to, at), at
        where = f"record {number}" if on_one_line else f"line {line}"
        rows.append(Row(values=value, number=number, where=f"{name}, {where}"))
    return rows


class _Twice(Exception):
    pass


def _values(text: str) -> Iterator[tuple[Any, int]]:
    """Numbers stay as they were typed: an answer of 1.50 is not 1.5."""
    at = _skip(text, 0)

    def record(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(values := dict(pairs)) < len(pairs):
            keys = [key for key, _ in pairs]
            raise _Twice(next(key for key in keys if keys.count(key) > 1), at)
        return values

    decoder = json.JSONDecoder(parse_float=str, parse_int=str, object_pairs_hook=record)
    in_list = text.startswith("[", at)
    at = _skip(text, at + in_list)
    while not text.startswith("]", at) if in_list else at < len(text):
        value, end = decoder.raw_decode(text, at)
        yield value, at
        at = _skip(text, end)
        if text.startswith(",", at):
            at = _skip(text, at + 1)
        elif in_list and not text.startswith("]", at):
            raise json.JSONDecodeError("Expecting ',' or ']'", text, at)
    if in_list and text[at + 1 :].strip():
        raise json.JSONDecodeError("More follows the list", text, _skip(text, at + 1))


def _skip(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at


def _wrapped(value: object) -> list[Any]:
    """The records of {"tasks": [...]}."""
    parts = value.values() if isinstance(value, dict) else ()
    lists = [part for part in parts if isinstance(part, list) and part]
    holding = [part for part in lists if all(isinstance(each, dict) for each in part)]
    return holding[0] if len(holding) == 1 else []
