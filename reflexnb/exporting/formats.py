"""The formats of `Run.export` that tell a run's story: a page, a notebook, and a line a trial."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from html import escape

from reflexnb.core.events import Event
from reflexnb.core.records import Trajectory, Trial
from reflexnb.core.state import RunState
from reflexnb.views import bundle, html, summary

_PAGE = """\
<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>{title}</title>
<body style="font-family:system-ui,sans-serif;max-width:60rem;margin:2rem auto;padding:0 1rem">
<main>
<p style="white-space:pre-wrap;overflow-wrap:anywhere">{task}</p>
{run}
</main>
</body>
</html>
"""


def trial_row(trial: Trial) -> dict[str, object]:
    verdict = trial.verdict
    return {
        "trial": trial.number,
        "passed": verdict and verdict.passed,
        "score": verdict and verdict.score,
        "feedback": verdict and verdict.feedback,
        "answer": trial.trajectory and trial.trajectory.answer,
        "reflection": trial.reflection and trial.reflection.text,
        "calls": trial.usage.total("calls"),
        "tokens": trial.usage.total("tokens"),
        "cost": trial.usage.cost,
    }


def _page(events: Sequence[Event], state: RunState) -> str:
    """A page has no cell above the run, so it begins with the task."""
    return _PAGE.format(
        title=escape(summary.title(state)),
        task=escape(state.plan.task.text),
        run=html.render(state, unfolded=True),
    )


def _notebook(events: Sequence[Event], state: RunState) -> str:
    import nbformat

    return f"{nbformat.writes(bundle.as_notebook(events, state))}\n"


def _lines(events: Sequence[Event], state: RunState) -> str:
    about = {"run": state.id, "task": state.plan.task.text}
    rows = (about | trial_row(trial) | _details(trial) for trial in state.trials)
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def _details(trial: Trial) -> dict[str, object]:
    attempt, verdict = trial.trajectory or Trajectory(answer=""), trial.verdict
    return {
        "parent": trial.parent,
        "memory": [entry.text for entry in trial.memory],
        "steps": [asdict(step) for step in attempt.steps],
        "result": attempt.result,
        "evaluator": verdict and verdict.source,
        "checks": [asdict(check) for check in (verdict.checks if verdict else ())],
        "measure": verdict and verdict.measure,
    }


STORIES: dict[str, Callable[[Sequence[Event], RunState], str]] = {
    ".html": _page,
    ".ipynb": _notebook,
    ".jsonl": _lines,
}
