"""Forking a stored run at a trial, and choosing which of a cell's runs to replay."""

import contextlib
from collections.abc import Iterable
from dataclasses import replace
from itertools import takewhile

from reflexnb.core import events as e
from reflexnb.core.errors import OptionError
from reflexnb.core.memory import Memory, new_id, texts
from reflexnb.core.records import Reflection
from reflexnb.core.state import RunState, fold
from reflexnb.journal import files, lines
from reflexnb.journal.lines import Stored
from reflexnb.journal.store import Store, now


def trials_kept(state: RunState, trial: int) -> int:
    """How many trials a fork at `trial` keeps. A trial that passed is not kept, but redone."""
    if not isinstance(trial, int) or not 1 <= trial <= len(state.trials):
        raise OptionError(
            f"Run {state.id} has no trial {trial}. Choose one from 1 to {len(state.trials)}."
        )
    failed = takewhile(lambda each: each.verdict and not each.verdict.passed, state.trials[:trial])
    return sum(1 for _ in failed)


def fork(stored: Stored, trial: int) -> Stored:
    state = stored.state
    keep = trials_kept(state, trial)
    start = replace(state.start, id=new_id(), created=now(), parent=state.id, fork_trial=trial)
    events: list[e.Event] = [start]
    for event in stored.events[1:]:
        if isinstance(event, e.TrialStarted) and event.number > keep:
            break
        if isinstance(event, e.Continued):
            events.append(replace(event, plan=replace(event.plan, reopened=False)))
        elif not isinstance(event, e.RunEnded | e.HiddenJudged):
            events.append(event)
    if state.tests is not None and fold(events).tests not in (None, state.tests):
        events.append(e.TestsEdited(tests=state.tests, at=events[-1].at))
    events += left_behind(state, keep, events[-1].at)
    reason = f"Forked from run {state.id} at trial {trial}."
    events.append(e.Noted(message=reason, at=events[-1].at))
    events.append(
        e.RunEnded(status="stopped", cause="fork", reason="Resume it to go on.", at=events[-1].at)
    )
    with contextlib.suppress(OSError):  # Resuming it will warn that it cannot be saved.
        files.create(path := Store().path_for(start), events).close()
        return lines.read(path)
    return Stored(events=tuple(events))


def left_behind(parent: RunState, kept: int, at: float = 0.0) -> list[e.Event]:
    """A `BranchLeft` event with the parent's trials after the fork, without their figures."""
    trials = tuple(
        replace(
            trial,
            trajectory=replace(trial.trajectory, figures=()),
            verdict=replace(trial.verdict, figures=()),
        )
        for trial in parent.trials[kept:]
        if trial.trajectory and trial.verdict
    )
    return [e.BranchLeft(run=parent.id, trials=trials, at=at)] if trials else []


def earlier_fork(state: RunState, trial: int, hints: Iterable[str]) -> Stored | None:
    """The newest run made by this same fork request, or by a later replay of that fork."""
    family: dict[str, Stored] = {}
    for stored in reversed(list(Store().runs_of(state.start.key, skip_damaged=True))):
        start = stored.state.start
        if start.fork_trial == trial and start.parent in (state.id, *family):
            family[start.id] = stored
    with_hints = (
        s for s in reversed(family.values()) if set(hints) <= {t for _, t in s.state.history}
    )
    return next(with_hints, None)


def run_to_replay(runs: Iterable[Stored], memory: Memory | None) -> Stored | None:
    """The newest run of a cell that started from `memory`, ignoring the cell's own reflections."""
    if memory is not None:
        runs = list(runs)
        from_other_cells = texts(entry for entry in without_own(memory, runs) if not entry.source)
    for stored in runs:
        state = stored.state
        if (state.start.fork_trial and state.status != "solved") or _is_abandoned_edit(stored):
            continue  # An unsolved side branch must not replace the cell's solution.
        may_have_paid = state.usage.calls or state.usage.uncounted
        if not may_have_paid and not any(isinstance(x, e.EDITS) for x in stored.events):
            continue  # Nothing was paid for or typed.
        if memory is None or texts(memory) == texts(state.to_memory()):
            return stored
        if state.status == "solved" and _only_gained_later_lessons(memory, state):
            return stored
        remembered = state.start.options.get("remember", ())
        initial = texts(entry for entry in state.start.memory if not entry.source)
        started_with = [text for text in initial if text not in remembered]
        if started_with == [text for text in from_other_cells if text not in remembered]:
            return stored
    return None


def has_been_through(memory: Memory, state: RunState) -> bool:
    """Whether `memory`'s history includes every entry that the run ever held."""
    seen = {(entry.id, entry.text) for entry in memory.history}
    return bool(seen) and seen >= set(state.history)


def _only_gained_later_lessons(memory: Memory, state: RunState) -> bool:
    """Whether all that memory has gained since the run was written by a model or recalled.

    This happens on a second Run All, when later cells have added to a shared memory.
    """
    others = (entry for entry in memory if (entry.id, entry.text) not in state.history)
    return has_been_through(memory, state) and all(x.author == "model" or x.source for x in others)


def _is_abandoned_edit(stored: Stored) -> bool:
    """Whether the run is an edited replay that the person stopped before any model call."""
    state, since_fork = (
        stored.state,
        takewhile(lambda x: not isinstance(x, e.Continued), reversed(stored.events)),
    )
    stopped = state.end and state.end.cause == "person"
    return bool(state.start.parent and stopped) and not any(
        isinstance(x, e.ModelAsked) for x in since_fork
    )


def without_own(memory: Iterable[Reflection], runs: Iterable[Stored]) -> list[Reflection]:
    """Memory without the entries that these runs wrote. An entry that was edited since is kept."""
    states = [stored.state for stored in runs]
    initial = {entry.text for state in states for entry in state.start.memory}
    own = {text for state in states for _, text in state.history} - initial
    return [entry for entry in memory if entry.text not in own]
