"""The short phrases that every view uses."""

from reflexnb.core.records import (
    BY_EXAMPLES,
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

_LONGEST_TITLE = 70


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def title(state: RunState) -> str:
    task = state.plan.task
    line = " ".join(task.text.split("\n")[0].split())
    if task.targets or len(line) <= _LONGEST_TITLE:
        return ", ".join(task.targets) or line
    head = line[: _LONGEST_TITLE - 1]
    whole_words = line[:_LONGEST_TITLE].rpartition(" ")[0]
    # Some scripts, such as Japanese, have no spaces to cut at.
    return f"{whole_words if len(whole_words) >= _LONGEST_TITLE // 2 else head}…"


def outcome(state: RunState) -> str:
    """The headline. It never says a plain "Solved" on a model's word alone."""
    if state.status == "solved" and (best := state.best) and best.verdict:
        disputed = sum(check.disputed for check in best.verdict.checks)
        doubts = [] if state.checked else ["only a model accepted it"]
        doubts += [f"it fails {count(disputed, 'disputed test')}"] if disputed else []
        solved = f"Solved in trial {best.number}"
        if best.verdict.measure is not None:
            solved = (
                f"Solved: the best of {count(state.judged_trials, 'trial')} is trial "
                f"{best.number}, at {best.verdict.measure:.4g}"
            )
        return solved + (f", but {' and '.join(doubts)}" if doubts else "")
    if state.status == "unsolved" and state.best and state.plan.is_judged_by_examples:
        return f"Best in trial {state.best.number}"
    word = {"running": "Unfinished", "error": "Error"}.get(state.status, state.status.title())
    return f"{word} after {count(state.judged_trials, 'trial')}"


def model_source(state: RunState) -> str:
    """Why this model acts. The plan's reason is about its own model, on the day that it ran."""
    if state.replayed:
        return "as recorded"
    escalated = any(x.remedy and x.remedy.model == state.model for x in state.trials)
    is_planned = state.model == state.plan.model
    return "from --escalate" if escalated and not is_planned else state.plan.model_reason


def how_solved(state: RunState) -> str:
    """What follows the headline of a folded run: who passed it, and what it cost."""
    plan, usage = state.plan, state.usage
    checks = len(plan.task.checks) + plan.hidden_checks
    judges = plan.judge.replace("your checks", f"your {count(checks, 'check')}")
    cost = f"{_counted(usage.calls, 'call', usage)} · {dollars(usage.cost)}"
    cost = f"When recorded: {cost}" if state.replayed else cost
    return f"judged by {judges} · {cost}" if state.checked else cost


def hidden_heading(state: RunState) -> str:
    return "Final score" if state.plan.is_judged_by_examples else "Hidden checks"


def setting(state: RunState) -> str:
    strategy = "" if state.plan.strategy == "reflexion" else f"strategy {state.plan.strategy}"
    model = f"{state.model} ({model_source(state)})"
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
    calls, tokens = _counted(usage.calls, "call", usage), _counted(usage.tokens, "token", usage)
    return f"{calls} · {tokens} · {dollars(usage.cost)}"


def _counted(number: int, noun: str, usage: Usage) -> str:
    if not usage.uncounted:
        return count(number, noun)
    return f"{count(number, noun)} + unknown" if number else f"{noun}s unknown"


def spent_in_all(state: RunState) -> str:
    if state.replayed:
        return f"Replay, with no model call. When recorded: {spent(state.usage)}"
    return spent(state.usage)


def mark(trial: Trial) -> str:
    verdict = trial.verdict
    if not verdict:
        return "unfinished"
    word = "passed" if verdict.passed else "failed"
    passed = sum(check.passed for check in verdict.checks)
    measure = "" if verdict.measure is None else f", {verdict.measure:.4g}"
    failed_elsewhere = not verdict.passed and passed == len(verdict.checks) > 0
    if failed_elsewhere:  # Another evaluator failed it, and "failed 5/5" would make no sense.
        return word
    if verdict.checks and verdict.source != BY_EXAMPLES:
        return f"{word} {passed}/{len(verdict.checks)}{measure}"
    if measure or verdict.score in (0, 1):
        return word + measure
    return f"{word}, score {verdict.score:.2f}"


def name(trial: Trial) -> str:
    """A trial's heading. It names the parent if that is not the previous trial."""
    if (trial.parent or 0) == trial.number - 1:
        return f"Trial {trial.number}"
    return (
        f"Trial {trial.number}, {f'from trial {trial.parent}' if trial.parent else 'a fresh start'}"
    )


def remedy(remedy: Remedy | None) -> str:
    if not remedy or not remedy.symptom:
        return ""
    changes = [
        f"was made by {remedy.model}" if remedy.model else "",
        "was not shown the failed code" * remedy.without_attempt,
        "was asked for a different approach" * remedy.new_approach,
        f"had a temperature of {remedy.temperature:g}" if remedy.temperature else "",
    ]
    *most, last = [change for change in changes if change] or [""]
    done = f"{', '.join(most)} and {last}" if most else last
    return f"{remedy.symptom}, so this one {done}." if done else f"{remedy.symptom}."


def ablation(trial: int, repeats: int, passed_with: int, passed_without: int) -> str:
    rough = " So few runs are only a rough guide." if repeats < 10 else ""
    return (
        f"With that reflection, trial {trial} passed {passed_with} of {count(repeats, 'time')}. "
        f"Without it, {passed_without} of {repeats}.{rough}"
    )


def ablations(state: RunState, trial: Trial) -> list[str]:
    texts = {entry.id: entry.text for entry in trial.memory}
    return [
        f"“{texts.get(x.reflection_id)}” "
        + ablation(x.trial, x.repeats, x.passed_with, x.passed_without)
        for x in state.ablations
        if x.trial == trial.number and x.repeats
    ]


def check_word(check: CheckResult) -> str:
    return "disputed" if check.disputed else "passed" if check.passed else "failed"


def check_notes(check: CheckResult) -> str:
    return "\n".join(filter(None, ["model-written" * (check.author == "model"), check.detail]))


def shown_answer(trajectory: Trajectory, task: Task) -> str:
    """The text to show as the attempt. For a question it is the whole reply, with the reasoning."""
    if task.is_code or trajectory.is_code:
        return trajectory.answer or trajectory.reply
    if trajectory.steps:
        return trajectory.answer and f"Answer: {trajectory.answer}"
    return trajectory.reply or trajectory.answer


def shown_changes(trial: Trial) -> str:
    """What the attempt changes. An edit's answer is already its diff, so that is not repeated."""
    changes = trial.verdict.changes if trial.verdict else ""
    return "" if trial.trajectory and trial.trajectory.answer == changes else changes


def step_lines(step: Step) -> list[str]:
    return [*filter(None, [step.thought]), f"> {step.action}", step.observation]


def memory_read(trial: Trial, state: RunState) -> list[str]:
    """The memory that a trial read. A reflection already shown above is referred to by trial."""
    above = {each.reflection for each in state.trials[: trial.number - 1]}
    return [
        f"• The reflection on trial {entry.trial}"
        if entry in above
        else f"• {entry.text} ({byline(entry)})"
        for entry in trial.memory
    ]


def byline(reflection: Reflection) -> str:
    if reflection.source:
        return f"{'yours' if reflection.author == 'person' else 'model'}, from {reflection.source}"
    if reflection.author == "model":
        who = f"model, trial {reflection.trial}"
    elif reflection.example:
        who = "example edit"
    else:
        who = "you, edited" if reflection.trial else "you"
    return f"{who}, pinned" if reflection.pinned else who
