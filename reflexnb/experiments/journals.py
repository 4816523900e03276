"""Finds the journal of one of an experiment's runs, and adds a person's edits to it."""

from collections.abc import Iterable
from dataclasses import replace

from reflexnb.core import events as e
from reflexnb.core.errors import StorageError
from reflexnb.core.secrets import Secrets
from reflexnb.experiments.design import Design, Place
from reflexnb.journal import files
from reflexnb.journal.lines import Stored
from reflexnb.journal.store import Store


def journal_of(design: Design, place: Place) -> Stored | None:
    ledger = design.ledger(place)
    ledger.read(forgiving=True)
    key = ledger.journals_key(design.run_key(place))
    return next(Store(ledger.folder).runs_of(key, skip_damaged=True), None)


def add_edits(design: Design, place: Place, edits: Iterable[e.Event], secrets: Secrets) -> None:
    """The next round replays the journal, and so finds them. So does one after a crash."""
    stored = journal_of(design, place)
    try:
        if not stored or not (file := files.reopen(stored)):
            raise OSError(0, "its journal is missing or in use")
        with file:
            for edit in edits:
                files.append(file, secrets.scrub(replace(edit, at=stored.events[-1].at)))
    except OSError as error:
        raise StorageError(
            f"The edit to {design.cases[place.task].id} cannot be kept: {error.strerror}."
        ) from None
