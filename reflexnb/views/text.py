"""A run as plain text."""

import re
import textwrap
from collections.abc import Iterable

from reflexnb.core.records import Reflection, Trial, Verdict
from reflexnb.core.state import RunState
from reflexnb.views import summary

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def inert(text: str) -> str:
    """Without the control characters that a terminal would obey."""
    return _CONTROL.sub("", text)


def render(state: RunState) -> str:
    lines = [
        f"{summary.title(state)}: {summary.outcome(state)}",
        summary.setting(state),
        summary.found(state),
        *(f"Note: {note}" for note in state.notes),
    ]
    for trial in state.trials:
        lines += ["", *_trial(trial)]
    if state.hidden:
        lines += ["", "Hidden checks", *verdict_lines(state.hidden)]
    if memory := state.to_memory():
        lines += ["", "Memory", *memory_lines(memory)]
    lines += ["", *([state.end.reason] if state.end and state.end.reason else [])]
    return inert("\n".join([*lines, summary.spent_in_all(state)]))


def verdict_lines(verdict: Verdict) -> list[str]:
    lines = []
    for check in verdict.checks:
        lines.append(_labelled("  pass  " if check.passed else "  FAIL  ", check.check))
        lines += [_indented(check.detail, 10)] if check.detail else []
    if not verdict.checks or all(check.passed for check in verdict.checks):
        lines += [_indented(verdict.feedback)] if verdict.feedback else []
    return lines + (["  It printed:", _indented(verdict.output, 4)] if verdict.output else [])


def memory_lines(memory: Iterable[Reflection]) -> list[str]:
    return [
        _labelled(f"  {number}. ", f"{entry.text} ({summary.byline(entry)})")
        for number, entry in enumerate(memory, 1)
    ]


def _trial(trial: Trial) -> list[str]:
    lines = [f"Trial {trial.number}: {summary.mark(trial)}"]
    if trial.memory:
        lines += ["Memory that it read", *memory_lines(trial.memory)]
    if trial.trajectory:
        lines += ["Actor", _indented(trial.trajectory.answer or trial.trajectory.reply)]
    if trial.verdict:
        lines += [f"Evaluator: {trial.verdict.source}", *verdict_lines(trial.verdict)]
    if trial.reflection:
        lines += ["Reflector", _indented(trial.reflection.text or "(no lesson)")]
    return lines


def _indented(text: str, by: int = 2) -> str:
    return textwrap.indent(text, " " * by)


def _labelled(label: str, text: str) -> str:
    return label + _indented(text, len(label)).lstrip()
