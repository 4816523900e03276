"""Recognises SQLite and DuckDB connections, and copies them as snapshots of their contents."""

import sys
from collections.abc import Callable
from typing import Any


def kind_of(value: object) -> str | None:
    if (library := sys.modules.get("sqlite3")) and isinstance(value, library.Connection):
        return "sqlite3"
    return "duckdb" if type(value).__name__ == "DuckDBPyConnection" else None


def is_relation(value: object) -> bool:
    """Whether it is a DuckDB query, such as `con.sql(…)` returns."""
    return type(value).__name__ == "DuckDBPyRelation"


def snapshot(connection: Any) -> tuple[Callable[..., Any], tuple[Any, ...]]:
    """A function that makes a private copy, and its arguments, in the form of `__reduce__`."""
    # Imported here, because each module that the server holds makes every fork slower.
    from reflexnb.sandbox import duckdb_copy, sqlite_copy

    if kind_of(connection) == "sqlite3":
        return sqlite_copy.load, sqlite_copy.save(connection)
    return duckdb_copy.load, duckdb_copy.save(connection)
