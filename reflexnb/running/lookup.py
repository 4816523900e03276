"""Finds the stored run, if any, that a request replays."""

import contextlib
import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from reflexnb.core.errors import StorageError, TaskError
from reflexnb.core.events import RunStarted
from reflexnb.core.memory import Memory
from reflexnb.core.records import Reflection, Task
from reflexnb.core.state import RunState
from reflexnb.journal import branches, lines
from reflexnb.journal.lines import Stored
from reflexnb.journal.store import Store
from reflexnb.kinds.parts.session import Session
from reflexnb.reading.options import OPTIONS
from reflexnb.reading.request import TaskRequest
from reflexnb.running.batch import BatchContext
from reflexnb.running.identity import JUDGED_AGAIN, KEYS, Keys, by_name
from reflexnb.running.input_keys import (
    identifying_inputs,
    identifying_server,
    inputs_of_released_run,
)
from reflexnb.running.released_keys import RELEASED_KEYS

_RUN_AS_CODE = ("tools", "actor", "reflector", "start_from")
_ONLY_PLAIN_TEXT = (
    "This stored run is from a release that searched only plain text. To search the PDF, Word, "
    "HTML and notebook files too, run it with --fresh."
)

# A run changes its world and whatever its tools write to, which changes the digests although the
# person edited nothing. This maps the digest after a run to the one before, so that running the
# cell again in this process still finds the run.
_digest_before_run: dict[str, str] = {}


class RunLookup:
    def __init__(self, request: TaskRequest, session: Session, batch: BatchContext | None) -> None:
        self._request, self._secrets = request, session.log.secrets
        self._options = {name: getattr(request.options, name) for name in request.typed}
        self._released_docs: dict[str, object] = {}
        self.notes: list[str] = []
        if session.documents and "docs" in self._options:
            self._options["docs"] = session.documents.identity
            self._released_docs["docs"] = session.documents.released_identity
        if "mcp" in self._options:
            self._options["mcp"] = list(map(identifying_server, request.options.mcp))
        self._reading, self._inputs = session.reading, identifying_inputs(session.reading)
        self.store = batch.store if batch else Store()
        digests = (batch.key, batch.key) if batch else self._digests()
        self.key, self.judge_digest = (_digest_before_run.get(each, each) for each in digests)
        self._is_standalone = not batch

    def stored_run(self) -> Stored | None:
        """The newest run with the current evaluator and world, or else the newest of all."""
        if self._is_standalone and not (self.store.folder / self.key).exists():
            self._adopt_released_runs()
        runs, named = self.store.runs_of(self.key), self._request.options.memory
        if self._is_standalone and self._options.keys() & JUDGED_AGAIN:
            runs = iter(sorted(runs, key=lambda x: x.state.plan.judge_digest != self.judge_digest))
        return branches.run_to_replay(runs, named)

    def earlier_solution(self, task: Task) -> RunState | None:
        """The newest solved run with this task's words and options, but other data or checks."""
        options = self._request.options
        if options.start_from is not None or not isinstance(options.actor, str | None):
            return None
        wanted = _apart_from_checks(self._secrets.scrub(self._request.stored_options()))
        for path in self.store.paths():
            if path.parent.name == self.key or _task_text(path) != hash(task.text):
                continue
            with contextlib.suppress(StorageError):
                state = lines.read(path).state
                best, plan = state.best and state.best.trajectory, state.plan
                is_code = best and (best.is_code or plan.task.is_code) and not state.start.repair
                is_same = (plan.task.text, plan.task.targets) == (task.text, task.targets)
                has_options = _apart_from_checks(state.start.options) == wanted
                if state.status == "solved" and is_code and is_same and has_options:
                    return state
        return None

    def starting_memory(self, memory: Memory) -> list[Reflection]:
        """A named memory without its recalled entries and this cell's own unpinned reflections."""
        runs = self.store.runs_of(self.key, skip_damaged=True) if memory else ()
        from_other_cells = branches.without_own(memory, runs)
        return [x for x in memory if not x.source and (x in from_other_cells or x.pinned)]

    def note_what_the_run_changed(self) -> None:
        if self._is_standalone and self._options.keys() & {*_RUN_AS_CODE, *JUDGED_AGAIN}:
            _digest_before_run.update(
                zip(self._digests(), (self.key, self.judge_digest), strict=True)
            )

    def _digests(self) -> tuple[str, str]:
        """The run's key, and the digest of the objects that the key leaves out."""
        text, checks = self._secrets.scrub((self._request.text, self._request.checks))
        key = self._key(KEYS, text, checks, by_name(self._options), self._inputs)
        judges = {name: self._options[name] for name in JUDGED_AGAIN if name in self._options}
        return key, self._key(KEYS, key, "", judges, {})

    def _key(
        self, keys: Keys, text: str, checks: str, options: dict[str, Any], inputs: dict[str, Any]
    ) -> str:
        try:
            return keys.of_cell(text, checks, options, inputs)
        except RecursionError:
            names = ", ".join([*self._reading.inputs, *options])
            raise TaskError(
                f"One of {names} is nested too deeply to be read. Flatten it, or name a part of it."
            ) from None

    def _adopt_released_runs(self) -> None:
        """Use the folder in which release 0.1.0 kept this cell's runs, if there is one."""
        wanted = self._secrets.scrub(_plain(self._request.text, self._request.checks))
        starts = [
            start
            for start in _released_starts(self.store)
            if self._secrets.scrub(_plain(start.text, start.checks)) == wanted
        ]
        cells = {start.key: start for start in starts}.values()
        options = self._options | self._released_docs
        keys = {
            self._key(RELEASED_KEYS, start.text, start.checks, options, inputs)
            for start in cells
            for inputs in inputs_of_released_run(
                start.plan.task, self._reading, self._request.variables
            )
        }
        found = [start for start in starts if start.key in keys]
        found += [start for start in starts if self._differs_only_in_its_judge(start)]
        if found:
            _digest_before_run[self.key] = found[0].key
            self.key = found[0].key
            if self._released_docs and self._released_docs["docs"] != self._options["docs"]:
                self.notes.append(_ONLY_PLAIN_TEXT)

    def _differs_only_in_its_judge(self, start: RunStarted) -> bool:
        """Whether a 0.1.0 run matches this request in all but its evaluator or world.

        The old key cannot be recomputed, so this is True only if the journal records everything
        else that went into it.
        """
        had_inputs = start.plan.task.inputs and not start.plan.task.checks
        others = by_name(self._options)
        names = [name for name in JUDGED_AGAIN if isinstance(others.get(name), list)]
        for name in names:
            del others[name]
        is_all_recorded = not had_inputs and all(map(_is_plain, others.values()))
        stored = self._secrets.scrub(self._request.stored_options())
        return (
            bool(names) and is_all_recorded and _identifying(start.options) == _identifying(stored)
        )


def _plain(*texts: str) -> list[str]:
    return [text.replace("\r\n", "\n").strip() for text in texts]


def _is_plain(value: object) -> bool:
    """Whether a journal records the value itself, and not just its name. A model is its name."""
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return isinstance(value, str | int | float) or hasattr(value, "complete")


def _identifying(options: dict[str, Any]) -> dict[str, Any]:
    return {name: v for name, v in options.items() if name in OPTIONS and OPTIONS[name].identifies}


def _apart_from_checks(options: dict[str, Any]) -> dict[str, Any]:
    return {k: v for k, v in _identifying(options).items() if k not in ("expect", "evaluator")}


@cache  # A journal's first line never changes.
def _task_text(path: Path) -> int | None:
    """A hash of the task's words, which is quick to read and small to keep."""
    try:
        with path.open("rb") as file:
            return hash(json.loads(file.readline())["plan"]["task"]["text"])
    except (OSError, ValueError, LookupError, TypeError):
        return None


def _released_starts(store: Store) -> Iterator[RunStarted]:
    """The first event of each run that release 0.1.0 stored, newest first."""
    return filter(None, map(_released_start, store.paths()))


@cache  # A journal's first line never changes.
def _released_start(path: Path) -> RunStarted | None:
    try:
        with path.open("rb") as file:
            line = file.readline()
        start = None if b'"judge_digest":"' in line else lines.decode(line, path)
    except (OSError, ValueError, LookupError, TypeError, StorageError):
        return None
    return start if isinstance(start, RunStarted) else None
