"""Writes CSV that a spreadsheet opens with all its text intact."""

import csv
import io
import re
from collections.abc import Iterable

_FORMULA = re.compile("[\t\r\n]|\\s*[-=+@\uff1d\uff0b\uff0d\uff20]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


def csv_bytes(header: Iterable[str], rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(_as_text, row) for row in (header, *rows))
    # Without the byte-order mark, Excel reads UTF-8 as something else.
    return text.getvalue().encode("utf-8-sig", errors="replace")


def _as_text(value: object) -> object:
    """A leading apostrophe keeps a spreadsheet from taking text for a formula."""
    if not isinstance(value, str) or _NUMBER.fullmatch(value):
        return value
    return "'" + value if _FORMULA.match(value) else value
