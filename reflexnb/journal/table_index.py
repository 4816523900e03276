"""Finds the library's lessons that were learnt on a task's tables.

A table is known by the names of its columns, since most tables are called `df`, and rows change.
"""

import hashlib
import json
import re
import sqlite3
from collections.abc import Iterable

from reflexnb.core.records import Task

Columns = frozenset[str]

SCHEMA = """
CREATE TABLE IF NOT EXISTS columns (
    name TEXT, owner BLOB, width INTEGER, PRIMARY KEY (name, owner)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS learnt_on (
    owner BLOB, number INTEGER, PRIMARY KEY (owner, number)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS learnt_by_number ON learnt_on (number);
CREATE TRIGGER IF NOT EXISTS forget_tables AFTER DELETE ON lessons
    BEGIN DELETE FROM learnt_on WHERE number = old.number; END;
"""
_SHARED = 0.6
"""Two tables are the same if they share this much of all their columns, so a few can be added."""
_MOST_LESSONS = 200

# These read the layout of reading/tables/table.py. A stored run has nothing else to go by.
QUOTED = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_COLUMNS = re.compile(
    r" (?:Columns|Values):\n(.*?)(?=^Its rows:|^It begins:|^Table |\Z)", re.S | re.M
)
_OTHER_COLUMNS = re.compile(r"^Other columns.*", re.M)


def tables_of(task: Task) -> list[Columns]:
    """The columns of each input that has any. A database counts as one table."""
    tables = []
    for variable in task.inputs:
        listing = "\n".join(_COLUMNS.findall(variable.description))
        names = re.findall(f"^(?:{QUOTED})", listing, re.M)
        names += re.findall(QUOTED, "\n".join(_OTHER_COLUMNS.findall(variable.description)))
        tables += [frozenset(names)] if names else []
    return tables


def store(db: sqlite3.Connection, id_: str, tables: Iterable[Columns]) -> None:
    for columns in tables:
        owner = hashlib.sha256(json.dumps(sorted(columns)).encode()).digest()[:8]
        rows = [(name, owner, len(columns)) for name in columns]
        db.executemany("INSERT OR IGNORE INTO columns VALUES (?, ?, ?)", rows)
        db.execute(
            "INSERT OR IGNORE INTO learnt_on SELECT ?, number FROM lessons WHERE id = ?",
            [owner, id_],
        )


def learnt_on(db: sqlite3.Connection, tables: Iterable[Columns]) -> set[int]:
    """The numbers of the newest lessons about each of these tables."""
    query = f"""
        SELECT number FROM learnt_on WHERE owner IN (
            SELECT owner FROM columns WHERE name IN (SELECT value FROM json_each(:names))
            GROUP BY owner HAVING count(*) >= {_SHARED} * (width + :width - count(*))
        ) ORDER BY number DESC LIMIT {_MOST_LESSONS}
    """
    return {
        number
        for columns in tables
        for [number] in db.execute(query, {"names": json.dumps([*columns]), "width": len(columns)})
    }
