"""What every reader of task files gives: rows, each of which knows where it came from."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

HeaderRank = Callable[[Iterable[object]], int]
"""Counts the known column names among some cells. It is 0 unless one names the task column."""

LINES_ABOVE_HEADER = 50


@dataclass(frozen=True, kw_only=True)
class Row:
    values: Any
    number: int
    """The row's position among the file's rows, from 1."""
    where: str
    """For messages, as in "tasks.csv, line 4"."""


class TableRow(list[tuple[Any, Any]]):
    """Pairs of column name and value. It is not a dict, because two columns may share a name."""


@dataclass(frozen=True)
class BadCell:
    """Stands for a cell that has no usable value. That is an error only if its column is read."""

    problem: str
    """Ends a sentence that begins with the column's name, and then gives the fix."""


class NoHeader(Exception):
    """No row names the task column. `cells` is the row that looks most like a header."""

    def __init__(self, candidates: Iterable[Sequence[object]]) -> None:
        filled = ([text for cell in row if (text := str(cell).strip())] for row in candidates)
        self.cells: list[str] = max(filled, key=len, default=[])


def table_rows(header: Sequence[object], body: Iterable[tuple[str, Sequence[Any]]]) -> list[Row]:
    """Put column names to each row of `body`, which holds pairs of location and cells."""
    names = _bare(header)
    rows: list[Row] = []
    for where, cells in body:
        if _bare(cells) not in ([], names):  # Files that were joined repeat their header.
            width = max(len(names), len(cells))
            pairs = TableRow(zip(_padded(names, width), _padded(cells, width), strict=True))
            rows.append(Row(values=pairs, number=len(rows) + 1, where=where))
    return rows


def width_of(cells: Sequence[object]) -> int:
    """The number of cells, up to the last that is not blank."""
    return len(_bare(cells))


def _bare(cells: Sequence[object]) -> list[str]:
    texts = [str(cell).strip() for cell in cells]
    while texts and not texts[-1]:
        texts.pop()
    return texts


def _padded(cells: Sequence[Any], width: int) -> list[Any]:
    return [*cells, *[""] * (width - len(cells))]
