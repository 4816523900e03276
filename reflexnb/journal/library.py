"""The library: reflections kept from earlier runs, stored in SQLite and searched with FTS5."""

import math
import os
import shutil
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Literal

from reflexnb.core.errors import StorageError
from reflexnb.core.likeness import alike
from reflexnb.core.memory import MOST_CHARACTERS, new_id
from reflexnb.core.records import Author
from reflexnb.core.secrets import Secrets
from reflexnb.core.write_errors import FREE_SPACE, cause_and_fix
from reflexnb.journal.keywords import keywords
from reflexnb.journal.lines import shown
from reflexnb.journal.store import Store

FORMAT = 1
MOST_LESSONS = 100_000

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS lessons (
    number INTEGER PRIMARY KEY, id TEXT UNIQUE, text TEXT, author TEXT, task TEXT, run TEXT,
    cell TEXT, topic TEXT, read INTEGER, helped INTEGER
);
CREATE INDEX IF NOT EXISTS by_text ON lessons (text);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(keywords, tokenize = 'porter unicode61');
CREATE TRIGGER IF NOT EXISTS forget AFTER DELETE ON lessons
    BEGIN DELETE FROM words WHERE rowid = old.number; END;
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_LOCK_SECONDS = 10
_MOST_TERMS, _MOST_TOPIC_WORDS, _CANDIDATES = 24, 120, 40
_MOST_MATCHES = 6000
"""Ranking takes time for each match, so a search drops its commonest words to stay under this."""
_NO_ROOM = 2**16  # Free bytes. SQLite reports some writes to a full disk as a plain I/O error.
_ELSEWHERE = "Check its permissions, or set REFLEXNB_HOME to a folder that you can write to."


@dataclass(frozen=True, kw_only=True)
class Lesson:
    """A reflection in the library, with where it came from and how often it helped."""

    id: str = ""
    """Empty until the library has stored it."""
    text: str
    author: Author
    task: str
    """The title of the task that it came from."""
    run: str
    """The id of the run that wrote it."""
    cell: str
    """The key of that run's cell, which never recalls its own lessons."""
    topic: str
    """The keywords of the tasks that it was written for."""
    read: int = 0
    """How many trials had it in memory."""
    helped: int = 0
    """Of the trials that read it, how many scored better than the one before."""


_COLUMNS = ", ".join(f"lessons.{each.name}" for each in fields(Lesson))


class Library:
    def __init__(self) -> None:
        self.path = Store().folder.with_name("library.sqlite")

    def add(self, *lessons: Lesson, carried: Collection[str] = ()) -> None:
        """Store lessons. One that is already there, by id or by wording, has its counts added.

        A repeated lesson also gains this task's keywords, unless its text is in `carried`: those
        were in memory before the run began, so they need not be about this task.
        """
        with self._open(write=True) as db:
            for lesson in lessons:
                if same := _with(db, "id", lesson.id):
                    _count(db, same.id, lesson)
                elif not lesson.id:  # Otherwise it was recalled, and has since been deleted.
                    masked = replace(lesson, text=_masked(lesson.text, lesson.author))
                    _merge_or_insert(db, masked, adds_topic=lesson.text not in carried)
            [count] = db.execute("SELECT count(*) FROM lessons").fetchone()
            if count > MOST_LESSONS:
                db.execute(
                    "DELETE FROM lessons WHERE number IN (SELECT number FROM lessons ORDER BY "
                    "author = 'person', (helped + 1.0) / (read + 2), number LIMIT ?)",
                    [count - MOST_LESSONS],
                )

    def recall(self, task: str, most: int, cell: str = "", names: str = "") -> list[Lesson]:
        """Lessons from similar tasks, best first. `names` holds the names that `task` defines."""
        terms = keywords(f"{names} {task}")[:_MOST_TERMS]
        with self._open() as db:
            found = [pair for pair in _matches(db, terms) if pair[0].cell != cell]
        texts = [
            text for lesson, _ in found for text in (lesson.topic, " ".join(keywords(lesson.text)))
        ]
        wanted, named, *theirs = _stems([" ".join(terms), " ".join(keywords(names)), *texts])
        enough = min(len(wanted), max(2, math.ceil(min(len(wanted), 16) / 4)))

        # Any two reflections share words about errors and fixes, so compare their tasks instead.
        def is_related(topic: set[str], text: set[str]) -> bool:
            shared = wanted & topic
            in_all = shared | (wanted & text)
            return bool(named & topic or len(shared) >= enough or (shared and len(in_all) > enough))

        ranked = [
            (rank * (1 + (lesson.helped + 1) / (lesson.read + 2)), lesson)
            for (lesson, rank), topic, text in zip(found, theirs[::2], theirs[1::2], strict=True)
            if is_related(topic, text)
        ]
        return [lesson for _, lesson in sorted(ranked, key=lambda pair: pair[0])[:most]]

    def search(self, words: str = "", most: int = 50) -> list[Lesson]:
        """Lessons that match every word, whole or as a prefix, newest first."""
        terms = " ".join(f'"{word}"*' for word in keywords(words, keep_common=True))
        matching = "JOIN words ON words.rowid = number WHERE words MATCH :terms" if terms else ""
        query = f"SELECT {_COLUMNS} FROM lessons {matching} ORDER BY number DESC LIMIT :most"
        with self._open() as db:
            return [*map(_lesson, db.execute(query, {"terms": terms, "most": most}))]

    def edit(self, id_: str, text: str) -> None:
        if not text.strip():
            raise StorageError("A reflection cannot be blank. Delete it, or type some text.")
        if len(text) > MOST_CHARACTERS:
            raise StorageError(
                f"A reflection is limited to {MOST_CHARACTERS:,} characters. Shorten this one."
            )
        with self._open(write=True) as db:
            _reword(db, id_, _masked(text, "person"), "person", _find(db, id_).topic)

    def delete(self, id_: str) -> None:
        with self._open(write=True) as db:
            db.execute("DELETE FROM lessons WHERE id = ?", [_find(db, id_).id])

    @contextmanager
    def _open(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        """Open the library for one transaction. Reading never creates the file."""
        try:
            if write:
                self.path.parent.mkdir(parents=True, exist_ok=True)
            # A first write that failed leaves an empty file.
            has_content = self.path.exists() and self.path.stat().st_size
            place = self.path if write or has_content else ":memory:"
            with closing(sqlite3.connect(place, timeout=_LOCK_SECONDS)) as db, db:
                db.row_factory = sqlite3.Row
                [version] = db.execute("PRAGMA user_version").fetchone()
                if version > FORMAT:
                    raise StorageError(
                        f"{shown(self.path)} is in format {version}, and this reflexnb reads up to "
                        f"{FORMAT}. Upgrade reflexnb."
                    )
                if not version:
                    db.executescript(_SCHEMA)
                db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield db
        except (sqlite3.Error, OSError) as error:
            problem = _problem(error, self.path)
            raise StorageError(f"{shown(self.path)} cannot be used: {problem}") from None


def _problem(error: sqlite3.Error | OSError, path: Path) -> str:
    """The cause and the fix. Only a damaged library is worth deleting."""
    if isinstance(error, OSError):
        return cause_and_fix(error, _ELSEWHERE)
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # The higher bits only add detail.
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return "another program has locked it. Close that program, or wait, and try again."
    if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM):
        return f"it is read-only, or its folder is. {_ELSEWHERE}"
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or "no such table" in str(error):
        return f"it is damaged ({error}). Restore or delete it."
    if code == sqlite3.SQLITE_FULL or shutil.disk_usage(path.parent).free < _NO_ROOM:
        return f"the disk is full. {FREE_SPACE}"
    if code == sqlite3.SQLITE_IOERR:
        return f"{error}. Check the disk, and your quota on it."
    return f"{error}. {_ELSEWHERE}" if code == sqlite3.SQLITE_CANTOPEN else f"{error}."


def _masked(text: str, author: Author) -> str:
    secrets = Secrets(os.environ)
    if author == "person":
        secrets.learn_from(text)
    return secrets.scrub(text)


def _lesson(row: sqlite3.Row) -> Lesson:
    return Lesson(**{each.name: row[each.name] for each in fields(Lesson)})


def _with(db: sqlite3.Connection, column: Literal["id", "text"], value: str) -> Lesson | None:
    rows = db.execute(f"SELECT {_COLUMNS} FROM lessons WHERE {column} = ?", [value])
    return next(map(_lesson, rows), None)


def _find(db: sqlite3.Connection, id_: str) -> Lesson:
    if lesson := _with(db, "id", id_):
        return lesson
    raise StorageError(f"The library has no reflection {id_}. `%reflexion library` lists them.")


def _matches(db: sqlite3.Connection, terms: list[str]) -> list[tuple[Lesson, float]]:
    """The lessons that best match any of the terms, each with its rank. Lower is better."""
    counting = "SELECT count(*) FROM (SELECT 1 FROM words WHERE words MATCH ? LIMIT ?)"
    counts = {t: db.execute(counting, [f'"{t}"', _MOST_MATCHES]).fetchone()[0] for t in terms}
    present = [f'"{term}"' for term in sorted(terms, key=counts.__getitem__) if counts[term]]
    total = 0
    rare = [t for t in present if (total := total + counts[t[1:-1]]) < _MOST_MATCHES]
    if not present:
        return []
    # With only common words to go by, rank the newest that have them all.
    query, order = (" OR ".join(rare), "rank") if rare else (" ".join(present[:4]), "rowid DESC")
    rows = db.execute(
        f"SELECT {_COLUMNS}, number, rank FROM (SELECT rowid, rank FROM words WHERE words MATCH ? "
        f"ORDER BY {order} LIMIT {_CANDIDATES}) AS best JOIN lessons ON number = best.rowid",
        [query],
    )
    return [(_lesson(row), row["rank"]) for row in rows]


def _stems(texts: list[str]) -> list[set[str]]:
    """The word stems of each text. SQLite's stemmer can only be reached through a table."""
    with closing(sqlite3.connect(":memory:")) as scratch:
        scratch.executescript(
            "CREATE VIRTUAL TABLE t USING fts5(x, tokenize = 'porter unicode61');"
            "CREATE VIRTUAL TABLE stems USING fts5vocab(t, instance);"
        )
        scratch.executemany("INSERT INTO t (rowid, x) VALUES (?, ?)", enumerate(texts))
        stems: list[set[str]] = [set() for _ in texts]
        for place, stem in scratch.execute("SELECT doc, term FROM stems"):
            stems[place].add(stem)
        return stems


def _merge_or_insert(db: sqlite3.Connection, new: Lesson, adds_topic: bool) -> None:
    words = keywords(new.text)
    duplicates = (
        old
        for old, _ in _matches(db, words[:_MOST_TERMS])
        if set(keywords(old.text)) == set(words) and alike(old.text, new.text)
    )
    if old := _with(db, "text", new.text) or next(duplicates, None):
        topic = " ".join(keywords(f"{new.topic * adds_topic} {old.topic}")[:_MOST_TOPIC_WORDS])
        kept = new if new.author == "person" else old  # A person's wording wins.
        _reword(db, old.id, kept.text, kept.author, topic)
        _count(db, old.id, new)
        return
    values = vars(new) | {"id": new_id(), "topic": " ".join(new.topic.split()[:_MOST_TOPIC_WORDS])}
    names = ", ".join(values), ", ".join(f":{name}" for name in values)
    number = db.execute("INSERT INTO lessons ({}) VALUES ({})".format(*names), values).lastrowid
    indexed = _indexed(new.text, values["topic"])
    db.execute("INSERT INTO words (rowid, keywords) VALUES (?, ?)", [number, indexed])


def _reword(db: sqlite3.Connection, id_: str, text: str, author: Author, topic: str) -> None:
    db.execute(
        "UPDATE lessons SET text = ?, author = ?, topic = ? WHERE id = ?",
        [text, author, topic, id_],
    )
    db.execute(
        "UPDATE words SET keywords = ? WHERE rowid = (SELECT number FROM lessons WHERE id = ?)",
        [_indexed(text, topic), id_],
    )


def _count(db: sqlite3.Connection, id_: str, more: Lesson) -> None:
    db.execute(
        "UPDATE lessons SET read = read + ?, helped = helped + ? WHERE id = ?",
        [more.read, more.helped, id_],
    )


def _indexed(text: str, topic: str) -> str:
    return " ".join([*keywords(text, keep_common=True), topic])
