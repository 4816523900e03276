"""Puts an update into a notebook's variables and databases, and takes it back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from reflexnb.core.errors import TaskError
from reflexnb.kinds.parts.database_commit import ChangedMeanwhile, commit, private_copy
from reflexnb.sandbox import databases
from reflexnb.sandbox.changes.fingerprints import fingerprint
from reflexnb.sandbox.jobs import SandboxError

MOST_UNDONE = 5
"""Each change that can be undone keeps a whole old value in memory."""


@dataclass(frozen=True, kw_only=True)
class Change:
    """One variable's new value. For a database, that is a private copy."""

    value: Any
    before: str
    after: str
    """The fingerprints of the value that it replaces, and of itself."""
    connection: Any = None


_undoable: list[dict[str, Change]] = []


def fingerprint_here(name: str, value: Any) -> str:
    """The fingerprint that the sandbox would find for its copy of a value of the person's."""
    try:
        return fingerprint(private_copy(value) if databases.kind_of(value) else value)
    except (SandboxError, RecursionError) as error:
        raise TaskError(f"`{name}` cannot be read for --update: {error}.") from None


def apply(changes: Mapping[str, Change], namespace: dict[str, Any]) -> Callable[[], str]:
    """Make all of the changes or none. Returns the function that undoes them."""
    try:
        reverse = _swap(changes, namespace)
    except ChangedMeanwhile as error:
        raise TaskError(
            f"`{error}` was changed by something else while the task ran, so the update was not "
            "applied. Run the cell again: the same code is tried on the new data."
        ) from None
    _release_old_values(changes)
    _undoable.append(reverse)
    names = ", ".join(f"`{name}`" for name in changes)

    def undo() -> str:
        if not reverse:
            raise TaskError(
                f"The update of {names} can no longer be undone. Old values are kept only for the "
                f"last {MOST_UNDONE} updates, and not once their variable has been loaded again."
            )
        try:
            for name, change in reverse.items():
                is_gone = name not in namespace
                if not change.connection and (
                    is_gone or fingerprint(namespace[name]) != change.before
                ):
                    raise ChangedMeanwhile(name)
            _swap(reverse, namespace)
        except ChangedMeanwhile as error:
            raise TaskError(
                f"`{error}` has changed again since the update, so nothing was undone. Undoing "
                "would lose that later change."
            ) from None
        reverse.clear()
        return f"Put {names} back as before the update."

    return undo


def _swap(changes: Mapping[str, Change], namespace: dict[str, Any]) -> dict[str, Change]:
    """Returns the changes that reverse these. Databases go first, since only they can fail."""
    old: dict[str, Any] = {}
    try:
        for name, change in changes.items():
            if change.connection:
                old[name] = commit(name, change.connection, change.before, change.value)
    except BaseException:
        for name, value in old.items():
            commit(name, changes[name].connection, changes[name].after, value)
        raise
    for name, change in changes.items():
        if not change.connection:
            old[name], namespace[name] = namespace.get(name), change.value
    return {
        name: Change(value=old[name], before=x.after, after=x.before, connection=x.connection)
        for name, x in changes.items()
    }


def _release_old_values(changes: Mapping[str, Change]) -> None:
    """Free what undo cannot reach any more, now that `changes` have been made."""
    for name, change in changes.items():
        earlier = [each for each in _undoable if name in each]
        if earlier and earlier[-1][name].before != change.before:
            for each in earlier:
                each.clear()
    _undoable[:] = filter(None, _undoable)
    while len(_undoable) >= MOST_UNDONE:
        _undoable.pop(0).clear()
