"""The short phrases that every view uses."""

import textwrap

from reflexnb.core.records import (
    CheckResult,
    Reflection,
    Remedy,
    Step,
    Task,
    Trajectory,
    Trial,
    Usage,
)
from reflexnb.core.state import RunState


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def title(state: RunState) -> str:
    task = state.plan.task
    return ", ".join(task.targets) or textwrap.shorten(
        task.text.split("\n")[0], 70, placeholder="…"
    )


def outcome(state: RunState) -> str:
    if state.status == "solved" and state.best:
        return f"Solved in trial {state.best.number}"
    word = {"running": "Unfinished", "error": "Error"}.get(state.status, state.status.title())
    return f"{word} after {count(sum(1 for t in state.trials if t.verdict), 'trial')}"


def setting(state: RunState) -> str:
    strategy = "" if state.plan.strategy == "reflexion" else f"strategy {state.plan.strategy}"
    model = f"{state.model} ({state.plan.model_reason})"
    parts = [model, strategy, state.plan.sandbox, f"run {state.id}"]
    return " · ".join(part for part in parts if part)


def found(state: RunState) -> str:
    task, hidden = state.plan.task, state.plan.hidden_checks
    parts = [
        count(len(task.checks), "check") if task.checks else "",
        f"{hidden} hidden" if hidden else "",
        task.inputs and "inputs: " + ", ".join(each.name for each in task.inputs),
        task.targets and "targets: " + ", ".join(task.targets),
        f"judged by {state.plan.judge}",
    ]
    return " · ".join(part for part in parts if part)


def dollars(cost: float | None) -> str:
    if cost is None:
        return "price unknown"
    return f"${cost:.{2 if cost >= 1 else 4}f}" if cost else "$0"


def spent(usage: Usage) -> str:
    return f"{count(usage.calls, 'call')} · {count(usage.tokens, 'token')} · {dollars(usage.cost)}"


def spent_in_all(state: RunState) -> str:
    if state.replayed:
        return f"Replay, with no model call. When recorded: {spent(state.usage)}"
    return spent(state.usage)


def mark(trial: Trial) -> str:
    verdict = trial.verdict
    if not verdict:
        return "unfinished"
    word = "passed" if verdict.passed else "failed"
    if verdict.checks:
        return f"{word} {sum(check.passed for check in verdict.checks)}/{len(verdict.checks)}"
    return word if verdict.score in (0, 1) else f"{word}, score {verdict.score:.2f}"


def remedy(remedy: Remedy | None) -> str:
    if not remedy or not remedy.symptom:
        return ""
    changes = [
        f"was made by {remedy.model}" if remedy.model else "",
        "was not shown the failed code" * remedy.without_attempt,
        "was asked for a different approach" * remedy.new_approach,
        f"had a temperature of {remedy.temperature:g}" if remedy.temperature else "",
    ]
    done = ", and ".join(filter(None, changes))
    return f"{remedy.symptom}, so this one {done}." if done else f"{remedy.symptom}."


def check_word(check: CheckResult) -> str:
    return "disputed" if check.disputed else "passed" if check.passed else "failed"


def check_notes(check: CheckResult) -> str:
    return "\n".join(filter(None, ["model-written" * (check.author == "model"), check.detail]))


def shown_answer(trajectory: Trajectory, task: Task) -> str:
    """For a question, the working is part of the story."""
    if trajectory.steps:
        return trajectory.answer and f"Answer: {trajectory.answer}"
    whole = task.kind == "text"
    return (
        (trajectory.reply or trajectory.answer)
        if whole
        else (trajectory.answer or trajectory.reply)
    )


def step_lines(step: Step) -> list[str]:
    return [*filter(None, [step.thought]), f"> {step.action}", step.observation]


def byline(reflection: Reflection) -> str:
    if reflection.author == "model":
        who = f"model, trial {reflection.trial}"
    else:
        who = "you, edited" if reflection.trial else "you"
    return f"{who}, pinned" if reflection.pinned else who
