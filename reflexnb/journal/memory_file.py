"""Saves and loads memory files, without losing what another writer changed meanwhile."""

import contextlib
import os
import shutil
import sys
import tempfile
import time
import warnings
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from reflexnb.core.errors import StorageError
from reflexnb.core.memory import Memory, excess, new_id, restore
from reflexnb.core.records import Reflection
from reflexnb.core.secrets import Secrets
from reflexnb.core.text_files import decoded
from reflexnb.core.write_errors import cause_and_fix
from reflexnb.journal.files import try_lock
from reflexnb.journal.memory_markdown import Contents, parsed, rendered
from reflexnb.journal.memory_merge import merged

MOST_BYTES = 10 * 2**20

_TOO_LARGE = f"over the limit of {MOST_BYTES // 2**20} MB for a memory file"
_LOCK_SECONDS = 60

# What was last loaded from or saved to each file: by this process, and by each Memory's id().
_last_seen: dict[tuple[Path, int | None], Contents] = {}


def save_memory(memory: Iterable[str | Reflection], path: str | os.PathLike[str]) -> None:
    """Write a memory to a file. Each reflection is one item of a Markdown list.

    Changes made to the file since the memory was loaded or saved are kept, with a warning.
    """
    path, keeps_history = Path(path).expanduser(), isinstance(memory, Memory)
    memory = memory if isinstance(memory, Memory) else Memory(memory)
    whole = Contents(entries=list(memory), size=memory.size, history=memory.history)
    # Compare it with the file as it would be read back, with its secrets masked.
    mine = parsed(_secrets_in(whole).scrub(rendered(replace(whole, history=()))), str(path))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with _folder_locked(path):
            theirs = _to_replace(path)
            if theirs and (both := _with_their_changes(mine, theirs, _base(path, memory, theirs))):
                history = [*(theirs.history if keeps_history else ()), *memory.history]
                union = restore(Memory(size=both.size), both.entries, history)
                whole = replace(both, entries=list(union), history=union.history)
                warnings.warn(
                    f"{path} has changes that this memory lacks. They are kept in the file; "
                    "load_memory gives both.",
                    stacklevel=2,
                )
            _write(whole, path)
            _remember(path, memory, mine)
    except OSError as error:
        fix = cause_and_fix(error, "Try another folder.")
        raise StorageError(f"{path} cannot be written: {fix}") from None


def load_memory(path: str | os.PathLike[str]) -> Memory:
    """Read a memory file. A reflection that was edited or added there is yours, and pinned."""
    path = Path(path).expanduser()
    contents = parsed(_text(path), str(path))
    if why := excess(contents.entries):
        raise StorageError(f"{path} holds too much. {why} Shorten it, or pass it as --docs.")
    memory = restore(Memory(size=contents.size), contents.entries, contents.history)
    _remember(path, memory, contents)
    return memory


def _to_replace(path: Path) -> Contents | None:
    """What the file holds now. A damaged, newer or unrelated file raises, and so is kept."""
    if not path.is_file() or not (text := _text(path)).strip():
        return None
    if not (contents := parsed(text, str(path))).has_header:
        raise StorageError(
            f"{path} exists and was not written by save_memory. Choose another name."
        )
    return contents


def _remember(path: Path, memory: Memory, contents: Contents) -> None:
    key = (path.resolve(), id(memory))
    if key not in _last_seen:
        weakref.finalize(memory, _last_seen.pop, key, None)
    _last_seen[key] = _last_seen[path.resolve(), None] = replace(contents, history=())


def _base(path: Path, memory: Memory, theirs: Contents) -> Contents:
    """The version of the file that the saver knows. Any difference from it is someone else's."""
    ids = {entry.id for entry in (*theirs.entries, *theirs.history)}
    own = _last_seen.get((path.resolve(), id(memory)))
    if own and (not own.entries or any(entry.id in ids for entry in own.entries)):
        return own
    if seen := _last_seen.get((path.resolve(), None)):
        # An entry that is not even in the history was overwritten by another save, not deleted.
        return replace(seen, entries=[entry for entry in seen.entries if entry.id in ids])
    # This process never read the file, so it means to replace all but what was typed there.
    return replace(theirs, entries=[x for x in theirs.entries if x.id not in theirs.typed])


def _with_their_changes(mine: Contents, theirs: Contents, base: Contents) -> Contents | None:
    """None if they changed nothing that `mine` lacks."""
    if (theirs.entries, theirs.size) == (base.entries, base.size):
        return None
    size = theirs.size if mine.size == base.size else mine.size
    both = replace(mine, entries=merged(base.entries, mine.entries, theirs.entries), size=size)
    return None if both == mine else both


def _secrets_in(contents: Contents) -> Secrets:
    secrets, everything = Secrets(os.environ), [*contents.entries, *contents.history]
    secrets.learn_from("\n".join(each.text for each in everything if each.author == "person"))
    return secrets


def _write(contents: Contents, path: Path) -> None:
    if why := excess(contents.entries):
        raise StorageError(f"{path} was not written. {why} Shorten or delete some.")
    if len(data := _secrets_in(contents).scrub(rendered(contents)).encode()) > MOST_BYTES:
        raise StorageError(
            f"{path} would be {_TOO_LARGE}. To leave out the history, save list(memory)."
        )
    target = path.resolve()
    partial = target.with_name(f".{target.name}.{new_id()}")
    try:
        partial.write_bytes(data)
        with contextlib.suppress(OSError):  # A new file has no permissions to keep.
            shutil.copymode(target, partial)
        partial.replace(target)
    finally:
        if partial.exists():
            partial.unlink()


@contextlib.contextmanager
def _folder_locked(path: Path) -> Iterator[None]:
    """Saving replaces the file, so a lock on the file itself would not hold back the next saver."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(PermissionError):  # A folder may be writable and not readable.
            stack.callback(os.close, folder := _open_to_lock(path.resolve().parent))
            deadline = time.monotonic() + _LOCK_SECONDS
            while not try_lock(folder):
                if time.monotonic() > deadline:
                    raise StorageError(
                        f"{path} was not written: another program has locked its folder. Try again."
                    )
                time.sleep(0.01)
        yield


def _open_to_lock(folder: Path) -> int:
    if sys.platform == "win32":  # It cannot open a folder, so one file stands for all of them.
        return os.open(Path(tempfile.gettempdir(), "reflexnb-memory.lock"), os.O_CREAT | os.O_RDWR)
    return os.open(folder, os.O_RDONLY)


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise StorageError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    if len(data) > MOST_BYTES:
        raise StorageError(f"{path} is {_TOO_LARGE}. Check the path, or delete its history.")
    return decoded(data, str(path), StorageError)
