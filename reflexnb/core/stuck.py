"""Noticing that a run is going round in circles, and choosing what the next trial changes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from reflexnb.core.likeness import alike
from reflexnb.core.records import Reflection, Remedy, Task, Trial

ADVICE = (
    "A hint of yours is probably worth more than another trial: write it in memory at a pause, or "
    "pass --remember."
)

_RECENT = 6


@dataclass(frozen=True, kw_only=True)
class Means:
    """What this run's models allow."""

    temperature: float | None = None
    """One that is higher than the actor's usual."""
    stronger_model: str = ""
    copies_its_code: bool = False
    """Shown its failed code, the actor writes it out again whatever a hint says."""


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
        if alike(str(other.reflection or ""), str(last.reflection or "")):
            return f"Trial {last.number} drew the same lesson as trial {other.number}"
    if len(scores) > 2 and scores[-2] <= max(scores[:-2]):
        return "The score has not risen for two trials"
    before = earlier[-1].verdict if earlier else None
    if before and before.checks and before.checks == last.verdict.checks:
        return f"Trial {last.number} failed just as trial {earlier[-1].number} did"
    return ""


def remedy(
    trials: Sequence[Trial], task: Task, memory: Sequence[Reflection], means: Means
) -> Remedy | None:
    """For the trial that follows these, and reads `memory`."""
    found, last = symptom(trials), trials[-1].remedy or Remedy()
    in_charge = means.stronger_model if last.model else ""
    if found and means.stronger_model and not in_charge:
        return Remedy(symptom=found, model=means.stronger_model)

    # Failed code gets copied. Failed answers and actions stay, since they are what to avoid.
    fresh = Remedy(symptom=found, model=in_charge, without_attempt=task.kind == "code")
    hints = {entry.text for entry in memory if entry.author == "person"}
    has_new_hint = bool(hints - {entry.text for entry in trials[-1].memory})
    would_copy = means.copies_its_code and fresh.without_attempt and not in_charge
    if hints and would_copy and not found:
        return replace(fresh, symptom="Small models copy their code in spite of a hint")
    if not found:
        return Remedy(model=in_charge) if in_charge else None
    if has_new_hint or (hints and fresh.without_attempt and not last.without_attempt):
        return fresh  # A hint is the new approach, and gets one clear run.
    return replace(fresh, new_approach=True, temperature=None if in_charge else means.temperature)


def _deeds(trial: Trial) -> list[str]:
    did = trial.trajectory
    parts = [*(step.action for step in did.steps), did.answer or did.fault] if did else []
    lines = (line.rstrip() for part in parts for line in part.split("\n"))
    return [line for line in lines if line and not line.lstrip().startswith(("# ", "// "))]
