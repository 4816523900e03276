"""Reads rows from JSON and JSON Lines, including the layouts that pandas writes."""

import json
import re
from collections.abc import Iterator
from typing import Any

from reflexnb.core.errors import TaskError
from reflexnb.experiments.tasks.messages import is_conversation
from reflexnb.experiments.tasks.rows import HeaderRank, Row, TableRow

_SPACE_OR_COMMENTS = re.compile(r"(?:\s+|(?:#|//)[^\n]*)*+")


class JsonNumber(str):
    """A number as it was typed, so that 1.50 does not become 1.5."""

    __slots__ = ()


def json_rows(text: str, name: str, rank: HeaderRank) -> list[Row]:
    """The file holds a list of records, records one after another, or a table in one object."""
    try:
        found = list(_values(text))
    except json.JSONDecodeError as error:
        raise TaskError(
            f"{name}, line {error.lineno}: this is not valid JSON ({error.msg.removesuffix(' at')}"
            f" at column {error.colno}). Fix it there."
        ) from None
    except _RepeatedKey as repeated:
        key, at = repeated.args
        line = text.count("\n", 0, at) + 1
        raise TaskError(f"{name}, line {line}: the record has `{key}` twice. Keep one.") from None
    except RecursionError:
        raise TaskError(f"{name} is nested too deeply to be a list of tasks.") from None
    if records := _table([value for value, _ in found], name, rank):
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


def _table(values: list[Any], name: str, rank: HeaderRank) -> list[Any]:
    """The records, if `values` is a table in some other layout than one record after another."""
    match values:
        case [dict(whole)] if any(map(is_conversation, whole.values())):  # One record.
            return []
        case [list(header), *body] if rank(header):
            return _zipped(header, body, name)
        case [{"columns": list(header), "data": [list(), *_] as body}]:  # orient="split"
            return _zipped(header, body, name)
        case [dict(whole)] if columns := _labelled_columns(whole, rank):  # orient="columns"
            labels = dict.fromkeys(label for column in columns.values() for label in column)
            return [{key: column.get(x) for key, column in columns.items()} for x in labels]
        case [dict(whole)] if _all(dict, whole.values()):  # orient="index"
            return list(whole.values())
        case [dict(whole)] if _all(list, whole.values()) and rank(whole):  # to_dict("list")
            if len({len(column) for column in whole.values()}) > 1:
                lengths = ", ".join(f"{key} has {len(column)}" for key, column in whole.items())
                raise TaskError(f"{name}: the columns differ in length ({lengths}). Even them up.")
            return _zipped(list(whole), list(zip(*whole.values(), strict=True)), name)
        case [dict(whole)]:  # {"tasks": [...]}, or orient="table"
            lists = [x for x in whole.values() if isinstance(x, list) and _all(dict, x)]
            if len(lists) == 1 and (rank(lists[0][0]) or not rank(whole)):
                return lists[0]
    return []


def _labelled_columns(whole: dict[str, Any], rank: HeaderRank) -> dict[str, dict[str, Any]]:
    """The columns of {"task": {"0": …}, "expect": {"0": …}}, if `whole` has that layout."""
    columns = {key: value for key, value in whole.items() if isinstance(value, dict)}
    are_numbered = all(label.isdecimal() for column in columns.values() for label in column)
    return columns if rank(columns) or (are_numbered and len(columns) == len(whole)) else {}


def _all(kind: type, values: Any) -> bool:
    return bool(values) and all(isinstance(value, kind) for value in values)


def _zipped(header: list[Any], body: list[Any], name: str) -> list[TableRow]:
    for number, cells in enumerate(body, 1):
        if not isinstance(cells, list | tuple) or len(cells) != len(header):
            raise TaskError(
                f"{name}, record {number}: this is not a list of {len(header)} values. Give one "
                "for each column."
            )
    return [TableRow(zip(header, cells, strict=True)) for cells in body]


class _RepeatedKey(Exception):
    pass


def _values(text: str) -> Iterator[tuple[Any, int]]:
    """Each record with its offset in `text`."""
    at = _skip(text, 0)

    def record(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(values := dict(pairs)) < len(pairs):
            keys = [key for key, _ in pairs]
            raise _RepeatedKey(next(key for key in keys if keys.count(key) > 1), at)
        return values

    decoder = json.JSONDecoder(
        parse_float=JsonNumber, parse_int=JsonNumber, object_pairs_hook=record
    )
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
    space = _SPACE_OR_COMMENTS.match(text, at)
    return space.end() if space else at
