"""Gives a person's database the contents of a private copy, in one transaction.

The copy's contents are written, and the solution's statements are not run again. So a random
value is the one that was checked, and no trigger fires a second time.
"""

import contextlib
import os
import re
import sqlite3
import tempfile
from collections.abc import Iterator
from typing import Any

from reflexnb.core.errors import TaskError
from reflexnb.sandbox import databases
from reflexnb.sandbox.changes import catalog
from reflexnb.sandbox.changes.catalog import Entry, quoted
from reflexnb.sandbox.changes.fingerprints import fingerprint
from reflexnb.sandbox.sql_text import literal

_STAGE = "reflexnb_update"


class ChangedMeanwhile(Exception):
    """The data is not what a change started from. The message is the variable's name."""


def private_copy(connection: Any) -> Any:
    make, arguments = databases.snapshot(connection)
    return make(*arguments)


def require_writable(name: str, connection: Any) -> None:
    is_sqlite = databases.kind_of(connection) == "sqlite3"
    with _refusing(name, connection):
        if connection.in_transaction if is_sqlite else _is_in_duckdb_transaction(connection):
            always = getattr(connection, "autocommit", None) is False
            fix = f"Set {name}.autocommit = True" if always else f"Call {name}.commit()"
            raise TaskError(
                f"`{name}` has a transaction open, so nothing was changed. {fix} to keep that "
                f"work, or call {name}.rollback() to drop it. Then try again."
            )
        if _is_read_only_sqlite(connection) if is_sqlite else _is_read_only_duckdb(connection):
            raise TaskError(
                f"`{name}` is read-only, so it cannot be updated. Connect with write access, or "
                "remove --update."
            )


def commit(name: str, connection: Any, expected: str, new: Any) -> Any:
    """Make the database equal to `new`, if its fingerprint is still `expected`.

    Returns a private copy of what it held before.
    """
    require_writable(name, connection)
    is_sqlite = databases.kind_of(connection) == "sqlite3"
    with _refusing(name, connection):
        stamps = _file_stamps(connection) if is_sqlite else {}
        old = private_copy(connection)
        if fingerprint(old) != expected:
            raise ChangedMeanwhile(name)
        if is_sqlite:
            _commit_to_sqlite(name, connection, new, stamps)
        else:
            _commit_to_duckdb(connection, old, new)
    return old


@contextlib.contextmanager
def _refusing(name: str, connection: Any) -> Iterator[None]:
    errors: Any = sqlite3.Error
    if databases.kind_of(connection) == "duckdb":
        import duckdb

        errors = duckdb.Error
    try:
        yield
    except errors as error:
        fix = "Put that right"
        if "in use" in str(error):
            fix = "A cursor still has rows to give. Close it, or call its fetchall()"
        elif "locked" in str(error):
            fix = "Let the other connection finish its transaction"
        raise TaskError(
            f"`{name}` could not be written, and is as it was: {str(error).rstrip('.')}. {fix}, "
            "and try again."
        ) from None


def _is_read_only_sqlite(connection: sqlite3.Connection) -> bool:
    version = catalog.query(connection, "pragma user_version").fetchone()[0]
    connection.execute("begin")
    try:
        connection.execute(f"pragma user_version = {version}")
    except sqlite3.OperationalError as error:
        if "readonly" not in str(error):
            raise
        return True
    finally:
        if connection.in_transaction:
            connection.execute("rollback")
    return False


def _file_stamps(connection: sqlite3.Connection) -> dict[str, tuple[int, int]]:
    path = catalog.query(connection, "pragma database_list").fetchall()[0][2]
    return _stamps([os.fsdecode(path), f"{os.fsdecode(path)}-wal"] if path else [])


def _stamps(paths: Any) -> dict[str, tuple[int, int]]:
    stats = {path: os.stat(path) for path in paths if os.path.exists(path)}
    return {path: (stat.st_mtime_ns, stat.st_size) for path, stat in stats.items()}


def _commit_to_sqlite(
    name: str, connection: Any, new: Any, stamps: dict[str, tuple[int, int]]
) -> None:
    """A backup is one transaction on its target, and is rolled back if `watch` raises."""

    def watch(status: int, remaining: int, total: int) -> None:
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise sqlite3.OperationalError("the database is locked")  # Python would retry for ever.
        # The first step took the write lock. Another connection could write until then.
        if remaining and total - remaining == 1 and _stamps(stamps) != stamps:
            raise ChangedMeanwhile(name)

    new.backup(connection, pages=1, progress=watch)


def _is_in_duckdb_transaction(connection: Any) -> bool:
    # Trying to begin one would abort the person's.
    first, second = (connection.execute("select txid_current()").fetchall() for _ in range(2))
    return bool(first == second)


def _is_read_only_duckdb(connection: Any) -> bool:
    asked = "select readonly from duckdb_databases() where database_name = current_database()"
    return bool(connection.execute(asked).fetchall()[0][0])


def _commit_to_duckdb(connection: Any, old: Any, new: Any) -> None:
    """Drop what differs and create it again. Everything else is left untouched."""
    before, after = catalog.entries(old), catalog.entries(new)
    stale = _with_dependants({k for k in before | after if before.get(k) != after.get(k)}, before)
    dropped = [entry for key, entry in before.items() if key in stale]
    created = [entry for key, entry in after.items() if key in stale]
    if macros := [entry.name for entry in created if entry.kind == "macro"]:
        raise TaskError(
            f"The change creates the macro `{macros[0]}`, which --update cannot carry over, so "
            "nothing was changed. Create the macro yourself, or ask for a view."
        )
    with _staged(connection, new, created) as inserts:
        connection.execute("begin")
        try:
            _require_rows(connection, dropped)
            comments = _comments(connection, old_entries=dropped, new=new)
            for entry in reversed(dropped):
                on_table = f"{quoted(entry.name)} on {entry.table}" * (entry.kind == "trigger")
                connection.execute(f"drop {entry.kind} {on_table or entry.path}")
            for entry in created:
                connection.execute(entry.definition)
                if entry.kind == "table":
                    connection.execute(inserts[entry.path])
            for statement, comment in comments.items():
                connection.execute(f"{statement} is {literal(comment)}")
            _require_rows(connection, created)
        except BaseException:
            connection.execute("rollback")
            raise
        connection.execute("commit")


def _with_dependants(
    changed: set[tuple[str, str]], entries: dict[tuple[str, str], Entry]
) -> set[tuple[str, str]]:
    """Adds whatever DuckDB drops with a changed object, or will not let outlive it."""
    stale = set(changed)
    for key, entry in entries.items():  # An entry comes after those that it depends on.
        names = [
            re.escape(entries[each].name.rpartition(".")[2])
            for each in stale & entries.keys()
            if each[0] in ("table", "sequence")
        ]
        uses = rf"""(REFERENCES |nextval\(')([^\s(]+\.)?"?({"|".join(names)})\b"""
        is_user = entry.kind == "table" and names and re.search(uses, entry.definition, re.I)
        if is_user or ("table", entry.table) in stale:
            stale.add(key)
    return stale


@contextlib.contextmanager
def _staged(connection: Any, new: Any, entries: list[Entry]) -> Iterator[dict[str, str]]:
    """Attach a file with the new tables' rows. Gives the statement that fills each table."""
    columns, inserts = catalog.duckdb_listing(new, "duckdb_columns"), {}
    with tempfile.TemporaryDirectory() as folder:
        attach = f"attach {literal(os.path.join(folder, 'rows.duckdb'))} as {_STAGE}"
        new.execute(attach)
        for number, entry in enumerate(each for each in entries if each.kind == "table"):
            stored = ", ".join(
                quoted(column["column_name"])
                for column in columns
                if _table_of(column) == entry.path and not column.get("is_generated")
            )
            new.execute(f"create table {_STAGE}.t{number} as select {stored} from {entry.path}")
            inserts[entry.path] = f"insert into {entry.path} ({stored}) from {_STAGE}.t{number}"
        new.execute(f"detach {_STAGE}")
        connection.execute(f"{attach} (read_only)")
        try:
            yield inserts
        finally:
            connection.execute(f"detach {_STAGE}")


def _require_rows(connection: Any, entries: list[Entry]) -> None:
    for entry in entries:
        if entry.rows and catalog.duckdb_rows_digest(connection, entry.path) != entry.rows:
            raise TaskError(
                f"The table {entry.name} differs from the copy that was checked, so nothing was "
                "changed. Either it was written meanwhile, and you can try again, or it has a "
                "type, such as HUGEINT, that a copy does not keep exactly."
            )


def _comments(connection: Any, old_entries: list[Entry], new: Any) -> dict[str, str]:
    """The comments on tables and columns that are about to be dropped and created again."""
    paths = {entry.path for entry in old_entries if entry.kind == "table"}

    def commented(database: Any) -> Iterator[tuple[str, str]]:
        for kind in ("table", "column"):
            for row in catalog.duckdb_listing(database, f"duckdb_{kind}s"):
                if _table_of(row) in paths:
                    column = f".{quoted(row['column_name'])}" if kind == "column" else ""
                    yield f"comment on {kind} {_table_of(row)}{column}", row["comment"]

    wanted, kept = dict(commented(new)), dict(commented(connection))
    return {key: text for key in wanted if (text := wanted[key] or kept.get(key))}


def _table_of(row: dict[str, Any]) -> str:
    return quoted(row["schema_name"], row["table_name"])
