"""Recognises a cell that is run on its own result, so that "double the fares" doubles once."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from reflexnb.core.errors import StorageError, TaskError
from reflexnb.core.protocols import Actor, Assignment
from reflexnb.core.records import Trajectory
from reflexnb.core.secrets import Secrets
from reflexnb.journal import lines, updates
from reflexnb.journal.lines import Stored
from reflexnb.journal.store import Store
from reflexnb.kinds.parts.applying import fingerprint_here
from reflexnb.kinds.parts.evaluators import Evaluators
from reflexnb.kinds.parts.kind import Delivery, Kind
from reflexnb.kinds.parts.session import Session
from reflexnb.reading.options import OPTIONS
from reflexnb.reading.request import TaskRequest
from reflexnb.reading.task import Reading
from reflexnb.sandbox.changes.fingerprints import fingerprint

_DATABASE_FILES = (".db", ".sqlite", ".sqlite3", ".duckdb")
_WAYS_ON = (
    "To start again from the old value, call `%reflexion undo` or load it again. To make the "
    "change a second time, pass --fresh."
)


@dataclass(frozen=True, kw_only=True)
class AlreadyUpdated(Kind):
    """Shows the stored run as it was. No code runs, since the old value is not there to use."""

    stored: Stored
    values: Mapping[str, object]
    message: str

    @classmethod
    def recognise(cls, request: TaskRequest, secrets: Secrets) -> Self | None:
        return None  # Only `if_made` makes one.

    @property
    def done_by(self) -> Stored:
        return self.stored

    def actor(self, session: Session) -> Actor:
        return self

    async def act(self, assignment: Assignment) -> Trajectory:
        raise TaskError(self.message)

    def evaluators(self, session: Session) -> Evaluators:
        return Evaluators({})

    def deliver(self, session: Session, evaluators: Evaluators, answer: str) -> Delivery:
        value = dict(self.values) if len(self.values) > 1 else next(iter(self.values.values()))
        return Delivery(value=value, message=self.message)


def record(
    reading: Reading, request: TaskRequest, run: str, before: dict[str, str], after: dict[str, str]
) -> updates.Update:
    return updates.Update(
        run=run, request=_request(reading), cell=_cell(request), before=before, after=after
    )


def if_made(reading: Reading, request: TaskRequest, reopened: Stored | None) -> Kind | None:
    """None if the variables do not hold the result of this request."""
    if not (earlier := updates.of_request(_request(reading))):
        return None
    values = {name: request.variables[name] for name in reading.task.targets}
    now = {name: fingerprint_here(name, value) for name, value in values.items()}
    if not (found := updates.leading_to(now, earlier)):
        return None
    names = ", ".join(f"`{name}`" for name in values)
    later = "" if found[0].after == now else ", and later updates"
    held = f"{names} already {'have' if len(values) > 1 else 'has'} this change{later}"
    for update in found:
        if update.run == reopened.state.id if reopened else update.cell == _cell(request):
            try:
                stored = lines.read(Store().find(update.run))
            except StorageError:
                continue
            message = f"{held}, so nothing was changed or checked again. {_WAYS_ON}"
            return AlreadyUpdated(reading, stored=stored, values=values, message=message)
    raise TaskError(
        f"{held}, from run {found[0].run}. That run had other checks or options, or is no longer "
        f"stored, so nothing was checked or changed. {_WAYS_ON}"
    )


def _request(reading: Reading) -> str:
    """Other inputs count, so that "Append `new` to df" acts again when `new` is another table."""
    found = reading.found
    others = {name: fingerprint_here(name, value) for name, value in sorted(found.values.items())}
    files = [_file_digest(path) for path in found.files.values()]
    return fingerprint([reading.task.text.split(), sorted(reading.task.targets), others, files])


def _file_digest(path: str) -> str:
    """A database file is left out, because it may be the very thing that is updated."""
    if path.endswith(_DATABASE_FILES) or not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return ""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _cell(request: TaskRequest) -> str:
    options = {k: v for k, v in request.stored_options().items() if OPTIONS[k].identifies}
    return fingerprint([request.text.split(), request.checks.split(), sorted(options.items())])
