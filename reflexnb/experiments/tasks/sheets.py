"""Reads rows from CSV and TSV, however a spreadsheet or an editor saved them."""

import csv
import re
from collections.abc import Iterator

from reflexnb.core.errors import TaskError
from reflexnb.experiments.tasks.markdown_tables import TABLE_RULE, markdown_rows
from reflexnb.experiments.tasks.rows import (
    LINES_ABOVE_HEADER,
    HeaderRank,
    NoHeader,
    Row,
    table_rows,
    width_of,
)

_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "|"}
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_LONGEST_CELL = 2**24


def sheet_rows(text: str, name: str, rank: HeaderRank) -> list[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    lines = text.split("\n")
    header_at, separator = _find_header(lines, _DECLARED.match(text), rank)
    if separator == "|" and TABLE_RULE.fullmatch("".join(lines[header_at + 1 : header_at + 2])):
        return markdown_rows(text, name, rank)
    (_, header), *body = _records(lines, header_at, separator, name)
    for where, cells in body:
        if width_of(cells) > width_of(header):
            raise TaskError(
                f"{where}: there are more cells than the header's {width_of(header)}. Put double "
                f"quotes around any cell that holds a {_SEPARATORS.get(separator, separator)}."
            )
    return table_rows(header, body)


def _find_header(
    lines: list[str], declared: re.Match[str] | None, rank: HeaderRank
) -> tuple[int, str]:
    """The line and the separator that give the most known column names."""
    ranked = [
        (rank(_cells(line, separator)), -at, separator)
        for at, line in enumerate(lines[:LINES_ABOVE_HEADER])
        for separator in ([declared[1]] if declared else _SEPARATORS)
    ]
    known, at, separator = max(ranked, key=lambda each: each[:2])
    if not known:
        raise NoHeader(_cells(line, each) for line in lines[:5] for each in _SEPARATORS)
    return -at, separator


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _records(
    lines: list[str], at: int, separator: str, name: str
) -> Iterator[tuple[str, list[str]]]:
    """The location and cells of each record, from the header at index `at` onwards."""
    columns = len(_cells(lines[at], separator))
    while at < len(lines):
        where = f"{name}, line {at + 1}"
        rest = (f"{lines[n]}\n" for n in range(at, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            cells, at = next(reader), at + reader.line_num
        except csv.Error:
            # Many programs write TSV with no quoting, so there a quote can be plain text.
            cells, at = lines[at].split("\t"), at + 1
            if separator != "\t" or len(cells) != columns:
                raise TaskError(
                    f"{where}: a cell's double quotes do not pair up. A cell that begins "
                    'with " must end with it, and each " inside is written "".'
                ) from None
        yield where, cells
