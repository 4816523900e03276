"""Describes a data file, by the ending of its name. Only the beginning of a big file is read."""

import json
import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from reflexnb.core.secrets import Secrets
from reflexnb.reading.description import Description, counted
from reflexnb.reading.tables import frames, sheets
from reflexnb.reading.tables.columns import shown
from reflexnb.reading.tables.sql import describe_database
from reflexnb.reading.tables.table import Table, describe_table

_ROWS_READ = 1000
_START_OF_JSON = 800

Describer = Callable[[Path, str, Secrets, str], Description]


def is_data_file(path: str) -> bool:
    return _ending(Path(path)) in _FORMATS


def describe_data_file(path: Path, size: str, secrets: Secrets, prose: str) -> Description:
    noun, describer = _FORMATS[_ending(path)]
    opening = f"{noun} of {size}"
    try:
        return describer(path, opening, secrets, prose)
    except Exception as error:  # Each library has errors of its own for a damaged file.
        reason = str(error).partition("\n")[0][:200].replace(str(path), path.name)
        return Description(
            f"{opening}, which could not be read ({type(error).__name__}: {reason})",
            f"only its name and size, because it could not be read ({reason})",
        )


def _ending(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _json(path: Path, opening: str, secrets: Secrets, prose: str) -> Description:
    text, _, is_whole = sheets.beginning(path)
    try:
        value = json.loads(text) if is_whole else None
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
        return _json_lines(path, opening, secrets, prose)
    if value and isinstance(value, list) and all(isinstance(item, dict) for item in value):
        title = f"{opening}: a list of {counted(len(value), 'object')}"
        return describe_table(_records(title, value, is_whole=True), secrets, prose)
    if isinstance(value, dict):
        opening += f", with keys {shown(list(value), secrets, limit=400)}"
    secrets.learn([("", value)])
    text = secrets.scrub(" ".join(text[:20_000].split()))
    if is_whole and len(text) <= _START_OF_JSON:
        return Description(f"{opening}:\n{text}")
    return Description(
        f"{opening}. It begins:\n{text[:_START_OF_JSON]} [… the rest is clipped]",
        f"only its first {_START_OF_JSON} characters",
    )


def _json_lines(path: Path, opening: str, secrets: Secrets, prose: str) -> Description:
    text, _, is_whole = sheets.beginning(path)
    items = [json.loads(line) for line in text.split("\n") if line.strip()]
    records = [item if isinstance(item, dict) else {None: item} for item in items]
    title = f"{opening}, with one value on each line"
    title += f" and {counted(len(items), 'line')}" if is_whole else ""
    return describe_table(_records(title, records, is_whole), secrets, prose)


def _records(title: str, records: list[dict[Any, Any]], is_whole: bool) -> Table:
    names = list(dict.fromkeys(name for record in records for name in record))
    return Table(
        title=title,
        names=names,
        types=[""] * len(names),
        length=len(records),
        cells=lambda column, rows: [records[n].get(names[column]) for n in rows],
        is_whole=is_whole,
    )


def _columnar(path: Path, opening: str, secrets: Secrets, prose: str) -> Description:
    """Parquet or Feather, through whichever of Polars and Arrow is installed."""
    is_parquet = _ending(path) == ".parquet"
    if find_spec("polars"):
        import polars as pl

        query = pl.scan_parquet(path, glob=False) if is_parquet else pl.scan_ipc(path, glob=False)
        count = query.select(pl.len()).collect().item()
        table = frames.from_polars(query.head(_ROWS_READ).collect(), "")
    else:
        from pyarrow import dataset

        found = dataset.dataset(path, format="parquet" if is_parquet else "feather")
        count, table = found.count_rows(), frames.from_arrow(found.head(_ROWS_READ), "")
    title = f"{opening}, with {counted(count, 'row')}"
    return describe_table(replace(table, title=title, is_whole=count <= _ROWS_READ), secrets, prose)


def _npy(path: Path, opening: str, secrets: Secrets, prose: str) -> Description:
    import numpy as np

    array = np.load(path, mmap_mode="r")
    title = f"{opening}: an array of shape {array.shape}"
    return frames.describe_array(array, title, secrets, prose)


def _npz(path: Path, opening: str, secrets: Secrets, prose: str) -> Description:
    import numpy as np

    with np.load(path) as arrays:
        return Description(f"{opening}, with arrays {shown(arrays.files, secrets, limit=1000)}")


def _database(path: Path, opening: str, secrets: Secrets, prose: str) -> Description:
    """Both SQLite and DuckDB files are often called `.db`."""
    with path.open("rb") as file:
        is_duckdb = file.read(12).endswith(b"DUCK")
    connection: Any
    if is_duckdb:
        import duckdb

        try:
            connection = duckdb.connect(path, read_only=True)
        except duckdb.ConnectionException:  # This process has it open for writing already.
            connection = duckdb.connect(path)
    else:
        connection = sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)
    with closing(connection):
        opening += f", in {'DuckDB' if is_duckdb else 'SQLite'} format,"
        return describe_database(connection, opening, secrets, prose)


_FORMATS: dict[str, tuple[str, Describer]] = {
    **dict.fromkeys((".csv", ".tsv", ".psv"), ("a CSV file", sheets.describe_csv)),
    **dict.fromkeys((".xlsx", ".xlsm"), ("an Excel file", sheets.describe_workbook)),
    **dict.fromkeys((".jsonl", ".ndjson"), ("a JSON Lines file", _json_lines)),
    **dict.fromkeys((".feather", ".arrow"), ("a Feather file", _columnar)),
    **dict.fromkeys((".sqlite", ".sqlite3", ".db", ".duckdb"), ("a database file", _database)),
    ".json": ("a JSON file", _json),
    ".parquet": ("a Parquet file", _columnar),
    ".npy": ("a NumPy file", _npy),
    ".npz": ("a NumPy file", _npz),
}
