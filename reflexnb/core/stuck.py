"""Detects that a run is stuck, and chooses what the next trial does differently."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from reflexnb.core.likeness import alike
from reflexnb.core.records import Reflection, Remedy, Task, Trial
from reflexnb.core.state import RunState

ADVICE = (
    "A hint of yours is probably worth more than another trial: write it in memory at a pause, or "
    "pass --remember."
)

_RECENT = 6


@dataclass(frozen=True, kw_only=True)
class AvailableRemedies:
    """What a stuck run can change, given its models."""

    temperature: float | None = None
    """A temperature above the actor's usual one, if the model takes one."""
    stronger_model: str = ""
    copies_its_code: bool = False
    """True for small models, which copy their failed code when shown it, in spite of any hint."""
    is_small: bool = False
    """Whether calls are spent by the kind of failure. See `policy`."""
    may_skip_reflection: bool = False
    """False if the person chose a reflector, or keeps reflections in a named memory."""


def symptom(trials: Sequence[Trial]) -> str:
    """Why the newest trial shows that the run is stuck; empty if it does not."""
    *earlier, last = trials[-_RECENT:]
    if last.verdict and last.verdict.measure is not None:
        same = (x for x in earlier if x.verdict and x.verdict.measure == last.verdict.measure)
        return next(
            (f"Trial {last.number} measured the same as trial {x.number}" for x in same), ""
        )
    if not last.verdict or last.verdict.passed:
        return ""
    significant_lines = _significant_lines(last)
    for other in earlier:
        if _significant_lines(other) == significant_lines:
            return f"Trial {last.number} repeated the attempt of trial {other.number}"
    scores = [trial.verdict.score for trial in trials if trial.verdict]
    if len(scores) > 1 and scores[-1] > max(scores[:-1]):
        return ""
    for other in earlier:
        if alike(str(other.reflection or ""), str(last.reflection or "")):
            return f"Trial {last.number} drew the same lesson as trial {other.number}"
    if len(scores) > 2 and scores[-2] <= max(scores[:-2]):
        return "The score has not risen for two trials"
    before = earlier[-1].verdict if earlier else None
    if before and before.checks and before.checks == last.verdict.checks:
        return f"Trial {last.number} failed just as trial {earlier[-1].number} did"
    return ""


def advice(state: RunState, available: AvailableRemedies) -> str:
    """A note asking for a hint, or "". Given once a run, after any stronger model has tried."""
    last_remedy = state.trials[-1].remedy or Remedy()
    can_escalate = available.stronger_model and not last_remedy.model
    already_given = any(ADVICE in note for note in state.notes)
    if (
        state.strategy.gets_unstuck
        and not (can_escalate or already_given)
        and symptom(state.trials)
    ):
        return f"It got stuck in trial {len(state.trials)}. {ADVICE}"
    return ""


def next_remedy(
    state: RunState, parent: int | None, memory: Sequence[Reflection], available: AvailableRemedies
) -> Remedy | None:
    """What the next trial does differently, if anything. It grows from trial `parent`."""
    sibling = next((trial for trial in state.trials if trial.parent == parent), None)
    if state.strategy.searches and sibling and available.temperature:
        found = f"Trial {sibling.number} grew from the same place"
        return Remedy(symptom=found, temperature=available.temperature)
    if not state.strategy.gets_unstuck or not state.trials:
        return None
    return remedy(state.trials, state.plan.task, memory, available)


def wrote_code(task: Task, trial: Trial) -> bool:
    """Whether the trial's attempt is code. The answer to a question may be computed."""
    return task.is_code or bool(trial.trajectory and trial.trajectory.is_code)


def remedy(
    trials: Sequence[Trial], task: Task, memory: Sequence[Reflection], available: AvailableRemedies
) -> Remedy | None:
    """The remedy for the next trial, which follows `trials` and will read `memory`."""
    found, last = symptom(trials), trials[-1].remedy or Remedy()
    escalated_to = available.stronger_model if last.model else ""
    if found and available.stronger_model and not escalated_to:
        return Remedy(symptom=found, model=available.stronger_model)

    # Hide failed code, since models copy it. Show failed answers and actions, so that the actor can
    # avoid them.
    fresh = Remedy(symptom=found, model=escalated_to, without_attempt=wrote_code(task, trials[-1]))
    hints = {entry.text for entry in memory if entry.author == "person"}
    has_new_hint = bool(hints - {entry.text for entry in trials[-1].memory})
    would_copy = available.copies_its_code and fresh.without_attempt and not escalated_to
    if hints and would_copy and not found:
        return replace(fresh, symptom="Small models copy their code in spite of a hint")
    if not found:
        return Remedy(model=escalated_to) if escalated_to else None
    if has_new_hint or (hints and fresh.without_attempt and not last.without_attempt):
        return fresh  # Try the hint once without the failed code before changing anything else.
    return replace(
        fresh, new_approach=True, temperature=None if escalated_to else available.temperature
    )


def _significant_lines(trial: Trial) -> list[str]:
    trajectory = trial.trajectory
    parts = (
        [*(step.action for step in trajectory.steps), trajectory.answer or trajectory.fault]
        if trajectory
        else []
    )
    lines = (line.rstrip() for part in parts for line in part.split("\n"))
    return [line for line in lines if line and not line.lstrip().startswith(("# ", "// "))]
