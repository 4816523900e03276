"""Makes tasks of a person's own rows, which have the columns task, checks, expect and so on."""

import re
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from reflexnb.core.errors import TaskError
from reflexnb.experiments.tasks.case import Case
from reflexnb.experiments.tasks.cell_values import cell_texts, is_blank, written_list
from reflexnb.experiments.tasks.choices import with_choices
from reflexnb.experiments.tasks.columns import Columns
from reflexnb.experiments.tasks.messages import conversation_text, is_conversation
from reflexnb.experiments.tasks.rows import BadCell, Row, TableRow

_PANDAS_INDEX = ("index", "Unnamed: 0")


def own_cases(
    rows: Sequence[Row], name: str, columns: Columns, judged: bool, *, by_letter: bool = False
) -> list[Case]:
    """`judged` is True if an option, such as `evaluator`, gives every task an evaluator.

    `by_letter` is True if an answer is known to be a choice's letter, and not its text.
    """
    tabled = [row for row in rows if not isinstance(row.values, str)]
    records = {row.number: _record(row, columns) for row in tabled}
    present = {ours for record in records.values() for ours in record}
    theirs = list(dict.fromkeys(name for row in tabled[:100] for name, _ in pairs_of(row)))
    for ours in ["task", *columns.mapped] if tabled else ():
        if ours not in present:
            raise columns.missing(name, ours, theirs)
    judging = present - {"task", "id", "choices"}
    unread = _unread(tabled, columns)
    if unread and not judging and not judged:
        # One of them may hold the answers. Without it, only a model would judge each task.
        raise columns.missing(name, "expect", theirs, also=" or `checks`")
    cases: list[Case] = []
    for row in rows:
        record = records.get(row.number, {"task": row.values})
        record = {ours: value for ours, value in record.items() if not is_blank(value)}
        if record.keys() <= {"id"} and not _filled(row):
            continue
        case = _case(record, row, len(cases) + 1, by_letter)
        has_own = record.keys() & judging or re.search(r"\bassert|>>> ", case.text)
        if judging and row.number in records and not has_own and not judged:
            start = case.text[:40].partition("\n")[0]
            raise TaskError(
                f"{row.where}: `{start}` has no {' or '.join(sorted(judging))}, so "
                "nothing could judge it. Fill that in, or remove the row."
            )
        cases.append(case)
    if unread:
        warnings.warn(columns.unread(name, unread, present), stacklevel=1)
    _warn_of_lists([(row, records[row.number].get("expect")) for row in tabled])
    return cases


def _case(record: Mapping[str, Any], row: Row, number: int, by_letter: bool) -> Case:
    def texts(column: str) -> list[str]:
        value = record.get(column, [])
        if column in ("checks", "hidden_checks", "choices"):
            value = [] if isinstance(value, str) and value.strip() == "[]" else value
            value = written_list(value) or value
        return cell_texts(value, column, row.where)

    if "task" not in record:
        raise TaskError(f"{row.where}: there is no task. Fill it in, or remove the row.")
    if "expect" in record and (texts("checks") or texts("hidden_checks") or "env" in record):
        raise TaskError(
            f"{row.where}: it has an expected answer as well as checks or a world. Keep one: "
            "`expect` is for a question, and `checks` for code."
        )
    if is_conversation(record["task"]):
        record = {**record, "task": conversation_text(record["task"], row.where)}
    if not isinstance(record["task"], str | BadCell):
        raise TaskError(f"{row.where}: the task is {type(record['task']).__name__}, and not text.")
    text, answers = "".join(texts("task")), texts("expect")
    listed = cell_texts(_listed_answers(record.get("expect"), row), "expect", row.where)
    if choices := texts("choices"):
        text, answers = with_choices(text, choices, listed or answers, row.where, by_letter)
    else:
        answers = [*listed, *answers]  # The list itself may be the answer, as for str.split.
    options: dict[str, Any] = {"expect": tuple(answers)} if "expect" in record else {}
    if "env" in record:
        is_cell = isinstance(record["env"], str | BadCell)
        options["env"] = texts("env")[0] if is_cell else record["env"]
    return Case(
        id=" ".join(texts("id")) or str(number),
        text=text,
        checks="\n".join(texts("checks")),
        hidden_checks="\n".join(texts("hidden_checks")),
        options=options,
        where=row.where,
    )


def _listed_answers(expect: object, row: Row) -> Sequence[object]:
    """The answers in a table's cell such as `['a', 'b']`. `[1, 2]` is more likely one answer."""
    items = written_list(expect) if isinstance(row.values, TableRow) else []
    return items if all(isinstance(item, str) for item in items) else []


def _warn_of_lists(expected: Sequence[tuple[Row, object]]) -> None:
    """A list in a table's cell has two readings, so say which was taken."""
    first_of_each: dict[str, str] = {}
    for row, expect in expected:
        if isinstance(row.values, TableRow) and written_list(expect):
            taken = (
                "each of its items passes, as does the whole list"
                if _listed_answers(expect, row)
                else "only the whole list passes"
            )
            first_of_each.setdefault(taken, f"{row.where}: `expect` is {str(expect)[:40]}")
    for taken, found in first_of_each.items():
        warnings.warn(
            f"{found}. In that row and rows like it, {taken}. To choose, use JSON Lines, where a "
            "list is several answers and a string is one.",
            stacklevel=1,
        )


def _record(row: Row, columns: Columns) -> dict[str, Any]:
    """The row's values, under our names for their columns."""
    found: dict[str, Any] = {}
    for name, value in pairs_of(row):
        if (ours := columns.ours(name)) in found:
            raise TaskError(f"{row.where}: two columns are called `{name}`. Rename one.")
        found |= {ours: value} if ours else {}
    return found


def _unread(rows: Sequence[Row], columns: Columns) -> list[object]:
    names = dict.fromkeys(name for row in rows for name in _filled(row))
    return [name for name in names if not columns.ours(name)]


def _filled(row: Row) -> list[object]:
    """The columns in which the row has a value, apart from an index that pandas wrote."""
    return [
        name
        for place, (name, value) in enumerate(pairs_of(row))
        if not (
            is_blank(value) or (place == 0 and name in ("", *_PANDAS_INDEX) and _is_count(value))
        )
    ]


def _is_count(value: object) -> bool:
    return str(value).strip().isdecimal()


def pairs_of(row: Row) -> list[tuple[Any, Any]]:
    match row.values:
        case Mapping():
            return list(row.values.items())
        case str():
            return [("task", row.values)]
        case None:
            return []
        case TableRow():
            return row.values
    raise TaskError(
        f"{row.where}: a task is text, or a record such as "
        f'{{"task": "…", "expect": "…"}}, and not {type(row.values).__name__}. From pandas, use '
        'to_json(orient="records").'
    )
