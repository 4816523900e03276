"""The teacher's list of students, and the sheet beside it that holds their keys."""

import contextlib
import hashlib
import os
import secrets
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path

from reflexnb.core.errors import ReflexionError, StorageError, TaskError
from reflexnb.core.spreadsheets import csv_bytes
from reflexnb.core.text_files import without_colours
from reflexnb.core.write_errors import cause_and_fix
from reflexnb.experiments.tasks.rows import BadCell, NoHeader, Row, TableRow
from reflexnb.experiments.tasks.task_files import file_rows
from reflexnb.journal.files import write_whole
from reflexnb.views.summary import count

Sheet = dict[str, dict[str, str]]
"""Each student's cells by column, under the student's id."""


class Roster:
    """Both files are read again when they change, so the teacher can edit them during a class."""

    def __init__(self, path: Path, tell_teacher: Callable[[str], None]) -> None:
        self.path, self.keys_path = path, path.parent / f"{path.stem}-keys.csv"
        if path.name.endswith("-keys.csv"):  # Tab completion offers it first.
            raise TaskError(
                f"{path} is named like a file of keys. Give the roster that it was made from, or "
                "the students would get new keys and a new quota."
            )
        self.names: dict[str, str] = {}
        """Each student's name, by id."""
        self._tell_teacher = tell_teacher
        self._keys: Sheet = {}
        self._by_digest: dict[bytes, str] = {}
        self._stamps: list[object] = []
        self._read()

    def student_with(self, key: str) -> str | None:
        self.refresh()
        return self._by_digest.get(_digest(key))

    def has_key(self, student: str) -> bool:
        return bool(self._keys[student]["key"])

    def set_key(self, student: str, has_key: bool) -> None:
        """Give a student a new key, or withdraw theirs."""
        self._read()  # This raises if a file is broken. Writing would then lose the teacher's edit.
        if student not in self.names:
            raise TaskError(f"That student is no longer in {self.path}.")
        row = self._keys[student] | {"key": _new_key() if has_key else ""}
        self._write(self._keys | {student: row})
        self._read()

    def refresh(self) -> None:
        if self._stamps != self._current_stamps():
            try:
                self._read()
            except ReflexionError as error:
                self._tell_teacher(f"{error} Until then, the students and keys stay as they were.")

    def _read(self) -> None:
        self._stamps = self._current_stamps()
        names = {id_: row["name"] for id_, row in _sheet(self.path, "name").items()}
        # An editor may remove a file for a moment as it saves. That must not replace every key.
        is_first_use = not (self._keys or self.keys_path.exists())
        keys = {} if is_first_use else _sheet(self.keys_path, "name", "key")
        by_digest = _by_digest(keys, self.keys_path)
        if new := [id_ for id_ in names if id_ not in keys]:
            keys |= {id_: {"name": names[id_], "key": _new_key()} for id_ in new}
            self._write(keys)
            self._tell_teacher(f"Wrote {count(len(new), 'new key')} to {self.keys_path}.")
            by_digest, self._stamps = _by_digest(keys, self.keys_path), self._current_stamps()
        self.names, self._keys = names, keys
        self._by_digest = {digest: id_ for digest, id_ in by_digest.items() if id_ in names}

    def _write(self, keys: Sheet) -> None:
        columns = list(dict.fromkeys(column for row in keys.values() for column in row))
        rows = ([row.get(column, "") for column in columns] for row in keys.values())
        try:
            write_whole(self.keys_path, csv_bytes(columns, rows), mode=0o600)
        except OSError as error:
            fix = cause_and_fix(error, "Close it in other programs, and check its permissions.")
            raise StorageError(f"{self.keys_path} cannot be written: {fix}") from None

    def _current_stamps(self) -> list[object]:
        stamps: list[object] = []
        for path in (self.path, self.keys_path):
            with contextlib.suppress(OSError):
                status = os.stat(path)
                stamps += [status.st_ino, status.st_mtime_ns, status.st_size]
        return stamps


def _sheet(path: Path, *columns: str) -> Sheet:
    def rank(cells: Iterable[object]) -> int:
        """2 for a header, since a title or a note may be the single word "Name"."""
        headings = [heading for cell in cells if (heading := _heading(cell))]
        return min(2, len(headings)) if set(columns) <= set(headings) else 0

    try:
        rows = file_rows(path, rank, holding="students")
    except NoHeader as top:
        wanted = " and ".join(f"a `{column}` column" for column in columns)
        raise TaskError(
            f"{path} needs {wanted}, but it begins with: {', '.join(top.cells)[:200]}. Add that "
            "heading."
        ) from None
    sheet: Sheet = {}
    for row in rows:
        cells = _cells(row, columns)
        if not (id_ := _id(cells["name"])):
            raise TaskError(f"{row.where} has no name. Fill it in, or delete the row.")
        if id_ in sheet:
            raise TaskError(
                f"{row.where}: {cells['name']} is there twice. Delete one, or make them differ."
            )
        sheet[id_] = cells
    if not sheet:
        raise TaskError(f"{path} lists no students. It needs a row for each, below its headings.")
    return sheet


def _cells(row: Row, columns: tuple[str, ...]) -> dict[str, str]:
    """The row by column. Our own columns are found whatever their case."""
    pairs = row.values.items() if isinstance(row.values, dict) else row.values
    cells = {}
    for column, value in pairs if isinstance(row.values, dict | TableRow) else ():
        is_ours = (heading := _heading(column)) in columns
        if is_ours and heading in cells:
            raise TaskError(f"{row.where} has two `{heading}` columns. Rename one.")
        if is_ours and isinstance(value, BadCell):
            raise TaskError(f"{row.where}: `{heading}` {value.problem}")
        if heading:
            text = "" if value is None else str(value)
            cells[heading if is_ours else str(column)] = _tidy(text) if is_ours else text
    return dict.fromkeys(columns, "") | cells


def _by_digest(keys: Sheet, path: Path) -> dict[bytes, str]:
    students: dict[bytes, str] = {}
    for id_, row in keys.items():
        if not (key := row["key"]):
            continue
        if len(key) < 16 or " " in key or not key.isascii() or _digest(key) in students:
            raise TaskError(
                f"{path}: the key of {row['name']} is not usable, or is also another's. Clear the "
                "cell to withdraw it, or delete the row for a new one."
            )
        students[_digest(key)] = id_
    return students


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", without_colours(text)).split())


def _heading(cell: object) -> str:
    return _id(str(cell)).rstrip(":")


def _id(name: str) -> str:
    """A name without what a spreadsheet or a typist may change: case, spacing, a leading quote."""
    visible = "".join(each for each in name if unicodedata.category(each) != "Cf")
    return " ".join(unicodedata.normalize("NFKC", visible).casefold().lstrip("'").split())


def _new_key() -> str:
    return f"key{secrets.token_hex(12)}"  # The letters keep a spreadsheet from seeing a number.


def _digest(key: str) -> bytes:
    """Keys are looked up by digest, so that the time of a look-up says nothing about them."""
    return hashlib.sha256(key.encode()).digest()
