"""Describes SQLite and DuckDB connections, and copies them as snapshots of their contents."""

import sys
from collections.abc import Callable
from typing import Any

from reflexnb.sandbox.jobs import SandboxError

MOST_BYTES = 256 * 2**20
_ROWS_SHOWN = 2


def kind_of(value: object) -> str | None:
    # Nothing is imported up front: each module that the fork server holds slows every fork.
    if (sqlite3 := sys.modules.get("sqlite3")) and isinstance(value, sqlite3.Connection):
        return "sqlite3"
    return "duckdb" if type(value).__name__ == "DuckDBPyConnection" else None


def schema(connection: Any) -> str:
    """Each table's definition, with its first rows."""
    lines = []
    for name, definition in _tables(connection):
        quoted = name.replace('"', '""')
        rows = connection.execute(f'select * from "{quoted}" limit {_ROWS_SHOWN}').fetchall()
        shown = [tuple(row.values() if isinstance(row, dict) else row) for row in rows]
        lines.append(f"{' '.join(definition.split())}\n  begins {str(shown)[:200]}")
    return "\n".join(lines) or "(no tables)"


def snapshot(connection: Any) -> tuple[Callable[..., Any], tuple[Any, ...]]:
    """A function that makes a private copy, and its arguments, in the form of `__reduce__`."""
    import sqlite3
    import tempfile
    from pathlib import Path

    if kind_of(connection) == "sqlite3":
        cursor = sqlite3.Cursor(connection)
        pages, size = (cursor.execute(f"pragma page_{n}").fetchone()[0] for n in ("count", "size"))
        _require_small(pages * size)
        return sqlite_from, (connection.serialize() if pages else b"", connection.row_factory)
    cells = "select coalesce(sum(estimated_size * column_count), 0) from duckdb_tables()"
    _require_small(connection.execute(cells).fetchone()[0])
    with tempfile.TemporaryDirectory() as folder:
        connection.execute(f"export database '{folder}' (format parquet)")
        files = {path.name: path.read_bytes() for path in Path(folder).iterdir()}
    _require_small(sum(map(len, files.values())))
    return duckdb_from, (files,)


def sqlite_from(data: bytes, row_factory: Any) -> Any:
    import sqlite3

    connection = sqlite3.connect(":memory:", check_same_thread=False)
    if data:  # Bytes 18 and 19 say whether there is a write-ahead log, which memory cannot have.
        connection.deserialize(data[:18] + b"\1\1" + data[20:])
    connection.row_factory = row_factory
    return connection


def duckdb_from(files: dict[str, bytes]) -> Any:
    import tempfile
    from pathlib import Path

    import duckdb

    connection = duckdb.connect(config={"threads": 1})
    with tempfile.TemporaryDirectory() as folder:
        for name, data in files.items():
            Path(folder, name).write_bytes(data)
        connection.execute(f"import database '{folder}'")
    return connection


def _tables(connection: Any) -> list[tuple[str, str]]:
    import sqlite3

    cursor = sqlite3.Cursor(connection) if kind_of(connection) == "sqlite3" else connection
    found = (
        "select name, sql from sqlite_master "
        "where type in ('table', 'view') and name not like 'sqlite_%'"
    )
    return list(cursor.execute(found).fetchall())


def _require_small(size: int) -> None:
    if size > MOST_BYTES:
        raise SandboxError(f"its snapshot would be over {MOST_BYTES // 2**20} MB")
