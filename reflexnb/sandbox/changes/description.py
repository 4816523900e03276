"""Describes how a value has changed, for a person or a judge. As in a diff, + adds, - removes."""

import difflib
import importlib.util
from collections.abc import Mapping, Sequence
from typing import Any

from reflexnb.sandbox import databases
from reflexnb.sandbox.changes import catalog
from reflexnb.sandbox.changes.fingerprints import as_frame, fingerprint, library_of
from reflexnb.sandbox.changes.wording import SAMPLES, count, first, short
from reflexnb.sandbox.copying import is_code

MOST_DATABASE_ROWS = 100_000
_MOST_ITEMS_MATCHED = 2000
_WIDE = 110


def describe_change(name: str, old: Any, new: Any) -> str:
    """Call this only for values that differ."""
    if is_code(old) and is_code(new):
        return f"{name} is replaced by the new code"
    if databases.kind_of(old):
        return "\n".join([f"{name}: a database", *_database_lines(old, new)])
    old, new = (as_frame(x) if type(x).__name__ == "LazyFrame" else x for x in (old, new))
    before, after = _outline(old), _outline(new)
    same_type = before.partition(", ")[0] + ", "
    heading = f"{name}: {before}" + f" → {after.removeprefix(same_type)}" * (before != after)
    lines = _lines(old, new) or ["  the values are equal, but their types or order differ"]
    return "\n".join([heading, *lines])


def size_of(value: Any) -> int | None:
    """How many cells or items a table or a collection has. None for any other value."""
    if library_of(value):
        return int(value.size) if library_of(value) == "numpy" else _cells_in(as_frame(value))
    return len(value) if isinstance(value, list | tuple | dict | set) else None


def _cells_in(frame: Any) -> int:
    return len(frame) * len(frame.columns)


def _outline(value: Any) -> str:
    kind = type(value).__name__
    if (library := library_of(value)) == "numpy":
        return f"{value.dtype} array of shape {value.shape}"
    if library:
        columns = "".join(f", {count(n, 'column')}" for n in value.shape[1:])
        return f"{library} {kind}, {count(len(value), 'row')}{columns}"
    return kind if size_of(value) is None else f"{kind} of {count(len(value), 'item')}"


def _lines(old: Any, new: Any) -> list[str]:
    are_arrays = all(library_of(x) == "numpy" and not x.dtype.names for x in (old, new))
    if are_arrays and old.shape == new.shape:
        return _array_lines(old, new)
    if all(library_of(x) and len(x.shape) in (1, 2) for x in (old, new)):
        return _table_lines(lambda table: (table.of(old), table.of(new)))
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        return _mapping_lines(old, new)
    if isinstance(old, list | tuple) and isinstance(new, list | tuple):
        return _sequence_lines(list(map(repr, old)), list(map(repr, new)), "item")
    if isinstance(old, set | frozenset) and isinstance(new, set | frozenset):
        return _sequence_lines(sorted(map(repr, old)), sorted(map(repr, new)), "item")
    if isinstance(old, str) and isinstance(new, str):
        return _sequence_lines(old.split("\n"), new.split("\n"), "line")
    if type(old) is type(new) and getattr(old, "__dict__", None):
        return _mapping_lines(vars(old), vars(new))
    return [f"- {short(old, _WIDE)}", f"+ {short(new, _WIDE)}"]


def _table_lines(read: Any) -> list[str]:
    """`read` is given the class `Table`, and returns the old table and the new one."""
    if not importlib.util.find_spec("numpy"):
        return ["  install NumPy to see which rows and cells changed"]
    from reflexnb.sandbox.changes import tables

    return tables.differences(*read(tables.Table))


def _array_lines(old: Any, new: Any) -> list[str]:
    import numpy as np

    try:
        differs = np.asarray((old != new) & ((old == old) | (new == new)))
    except (TypeError, ValueError):  # The types cannot be compared.
        differs = np.ones(old.shape, bool)
    places = np.flatnonzero(differs)
    lines = [f"  {count(len(places), 'value')} changed"] if len(places) else []
    for place in places[:SAMPLES]:
        at = list(map(int, np.unravel_index(place, old.shape)))
        lines += [f"- {at}: {short(old.item(place))}", f"+ {at}: {short(new.item(place))}"]
    return lines + [f"  … and {len(places) - SAMPLES:,} more"] * (len(places) > SAMPLES)


def _mapping_lines(old: Mapping[Any, Any], new: Mapping[Any, Any]) -> list[str]:
    def lines(key: Any) -> list[str]:
        if key in old and key in new:
            if fingerprint(old[key]) == fingerprint(new[key]):
                return []
            if size_of(old[key]) and short(old[key], _WIDE).endswith("…"):
                return describe_change(f"  {short(key)}", old[key], new[key]).split("\n")
        sides = (("-", old), ("+", new))
        return [f"{sign} {short(key)}: {short(x[key], _WIDE)}" for sign, x in sides if key in x]

    return first(list(filter(None, map(lines, {**old, **new}))), "key")


def _sequence_lines(old: Sequence[str], new: Sequence[str], noun: str) -> list[str]:
    if old != new and noun == "item" and sorted(old) == sorted(new):
        begins = [_clipped(", ".join(items[:20])) for items in (old, new)]
        return ["  the items are in a new order", f"- {begins[0]}", f"+ {begins[1]}"]
    pairs = enumerate(zip(old, new, strict=False))
    start = next((n for n, (a, b) in pairs if a != b), min(len(old), len(new)))
    end = start + _MOST_ITEMS_MATCHED
    matcher = difflib.SequenceMatcher(None, old[start:end], new[start:end])
    removed, added = list[list[str]](), list[list[str]]()
    for tag, old_from, old_to, new_from, new_to in matcher.get_opcodes():
        if tag != "equal":
            was = range(start + old_from, start + old_to)
            now = range(start + new_from, start + new_to)
            removed += [[f"- [{n}] {_clipped(old[n])}"] for n in was]
            added += [[f"+ [{n}] {_clipped(new[n])}"] for n in now]
    lines = first(removed, f"removed {noun}") + first(added, f"added {noun}")
    if max(len(old), len(new)) > end:
        lines.append(f"  only the first {count(end, noun)} were compared")
    return lines


def _clipped(text: str) -> str:
    text = text.replace("\n", " ")
    return text if len(text) <= _WIDE else f"{text[: _WIDE - 1]}…"


def _database_lines(old: Any, new: Any) -> list[str]:
    before, after, items = catalog.entries(old), catalog.entries(new), []
    for key, entry in (before | after).items():
        was, now = before.get(key), after.get(key)
        if was == now:
            continue
        lines = [
            f"{sign} {_clipped(' '.join(each.definition.split()))}"
            for sign, each, other in (("-", was, now), ("+", now, was))
            if each and (not other or other.definition != each.definition)
        ]
        if entry.rows:
            sides = [old if was and was.rows else None, new if now and now.rows else None]
            lines += _database_table_lines(entry, sides)
        items.append(lines)
    return first(items, "change")


def row_count(connection: Any, table: catalog.Entry) -> int:
    return int(catalog.query(connection, f"select count(*) from {table.path}").fetchone()[0])


def _database_table_lines(entry: catalog.Entry, sides: list[Any]) -> list[str]:
    """`sides` holds the old and the new connection, or None for one that lacks the table."""
    counts = [row_count(each, entry) for each in sides if each]
    sizes = " → ".join(dict.fromkeys(count(each, "row") for each in counts))
    lines = [f"  table {entry.name}: {sizes}"]
    if not sides[1]:
        return lines

    def read(table: Any) -> list[Any]:
        tables = []
        for connection in sides:
            limit = MOST_DATABASE_ROWS if connection else 0
            rows = f"select * from {entry.path} limit {limit}"
            cursor = catalog.query(connection or sides[1], rows)
            names = [each[0] for each in cursor.description]
            types = [str(each[1] or "") for each in cursor.description]
            tables.append(table.from_rows(names, types, cursor.fetchall()))
        return tables

    lines += _table_lines(read)
    if max(counts) > MOST_DATABASE_ROWS:
        lines.append(f"  only its first {MOST_DATABASE_ROWS:,} rows were compared")
    return lines
