"""The one owner of what a person can edit in a run: memory, written tests and unsent typing."""

import asyncio
from collections.abc import Iterable

from reflexnb.core import events as e
from reflexnb.core.log import Log
from reflexnb.core.memory import Memory, arrange, texts, write
from reflexnb.core.records import Reflection
from reflexnb.core.written_tests import edited_tests, is_test_id

_SECONDS_BETWEEN_DRAFTS = 1.0


class Editor:
    """Every change that a run makes to these goes through here.

    Typing is kept as a draft, one for each text box, until `commit` makes it part of memory or of
    the tests. A `between_trials` function changes `memory` directly, and `commit` records that too.
    """

    def __init__(self, log: Log, memory: Memory) -> None:
        self._log, self.memory = log, memory
        self._unrecorded: set[str] = set()

    def type(self, id_: str, text: str) -> None:
        """Update a text box's draft. Called on each keystroke, but stored at most once a second."""
        self._log.state.drafts[id_] = text
        if id_ not in self._unrecorded:
            self._unrecorded.add(id_)
            asyncio.get_running_loop().call_later(_SECONDS_BETWEEN_DRAFTS, self._record_draft, id_)

    def delete(self, id_: str) -> None:
        self._log.state.drafts[id_] = ""
        self.commit()

    def pin(self, id_: str, pinned: bool) -> None:
        self.commit()
        ids = [entry.id for entry in self.memory]
        if id_ in ids:
            self.memory.pin(ids.index(id_), pinned)
        self.commit()

    def arrange(self, entries: Iterable[tuple[str, str, bool]], dropped: Iterable[str]) -> None:
        self.commit()
        arrange(self.memory, entries, dropped)
        self.commit()

    def commit(self) -> None:
        """Apply the drafts to the tests and to memory, and record whatever has changed."""
        log, state = self._log, self._log.state
        if any(is_test_id(id_) for id_ in state.drafts):
            log.emit(e.TestsEdited(tests=edited_tests(state.tests or (), state.drafts)))
        for id_, text in state.drafts.items():
            write(self.memory, id_, text)
        if state.drafts or log.secrets.scrub(tuple(self.memory)) != state.memory:
            log.emit(e.MemoryEdited(memory=tuple(self.memory)))

    def add_reflection(self, reflection: Reflection) -> None:
        """Record the reflector's lesson on the newest trial, and put it into memory."""
        state, memory = self._log.state, self.memory
        for id_, draft in state.drafts.items():
            if draft.strip() and not is_test_id(id_):
                write(memory, id_, draft)  # This pins the entry, so the window cannot drop it.
        rejected = state.trials[-1].reflection
        if reflection.text and rejected and rejected in memory:
            memory.remove(rejected)  # The person asked for another, and had not edited this one.
        is_repeat = reflection.text in texts(memory) and not state.strategy.as_published
        if reflection.text and state.strategy.remembers and not is_repeat:
            memory.append(reflection)
        self._log.emit(e.Reflected(reflection=reflection, memory=tuple(memory)))

    def load(self, entries: Iterable[Reflection], size: int | None = None) -> None:
        """Replace memory without recording an edit, as a new run and a replay do."""
        entries = list(entries)
        if size is not None:
            self.memory.size = size
        self.memory[:] = entries

    def add_hints(self, recalled: Iterable[Reflection], hints: Iterable[str]) -> None:
        """Put recalled entries at the start of memory, and --remember's hints at the end."""
        memory = self.memory
        memory[:0] = [entry for entry in recalled if entry.text not in texts(memory)]
        memory.extend([text for text in dict.fromkeys(hints) if text not in texts(memory)])

    def keep_persons_entries(self, entries: Iterable[Reflection]) -> None:
        """Copy the person's own entries into memory, so that a fork does not lose them."""
        places = {entry.id: place for place, entry in enumerate(self.memory)}
        for entry in (entry for entry in entries if entry.author == "person"):
            if entry.id in places:
                self.memory[places[entry.id]] = entry
            elif entry.text not in texts(self.memory):
                self.memory.append(entry)

    def _record_draft(self, id_: str) -> None:
        self._unrecorded.discard(id_)
        if id_ in (drafts := self._log.state.drafts):
            self._log.emit(e.Typed(id=id_, text=drafts[id_]))
