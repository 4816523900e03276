"""Describes the tables of a SQLite or DuckDB connection."""

import sqlite3
from typing import Any

from reflexnb.core.secrets import Secrets
from reflexnb.reading.description import Description, counted
from reflexnb.reading.tables.table import describe_table, from_rows, is_mentioned
from reflexnb.sandbox import databases

_ROOM, _LEAST_ROOM_FOR_A_TABLE, _MOST_NAMES = 4000, 600, 100
_ROWS_READ = 1000
_MOST_COUNTED = 1_000_000  # SQLite has to read a table to count its rows.

_SQLITE_TABLES = """
    select '"' || replace(name, '"', '""') || '"', name, type, sql from (
        select * from sqlite_master union all select * from sqlite_temp_master
    ) where type in ('table', 'view') and name not like 'sqlite!_%' escape '!'
"""
_DUCKDB_TABLES = """
    select
        list_aggregate(['"' || replace(part, '"', '""') || '"'
            for part in [database_name, schema_name, own_name]], 'string_agg', '.'),
        concat_ws('.', nullif(nullif(database_name, current_database()), 'temp'),
            nullif(schema_name, 'main'), own_name) as name,
        kind, sql
    from (
        select database_name, schema_name, table_name as own_name, 'table' as kind, sql
        from duckdb_tables() where not internal
        union all
        select database_name, schema_name, view_name, 'view', sql
        from duckdb_views() where not internal
    ) order by name
"""


def describe_database(connection: Any, opening: str, secrets: Secrets, prose: str) -> Description:
    """If not every table fits, those that the prose mentions come first, and the rest are named."""
    is_sqlite = databases.kind_of(connection) == "sqlite3"
    cursor = sqlite3.Cursor(connection) if is_sqlite else connection  # This has no row factory.
    tables = cursor.execute(_SQLITE_TABLES if is_sqlite else _DUCKDB_TABLES).fetchall()
    tables.sort(key=lambda table: not is_mentioned(table[1], prose))
    share = min(1500, max(_LEAST_ROOM_FOR_A_TABLE, _ROOM // max(len(tables), 1)))
    parts: list[Description] = []
    for table in tables:
        _, name, kind, _ = table
        if sum(len(part.text) for part in parts) > _ROOM:
            break
        try:
            parts.append(_one_table(cursor, table, secrets, prose, share))
        except Exception as error:  # For example, a view of a table that has been dropped.
            reason = str(error).partition("\n")[0][:200]
            parts.append(Description(f"{kind.capitalize()} {name!r} cannot be read: {reason}"))
    lines = [f"{opening} with {counted(len(tables), 'table')}.", *(part.text for part in parts)]
    left_out = [
        f"{part.left_out.replace('its', 'the')} of {table[1]}"
        for table, part in zip(tables, parts, strict=False)
        if part.left_out
    ]
    if rest := [repr(name) for _, name, *_ in tables[len(parts) :]]:
        more = f" and {len(rest) - _MOST_NAMES:,} more" if len(rest) > _MOST_NAMES else ""
        lines.append(f"[… columns left out for {', '.join(rest[:_MOST_NAMES])}{more}]")
        left_out.append(f"the columns of only {len(parts)} of its {len(tables):,} tables")
    return Description("\n".join(lines), ", and ".join(left_out))


def describe_relation(relation: Any, secrets: Secrets, prose: str) -> Description:
    """A DuckDB query. It is not run, as that could take any time."""
    types = [str(kind) for kind in relation.types]
    table = from_rows("a duckdb relation", relation.columns, [], types=types)
    return describe_table(table, secrets, prose)


def _one_table(
    cursor: Any, listed: tuple[str, ...], secrets: Secrets, prose: str, room: int
) -> Description:
    quoted, name, kind, definition = listed
    is_sqlite = isinstance(cursor, sqlite3.Cursor)
    if is_sqlite:
        cursor.execute("select name, type from pragma_table_xinfo(?) where hidden != 1", (name,))
    else:
        cursor.execute(f"describe {quoted}")
    columns = {column: declared for column, declared, *_ in cursor.fetchall()}
    # DuckDB needs pytz to give Python a time that has a zone.
    fields = [
        f"{_quoted(column)}::timestamp"
        if not is_sqlite and "TIMESTAMP WITH" in declared
        else _quoted(column)
        for column, declared in columns.items()
    ]
    query = f"select {', '.join(fields)} from {quoted} limit {_ROWS_READ + 1}"
    rows = cursor.execute(query).fetchall()
    is_whole = len(rows) <= _ROWS_READ
    if is_whole:
        size = counted(len(rows), "row")
    elif kind == "view":
        size = f"over {_ROWS_READ:,} rows"
    else:
        source = f"(select 1 from {quoted} limit {_MOST_COUNTED + 1})" if is_sqlite else quoted
        count = cursor.execute(f"select count(*) from {source}").fetchall()[0][0]
        is_cut = is_sqlite and count > _MOST_COUNTED
        size = f"over {_MOST_COUNTED:,} rows" if is_cut else counted(count, "row")
    title = f"{kind.capitalize()} {name!r} has {size}"
    # The definition shows types, keys and constraints. If it is long, only types are given.
    definition = " ".join((definition or "").split()).rstrip(";")
    is_defined = kind == "table" and 0 < len(definition) <= room // 2
    title += f": {definition}" if is_defined else ""
    types = [] if is_defined else list(columns.values())
    table = from_rows(title, list(columns), rows[:_ROWS_READ], types=types, is_whole=is_whole)
    return describe_table(table, secrets, prose, room)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
