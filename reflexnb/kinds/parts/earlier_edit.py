"""Finds what files held before a task edited them, so that running it again replays."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from reflexnb.journal import file_changes


@dataclass(frozen=True)
class Start:
    """The files that a task starts from."""

    contents: Mapping[Path, bytes | None]
    written: Mapping[Path, bytes | None] = field(default_factory=dict)
    """What the same task made of them earlier, if that still stands."""
    is_built_on: bool = False
    """Whether other tasks have edited the files since."""


def start_of(cell: str, on_disk: Mapping[Path, bytes | None]) -> Start:
    """Undo, in memory, the recorded changes back to this task's own.

    If there is none, or the person has changed a file since, the task starts from the disk.
    """
    state, start, others_came_later = dict(on_disk), Start(on_disk), False
    for record in file_changes.records(skip_damaged=True):
        changes = {path: change for path, change in record.changes.items() if path in state}
        if not changes:
            continue
        if not all(change.fits(state[path]) for path, change in changes.items()):
            break
        earlier = state | {path: change.undone(state[path]) for path, change in changes.items()}
        if earlier == state:
            continue
        if record.cell == cell:
            start = Start(earlier, start.written or state, others_came_later)
        elif start.written:
            break
        else:
            others_came_later = True
        state = earlier
    return start
