"""Writes a run's events as they happen. A replay writes nothing until it goes live."""

import contextlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import IO

from reflexnb.core import events as e
from reflexnb.core.log import Log
from reflexnb.core.memory import new_id
from reflexnb.core.records import Plan
from reflexnb.journal import files, lines
from reflexnb.journal.branches import left_behind
from reflexnb.journal.lines import Stored
from reflexnb.journal.store import Store, is_recording, now


class Recorder:
    def __init__(
        self,
        log: Log,
        plan: Plan,
        source: Stored | None,
        warn: Callable[[str], None],
        store: Store | None = None,
    ) -> None:
        self._log, self._plan, self._warn = log, plan, warn
        self._store = store or Store()
        self._replaying = source
        self._caught_up = False
        self._file: IO[bytes] | None = None
        self._path: Path | None = None
        self._size = 0
        self._failed = False
        log.record = self._record

    @property
    def stored(self) -> Stored:
        """The run as it is stored. If saving failed, the same events with no path."""
        if self._replaying:
            return self._replaying
        path = None if self._failed else self._path
        return Stored(events=tuple(self._log.events), path=path, size=self._size, whole=self._size)

    def catch_up(self) -> None:
        """Note that the replay has reached the journal's end, so new events are appended to it."""
        self._caught_up = True

    def fork(self, reason: str) -> None:
        """Go live in a new journal, and leave the replayed one unchanged."""
        parent, start = self._log.state.id, self._log.state.start
        forked = replace(start, id=new_id(), created=now(), parent=parent)
        self._log.events[0] = self._log.state.start = forked
        source, self._replaying = self._replaying, None
        self._create()
        self._go_live(forked.id, f"Forked from run {parent}: {reason}")
        for event in left_behind(source.state, self._judged_trials) if source else ():
            self._log.emit(event)

    def close(self) -> None:
        if self._file:
            with contextlib.suppress(OSError):
                self._size = self._file.tell()
                self._file.close()
            self._file = None

    @property
    def _judged_trials(self) -> int:
        return sum(1 for trial in self._log.state.trials if trial.verdict)

    def _record(self, event: e.Event) -> None:
        if self._replaying:
            if not self._caught_up or self._adds_nothing(event, self._replaying):
                return
            self._append_to(self._replaying)
        elif not self._path and isinstance(event, (e.TrialStarted, e.ModelAsked, *e.EDITS)):
            self._create()  # A run that fails before its first trial leaves no file.
        if self._file:
            try:
                files.append(self._file, event)
            except OSError as error:
                self._fail(error)

    def _adds_nothing(self, event: e.Event, source: Stored) -> bool:
        if isinstance(event, e.RunEnded):
            return event.status in ("stopped", "error") or event.status == source.state.status
        return isinstance(event, e.Noted)

    def _append_to(self, source: Stored) -> None:
        if source.path and is_recording(source.path):
            return self.fork("it is a recording, which stays as it is.")
        with contextlib.suppress(OSError):
            self._file = files.reopen(source)
        if not self._file:
            return self.fork("its journal is in use or cannot be added to.")
        self._replaying, self._path = None, source.path
        finished = self._judged_trials
        return self._go_live(
            self._log.state.id, f"Picked up with {finished} stored trial{'s' * (finished != 1)}."
        )

    def _go_live(self, id_: str, reason: str) -> None:
        self._log.emit(e.WentLive(id=id_))
        self._log.emit(e.Continued(plan=self._plan, reason=reason))

    def _create(self) -> None:
        self._path = self._store.path_for(self._log.state.start)
        try:
            self._file = files.create(self._path, self._log.events)
        except OSError as error:
            self._fail(error)

    def _fail(self, error: OSError) -> None:
        self.close()
        self._failed = True
        if isinstance(error, files.Unreadable):
            self._warn(f"The rest of this run is not being saved: {error.strerror}.")
            return
        self._warn(
            f"This run is not being saved: {lines.shown(self._store.folder)} cannot be written "
            f"({error.strerror or error}). Free some space, or set REFLEXNB_HOME to another folder."
        )
