"""Rows from CSV, however a spreadsheet or an editor saved it."""

import csv
import io
import re
from collections.abc import Callable, Iterator

from reflexnb.core.errors import TaskError
from reflexnb.experiments.tasks.rows import Cells, Row

_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "|"}
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_LINES_ABOVE_HEADER = 50
_LONGEST_CELL = 2**24

HeaderRank = Callable[[list[str]], int]


def sheet_rows(text: str, name: str, rank: HeaderRank) -> list[Row]:
    """`rank` says how many of a row's cells are known column names: 0 without the task's."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    header_at, separator = _find_header(text, rank)
    records = _records(text.split("\n")[header_at:], separator, name, header_at)
    header = [cell.strip() for cell in next(records)[1]]
    while not header[-1]:
        header.pop()
    rows: list[Row] = []
    for line, cells in records:
        where = f"{name}, line {line}"
        bare = [cell.strip() for cell in cells]
        if not any(bare) or bare[: len(header)] == header:  # Joined files repeat their header.
            continue
        if any(bare[len(header) :]):
            raise TaskError(
                f"{where}: there are more cells than the header's {len(header)}. Put double "
                f"quotes around any cell that holds a {_SEPARATORS.get(separator, separator)}."
            )
        pairs = Cells(zip(header, [*cells, *[""] * len(header)], strict=False))
        rows.append(Row(values=pairs, number=len(rows) + 1, where=where))
    return rows


def _find_header(text: str, rank: HeaderRank) -> tuple[int, str]:
    """The line and the separator that show the most column names. A title above shows fewer."""
    declared = _DECLARED.match(text)
    lines = text.split("\n", _LINES_ABOVE_HEADER)[:_LINES_ABOVE_HEADER]
    ranked = [
        (rank(_cells(line, separator)), -at, separator)
        for at, line in enumerate(lines)
        for separator in ([declared[1]] if declared else _SEPARATORS)
    ]
    known, at, separator = max(ranked, key=lambda each: each[:2])
    if not known:
        widest = max((_cells(line, s) for line in lines[:5] for s in _SEPARATORS), key=len)
        raise NoHeader([cell.strip() for cell in widest if cell.strip()])
    return -at, separator


class NoHeader(Exception):
    """Carries the cells that look most like one."""


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _records(
    lines: list[str], separator: str, name: str, lines_above: int
) -> Iterator[tuple[int, list[str]]]:
    text = io.StringIO("\n".join(lines))
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        line = lines_above + reader.line_num + 1
        try:
            yield line, next(reader)
        except StopIteration:
            return
        except csv.Error:
            raise TaskError(
                f"{name}, line {line}: a cell's double quotes do not pair up. A cell that begins "
                'with " must end with it, and each " inside is written "".'
            ) from None
