"""Noticing that a run is going round in circles, and choosing what the next trial changes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from reflexnb.core.records import Remedy, Task, Trial

ADVICE = (
    "It is stuck, and a hint of yours is probably worth more than another trial. Say what to do "
    "differently: in memory at a pause, or with --remember."
)

_ALIKE = 0.9
_RECENT = 6


@dataclass(frozen=True, kw_only=True)
class Means:
    """What this run's models allow."""

    temperature: float | None = None
    """One that is higher than the actor's usual."""
    stronger_model: str = ""


def symptom(trials: Sequence[Trial]) -> str:
    """Why the newest trial shows that the run is stuck; empty if it does not."""
    *earlier, last = trials[-_RECENT:]
    if not last.verdict or last.verdict.passed:
        return ""
    deeds = _deeds(last)
    for other in earlier:
        if _deeds(other) == deeds:
            return f"Trial {last.number} repeated the attempt of trial {other.number}"
    scores = [trial.verdict.score for trial in trials if trial.verdict]
    if len(scores) > 1 and scores[-1] > max(scores[:-1]):
        return ""
    for other in earlier:
        if _alike(str(other.reflection or ""), str(last.reflection or "")):
            return f"Trial {last.number} drew the same lesson as trial {other.number}"
    if len(scores) > 2 and scores[-2] <= max(scores[:-2]):
        return "The score has not risen for two trials"
    before = earlier[-1].verdict if earlier else None
    if before and before.checks and before.checks == last.verdict.checks:
        return f"Trial {last.number} failed just as trial {earlier[-1].number} did"
    return ""


def remedy(trials: Sequence[Trial], task: Task, means: Means, has_hint: bool) -> Remedy | None:
    """For the trial that follows these. `has_hint` says that a person has just written one."""
    if not trials:
        return None
    found, last = symptom(trials), trials[-1].remedy
    in_charge = means.stronger_model if last and last.model else ""
    if not found:
        return Remedy(model=in_charge) if in_charge else None
    if means.stronger_model and not in_charge:
        return Remedy(symptom=found, model=means.stronger_model)
    # A model that sees its failed code copies it. Failed answers and actions are what to avoid.
    fresh = Remedy(symptom=found, model=in_charge, without_attempt=task.kind == "code")
    if has_hint:
        return fresh  # The hint is the new approach, and should be followed closely.
    return replace(fresh, new_approach=True, temperature=None if in_charge else means.temperature)


def _deeds(trial: Trial) -> list[str]:
    did = trial.trajectory
    parts = [*(step.action for step in did.steps), did.answer or did.fault] if did else []
    lines = (line.rstrip() for part in parts for line in part.split("\n"))
    return [line for line in lines if line and not line.lstrip().startswith(("# ", "// "))]


def _alike(one: str, other: str) -> bool:
    words = one.lower().split(), other.lower().split()
    if not all(words):
        return False
    matcher = SequenceMatcher(None, *words, autojunk=False)
    return matcher.quick_ratio() >= _ALIKE and matcher.ratio() >= _ALIKE
