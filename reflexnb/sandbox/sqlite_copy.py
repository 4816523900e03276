"""Copies a SQLite connection into memory, with its attached databases and temporary tables."""

import sqlite3
from typing import Any

from reflexnb.sandbox import sizes
from reflexnb.sandbox.sql_text import quoted

_TemporaryTable = tuple[str, str, list[Any]]
"""Its name, the statement that creates it, and its rows."""


def save(connection: sqlite3.Connection) -> tuple[Any, ...]:
    """The arguments for `load`."""
    cursor = sqlite3.Cursor(connection)  # This has no row factory.

    def pragma(name: str) -> Any:
        return cursor.execute(f"pragma {name}").fetchone()[0]

    names = [name for _, name, _ in cursor.execute("pragma database_list").fetchall()]
    lengths = {
        name: pragma(f"{quoted(name)}.page_count") * pragma(f"{quoted(name)}.page_size")
        for name in names
    }
    sizes.require_small_database(sum(lengths.values()))
    names = [name for name in names if name != "temp"]
    files = {name: connection.serialize(name=name) if lengths[name] else b"" for name in names}
    main, rest = files.pop("main"), (files, _temporary_tables(cursor))
    return main, rest, connection.row_factory, pragma("foreign_keys")


def load(
    main: bytes,
    rest: tuple[dict[str, bytes], list[_TemporaryTable]],
    row_factory: Any,
    foreign_keys: int,
) -> sqlite3.Connection:
    connection, (attached, temporary) = sqlite3.connect(":memory:", check_same_thread=False), rest
    for name in attached:
        connection.execute(f"attach ':memory:' as {quoted(name)}")
    for name, data in {"main": main, **attached}.items():
        if data:  # Bytes 18 and 19 say whether there is a write-ahead log. Memory cannot have one.
            connection.deserialize(data[:18] + b"\1\1" + data[20:], name=name)
    for name, definition, rows in temporary:
        connection.execute(definition.replace("CREATE", "CREATE TEMP", 1))
        if rows:
            blanks = ", ".join("?" * len(rows[0]))
            connection.executemany(f"insert into temp.{quoted(name)} values ({blanks})", rows)
    connection.commit()
    connection.execute(f"pragma foreign_keys = {foreign_keys}")
    connection.row_factory = row_factory
    return connection


def _temporary_tables(cursor: sqlite3.Cursor) -> list[_TemporaryTable]:
    """SQLite cannot deserialize these, so they go as SQL and rows. Views have no rows."""
    found = (
        "select type, name, sql from sqlite_temp_master where name not like 'sqlite!_%' escape '!' "
        "and (sql like 'CREATE TABLE%' or sql like 'CREATE VIEW%')"
    )
    tables = []
    for kind, name, definition in cursor.execute(found).fetchall():
        rows = []
        if kind == "table":
            columns = cursor.execute(f"pragma temp.table_info({quoted(name)})").fetchall()
            stored = ", ".join(f"+{quoted(column[1])}" for column in columns)  # + skips converters.
            rows = cursor.execute(f"select {stored} from temp.{quoted(name)}").fetchall()
        tables.append((name, definition, rows))
    return tables
