"""Gives another harness's multiple-choice rows one shape: a list of choices, and a letter."""

import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from string import ascii_uppercase
from typing import Any

from reflexnb.core.errors import TaskError
from reflexnb.experiments.tasks.cell_values import cell_texts, is_blank, items_of, written_list
from reflexnb.experiments.tasks.columns import Columns
from reflexnb.experiments.tasks.own import pairs_of
from reflexnb.experiments.tasks.rows import Row, TableRow

_INDEX = re.compile(r"([0-9]{1,9})(\.0*)?")  # pandas writes 1 as 1.0 if the column has a gap.


@dataclass(frozen=True)
class _Question:
    row: Row
    choices: list[str]
    answers: list[str]
    other_cells: list[tuple[Any, Any]]

    @property
    def letters(self) -> list[str]:
        return list(ascii_uppercase[: len(self.choices)])


def lettered_columns(names: Iterable[object]) -> list[str]:
    """The columns A, B, C and so on, if the choices are in those."""
    present = {_upper(name) for name in names}
    letters = list(takewhile(present.__contains__, ascii_uppercase))
    return letters if len(letters) > 1 and not present & {"CHOICES", "OPTIONS"} else []


def in_one_shape(
    rows: Sequence[Row], names: Sequence[object], columns: Columns, is_inspect: bool
) -> tuple[list[Row], bool]:
    """The rows, and whether every answer is a letter. If so, none is taken for a choice's text."""
    letters = lettered_columns(names)
    questions = [_question(row, columns, letters, is_inspect) for row in rows]
    asked = [each for each in questions if each.choices and each.answers]
    if not is_inspect and _are_indexes(asked, "SUBJECT" in map(_upper, names)):
        questions = [_with_letters_for_indexes(each) for each in questions]
    are_letters = all({*map(_upper, x.answers)} <= {*x.letters} for x in questions if x.choices)
    return [_row(each, columns) for each in questions], are_letters


def _question(row: Row, columns: Columns, letters: list[str], is_inspect: bool) -> _Question:
    pairs = pairs_of(row)
    ours = {columns.ours(name): value for name, value in pairs}
    expect, choices = ours.get("expect"), ours.get("choices")
    answers = cell_texts(written_list(expect) or expect, "expect", row.where)
    if letters:
        by_name = {_upper(name): value for name, value in pairs}
        choices = [by_name.get(letter) for letter in letters]
    elif isinstance(choices, Mapping) and choices.keys() == {"text", "label"}:  # As in ARC.
        letter_of = dict(zip(map(str, items_of(choices["label"])), ascii_uppercase, strict=False))
        choices, answers = choices["text"], [letter_of.get(each, each) for each in answers]
    elif is_inspect and isinstance(choices, str) and not written_list(choices):
        choices = choices.split(",") if "," in choices else choices.split()
    others = [x for x in pairs if columns.ours(x[0]) != "choices" and _upper(x[0]) not in letters]
    return _Question(row, _texts(written_list(choices) or choices, row.where), answers, others)


def _texts(choices: object, where: str) -> list[str]:
    """An empty choice keeps its place, or those after it would get the wrong letters."""
    items = items_of(choices)
    while items and is_blank(items[-1]):
        items.pop()
    if any(map(is_blank, items)):
        warnings.warn(
            f'{where}: a choice is empty. pandas empties "None" and "N/A" unless it is given '
            "keep_default_na=False.",
            stacklevel=1,
        )
    return [" ".join(cell_texts(each, "choices", where)) or "(empty)" for each in items]


def _are_indexes(asked: Sequence[_Question], has_subject: bool) -> bool:
    """Numbers that are all among their rows' choices are those choices, except in MMLU itself."""
    if not (asked and all(_INDEX.fullmatch(x) for each in asked for x in each.answers)):
        return False
    if has_subject:
        return True
    if all({*each.answers} <= {*each.choices} for each in asked):
        return False
    warnings.warn(
        f"{asked[0].row.where}: `answer` is read as in MMLU, where 0 is the first choice. If yours "
        "counts from 1, give letters instead.",
        stacklevel=1,
    )
    return True


def _with_letters_for_indexes(question: _Question) -> _Question:
    indexes = [int(each.partition(".")[0]) for each in question.answers if _INDEX.fullmatch(each)]
    if any(index >= len(question.letters) for index in indexes):
        raise TaskError(
            f"{question.row.where}: `answer` is {max(indexes)}, and its {len(question.letters)} "
            "`choices` count from 0. Correct it, or give letters instead."
        )
    return replace(question, answers=[question.letters[n] for n in indexes] or question.answers)


def _row(question: _Question, columns: Columns) -> Row:
    row = question.row
    if not question.choices:
        return row
    pairs = [
        (name, question.answers if columns.ours(name) == "expect" else value)
        for name, value in question.other_cells
    ]
    pairs.append((columns.mapped.get("choices", "choices"), question.choices))
    return replace(row, values=TableRow(pairs) if isinstance(row.values, TableRow) else dict(pairs))


def _upper(name: object) -> str:
    return str(name).strip().upper()
