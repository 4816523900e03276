"""Forking a stored run at a trial, and choosing which of a cell's runs to replay."""

import contextlib
from collections.abc import Iterable, Sequence
from dataclasses import replace

from reflexnb.core import events as e
from reflexnb.core.errors import OptionError
from reflexnb.core.memory import new_id, texts
from reflexnb.core.records import Reflection
from reflexnb.core.state import RunState
from reflexnb.journal import files, lines
from reflexnb.journal.lines import Stored
from reflexnb.journal.store import Store, now


def trials_kept(state: RunState, trial: int) -> int:
    """A fork goes on after its trial. Nothing follows one that passed, so that one is redone."""
    if not isinstance(trial, int) or not 1 <= trial <= len(state.trials):
        raise OptionError(
            f"Run {state.id} has no trial {trial}. Choose one from 1 to {len(state.trials)}."
        )
    verdict = state.trials[trial - 1].verdict
    return trial if verdict and not verdict.passed else trial - 1


def fork(stored: Stored, trial: int) -> Stored:
    state = stored.state
    keep = trials_kept(state, trial)
    start = replace(state.start, id=new_id(), created=now(), parent=state.id, fork_trial=trial)
    events: list[e.Event] = [start]
    for event in stored.events[1:]:
        if isinstance(event, e.TrialStarted) and event.number > keep:
            break
        if not isinstance(event, e.RunEnded | e.HiddenJudged):
            events.append(event)
    reason = f"Forked from run {state.id} at trial {trial}."
    events.append(e.Noted(message=reason, at=events[-1].at))
    events.append(
        e.RunEnded(status="stopped", cause="fork", reason="Resume it to go on.", at=events[-1].at)
    )
    with contextlib.suppress(OSError):  # Resuming it will warn that it cannot be saved.
        files.create(path := Store().path_for(start), events).close()
        return lines.read(path)
    return Stored(events=tuple(events))


def earlier_fork(state: RunState, trial: int) -> Stored | None:
    """The newest run that came of asking for this same fork, replays' forks of it included."""
    family: dict[str, Stored] = {}
    for stored in reversed(list(Store().runs_of(state.start.key, skip_damaged=True))):
        start = stored.state.start
        if start.fork_trial == trial and start.parent in (state.id, *family):
            family[start.id] = stored
    return next(reversed(family.values()), None)


def run_to_replay(runs: Iterable[Stored], memory: Sequence[Reflection] | None) -> Stored | None:
    """The newest run of a cell that started from `memory`, the cell's own reflections apart."""
    if memory is not None:
        runs = list(runs)
        foreign = texts(without_own(memory, runs))
    for stored in runs:
        state = stored.state
        if state.start.fork_trial and state.status != "solved":
            continue  # Trying a branch must not cost the cell its solution.
        if not state.usage.calls and not any(isinstance(x, e.EDITS) for x in stored.events):
            continue  # Nothing was paid for or typed.
        if memory is None or texts(memory) == texts(state.to_memory()):
            return stored
        remembered = state.start.options.get("remember", ())
        started_with = [text for text in texts(state.start.memory) if text not in remembered]
        if started_with == [text for text in foreign if text not in remembered]:
            return stored
    return None


def without_own(memory: Iterable[Reflection], runs: Iterable[Stored]) -> list[Reflection]:
    """Memory less what these runs wrote. What has been rewritten since is no longer theirs."""
    states = [stored.state for stored in runs]
    brought = {entry.text for state in states for entry in state.start.memory}
    own = {text for state in states for _, text in state.history} - brought
    return [entry for entry in memory if entry.text not in own]
