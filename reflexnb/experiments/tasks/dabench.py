"""Reads DABench (Hu et al. 2024), questions about tables, from a folder as it is published."""

import re
from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

from reflexnb.core.errors import TaskError, did_you_mean
from reflexnb.experiments.tasks.case import Case
from reflexnb.experiments.tasks.dabench_grading import NAMED_ANSWER, matches_labels
from reflexnb.experiments.tasks.rows import Row
from reflexnb.experiments.tasks.task_files import file_rows

QUESTIONS, LABELS, TABLES = "da-dev-questions.jsonl", "da-dev-labels.jsonl", "da-dev-tables"
HOW_TO_GET = (
    "Clone https://github.com/InfiAgent/InfiAgent, and pass the path of its folder "
    "examples/DA-Agent/data."
)

_ONE_NUMBER = "numbers"
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_COUNTS = ("zero", "one", "two", "three", "four", "five", "six")
_PLACES = re.compile(rf"\b(\d|{'|'.join(_COUNTS)})[ -]decimal", re.IGNORECASE)
_TO_WHOLE = re.compile(r"nearest (whole|integer)", re.IGNORECASE)


def is_dabench(path: Path) -> bool:
    """Whether `path` is DABench's folder, or the file of its questions."""
    if path.is_file():
        return path.name == QUESTIONS
    return any((path / name).exists() for name in (QUESTIONS, LABELS, TABLES))


def dabench_cases(path: Path, mode: str) -> list[Case]:
    """One task for each question. A table is read only when a task that uses it is run."""
    if mode not in ("", _ONE_NUMBER):
        raise TaskError(
            f"DABench has no `:{mode}`.{did_you_mean(mode, [_ONE_NUMBER])} "
            f"`:{_ONE_NUMBER}` selects the questions whose label is one number."
        )
    folder = path.parent if path.is_file() else path
    questions, labels_by_id = _rows(folder / QUESTIONS), _labels(folder / LABELS)
    variables_for = cache(_variables)  # Questions about one table share it.
    cases = []
    for row in questions:
        id_ = _field(row, "id")
        if not (labels := labels_by_id.get(id_)):
            raise TaskError(
                f"{row.where}: question {id_} has no label in {LABELS}, so nothing could score "
                "it. Add its label, or remove the question."
            )
        first, *others = labels.values()
        if not mode or (_NUMBER.fullmatch(first) and not others):
            table = (folder / TABLES / _field(row, "file_name")).absolute()
            cases.append(_case(row, labels, partial(variables_for, table)))
    return cases


def _case(row: Row, labels: dict[str, str], variables: Callable[[], Mapping[str, Any]]) -> Case:
    question, constraints, form = (_field(row, n) for n in ("question", "constraints", "format"))
    # The names come from the format, so that nothing in the prompt depends on a label.
    names = list(dict.fromkeys(re.findall(r"@(\w+)\[", form)))
    if unasked := labels.keys() - set(names):
        raise TaskError(
            f"{row.where}: its label has the answer `{min(unasked)}`, which its `format` does not "
            f"ask for. Check that {LABELS} belongs with these questions."
        )
    paragraphs = f"The table is df. {question}", constraints, _result_wanted(form, names)
    text = "\n".join(filter(None, (" ".join(each.split()) for each in paragraphs)))
    graded = {name: labels.get(name) for name in names}
    return Case(
        id=f"DABench/{_field(row, 'id')}",
        text=text,
        hidden_checks=f"assert matches_labels(answer, {graded!r}, {_places_asked(text)})",
        options={"actor": "code"},
        variables=variables,
        where=row.where,
        published=True,
    )


def _result_wanted(form: str, names: list[str]) -> str:
    """The question's format in words, asking for a value in place of the text @name[value]."""
    form = form.strip().removeprefix("{").strip()
    if len(names) == 1:
        return "The result is one value: " + NAMED_ANSWER.sub(r"\2", form)
    return "The result is a dict with these keys: " + NAMED_ANSWER.sub(r"'\1': \2", form)


def _places_asked(text: str) -> list[int]:
    """Each number of decimal places to which the question says to round."""
    counts = (count.lower() for count in _PLACES.findall(text))
    places = {int(count) if count.isdecimal() else _COUNTS.index(count) for count in counts}
    return sorted(places | ({0} if _TO_WHOLE.search(text) else set()))


def _variables(table: Path) -> dict[str, Any]:
    try:
        import pandas as pd
    except ImportError:
        raise TaskError("DABench's tables need pandas. Run `pip install pandas`.") from None
    try:
        return {"df": pd.read_csv(table), "matches_labels": matches_labels}
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error).strip()
        raise TaskError(
            f"its table {table} cannot be read: {cause}. Copy it again from the publisher."
        ) from None


def _labels(file: Path) -> dict[str, dict[str, str]]:
    """Each question's labels by name. Of two with one name the last counts, as published."""
    found = {}
    for row in _rows(file):
        id_ = _field(row, "id")
        try:
            found[id_] = {name: label.strip() for name, label in row.values["common_answers"]}
        except (KeyError, TypeError, ValueError, AttributeError):
            raise TaskError(
                f"{row.where}: `common_answers` must be a list of names with their values, such "
                'as [["mean_fare", "34.65"]].'
            ) from None
    return found


def _rows(file: Path) -> list[Row]:
    if not file.exists():
        raise TaskError(f"{file} is missing, and DABench needs it. {HOW_TO_GET}")
    return file_rows(file, rank=lambda names: int("id" in names))


def _field(row: Row, name: str) -> str:
    value = row.values.get(name) if isinstance(row.values, Mapping) else None
    if not isinstance(value, str):
        raise TaskError(f"{row.where}: this DABench record has no `{name}`. Add it, as text.")
    return value
