"""Reads the beginning of a CSV file or a workbook, and finds its separator and its header."""

import csv
import gzip
import io
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from reflexnb.core.secrets import Secrets
from reflexnb.core.text_files import encoding_of
from reflexnb.reading.description import Description, counted
from reflexnb.reading.tables.table import Table, describe_table, from_rows, is_mentioned

MOST_BYTES = 2**19
_SEPARATORS = ",\t;|"
_ROWS_OF_A_SHEET, _MOST_SHEETS = 200, 4
_TOTAL = re.compile(r"\s*(grand )?(totals?|sum):?\s*", re.IGNORECASE)
_NUMBER = re.compile(r" *[-+]?(?!0\d)(\d+\.?\d*|\.\d+)([eE][-+]?\d+)? *")


def beginning(path: Path) -> tuple[str, str, bool]:
    """The first whole lines of a file, its encoding, and whether that is all of the file."""
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        data = file.read(MOST_BYTES + 1)
    is_whole = len(data) <= MOST_BYTES
    encoding = encoding_of(data[:MOST_BYTES])
    text = data[:MOST_BYTES].decode(encoding, "replace").removeprefix("\ufeff")
    if not is_whole:
        text = text[: max(text.rfind("\n"), text.rfind("\r")) + 1] or text
    return text, encoding, is_whole


def describe_csv(path: Path, opening: str, secrets: Secrets, prose: str) -> Description:
    text, encoding, is_whole = beginning(path)
    if text.count("\0") > len(text) / 100:
        return Description(f"{opening} that is not text")
    separator = max(_SEPARATORS, key=lambda each: _fit_of(each, text[:30_000]))
    rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))
    opening += f", with separator {separator!r}"
    opening += "" if encoding == "utf-8" else f" and probably encoding {encoding!r}"
    table = _below_header(opening, rows if is_whole else rows[:-1] or rows, is_whole)
    return describe_table(table, secrets, prose)


def describe_workbook(path: Path, opening: str, secrets: Secrets, prose: str) -> Description:
    import openpyxl

    with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
        sheets = sorted(book.worksheets, key=lambda sheet: not is_mentioned(sheet.title, prose))
        lines, left_out = [f"{opening}, with sheets {', '.join(map(repr, book.sheetnames))}."], []
        for sheet in sheets[:_MOST_SHEETS]:
            sheet.reset_dimensions()  # Some programs write a wrong size, which would hide cells.
            rows = list(islice(sheet.values, _ROWS_OF_A_SHEET + 1))
            table = _below_header(f"Sheet {sheet.title!r}", rows, len(rows) <= _ROWS_OF_A_SHEET)
            found = describe_table(table, secrets, prose, 1500 if len(sheets) == 1 else 800)
            lines.append(found.text)
            if found.left_out:
                left_out.append(f"{found.left_out.replace('its', 'the')} of {sheet.title}")
    if len(sheets) > _MOST_SHEETS:
        lines.append(f"[… the columns of {counted(len(sheets) - _MOST_SHEETS, 'sheet')} left out]")
        left_out.append(f"the columns of only {_MOST_SHEETS} of its {len(sheets)} sheets")
    return Description("\n".join(lines), ", and ".join(left_out))


def _fit_of(separator: str, text: str) -> tuple[int, int]:
    """How many of the first rows split into the same number of fields, and that number."""
    rows = islice(csv.reader(io.StringIO(text, newline=""), delimiter=separator), 50)
    widths = Counter(len(row) for row in rows if row)
    width, count = widths.most_common(1)[0] if widths else (1, 0)
    return (count, width) if width > 1 else (0, 0)


def _below_header(opening: str, rows: Sequence[Sequence[Any]], is_whole: bool) -> Table:
    """A title above the header has far fewer cells than the rows below it."""
    filled = [sum(map(_is_filled, row)) for row in rows[:50]]
    widths = sorted(filter(None, filled))
    if not widths:
        return from_rows(f"{opening}, empty", [], [])
    usual = widths[len(widths) // 2]
    start = next(n for n, count in enumerate(filled) if count > usual / 2 or count == usual - 1 > 1)
    names = ["" if name is None else name for name in rows[start]]
    body = [row for row in rows[start + 1 :] if any(map(_is_filled, row))]

    size = f"has {counted(len(body), 'row')}" if is_whole else "is long"
    remarks = [f"{opening}. It {size}, under a header in line {start + 1}"]
    if start:
        remarks.append(f"Skip the {counted(start, 'line')} above the header")
    if any(isinstance(name, int | float) or _NUMBER.fullmatch(str(name)) for name in names):
        remarks.append("That line holds numbers, so it may be data and no header")
    if blank := sum(len(row) > 1 and not any(map(_is_filled, row)) for row in rows[start + 1 :]):
        remarks.append(f"It also has {counted(blank, 'row')} of empty cells")
    if longer := sum(any(row[len(names) :]) for row in body):
        remarks.append(f"The header has fewer cells than {counted(longer, 'row')}")
    if is_whole and body and any(_TOTAL.fullmatch(str(cell)) for cell in body[-1]):
        remarks.append("Its last row is a total")
    table = from_rows(". ".join(remarks), names, body, is_whole=is_whole)
    return replace(table, cells=lambda column, wanted: _typed(table.cells(column, wanted)))


def _is_filled(cell: object) -> bool:
    return cell is not None and bool(str(cell).strip())


def _typed(cells: list[Any]) -> list[Any]:
    """Cells as a CSV reader gives them: None if empty, and numbers if they all are."""
    cells = [None if cell == "" else cell for cell in cells]
    if all(cell is None or (isinstance(cell, str) and _NUMBER.fullmatch(cell)) for cell in cells):
        return [cell and float(cell) for cell in cells]
    return cells
