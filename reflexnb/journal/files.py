"""Writing to a journal safely: whole lines, by one writer at a time."""

import errno
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from reflexnb.core.events import Event
from reflexnb.journal import lines
from reflexnb.journal.lines import Stored

_LOCKED_BYTE = 2**31 - 2
"""Windows stops others from reading what is locked, so the lock lies far beyond the file's end."""


class Unreadable(OSError):
    """An event was refused, because a journal that held it could not be read back."""


def write_whole(path: Path, data: bytes, mode: int = 0o666) -> None:
    """Replace a file in one step, so that a kill never leaves half of it."""
    partial = path.with_suffix(".partial")
    try:
        partial.touch(mode)
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def create(path: Path, events: Iterable[Event]) -> IO[bytes]:
    """Write a new journal, whole or not at all, and return it locked and ready to append to."""
    data = b"".join(map(_line, events))
    _require_room(len(data))
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, data)
    file = path.open("ab", buffering=0)
    if not try_lock(file):
        file.close()
        raise OSError("another process took the file")
    return file


def reopen(stored: Stored) -> IO[bytes] | None:
    """Lock a stored journal to append to it. None if it is locked, or grew since it was read."""
    if not stored.path:
        return None
    try:
        file = stored.path.open("r+b", buffering=0)
    except OSError:
        return None
    if not try_lock(file) or os.fstat(file.fileno()).st_size != stored.size:
        file.close()
        return None
    file.truncate(stored.whole)
    file.seek(stored.whole - 1)
    if file.read(1) != b"\n":
        file.write(b"\n")
    return file


def append(file: IO[bytes], event: Event) -> None:
    data = _line(event)
    _require_room(file.tell() + len(data))
    while data:
        data = data[file.write(data) :]


def _line(event: Event) -> bytes:
    try:
        return lines.readable_line(event)
    except ValueError as error:
        advice = "Mend the model, actor, evaluator or memory of yours that gave it"
        raise Unreadable(errno.EINVAL, f"{error}. {advice}") from None


def _require_room(size: int) -> None:
    if size >= lines.MOST_BYTES:  # The last byte is kept for a newline that `reopen` may add.
        advice = "To keep all of a run, give it fewer --trials or --max-steps"
        raise Unreadable(errno.EFBIG, f"it would be {lines.over_the_limit()}. {advice}")


def try_lock(file: IO[bytes] | int) -> bool:
    """Lock an open file, unless another has. Closing it, or the process's death, unlocks it."""
    if sys.platform == "win32":
        import msvcrt

        descriptor = file if isinstance(file, int) else file.fileno()
        position = os.lseek(descriptor, 0, os.SEEK_CUR)
        os.lseek(descriptor, _LOCKED_BYTE, os.SEEK_SET)
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except OSError as error:
            return error.errno == errno.EINVAL  # The file system has no locks.
        finally:
            os.lseek(descriptor, position, os.SEEK_SET)
        return True
    import fcntl

    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError:
        pass  # Some network file systems have no locks, so `reopen` also compares sizes.
    return True
