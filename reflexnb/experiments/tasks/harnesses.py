"""Reads the question files of other harnesses, which are tables with columns of other names."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from reflexnb.core.errors import TaskError
from reflexnb.evaluators.answers.published import WholeNumber
from reflexnb.experiments.tasks import promptfoo
from reflexnb.experiments.tasks.case import Case
from reflexnb.experiments.tasks.columns import Columns
from reflexnb.experiments.tasks.multiple_choice import in_one_shape, lettered_columns
from reflexnb.experiments.tasks.own import own_cases, pairs_of
from reflexnb.experiments.tasks.rows import Row

_INSPECT = {"task": "input", "expect": "target"}
_PROBLEMS = {"task": "problem", "expect": "answer"}  # AIME, MATH-500
_LAYOUTS = (
    {"task": "input", "expect": "ideal"},  # OpenAI evals
    _INSPECT,
    _PROBLEMS,
    {"task": "question", "expect": "answer", "choices": "choices"},  # MMLU
    {"task": "question", "expect": "answerKey", "choices": "choices"},  # ARC
    {"task": "question", "expect": "answer", "choices": "options"},  # MMLU-Pro
)


def header_rank(names: Iterable[object]) -> int:
    """Like `Columns.rank`, for a sheet that has no column called task."""
    names = list(names)
    return len(names) if _layout_of(names) or promptfoo.is_its_header(names) else 0


def refuse_original_mmlu(first_row: Sequence[object], name: str) -> None:
    """MMLU's authors published CSV files that have no header."""
    if len(first_row) == 6 and first_row[-1] in ("A", "B", "C", "D"):
        raise TaskError(
            f"{name} has no header. If it is one of MMLU's files, add the first line "
            "question,A,B,C,D,answer."
        )


def table_cases(rows: Sequence[Row], name: str, columns: Columns, judged: bool) -> list[Case]:
    """The tasks of a person's own table, or of another harness's."""
    names = list(dict.fromkeys(each for row in rows[:100] for each, _ in pairs_of(row)))
    if promptfoo.is_its_header(names):
        return promptfoo.promptfoo_cases(rows, names, name, columns, judged)
    layout = _layout_of(names)
    if layout and not columns.rank(names) and not columns.mapped.keys() & layout.keys():
        columns = Columns({**layout, **columns.mapped})
    by_letter = False
    if layout and columns.ours(layout["task"]) == "task":
        rows, by_letter = in_one_shape(rows, names, columns, is_inspect=layout is _INSPECT)
    cases = own_cases(rows, name, columns, judged, by_letter=by_letter)
    is_maths = layout is _PROBLEMS or re.search(r"(?<![a-z])aime(?![a-z])", name.lower())
    answers = [answer for case in cases for answer in case.answers]
    if is_maths and all(re.fullmatch(r"-?[0-9]+", answer) for answer in answers):
        return [_with_whole_numbers(case) for case in cases]
    return cases


def _layout_of(names: Sequence[object]) -> Mapping[str, str] | None:
    names = [*names, "choices"] if lettered_columns(names) else names
    return next((x for x in _LAYOUTS if {*x} <= {*map(Columns(x).ours, names)}), None)


def _with_whole_numbers(case: Case) -> Case:
    answers = {"expect": tuple(map(WholeNumber, case.answers))} if case.answers else {}
    return replace(case, options={**case.options, **answers})
