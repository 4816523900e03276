"""A run as HTML that needs no script, style sheet or kernel.

Styles are inline because untrusted notebooks lose <style>. Text takes the page's own colour, and
verdicts bring their own background, so both are legible on any theme. Styled elements are kept few,
because JupyterLab parses every one when it opens a notebook, even if it shows the extension's view.
"""

import re
import textwrap
from collections.abc import Iterable
from dataclasses import replace
from html import escape

from reflexnb.core.memory import texts
from reflexnb.core.records import Reflection, Task, Trajectory, Trial, Verdict
from reflexnb.core.state import RunState
from reflexnb.views import summary

_LINE = "1px solid rgba(128,128,128,0.4)"
_SECTION = f"border-left:{_LINE};margin-top:6px;padding-left:10px"
_GREEN, _AMBER, _RED, _GREY = "#1a6b32", "#7a5200", "#b3261e", "#575f69"
_TEXT = "padding:0;color:inherit;background:none;white-space:pre-wrap"
_BLOCK = f"{_TEXT};margin:0;word-break:normal;font-family:monospace"


def render(state: RunState, ending_below: bool = False, unfolded: bool = False) -> str:
    colour = {"solved": _GREEN, "unsolved": _RED, "error": _RED}.get(state.status, _GREY)
    colour = _AMBER if state.status == "solved" and not state.checked else colour
    parts = [
        f'<b style="font-size:1.15em">{_literal(summary.title(state))}</b> ',
        _badge(summary.outcome(state), colour),
        f" {_badge('Replay', _GREY)}" if state.replayed else "",
    ]
    unsent = _step("Typed, and not sent", _prose("\n".join(state.unsent)))
    if state.status == "solved" and not state.was_steered:
        parts += [f" {_literal(summary.how_solved(state))}", *_notes(state), unsent]
        story = _details("Show trials", _story(state, True), is_open=unfolded)
        parts += [_solution(state, ending_below), story]
    else:
        reason = state.end.reason if state.end and not ending_below else ""
        parts += [_prose(reason), *_notes(state), unsent, _story(state)]
    flow = "line-height:1.5;overflow-wrap:anywhere"
    frame = f"width:100%;box-sizing:border-box;border:{_LINE};border-radius:8px;padding:8px 12px"
    return (
        f'<div class="reflexnb-run tex2jax_ignore mathjax_ignore" style="{flow};{frame}">'
        f"{''.join(parts)}</div>"
    )


def _notes(state: RunState) -> list[str]:
    return [_prose(f"Note: {note}") for note in state.notes]


def _solution(state: RunState, ending_below: bool) -> str:
    """What a folded run shows: the answer that passed, and what it gave or changed."""
    best = state.best
    assert best
    assert best.trajectory
    assert best.verdict
    attempt = best.trajectory
    # A cell shows a computed result beneath the run. An edit's answer is the whole new file.
    outputs = "" if ending_below and attempt.result else _outputs(attempt)
    answer = "" if _is_file_edit(best) else attempt.answer
    changes = best.verdict.changes if best.verdict.changes != answer else ""
    return _code(answer) + _code(changes) + outputs + _prose(best.verdict.comparison)


def _story(state: RunState, shows_solution_above: bool = False) -> str:
    best = state.best or (state.trials[-1] if state.trials else None)
    parts = [
        _prose(f"{summary.setting(state)}\n{summary.spent_in_all(state)}"),
    ]
    for trial in state.trials:
        is_code = state.plan.task.is_code and not _is_file_edit(trial)
        is_above = shows_solution_above and trial is best and is_code
        parts.append(_trial(_without_answer(trial) if is_above else trial, state, trial is best))
    if hidden := state.hidden:
        badge = _badge("passed", _GREEN) if hidden.passed else _badge("failed", _RED)
        heading = f"<b>{summary.hidden_heading(state)}</b> {badge}"
        parts.append(_details(heading, _verdict(hidden), is_open=not hidden.passed))
    if state.history:
        memory = state.to_memory()
        gone = (old for old in state.history.values() if old.text not in texts(memory))
        history = _step("No longer in memory", _memory(gone))
        parts.append(_details("<b>Memory</b>", _memory(memory) + history))
    costs = [f"{role}: {summary.spent(usage)}" for role, usage in state.usage_by_role.items()]
    about = _code(state.plan.task.text) + _prose("\n".join([summary.found(state), *costs]))
    parts.append(_details("<b>Task and cost</b>", about))
    return "".join(parts)


def _is_file_edit(trial: Trial) -> bool:
    return bool(trial.verdict and trial.verdict.changes.startswith("--- "))


def _without_answer(trial: Trial) -> Trial:
    assert trial.trajectory
    return replace(trial, trajectory=replace(trial.trajectory, answer="(the solution above)"))


def _trial(trial: Trial, state: RunState, is_open: bool) -> str:
    steps = [
        _prose(summary.remedy(trial.remedy)),
        _step("Memory that it read", _prose("\n".join(summary.memory_read(trial, state)))),
    ]
    steps += map(_prose, summary.ablations(state, trial))
    if trial.trajectory:
        steps.append(_step("Actor", _trajectory(trial.trajectory, state.plan.task)))
    steps.append(_step("Changes", _code(summary.shown_changes(trial))))
    if trial.verdict:
        source = trial.verdict.source
        source = escape(source) if re.fullmatch(r"[\w ',-]*", source) else _literal(source)
        steps.append(_step(f"Evaluator: {source}", _verdict(trial.verdict)))
    if trial.reflection:
        steps.append(_step("Reflector", _prose(trial.reflection.text or "(no lesson)")))
    colour = _GREY if not trial.verdict else _GREEN if trial.verdict.passed else _RED
    heading = f"<b>{summary.name(trial)}</b> {_badge(summary.mark(trial), colour)}"
    return _details(heading, "".join(steps), is_open)


def _trajectory(trajectory: Trajectory, task: Task) -> str:
    steps = (
        f'<div style="margin-top:4px">{_prose(step.thought)}<b>{_literal(f"> {step.action}")}</b>'
        f'<div style="padding-left:14px">{_prose(step.observation)}</div></div>'
        for step in trajectory.steps
    )
    answer = _code(summary.shown_answer(trajectory, task))
    printed = _step("It printed", _code(trajectory.output))
    return "".join([_prose(trajectory.opening), *steps, answer, printed, _outputs(trajectory)])


def _outputs(trajectory: Trajectory) -> str:
    figures = (
        f'<img alt="A figure that the code drew" style="max-width:100%" '
        f'src="data:image/png;base64,{escape(figure)}">'
        for figure in trajectory.figures
    )
    return _step("Result", _code(trajectory.result)) + "".join(figures)


def _verdict(verdict: Verdict) -> str:
    """The checks, with their results in a column at the left, and then any other feedback."""
    rows = []
    for check in verdict.checks:
        sign = {"passed": "✓", "failed": "✗"}.get(word := summary.check_word(check), "?")
        notes = textwrap.indent(summary.check_notes(check), "  ")
        text = "\n".join(filter(None, [check.check, notes])).replace("\n", "\n" + " " * 11)
        rows.append(f"<b>{sign} {word:9}</b>{escape(text)}")
    checks = f'<pre style="{_BLOCK}">{chr(10).join(rows)}</pre>' if rows else ""
    feedback = verdict.feedback if all(check.passed for check in verdict.checks) else ""
    return checks + _prose("\n".join(filter(None, [feedback, verdict.comparison])))


def _memory(memory: Iterable[Reflection]) -> str:
    return _prose("\n".join(f"• {entry.text} ({summary.byline(entry)})" for entry in memory))


def _details(heading: str, body: str, is_open: bool = False) -> str:
    return (
        f'<details{" open" * is_open} style="{_SECTION}"><summary>{heading}</summary>'
        f"{body}</details>"
    )


def _step(heading: str, body: str) -> str:
    return body and f"<div><b>{heading}</b></div>{body}"


def _badge(text: str, colour: str) -> str:
    style = (
        f"color:#fff;background-color:{colour};border-radius:10px;padding:1px 8px;font-size:0.9em"
    )
    return f'<span style="{style};white-space:nowrap">{escape(text)}</span>'


# MathJax skips <pre> and <code>, so all text from a person or a model goes inside one.
def _literal(text: str) -> str:
    return f'<code style="{_TEXT};font-family:inherit;font-size:inherit">{escape(text)}</code>'


def _prose(text: str) -> str:
    return text and f"<div>{_literal(text)}</div>"


def _code(text: str) -> str:
    box = "padding:6px 10px;background-color:rgba(128,128,128,0.12);font-family:monospace"
    style = f"color:inherit;white-space:pre-wrap;margin:0;word-break:normal;{box}"
    return text and f'<pre style="{style}">{escape(text)}</pre>'
