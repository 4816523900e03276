"""Lists what a SQLite or DuckDB database holds: its definitions, and a digest of each table."""

import hashlib
import sqlite3
from dataclasses import dataclass
from typing import Any

from reflexnb.sandbox import databases, sql_text

DUCKDB_KINDS = ("schema", "type", "sequence", "macro", "table", "view", "index", "trigger")
"""In an order in which they can be created."""

_SQLITE_TABLES = "select name, sql from {}.sqlite_master where type = 'table' and rootpage"
_LISTED_BY = {"index": "duckdb_indexes", "macro": "duckdb_functions"}


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One table, view, index or other object."""

    kind: str
    name: str
    path: str
    """The name as SQL needs it: quoted, and with its schema."""
    definition: str
    """The statement that creates it. A DuckDB macro or type may only have a description."""
    rows: str = ""
    """For a table, a digest of its rows."""
    table: str = ""
    """For a DuckDB index or trigger, the path of its table."""


def entries(connection: Any) -> dict[tuple[str, str], Entry]:
    """By kind and path. A table comes after those that its foreign keys refer to."""
    is_sqlite = databases.kind_of(connection) == "sqlite3"
    found = _in_sqlite(connection) if is_sqlite else _in_duckdb(connection)
    return {(entry.kind, entry.path): entry for entry in found}


def query(connection: Any, sql: str) -> Any:
    """A cursor that gives tuples, whatever the connection's `row_factory` is."""
    is_sqlite = databases.kind_of(connection) == "sqlite3"
    return (sqlite3.Cursor(connection) if is_sqlite else connection).execute(sql)


def quoted(*parts: str) -> str:
    return ".".join(map(sql_text.quoted, parts))


def duckdb_listing(connection: Any, function: str) -> list[dict[str, Any]]:
    """The rows of a function such as `duckdb_tables` that are about the person's own objects."""
    cursor = connection.execute(f"from {function}() where database_name = current_database()")
    names = [column[0] for column in cursor.description]
    rows = (dict(zip(names, row, strict=True)) for row in cursor.fetchall())
    return [row for row in rows if not row.get("internal")]


def duckdb_rows_digest(connection: Any, path: str) -> str:
    digest = f"select count(*), sum(hash(each_row_)) from {path} each_row_"
    return str(connection.execute(digest).fetchall())


def other_tables(connection: Any) -> dict[str, str]:
    """A digest of each temporary table and each table of an attached database, by its path."""
    if databases.kind_of(connection) == "sqlite3":
        return {
            (path := quoted(name, table)): sql + _sqlite_rows_digest(connection, path)
            for _, name, _ in query(connection, "pragma database_list").fetchall()[1:]
            for table, sql in query(connection, _SQLITE_TABLES.format(quoted(name))).fetchall()
        }
    listed = connection.execute(
        "select database_name, schema_name, table_name, sql from duckdb_tables() "
        "where database_name != current_database()"
    )
    tables = {quoted(*names): definition for *names, definition in listed.fetchall()}
    return {path: sql + duckdb_rows_digest(connection, path) for path, sql in tables.items()}


def _in_sqlite(connection: sqlite3.Connection) -> list[Entry]:
    listed = "select type, name, sql, rootpage from sqlite_master where sql is not null"
    found = [
        Entry(
            kind=kind,
            name=name,
            path=quoted(name),
            definition=definition,
            # A virtual table has no page. Its rows are in ordinary tables, which are listed too.
            rows=_sqlite_rows_digest(connection, quoted(name)) if kind == "table" and page else "",
        )
        for kind, name, definition, page in query(connection, listed).fetchall()
    ]
    if version := query(connection, "pragma user_version").fetchone()[0]:
        setting = f"PRAGMA user_version = {version}"
        found.append(Entry(kind="pragma", name="user_version", path="", definition=setting))
    return found


def _sqlite_rows_digest(connection: sqlite3.Connection, path: str) -> str:
    digest, usual = hashlib.sha256(), connection.text_factory
    connection.text_factory = bytearray  # Text need not be UTF-8, and must not look like a blob.
    try:
        cursor = query(connection, f"select * from {path}")
        while rows := cursor.fetchmany(10_000):
            digest.update(repr(rows).encode())
    finally:
        connection.text_factory = usual
    return digest.hexdigest()


def _in_duckdb(connection: Any) -> list[Entry]:
    import duckdb

    found = []
    for kind in DUCKDB_KINDS:
        if kind == "trigger" and int(duckdb.__version__.partition(".")[0]) < 2:
            continue
        rows = duckdb_listing(connection, _LISTED_BY.get(kind, f"duckdb_{kind}s"))
        rows.sort(key=lambda row: row.get("table_oid") or 0)
        found += [_duckdb_entry(connection, kind, row) for row in rows]
    return found


def _duckdb_entry(connection: Any, kind: str, row: dict[str, Any]) -> Entry:
    schema, name = row["schema_name"], row["function_name" if kind == "macro" else f"{kind}_name"]
    path = quoted(schema) if kind == "schema" else quoted(schema, name)
    definition = row.get("sql") or ""
    if kind == "schema":
        definition = f"CREATE SCHEMA {path}"
    elif kind == "macro":
        definition = f"macro {name}({', '.join(row['parameters'])}): {row['macro_definition']}"
    elif kind == "type":
        [(meaning,)] = connection.execute(f"select typeof(null::{path})").fetchall()
        definition = f"CREATE TYPE {path} AS {meaning}"
    return Entry(
        kind=kind,
        name=name if schema == "main" or kind == "schema" else f"{schema}.{name}",
        path=path,
        definition=definition,
        rows=duckdb_rows_digest(connection, path) if kind == "table" else "",
        table=quoted(schema, row["table_name"]) if kind in ("index", "trigger") else "",
    )
