"""Finds the stored run, if any, that an order replays."""

from typing import Any

from reflexnb.api.identity import cell_key
from reflexnb.api.order import Order
from reflexnb.api.venue import Venue
from reflexnb.api.wiring.assembly import Wiring
from reflexnb.core.errors import TaskError
from reflexnb.core.secrets import Secrets
from reflexnb.journal import branches
from reflexnb.journal.lines import Stored
from reflexnb.journal.store import Store

_STATEFUL = ("tools", "env", "evaluator", "actor", "reflector", "start_from")

# Running a cell changes its worlds and whatever its tools write to, and that is no edit of the
# person's. So the key that a run leaves behind stands, in this process, for the one it began with.
_began_as: dict[str, str] = {}


class Finder:
    def __init__(self, order: Order, wiring: Wiring, secrets: Secrets, venue: Venue | None) -> None:
        self._order, self._wiring, self._secrets = order, wiring, secrets
        self.store = venue.store if venue else Store()
        key = venue.key if venue else self._key_now()
        self.key = _began_as.get(key, key)

    def stored_run(self, replay: bool) -> Stored | None:
        """With none to replay, a named memory is cleared of this cell's own earlier lessons."""
        named = self._order.options.memory
        if replay and (found := branches.run_to_replay(self.store.runs_of(self.key), named)):
            return found
        if named is not None:
            foreign = branches.without_own(named, self.store.runs_of(self.key, skip_damaged=True))
            named[:] = [entry for entry in named if entry in foreign or entry.pinned]
        return None

    def note_what_the_run_changed(self) -> None:
        if any(name in self._order.typed for name in _STATEFUL):
            _began_as[self._key_now()] = self.key

    def _key_now(self) -> str:
        order, reading = self._order, self._wiring.reading
        options = order.options
        typed: dict[str, Any] = {name: getattr(options, name) for name in order.typed}
        typed |= {"docs": self._wiring.documents} if "docs" in typed else {}
        # With no checks to run again, only the inputs' content can show that they have changed.
        inputs = {} if reading.task.checks else reading.inputs
        try:
            return cell_key(*self._secrets.scrub((order.text, order.checks)), typed, inputs)
        except RecursionError:
            raise TaskError(
                f"One of {', '.join([*inputs, *typed])} is nested too deeply to be read. "
                "Flatten it, or name a part of it."
            ) from None
