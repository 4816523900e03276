"""Writes edited files, and keeps in undo/TIME.json what is needed to put them back.

A record holds only the lines that were replaced, so the rest of a file, with any secret in it, is
not copied to the store.
"""

import base64
import contextlib
import difflib
import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from reflexnb.core.errors import StorageError
from reflexnb.core.memory import new_id
from reflexnb.core.write_errors import cause_and_fix
from reflexnb.journal.lines import shown
from reflexnb.journal.store import Store, now


@dataclass(frozen=True, kw_only=True)
class FileChange:
    old: str
    new: str
    """Digests of the contents before and after."""
    replaced: list[tuple[int, int, str]]
    """Ranges of the new lines, each with the old bytes in base64."""

    @classmethod
    def between(cls, old: bytes | None, new: bytes) -> "FileChange":
        before = (old or b"").splitlines(keepends=True)
        steps = difflib.SequenceMatcher(None, before, new.splitlines(keepends=True)).get_opcodes()
        replaced = [
            (start, end, base64.b64encode(b"".join(before[first:last])).decode())
            for step, first, last, start, end in steps
            if step != "equal"
        ]
        return cls(old=digest(old), new=digest(new), replaced=replaced)

    def fits(self, data: bytes | None) -> bool:
        """The old contents fit too, as a kill may have come between the writes of two files."""
        return digest(data) in (self.old, self.new)

    def undone(self, data: bytes | None) -> bytes | None:
        if digest(data) == self.old:
            return data
        lines = (data or b"").splitlines(keepends=True)
        for start, end, old in reversed(self.replaced):
            lines[start:end] = [base64.b64decode(old)]
        return b"".join(lines) if self.old else None


@dataclass(frozen=True, kw_only=True)
class Record:
    """What one run wrote."""

    path: Path
    cell: str
    """Identifies the task that made the change."""
    changes: Mapping[Path, FileChange]

    def undo(self) -> str:
        names = ", ".join(map(shown, self.changes))
        if not self.path.exists():
            return f"The change to {names} has been undone or forgotten already."
        current = {path: contents(path) for path in self.changes}
        for path, change in self.changes.items():
            if not change.fits(current[path]):
                raise StorageError(
                    f"{shown(path)} has changed since --edit wrote it, so nothing was undone. Take "
                    f"back that change first, or delete {shown(self.path)} to keep the edit."
                )
        old = {path: change.undone(current[path]) for path, change in self.changes.items()}
        if any(digest(old[path]) != change.old for path, change in self.changes.items()):
            raise StorageError(f"{shown(self.path)} is damaged, so nothing was undone. Delete it.")
        _replace_all(old)
        self.path.unlink()
        return " ".join(
            f"Removed {shown(path)}." if data is None else f"Put {shown(path)} back as it was."
            for path, data in old.items()
        )


def digest(data: bytes | None) -> str:
    return "" if data is None else hashlib.sha256(data).hexdigest()


def contents(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise StorageError(f"{shown(path)} cannot be read: {error.strerror}.") from None


def write(cell: str, files: Mapping[Path, bytes]) -> Record:
    """Replace the files, after saving the record that undoes this."""
    changes = {path: FileChange.between(contents(path), data) for path, data in files.items()}
    home = _folder()
    # Relative paths keep the record true when the project's folder is moved or copied.
    stored = {os.path.relpath(path, home): asdict(change) for path, change in changes.items()}
    name = f"{re.sub(r'[^0-9T]', '', now())[:21]}-{new_id()}.json"
    _replace_all({home / name: json.dumps({"cell": cell, "files": stored}).encode(), **files})
    return Record(path=home / name, cell=cell, changes=changes)


def records(skip_damaged: bool = False) -> Iterator[Record]:
    """The changes that have not been undone, newest first."""
    home = _folder()
    for path in sorted(home.glob("[0-9]*.json"), reverse=True):
        try:
            stored = json.loads(path.read_bytes())
            changes = {(home / n).resolve(): FileChange(**x) for n, x in stored["files"].items()}
            yield Record(path=path, cell=stored["cell"], changes=changes)
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            if not skip_damaged:
                raise StorageError(f"{shown(path)} cannot be read. Delete it to go on.") from None


def _folder() -> Path:
    return Store().folder.with_name("undo").resolve()


def _replace_all(files: Mapping[Path, bytes | None]) -> None:
    """Write every file beside its target first, so that a full disk changes none of them."""
    partials = {path: path.with_name(f".{path.name[:100]}.{new_id()}") for path in files}
    try:
        for path, data in files.items():
            if data is not None:
                _write_like(path, partials[path], data)
        for path, data in files.items():
            if data is None:
                path.unlink(missing_ok=True)
            else:
                partials[path].replace(path)
            _forget_bytecode(path)
    except OSError as error:
        fix = cause_and_fix(error, "Make its folder writable, and try again.")
        raise StorageError(f"{shown(path)} cannot be written: {fix}") from None
    finally:
        for partial in partials.values():
            with contextlib.suppress(OSError):
                partial.unlink()


def _write_like(original: Path, path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        with contextlib.suppress(OSError, AttributeError):  # Only root can give a file away.
            os.chown(path, original.stat().st_uid, original.stat().st_gid)
        with contextlib.suppress(FileNotFoundError):
            shutil.copymode(original, path)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _forget_bytecode(path: Path) -> None:
    """Python would trust its cache if the file kept its size and changed within the second."""
    for cached in path.with_name("__pycache__").glob("*.pyc") if path.suffix == ".py" else ():
        if cached.name.startswith(f"{path.stem}."):
            with contextlib.suppress(OSError):
                cached.unlink()
