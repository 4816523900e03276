"""Finds the stored run, if any, that an order replays."""

from typing import Any

from reflexnb.core.errors import TaskError
from reflexnb.core.memory import Memory
from reflexnb.core.records import Reflection
from reflexnb.journal import branches
from reflexnb.journal.lines import Stored
from reflexnb.journal.store import Store
from reflexnb.kinds.parts.session import Session
from reflexnb.reading.request import TaskRequest
from reflexnb.running.batch import BatchContext
from reflexnb.running.identity import cell_key

_STATEFUL = ("tools", "env", "evaluator", "actor", "reflector", "start_from")

# Running a cell changes its worlds and whatever its tools write to, and that is no edit of the
# person's. So the key that a run leaves behind stands, in this process, for the one it began with.
_began_as: dict[str, str] = {}


class RunLookup:
    def __init__(self, request: TaskRequest, session: Session, batch: BatchContext | None) -> None:
        self._request, self._session, self._secrets = request, session, session.log.secrets
        self.store = batch.store if batch else Store()
        key = batch.key if batch else self._key_now()
        self.key = _began_as.get(key, key)

    def stored_run(self, replay: bool) -> Stored | None:
        named = self._request.options.memory
        return branches.run_to_replay(self.store.runs_of(self.key), named) if replay else None

    def starting_memory(self, memory: Memory) -> list[Reflection]:
        """What a new run keeps of a named memory: not recalled entries, nor its own old lessons."""
        runs = self.store.runs_of(self.key, skip_damaged=True) if memory else ()
        foreign = branches.without_own(memory, runs)
        return [x for x in memory if not x.source and (x in foreign or x.pinned)]

    def note_what_the_run_changed(self) -> None:
        if any(name in self._request.typed for name in _STATEFUL):
            _began_as[self._key_now()] = self.key

    def _key_now(self) -> str:
        request, reading = self._request, self._session.reading
        options = request.options
        typed: dict[str, Any] = {name: getattr(options, name) for name in request.typed}
        typed |= {"docs": self._session.documents} if "docs" in typed else {}
        # With no checks to run again, only the inputs' content can show that they have changed.
        inputs = {} if reading.task.checks else reading.inputs
        try:
            return cell_key(*self._secrets.scrub((request.text, request.checks)), typed, inputs)
        except RecursionError:
            raise TaskError(
                f"One of {', '.join([*inputs, *typed])} is nested too deeply to be read. "
                "Flatten it, or name a part of it."
            ) from None
