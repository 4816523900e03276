"""What a teacher wants to know of one run."""

from dataclasses import dataclass

from reflexnb.core.memory import texts
from reflexnb.core.records import Status, Verdict
from reflexnb.core.state import RunState
from reflexnb.journal.recall import did_better

COLUMNS = (
    "notebook", "task", "status", "checked", "trials", "own_reflections", "helped",
    "reflections", "failing",
)  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class Work:
    notebook: str
    run_id: str
    task: str
    status: Status
    checked: bool
    trials: int
    reflections: dict[str, bool | None]
    """The student's own, each with whether it helped. None if no finished trial read it."""
    ever_failed: list[str]
    failing: list[str]
    """The checks that the best trial failed."""

    @property
    def row(self) -> list[object]:
        return [
            self.notebook,
            self.task,
            self.status,
            self.checked,
            self.trials,
            len(self.reflections),
            any(self.reflections.values()),
            "\n".join(self.reflections),
            "\n".join(self.failing),
        ]


def work_in(notebook: str, run: RunState) -> Work:
    own = [
        entry.text
        for entry in run.history.values()
        if entry.author == "person" and not (entry.example or entry.source)
    ]
    world = run.start.options.get("env")  # Tasks in different worlds often have the same words.
    return Work(
        notebook=notebook,
        run_id=run.id,
        task=run.plan.task.text.strip() + (f" (--env {world})" if world else ""),
        status=run.status,
        checked=run.checked,
        trials=run.judged_trials,
        reflections={text: _helped(text, run) for text in own},
        ever_failed=_failed(*(trial.verdict for trial in run.trials), run.hidden),
        failing=_failed(run.best.verdict if run.best else None, run.hidden),
    )


def _helped(text: str, run: RunState) -> bool | None:
    """Only the first trial that read it counts, since later ones have other reflections too."""
    readers = (trial for trial in run.trials if trial.verdict and text in texts(trial.memory))
    return next((did_better(trial, run) for trial in readers), None)


def _failed(*verdicts: Verdict | None) -> list[str]:
    checks = (check for verdict in verdicts if verdict for check in verdict.checks)
    return list(dict.fromkeys(x.check for x in checks if not (x.passed or x.disputed)))
