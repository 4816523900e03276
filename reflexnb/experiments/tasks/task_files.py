"""Opens a task file, and hands it to the reader for its format."""

import gzip
import re
import zlib
from pathlib import Path

from reflexnb.core.errors import TaskError
from reflexnb.core.text_files import decoded, without_colours
from reflexnb.experiments.tasks.json_files import json_rows
from reflexnb.experiments.tasks.markdown_tables import TABLE_RULE, markdown_rows
from reflexnb.experiments.tasks.rows import HeaderRank, Row
from reflexnb.experiments.tasks.sheets import sheet_rows
from reflexnb.experiments.tasks.workbooks import workbook_rows

_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*(?:[{"\]]|\[\s*"))')
_FENCED = re.compile(r"(\s*)```\w*\n(.*)\n```\s*", re.DOTALL)
_NOT_READ = {
    b"PAR1": "It is Parquet. Read it with pandas, and pass the DataFrame.",
    b"\xd0\xcf\x11\xe0": "It is an old .xls workbook, or has a password. Save it as plain .xlsx.",
}


def file_rows(path: Path, rank: HeaderRank, holding: str = "tasks") -> list[Row]:
    """Raises `NoHeader` for a table with no header. Messages call its rows `holding`."""
    data = _bytes_of(path)
    if data.startswith(b"PK\x03\x04"):
        return workbook_rows(data, path.name, rank, holding)
    if advice := _NOT_READ.get(data[:4]):
        raise TaskError(f"{path} is not text. {advice}")
    text = decoded(data, str(path))
    # Text pasted from a chat may be in a code fence. A blank line keeps the line numbers right.
    text = f"{fenced[1]}\n{fenced[2]}" if (fenced := _FENCED.fullmatch(text)) else text
    if not text.strip():
        return []
    suffixes = "".join(path.suffixes).lower()
    if "json" in suffixes or _JSON.match(text):
        return json_rows(text, path.name, rank)
    if suffixes.endswith((".md", ".markdown")) and TABLE_RULE.search(text):
        return markdown_rows(without_colours(text), path.name, rank)
    return sheet_rows(text, path.name, rank)


def _bytes_of(path: Path) -> bytes:
    try:
        data = path.read_bytes()
        return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or "its compression is damaged or cut short"
        raise TaskError(f"{path} cannot be read: {cause}.") from None
