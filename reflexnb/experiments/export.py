"""One row for each run, for a DataFrame or a spreadsheet."""

import copy
import json
from collections.abc import Iterator
from pathlib import Path

from reflexnb.core.errors import StorageError
from reflexnb.core.spreadsheets import csv_bytes
from reflexnb.experiments.design import Design, RunIndex
from reflexnb.experiments.journals import copy_of_run
from reflexnb.experiments.state import ExperimentState

COLUMNS = (
    "task", "strategy", "repeat", "status", "solved", "trials", "calls", "tokens", "cost",
    "oracle", "edited", "answer", "error", "checked", "question", "expected",
)  # fmt: skip


def rows(experiment: ExperimentState) -> Iterator[dict[str, object]]:
    design = experiment.design
    for index in (index for indexes in design.runs_by_task() for index in indexes):
        arm, outcome = design.arms[index.arm], experiment.outcomes.get(index)
        row: dict[str, object] = dict.fromkeys(COLUMNS)
        row |= {"task": design.cases[index.task].id, "strategy": arm.name}
        row |= {"repeat": index.repeat + 1, "oracle": design.uses_oracle(index)}
        row["question"], row["expected"] = _question_and_answer(design, index.task)
        row["status"] = outcome.status if outcome else "unfinished"
        if outcome:
            usage = arm.priced(outcome.points[-1].usage)
            row |= {measure: usage.total(measure) for measure in ("calls", "tokens", "cost")}
            row |= {"edited": outcome.edited, "error": outcome.error or None}
        if outcome and not outcome.error:
            row |= {"solved": outcome.solved, "trials": len(outcome.points)}
            row["checked"] = outcome.solved and not outcome.by_model
            row["answer"] = _answer(experiment, index)
        yield row


def write_csv(experiment: ExperimentState, path: Path) -> None:
    try:
        path.write_bytes(csv_bytes(COLUMNS, (row.values() for row in rows(experiment))))
    except OSError as error:
        raise StorageError(
            f"{path} cannot be written: {error.strerror}. Choose another place; the results are "
            "kept."
        ) from None


def _question_and_answer(design: Design, task: int) -> tuple[str, str | None]:
    """Several right answers are written as a list, which a task file reads back."""
    case, secrets = design.cases[task], copy.deepcopy(design.secrets)
    secrets.learn_from(case.text)
    answers = secrets.scrub(case.answers)
    expected = json.dumps(answers, ensure_ascii=False) if len(answers) > 1 else "".join(answers)
    return secrets.mask(design.facts[task].kind.reading.task.text).strip(), expected or None


def _answer(experiment: ExperimentState, index: RunIndex) -> str | None:
    stored = copy_of_run(experiment.design, index)
    best = stored and stored.state.best
    return best.trajectory.answer if best and best.trajectory else None
