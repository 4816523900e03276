"""Reads the question files of other harnesses, which are tables with columns of other names."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from reflexnb.evaluators.answers.published import WholeNumber
from reflexnb.experiments.tasks import promptfoo
from reflexnb.experiments.tasks.case import Case
from reflexnb.experiments.tasks.cell_values import written_list
from reflexnb.experiments.tasks.columns import Columns
from reflexnb.experiments.tasks.own import own_cases, pairs_of
from reflexnb.experiments.tasks.rows import Row, TableRow

_INSPECT = {"task": "input", "expect": "target"}
_PROBLEMS = {"task": "problem", "expect": "answer"}  # AIME, MATH-500
_LAYOUTS = (
    {"task": "input", "expect": "ideal"},  # OpenAI evals
    _INSPECT,
    _PROBLEMS,
    {"task": "question", "expect": "answer", "choices": "choices"},
    {"task": "question", "expect": "answer", "choices": "options"},  # MMLU-Pro
)


def header_rank(names: Iterable[object]) -> int:
    """Like `Columns.rank`, for a sheet that has no column called task."""
    names = list(names)
    return len(names) if _layout_of(names) or promptfoo.is_its_header(names) else 0


def table_cases(rows: Sequence[Row], name: str, columns: Columns, judged: bool) -> list[Case]:
    """The tasks of a person's own table, or of another harness's."""
    names = list(dict.fromkeys(each for row in rows[:100] for each, _ in pairs_of(row)))
    if promptfoo.is_its_header(names):
        return promptfoo.promptfoo_cases(rows, names, name, columns, judged)
    layout = _layout_of(names)
    if layout and not columns.rank(names) and not columns.mapped.keys() & layout.keys():
        columns = Columns({**layout, **columns.mapped})
    if layout is _INSPECT:
        rows = [_with_choices_split(row) for row in rows]
    cases = own_cases(rows, name, columns, judged)
    is_maths = layout is _PROBLEMS or re.search(r"(?<![a-z])aime(?![a-z])", name.lower())
    answers = [answer for case in cases for answer in case.answers]
    if is_maths and all(re.fullmatch(r"-?[0-9]+", answer) for answer in answers):
        return [_with_whole_numbers(case) for case in cases]
    return cases


def _layout_of(names: Sequence[object]) -> Mapping[str, str] | None:
    return next((x for x in _LAYOUTS if {*x} <= {*map(Columns(x).ours, names)}), None)


def _with_choices_split(row: Row) -> Row:
    """Inspect splits a text of choices at its commas, or else at its spaces."""

    def split(name: object, value: object) -> object:
        if name != "choices" or not isinstance(value, str) or written_list(value):
            return value
        return value.split(",") if "," in value else value.split()

    pairs = [(name, split(name, value)) for name, value in pairs_of(row)]
    return replace(row, values=TableRow(pairs) if isinstance(row.values, TableRow) else dict(pairs))


def _with_whole_numbers(case: Case) -> Case:
    answers = {"expect": tuple(map(WholeNumber, case.answers))} if case.answers else {}
    return replace(case, options={**case.options, **answers})
