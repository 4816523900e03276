"""The library: reflections kept from earlier runs, in SQLite."""

import hashlib
import json
import os
import shutil
import sqlite3
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, fields, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from reflexnb.core.errors import StorageError
from reflexnb.core.likeness import alike
from reflexnb.core.memory import MOST_CHARACTERS, new_id
from reflexnb.core.records import Author
from reflexnb.core.secrets import Secrets
from reflexnb.core.write_errors import FREE_SPACE, cause_and_fix
from reflexnb.journal import meaning_index, table_index, word_index
from reflexnb.journal.embedding import Embedder, embedder, tell_once
from reflexnb.journal.keywords import keywords
from reflexnb.journal.lines import shown
from reflexnb.journal.store import Store, now
from reflexnb.journal.table_index import Columns

if TYPE_CHECKING:
    from reflexnb.journal.embedding import Vector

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
# Release 0.1.0 lacked these tables and ignores them, so they do not change the format.
_ADDED_SINCE = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS old_wordings (digest BLOB PRIMARY KEY, id TEXT, retired TEXT);
CREATE INDEX IF NOT EXISTS wordings_by_id ON old_wordings (id);
{meaning_index.SCHEMA}
{table_index.SCHEMA}
COMMIT;
"""
_LOCK_SECONDS = 10
_MOST_TOPIC_WORDS = 120
_EMBEDDED_AT_ONCE = 200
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
    def __init__(self, path: Path | None = None) -> None:
        self.path = path or Store().folder.with_name("library.sqlite")

    def add(
        self,
        *lessons: Lesson,
        carried: Collection[str] = (),
        written: str | None = None,
        tables: Sequence[Columns] = (),
    ) -> None:
        """Store lessons. One that is already there, by id or by wording, has its counts added.

        A repeated lesson also gains this task's keywords and `tables`, unless its text is in
        `carried`: those were in memory before the run began, so they need not be about this task.

        `written` is the earliest time at which the others can have been written: by default, now.
        A deleted lesson comes back only if it was written again after it was deleted.
        """
        with self._open(write=True) as db:
            for lesson in lessons:
                if lesson.id:  # It was recalled. If it has since been deleted, this does nothing.
                    _count(db, lesson.id, lesson)
                    continue
                is_carried = lesson.text in carried
                masked = replace(lesson, text=_masked(lesson.text, lesson.author))
                since = now() if written is None else written
                if not _was_deleted(db, masked.text, "" if is_carried else since):
                    id_ = _merge_or_insert(db, masked, adds_topic=not is_carried)
                    table_index.store(db, id_, () if is_carried else tables)
            [count] = db.execute("SELECT count(*) FROM lessons").fetchone()
            if count > MOST_LESSONS:
                db.execute(
                    "DELETE FROM lessons WHERE number IN (SELECT number FROM lessons ORDER BY "
                    "author = 'person', (helped + 1.0) / (read + 2), number LIMIT ?)",
                    [count - MOST_LESSONS],
                )

    def recall(
        self,
        task: str,
        most: int,
        cell: str = "",
        names: str = "",
        tables: Sequence[Columns] = (),
        suits: Callable[[Lesson], bool] | None = None,
    ) -> list[Lesson]:
        """Lessons from similar tasks, best first. Those learnt on the same `tables` lead.

        `names` holds the names that `task` defines. `suits` can refuse a lesson.
        """
        terms = keywords(f"{names} {task}")[: word_index.MOST_TERMS]
        meaning = self._meaning_of(terms)
        with self._open() as db:
            by_words = word_index.related(db, terms, names)
            same_table = table_index.learnt_on(db, tables) if _is_upgraded(db) else set()
            numbers, by_meaning = {*by_words, *same_table}, {}
            if meaning is not None:
                by_meaning = meaning_index.similarities(db, meaning, numbers)
                numbers |= {n for n, each in by_meaning.items() if each >= meaning_index.RELATED}
            rows = db.execute(
                "SELECT * FROM lessons "
                "WHERE cell != ? AND number IN (SELECT value FROM json_each(?))",
                [cell, json.dumps([*numbers])],
            ).fetchall()

        def merit(row: sqlite3.Row) -> tuple[bool, float]:
            number, record = row["number"], (row["helped"] + 1) / (row["read"] + 2)
            likeness = by_words.get(number, 0) + max(by_meaning.get(number, 0), 0)
            return number in same_table, likeness * (1 + record)

        best_first = map(_lesson, sorted(rows, key=merit, reverse=True))
        return [*islice(filter(suits, best_first), most)]

    def search(self, words: str = "", most: int = 50) -> list[Lesson]:
        """Lessons that have every word, whole or in part, newest first."""
        condition, values = word_index.having(words)
        query = f"SELECT {_COLUMNS} FROM lessons WHERE {condition} ORDER BY number DESC LIMIT ?"
        with self._open() as db:
            return [*map(_lesson, db.execute(query, [*values, most]))]

    def count(self, words: str = "") -> int:
        """How many lessons `search` would find if it had no limit."""
        condition, values = word_index.having(words)
        with self._open() as db:
            [count] = db.execute(
                f"SELECT count(*) FROM lessons WHERE {condition}", values
            ).fetchone()
            return int(count)

    def edit(self, id_: str, text: str) -> None:
        if not text.strip():
            raise StorageError("A reflection cannot be blank. Delete it, or type some text.")
        if len(text) > MOST_CHARACTERS:
            raise StorageError(
                f"A reflection is limited to {MOST_CHARACTERS:,} characters. Shorten this one."
            )
        with self._open(write=True) as db:
            old = _find(db, id_)
            _retire(db, id_, old.text)
            _reword(db, id_, _masked(text, "person"), "person", old.topic)

    def delete(self, id_: str) -> None:
        with self._open(write=True) as db:
            _retire(db, id_, _find(db, id_).text)
            db.execute("DELETE FROM lessons WHERE id = ?", [id_])

    def _meaning_of(self, terms: list[str]) -> "Vector | None":
        """A task's vector, once every lesson has one too. None if words alone must do."""
        with self._open() as db:
            if not db.execute("SELECT 1 FROM lessons").fetchone():
                return None
            is_behind = not _is_upgraded(db) or meaning_index.count_unembedded(db)
        if not (model := embedder()) or (meaning := model.of_task(terms)) is None:
            return None
        try:
            if is_behind:
                self._embed_lessons(model)
        except StorageError as error:
            tell_once(f"--recall is matching by words alone, because {error}")
            return None
        return meaning

    def _embed_lessons(self, model: Embedder) -> None:
        """Work in short transactions, so that others can write and an interrupt loses little."""
        with self._open(write=True) as db:
            count = meaning_index.count_unembedded(db)
        if count > _EMBEDDED_AT_ONCE:
            tell_once(f"Reading {count:,} reflections for --recall (once only). You can interrupt.")
        for _ in range(0, count, _EMBEDDED_AT_ONCE):
            with self._open() as db:
                waiting = meaning_index.unembedded(db, _EMBEDDED_AT_ONCE)
            embedded = [
                (n, topic, text, model.of_lesson(topic, text)) for n, topic, text in waiting
            ]
            with self._open(write=True) as db:
                for each in embedded:
                    meaning_index.store(db, *each)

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
                if write and not _is_upgraded(db):
                    db.executescript(_ADDED_SINCE)
                db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield db
        except (sqlite3.Error, OSError) as error:
            problem = _problem(error, self.path)
            raise StorageError(f"{shown(self.path)} cannot be used: {problem}") from None


def _is_upgraded(db: sqlite3.Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM sqlite_master WHERE name = 'learnt_on'").fetchone())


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


def _merge_or_insert(db: sqlite3.Connection, new: Lesson, adds_topic: bool) -> str:
    """Returns the id of the lesson that now holds it."""
    words = keywords(new.text)
    duplicates = (
        old
        for old in map(_lesson, word_index.matches(db, words))
        if set(keywords(old.text)) == set(words) and alike(old.text, new.text)
    )
    reworded = _with(db, "id", _retired(db, new.text)[0])
    if old := _with(db, "text", new.text) or reworded or next(duplicates, None):
        topic = " ".join(keywords(f"{new.topic * adds_topic} {old.topic}")[:_MOST_TOPIC_WORDS])
        # A person's wording wins, unless it is one that has already been replaced.
        kept = new if new.author == "person" and old is not reworded else old
        for text in {old.text, new.text} - {kept.text}:
            _retire(db, old.id, text)
        _reword(db, old.id, kept.text, kept.author, topic)
        _count(db, old.id, new)
        return old.id
    values = vars(new) | {"id": new_id(), "topic": " ".join(new.topic.split()[:_MOST_TOPIC_WORDS])}
    names = ", ".join(values), ", ".join(f":{name}" for name in values)
    db.execute("INSERT INTO lessons ({}) VALUES ({})".format(*names), values)
    word_index.store(db, values["id"], new.text, values["topic"])
    return str(values["id"])


def _retire(db: sqlite3.Connection, id_: str, text: str) -> None:
    """Note that a lesson once had this wording, which stored runs may still hold."""
    db.execute("INSERT OR REPLACE INTO old_wordings VALUES (?, ?, '')", [_digest(text), id_])
    db.execute("UPDATE old_wordings SET retired = ? WHERE id = ?", [now(), id_])


def _retired(db: sqlite3.Connection, text: str) -> tuple[str, str]:
    """The id of the lesson that once had this wording, and when it last changed. Or two blanks."""
    query = "SELECT id, retired FROM old_wordings WHERE digest = ?"
    id_, retired = db.execute(query, [_digest(text)]).fetchone() or ("", "")
    return id_, retired


def _was_deleted(db: sqlite3.Connection, text: str, since: str) -> bool:
    id_, retired = _retired(db, text)
    return retired > since and not (_with(db, "id", id_) or _with(db, "text", text))


def _digest(text: str) -> bytes:
    """Kept in place of an old wording, so that deleted text is really gone."""
    return hashlib.sha256(text.encode()).digest()[:16]


def _reword(db: sqlite3.Connection, id_: str, text: str, author: Author, topic: str) -> None:
    db.execute(
        "UPDATE lessons SET text = ?, author = ?, topic = ? WHERE id = ?",
        [text, author, topic, id_],
    )
    word_index.store(db, id_, text, topic)


def _count(db: sqlite3.Connection, id_: str, more: Lesson) -> None:
    db.execute(
        "UPDATE lessons SET read = read + ?, helped = helped + ? WHERE id = ?",
        [more.read, more.helped, id_],
    )
