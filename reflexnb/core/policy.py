"""How the default strategy spends a small model's calls on code, by the kind of failure.

Shown its failed code, a small model mostly copies it, and its reflection adds nothing to the
feedback. So the call goes to another attempt, which sees the code only where an error needs it.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum

from reflexnb.core import stuck
from reflexnb.core.records import BY_SANDBOX, Reflection, Remedy, Trial
from reflexnb.core.state import RunState

_EXCEPTION = re.compile(r"(?:^|: |^E +)(?:\w+\.)*(?!Assertion)\w+(?:Error|Exception)(?::|$)", re.M)
_ERRORS_TOLD = 3


class FailureKind(Enum):
    CRASH = "did not run to a result"
    WRONG_VALUE = "ran, and failed its checks"
    NO_ATTEMPT = "had no usable code"


def next_remedy(
    state: RunState,
    parent: int | None,
    memory: Sequence[Reflection],
    available: stuck.AvailableRemedies,
) -> Remedy | None:
    """What the next trial does differently, if anything. It grows from trial `parent`."""
    kind = _kind_to_act_on(state, memory, available)
    if not kind:
        return stuck.next_remedy(state, parent, memory, available)
    last, stuck_because = state.trials[-1], stuck.symptom(state.trials)
    why = stuck_because or f"Trial {last.number} {kind.value}"
    fresh = Remedy(symptom=why, without_attempt=True, temperature=available.temperature)
    if _failed_with_no_check(last):
        told = f"{why}, and only the error was passed on"
        remedy = replace(fresh, symptom=told, errors=_errors_without_code(state.trials))
        if not stuck_because:  # No check would catch the slips that a higher temperature brings.
            remedy = replace(remedy, temperature=None)
    elif kind is FailureKind.WRONG_VALUE or stuck_because:
        remedy = fresh
    else:
        remedy = Remedy(symptom=f"{why}, so this one was shown what went wrong, to repair it")
    if last.reflection:
        return remedy
    return replace(remedy, symptom=f"A small model's reflection was skipped. {remedy.symptom}")


def skips_reflection(
    state: RunState, memory: Sequence[Reflection], available: stuck.AvailableRemedies
) -> bool:
    """Whether a reflection on the newest trial is not worth its call, if nobody will edit it."""
    return available.may_skip_reflection and bool(_kind_to_act_on(state, memory, available))


def kind_of_failure(trial: Trial) -> FailureKind | None:
    """None if only a judge's or a person's words say what is wrong. Those must not be lost."""
    trajectory, verdict = trial.trajectory, trial.verdict
    if not trajectory or not verdict or verdict.passed:
        return None
    if trajectory.fault:
        return FailureKind.NO_ATTEMPT
    details = [x.detail for x in verdict.checks if not (x.passed or x.disputed)]
    if _failed_with_no_check(trial) or any(map(_EXCEPTION.search, details)):
        return FailureKind.CRASH
    return FailureKind.WRONG_VALUE if details else None


def _failed_with_no_check(trial: Trial) -> bool:
    """Whether the code crashed or gave no result, so that nothing could judge it."""
    return bool(trial.verdict and trial.verdict.source == BY_SANDBOX)


def _errors_without_code(trials: Sequence[Trial]) -> str:
    """Each error with its diagnosis. The indented lines quote the code, and would be copied."""
    failed = [x.verdict for x in trials if x.verdict and _failed_with_no_check(x)]
    lines = (line for verdict in failed[-_ERRORS_TOLD:] for line in verdict.feedback.split("\n"))
    return "\n".join(dict.fromkeys(line for line in lines if not line.startswith(" ")))


def _kind_to_act_on(
    state: RunState, memory: Sequence[Reflection], available: stuck.AvailableRemedies
) -> FailureKind | None:
    if not (available.is_small and state.strategy.gets_unstuck and state.trials):
        return None
    last = state.trials[-1]
    is_code = stuck.wrote_code(state.plan.task, last)
    has_hint = any(entry.author == "person" for entry in memory)
    escalates = available.stronger_model and (
        stuck.symptom(state.trials) or (last.remedy and last.remedy.model)
    )
    if not is_code or has_hint or escalates or state.plan.goal:
        return None
    return kind_of_failure(last)
