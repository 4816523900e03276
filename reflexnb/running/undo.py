"""The changes that runs have made to the person's data, and how to take them back."""

from collections.abc import Callable

from reflexnb.core.errors import TaskError
from reflexnb.journal import file_changes

_stack: list[Callable[[], str]] = []


def push(put_back: Callable[[], str]) -> None:
    """Remember a change. `put_back` is described at `Delivery.undo`."""
    _stack.append(put_back)


def undo_last() -> str:
    """Take back the newest change, and say what was done. If that fails, it stays the newest."""
    if not _stack:  # Edits to files are also recorded on disk, and so outlast a restart.
        for record in file_changes.records():
            return record.undo()
        raise TaskError("There is nothing to undo: no --update or --edit has changed anything.")
    sentence = _stack[-1]()
    _stack.pop()
    return sentence
