"""Lays out the description of a table of any library: a line for each column, then first rows."""

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from reflexnb.core.secrets import MASK, Secrets
from reflexnb.reading.description import Description, counted
from reflexnb.reading.tables.columns import Summary, holds_secrets, shown, summarise

_ROOM = 1500
_ROOM_FOR_NAMES = 750
_ROWS_SHOWN, _ROWS_OF_A_SMALL_TABLE = 2, 12
_MOST_CELLS, _MOST_ROWS, _MOST_COLUMNS = 30_000, 10_000, 60


@dataclass(frozen=True, kw_only=True)
class Table:
    title: str
    names: Sequence[Any]
    types: Sequence[str]
    length: int
    """How many rows `cells` can give."""
    cells: Callable[[int, Sequence[int]], list[Any]]
    """Takes a column's position and some rows' positions, and gives plain Python values."""
    is_whole: bool = True
    """False if these are only the first rows of a longer table."""
    heading: str = "Columns:"
    index: "Table | None" = None
    """The row labels, if they are more than a count from zero."""


def from_rows(
    title: str,
    names: Sequence[Any],
    rows: Sequence[Sequence[Any]],
    *,
    types: Sequence[str] = (),
    is_whole: bool = True,
) -> Table:
    def cells(column: int, wanted: Sequence[int]) -> list[Any]:
        return [rows[n][column] if column < len(rows[n]) else None for n in wanted]

    types = types or [""] * len(names)
    return Table(
        title=title, names=names, types=types, length=len(rows), cells=cells, is_whole=is_whole
    )


def rows_to_read(columns: int) -> int:
    """How many rows of a table this wide can be examined in a few hundredths of a second."""
    return min(_MOST_ROWS, _MOST_CELLS // min(max(columns, 1), _MOST_COLUMNS))


def sampled(length: int, most: int) -> Sequence[int]:
    """Positions that are always the same. A fixed stride would miss values that take turns."""
    if length <= most:
        return range(length)
    return sorted(random.Random(0).sample(range(length), most))


def is_mentioned(name: object, prose: str) -> bool:
    """Whether the prose holds this name, whatever its case, and with or without underscores."""
    label, prose = str(name).strip().lower().replace("_", " "), prose.lower().replace("_", " ")
    if not label or label not in prose:
        return False
    return bool(re.search(rf"(?<!\w){re.escape(label)}(?:e?s)?(?!\w)", prose))


def describe_table(table: Table, secrets: Secrets, prose: str, room: int = _ROOM) -> Description:
    """If not every column fits in about `room` characters, those in the prose come first."""
    rows = sampled(table.length, rows_to_read(len(table.names)))
    everything = range(len(table.names))
    mentioned = {n for n in everything if is_mentioned(table.names[n], prose)}
    examined = list(dict.fromkeys([*sorted(mentioned), *everything[:_MOST_COLUMNS]]))
    summaries = {
        n: _summary(table, n, rows, secrets, n in mentioned) for n in examined[:_MOST_COLUMNS]
    }
    lines = _column_lines(table, summaries, mentioned, secrets, room)

    parts = [f"{table.title}.{_basis(table, len(rows))}{f' {table.heading}' if lines else ''}"]
    parts += [lines[n] for n in sorted(lines)]
    others, unlisted = _other_columns(table, [n for n in everything if n not in lines], secrets)
    parts += others
    parts += _remarks_on_names(table.names, secrets)
    if index := table.index:
        for level in range(len(index.names)):
            parts.append(
                f"Index {_line(index, level, _summary(index, level, rows, secrets), secrets)}"
            )
    if not others:
        parts += _first_rows(table, secrets, room + 200 - sum(map(len, parts)))
    listed = len(table.names) - unlisted
    left_out = f"only {listed:,} of its {len(table.names):,} columns" if unlisted else ""
    return Description("\n".join(parts), left_out)


def _summary(
    table: Table, column: int, rows: Sequence[int], secrets: Secrets, is_mentioned: bool = False
) -> Summary:
    name, cells = table.names[column], table.cells(column, rows)
    is_sample = len(rows) < table.length or not table.is_whole
    return summarise(name, cells, secrets, is_sample=is_sample, is_mentioned=is_mentioned)


def _basis(table: Table, examined: int) -> str:
    if not table.is_whole and table.length:
        sample = "" if examined == table.length else f"a sample of {examined:,} of "
        return f" Values and counts are from {sample}the first {counted(table.length, 'row')}."
    if examined < table.length:
        return f" Values and counts are from a sample of {examined:,} rows."
    return ""


def _name(name: object, secrets: Secrets) -> str:
    return shown(name, secrets, limit=150) if isinstance(name, str | tuple) else repr(name)


def _line(table: Table, column: int, summary: Summary, secrets: Secrets) -> str:
    name, kind = table.names[column], table.types[column]
    label = [_name(name, secrets) if name is not None else "", f"({kind[:60]})" if kind else ""]
    facts = "; ".join(filter(None, (summary.values, *summary.remarks)))
    return ": ".join(filter(None, (" ".join(filter(None, label)), facts)))


def _column_lines(
    table: Table, summaries: dict[int, Summary], mentioned: set[int], secrets: Secrets, room: int
) -> dict[int, str]:
    lines = {n: _line(table, n, summary, secrets) for n, summary in summaries.items()}
    if len(lines) == len(table.names) and sum(map(len, lines.values())) <= room:
        return lines

    def urgency(n: int) -> tuple[bool, ...]:
        return n not in mentioned, not summaries[n].is_tricky, not summaries[n].remarks

    kept, room = {}, room * 2 // 5
    for n in sorted(lines, key=urgency):
        room -= len(lines[n])
        if room < 0 and n not in mentioned:
            break
        kept[n] = lines[n]
    return kept


def _other_columns(table: Table, rest: list[int], secrets: Secrets) -> tuple[list[str], int]:
    """Lines that name the columns that have no line of their own, and how many are left over."""
    by_type: dict[str, list[str]] = {}
    room, listed = _ROOM_FOR_NAMES, 0
    for n in rest:
        name = _name(table.names[n], secrets)
        if (room := room - len(name) - 2) < 0:
            break
        by_type.setdefault(table.types[n], []).append(name)
        listed += 1
    lines = [
        f"Other columns{f' ({kind[:60]})' if kind else ''}: {', '.join(names)}"
        for kind, names in by_type.items()
    ]
    if unlisted := len(rest) - listed:
        last = _name(table.names[rest[-1]], secrets)
        lines.append(f"[… {counted(unlisted, 'more column')} left out; the last is {last}]")
    return lines, unlisted


def _remarks_on_names(names: Sequence[Any], secrets: Secrets) -> list[str]:
    remarks = []
    if spaced := [name for name in names if isinstance(name, str) and name != name.strip()]:
        remarks.append(f"Stray spaces are part of names such as {_name(spaced[0], secrets)}.")
    if len(set(names)) < len(names):
        remarks.append("Some columns have the same name.")
    return remarks


def _first_rows(table: Table, secrets: Secrets, room: int) -> list[str]:
    """All of a small table, or else its first rows, as far as they fit."""
    rows = range(table.length if table.length <= _ROWS_OF_A_SMALL_TABLE else _ROWS_SHOWN)
    labels = _shown_rows(table.index, rows, secrets) if table.index else [""] * len(rows)
    lines = []
    for label, row in zip(labels, _shown_rows(table, rows, secrets), strict=False):
        line = f"{label}: {row}" if label else row
        if (room := room - len(line)) < 0:
            break
        lines.append(line)
    is_all = table.is_whole and len(lines) == table.length
    return ["Its rows:" if is_all else "It begins:", *lines] if lines else []


def _shown_rows(table: Table, rows: range, secrets: Secrets) -> list[str]:
    limit = 120 if table.length <= _ROWS_OF_A_SMALL_TABLE else 30
    columns = []
    for n, name in enumerate(table.names):
        cells = table.cells(n, rows)
        secrets.learn((name, cell) for cell in cells)
        is_secret = holds_secrets(name, cells)
        columns.append([MASK if is_secret else shown(cell, secrets, limit) for cell in cells])
    return [", ".join(row) for row in zip(*columns, strict=True)]
