"""Copies a DuckDB connection or relation, so that the copy needs nothing outside itself.

`EXPORT DATABASE` covers only the current database, and saves a view as its SQL. This adds attached
databases and temporary objects. It also saves the rows of each view that reads something outside
the connection, such as a CSV file or a registered DataFrame.
"""

import contextlib
import re
import tempfile
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from reflexnb.sandbox.jobs import SandboxError
from reflexnb.sandbox.sizes import require_small_database
from reflexnb.sandbox.sql_text import literal, quoted

SAVED_ROWS = "reflexnb_saved_rows"
"""The attached database in which a copy keeps the rows of such views."""

Files = dict[str, bytes]


@dataclass(frozen=True)
class Rows:
    columns: str
    """Names and types, as in CREATE TABLE. Parquet alone would lose some types, such as ENUM."""
    parquet: bytes


@dataclass(frozen=True)
class View:
    database: str
    schema: str
    name: str
    sql: str
    rows: Rows | None = None
    error: str = ""
    """Why it cannot be read. Reading the copy raises the same error."""

    @property
    def path(self) -> str:
        return ".".join(map(quoted, (self.database, self.schema, self.name)))


@dataclass(frozen=True)
class Session:
    """All that an export of the current database leaves out."""

    database: str
    schema: str
    attached: dict[str, Files]
    temporary: tuple[str, ...]
    """The statements that create temporary tables, macros and variables."""
    temporary_rows: dict[str, bytes]
    views: tuple[View, ...]


def save(connection: Any) -> tuple[Files, Session]:
    """The export of the current database, and the rest. Equal contents give equal results."""

    def ask(query: str) -> list[Any]:
        return list(connection.execute(query).fetchall())

    [(cells,)] = ask("select coalesce(sum(estimated_size * column_count), 0) from duckdb_tables()")
    require_small_database(cells)
    [(database, schema)] = ask("select current_database(), current_schema()")
    names = ask("select database_name from duckdb_databases() where not internal order by 1")
    exports = {name: export(connection, name) for (name,) in names}
    tables = {
        name: re.sub("^CREATE TABLE", "CREATE TEMP TABLE", sql)  # Older versions leave TEMP out.
        for name, sql in ask(
            "select table_name, sql from duckdb_tables() where temporary order by 1"
        )
    }
    views = ask(
        "select database_name, schema_name, view_name, sql from duckdb_views() "
        "where not internal order by all"
    )
    files = exports.pop(database)
    session = Session(
        database,
        schema,
        attached=exports,
        temporary=(*tables.values(), *_variables_and_macros(connection)),
        temporary_rows={
            name: save_relation(connection.sql(f"from temp.main.{quoted(name)}")).parquet
            for name in tables
        },
        views=tuple(View(*row) for row in views),
    )
    if views:
        session = replace(session, views=tuple(_self_contained(connection, files, session)))
    parts = [data for each in (files, *exports.values()) for data in each.values()]
    parts += [*session.temporary_rows.values(), *(v.rows.parquet for v in session.views if v.rows)]
    require_small_database(sum(map(len, parts)))
    return files, session


def load(files: Files, session: Session) -> Any:
    import duckdb

    connection = duckdb.connect(config={"threads": 1})
    _create_all_but_views(connection, files, session)
    for name, exported in {session.database: files, **session.attached}.items():
        if exported["load.sql"].strip():
            with _folder_of(exported | {"schema.sql": b""}) as folder:
                connection.execute(f"use {quoted(name)}; import database {literal(folder)}")
    for name, parquet in session.temporary_rows.items():
        _insert(connection, f"temp.main.{quoted(name)}", parquet)
    for view in session.views:  # Saved rows come first, because other views may read them.
        if view.rows or view.error:
            _create_view(connection, view, session)
    waiting = [view for view in session.views if not (view.rows or view.error)]
    for view, error in _create_views(connection, waiting, session).items():
        _create_view(connection, replace(view, error=error), session)
    connection.execute(f"use {quoted(session.database)}.{quoted(session.schema)}")
    return connection


def load_relation(rows: Rows, on_default_connection: bool = False) -> Any:
    """`duckdb.sql("from name")` can read a relation only if it is on the default connection."""
    import duckdb

    connection: Any = duckdb if on_default_connection else duckdb.connect()
    table = f"rows_{uuid.uuid4().hex}"
    connection.execute(f"create temp table {table} ({rows.columns})")
    _insert(connection, table, rows.parquet)
    return connection.sql(f"from {table}")


def export(connection: Any, database: str) -> Files:
    with tempfile.TemporaryDirectory() as folder:
        connection.execute(
            f"export database {quoted(database)} to {literal(folder)} (format parquet)"
        )
        paths = sorted(Path(folder).iterdir())
        require_small_database(sum(path.stat().st_size for path in paths))
        files = {path.name: path.read_bytes() for path in paths}
    # The folder's name is random, and importing does not need it.
    return files | {"load.sql": files["load.sql"].replace(folder.encode(), b".")}


def save_relation(relation: Any) -> Rows:
    names = [f"c{number}" for number in range(len(relation.columns))]
    columns = zip(_distinct(relation.columns), relation.types, strict=True)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.parquet")
        by_position = ", ".join(f"#{n} as {name}" for n, name in enumerate(names, 1))
        relation.project(by_position).write_parquet(str(path))
        require_small_database(path.stat().st_size)
        definitions = ", ".join(f"{quoted(name)} {kind}" for name, kind in columns)
        return Rows(definitions, path.read_bytes())


def _distinct(names: list[str]) -> list[str]:
    """A join can give two columns one name. DuckDB's `.df()` numbers them in the same way."""
    lowered = [name.lower() for name in names]
    repeats = (lowered[:place].count(name) for place, name in enumerate(lowered))
    return [f"{name}_{n}" if n else name for name, n in zip(names, repeats, strict=True)]


def _variables_and_macros(connection: Any) -> Iterator[str]:
    variables = "select name, value, type from duckdb_variables() order by 1"
    for name, value, kind in connection.execute(variables).fetchall():
        yield f"set variable {quoted(name)} = {literal(value)}::{kind}"
    macros = (
        "select function_name, parameters, function_type, macro_definition "
        "from duckdb_functions() where database_name = 'temp' and not internal order by 1"
    )
    for name, parameters, kind, body in connection.execute(macros).fetchall():
        signature = f"{quoted(name)}({', '.join(map(quoted, parameters))})"
        yield f"create temp macro {signature} as {'table' * (kind == 'table_macro')} {body}"


def _self_contained(connection: Any, files: Files, session: Session) -> list[View]:
    """The views, with rows for those that cannot be created in a database with no file access."""
    import duckdb

    saved: dict[View, View] = {}
    with contextlib.closing(duckdb.connect(config={"threads": 1})) as empty:
        _create_all_but_views(empty, files, session, may_read_files=False)
        waiting = list(session.views)
        while waiting := list(_create_views(empty, waiting, session)):
            # A view that only reads another of these keeps its SQL, once that one exists.
            for view in [each for each in waiting if not _reads_any(each, waiting)] or waiting[:1]:
                saved[view] = found = _with_rows(connection, view)
                no_rows = found.rows and replace(found.rows, parquet=b"")
                _create_view(empty, replace(found, rows=no_rows), session)
                waiting.remove(view)
    return [saved.get(view, view) for view in session.views]


def _reads_any(view: View, others: list[View]) -> bool:
    names = (re.escape(other.name) for other in others if other is not view)
    return any(re.search(rf'(?i)[ .("]{name}\b(?!\.)', view.sql) for name in names)


def _with_rows(connection: Any, view: View) -> View:
    import duckdb

    try:
        with _seeing_python_variables(connection):
            return replace(view, rows=save_relation(connection.sql(f"from {view.path}")))
    except duckdb.Error as error:
        return replace(view, error=str(error).partition("\n")[0])
    except SandboxError as error:
        raise SandboxError(f"with the rows of the view {view.name}, {error}") from None


@contextlib.contextmanager
def _seeing_python_variables(connection: Any) -> Iterator[None]:
    """A view may name a DataFrame, which DuckDB looks for only in the function that calls it."""
    setting = "python_scan_all_frames"
    [(before,)] = connection.execute(f"select current_setting('{setting}')").fetchall()
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(Exception):  # The settings may be locked.
            connection.execute(f"set {setting} = true")
            stack.callback(connection.execute, f"set {setting} = {before}")
        yield


def _create_all_but_views(
    connection: Any, files: Files, session: Session, may_read_files: bool = True
) -> None:
    import duckdb

    exports = {session.database: files, **session.attached}
    for name in [*exports, *[SAVED_ROWS] * bool(session.views)]:
        connection.execute(f"attach if not exists ':memory:' as {quoted(name)}")
    if "memory" not in exports:
        connection.execute(f"use {quoted(session.database)}; detach memory")
    if not may_read_files:
        connection.execute("set enable_external_access = false")
    statements = [
        (name, statement.query.strip())
        for name, exported in exports.items()
        for statement in connection.extract_statements(exported["schema.sql"].decode())
    ]
    for database, sql in [*statements, *((session.database, each) for each in session.temporary)]:
        if not sql.startswith("CREATE VIEW"):
            try:
                connection.execute(f"use {quoted(database)}; {sql}")
            except duckdb.Error:
                # A macro that reads a file cannot be copied. Only code that calls it fails.
                if not re.match("(?i)create (temp )?macro", sql):
                    raise


def _create_views(connection: Any, views: list[View], session: Session) -> dict[View, str]:
    """Views can read each other, so this makes several passes. Returns the errors that remain."""
    import duckdb

    errors = {}
    for view in views:
        try:
            _create_view(connection, view, session)
        except duckdb.Error as error:
            errors[view] = str(error).partition("\n")[0]
    is_stuck = len(errors) == len(views)
    return errors if is_stuck else _create_views(connection, list(errors), session)


def _create_view(connection: Any, view: View, session: Session) -> None:
    is_temporary = view.database == "temp"
    home = (session.database, session.schema) if is_temporary else (view.database, view.schema)
    connection.execute(f"use {'.'.join(map(quoted, home))}")
    create = f"create {'temp' * is_temporary} view {view.path} as"
    if view.rows:
        table = f"{SAVED_ROWS}.main.{quoted(view.path)}"
        connection.execute(f"create or replace table {table} ({view.rows.columns})")
        if view.rows.parquet:
            _insert(connection, table, view.rows.parquet)
        connection.execute(f"{create} from {table}")
    elif view.error:
        connection.execute(f"{create} select 1 as unreadable where error({literal(view.error)})")
    else:
        connection.execute(view.sql or f"from {view.path}")  # With no SQL, this fails as it should.


def _insert(connection: Any, table: str, parquet: bytes) -> None:
    with _folder_of({"rows.parquet": parquet}) as folder:
        connection.execute(
            f"insert into {table} from read_parquet({literal(folder + '/rows.parquet')})"
        )


@contextlib.contextmanager
def _folder_of(files: Files) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        for name, data in files.items():
            Path(folder, name).write_bytes(data)
        yield folder
