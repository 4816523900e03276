"""Reads rows from an Excel workbook (.xlsx)."""

import io
import re
import warnings
from datetime import datetime, time
from typing import Any

from reflexnb.core.errors import TaskError
from reflexnb.experiments.tasks.rows import (
    LINES_ABOVE_HEADER,
    BadCell,
    HeaderRank,
    NoHeader,
    Row,
    table_rows,
)

_RETYPE = "Format the cell as text, and type it again."
_MERGED = BadCell("is merged with the cell above it. Unmerge them, and fill in each.")
_NOT_COMPUTED = BadCell(
    "is a formula whose result is not stored. Open the workbook in a spreadsheet program and "
    "save it, or type the value."
)
_XLSXWRITER = 124519  # The calcId of a library that stores 0 as the result of every formula.

_Grid = dict[int, list[str | BadCell]]  # The cells of each row that has any, by row number.


def workbook_rows(data: bytes, name: str, rank: HeaderRank, holding: str) -> list[Row]:
    """The rows of the one visible sheet that has a task column."""
    grids = _grids(data, name)
    tops = {title: list(grid)[:LINES_ABOVE_HEADER] for title, grid in grids.items()}
    headers = {t: max(top, key=lambda n: rank(grids[t][n])) for t, top in tops.items()}
    ranks = {title: rank(grids[title][at]) for title, at in headers.items()}
    if not grids:
        return []
    if not any(ranks.values()):
        raise NoHeader(grids[title][n] for title, top in tops.items() for n in top[:5])
    # A sheet of notes may mention "task" in a cell. Two known names make a header.
    title, *rivals = [t for t in grids if ranks[t] >= min(2, max(ranks.values()))]
    if rivals:
        as_frame = f", or pass pandas.read_excel({name!r}, sheet_name={title!r}, dtype=str)"
        raise TaskError(
            f"{name} has {holding} on several sheets: {', '.join([title, *rivals])}. Hide the "
            f"others{as_frame if holding == 'tasks' else ''}."
        )
    if others := [other for other in grids if other != title]:
        warnings.warn(
            f"{name}: only the sheet {title} was read. No header for {holding} was found on: "
            f"{', '.join(others)}.",
            stacklevel=1,
        )
    grid, header_at = grids[title], headers[title]
    body = ((f"{name}, sheet {title}, row {n}", grid[n]) for n in grid if n > header_at)
    return table_rows(grid[header_at], body)


def _grids(data: bytes, name: str) -> dict[str, _Grid]:
    """Each visible sheet that is not empty, by title."""
    import openpyxl

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About styles and drawings, which are not read.
            # openpyxl gives either a formula or its stored result, never both.
            results = openpyxl.load_workbook(io.BytesIO(data), data_only=True)
            formulas = openpyxl.load_workbook(io.BytesIO(data))
    except Exception as error:  # A damaged archive raises errors of many kinds.
        raise TaskError(
            f"{name} is damaged, or is not an .xlsx workbook ({error}). Save the sheet as CSV or "
            ".xlsx, or pass a DataFrame."
        ) from None
    placeholder = 0 if getattr(results.calculation, "calcId", None) == _XLSXWRITER else None
    grids = {
        sheet.title: _grid(sheet, formulas[sheet.title], placeholder)
        for sheet in results.worksheets
        if sheet.sheet_state == "visible"
    }
    return {title: grid for title, grid in grids.items() if grid}


def _grid(sheet: Any, formulas: Any, placeholder: int | None) -> _Grid:
    # iter_rows() would make a cell for every position up to the last formatted one, which can be
    # a million rows away.
    filled: dict[int, dict[int, str | BadCell]] = {}
    for (row, column), cell in sheet._cells.items():
        is_formula = formulas.cell(row, column).data_type == "f"
        if is_formula and cell.data_type == "n" and cell.value in (None, placeholder):
            filled.setdefault(row, {})[column] = _NOT_COMPUTED
        elif cell.value is not None:
            filled.setdefault(row, {})[column] = _as_shown(cell)
    for area in sheet.merged_cells.ranges:
        if area.min_col in filled.get(area.min_row, ()):
            for row in filled.keys() & range(area.min_row + 1, area.max_row + 1):
                filled[row][area.min_col] = _MERGED
    return {
        row: [cells.get(column, "") for column in range(1, max(cells) + 1)]
        for row, cells in sorted(filled.items())
    }


def _as_shown(cell: Any) -> str | BadCell:
    """A cell as text. Its number format may add a percent sign or zeros, but never rounds it."""
    from openpyxl.utils.escape import unescape

    value, style = cell.value, cell.number_format
    if cell.data_type == "e":
        return BadCell(f"holds the spreadsheet error {value}. Fix its formula, or type the value.")
    if isinstance(value, datetime):
        if not {"y", "d"} <= set(style.lower()):
            return BadCell(
                f"holds the date {value:%Y-%m-%d} but shows only part of it, as when a spreadsheet "
                f"takes 1/2 or 3-4 for a date. {_RETYPE}"
            )
        return str(value.date() if value.time() == time() else value)
    if isinstance(value, time):
        return value.isoformat("auto" if value.second or "s" in style else "minutes")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(unescape(str(value)))
    if "%" in re.sub(r'"[^"]*"|\\.', "", style):
        return f"{value * 100:.15g}%"
    text = str(value) if isinstance(value, int) else f"{value:.15g}"  # Excel shows 15 digits.
    return text.zfill(len(style)) if re.fullmatch("0+", style) else text
