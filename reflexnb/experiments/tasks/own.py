"""A person's own tasks: from records with the columns task, checks, expect and so on."""

import json
import math
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from reflexnb.core.errors import OptionError, TaskError, did_you_mean
from reflexnb.experiments.tasks.case import Case
from reflexnb.experiments.tasks.rows import Cells, Row
from reflexnb.sandbox.names import parse

COLUMNS = ("task", "checks", "hidden_checks", "expect", "env", "id")

_SPREADSHEET_ERROR = re.compile(r"#(NAME\?|REF!|VALUE!|DIV/0!|N/A|NUM!|NULL!|ERROR!)")


class Columns:
    """Knows a column by its name, whatever its case and spacing, or by the person's mapping."""

    def __init__(self, mapped: Mapping[str, str] | None) -> None:
        if not isinstance(mapped or {}, Mapping):
            raise OptionError('`columns` maps ours to yours, as in columns={"task": "question"}.')
        self.mapped = dict(mapped or {})
        for ours, theirs in self.mapped.items():
            if ours not in COLUMNS:
                flipped = f" Did you mean {theirs}={ours}?" if theirs in COLUMNS else ""
                raise OptionError(
                    f"--columns: `{ours}` is not one of {', '.join(COLUMNS)}."
                    f"{flipped or did_you_mean(str(ours), COLUMNS)}"
                )
        self._ours = {name: name for name in COLUMNS if name not in self.mapped}
        self._ours |= {_plain(theirs): ours for ours, theirs in self.mapped.items()}

    def rank(self, names: Iterable[object]) -> int:
        known = self._known(names)
        return len(known) if "task" in known else 0

    def read(self, row: Row) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for name, value in _pairs(row):
            if (ours := self._ours.get(_plain(name))) in found:
                raise TaskError(f"{row.where}: two columns are called `{name}`. Rename one.")
            found |= {ours: value} if ours else {}
        return found

    def missing(
        self, where: str, ours: str, present: Sequence[object], also: str = ""
    ) -> TaskError:
        names, wanted = [str(name)[:30] for name in present], self.mapped.get(ours, ours)
        hint = did_you_mean(str(wanted), names, 0.7)
        needed = [ours]
        if ours == "task" and len(names) > 1 and not self._known(present) - {"id"}:
            needed.append("expect")  # Or that would be the next error.
        fix = self.mapped | dict.fromkeys(needed, "NAME")
        return TaskError(
            f"{where} has no column `{wanted}`{also}.{hint} It has: "
            f"{', '.join(names[:12]) or 'nothing'}. Name yours with "
            f"columns={json.dumps(fix, ensure_ascii=False, default=str)}, or --columns "
            f"{','.join(f'{name}={theirs}' for name, theirs in fix.items())}."
        )

    def _known(self, names: Iterable[object]) -> set[str]:
        return {self._ours[name] for name in map(_plain, names) if name in self._ours}


def own_cases(rows: Sequence[Row], name: str, columns: Columns, judged: bool) -> list[Case]:
    """`judged` says that an option gives every task an evaluator."""
    tabled = [row for row in rows if not isinstance(row.values, str)]
    records = {row.number: columns.read(row) for row in tabled}
    present = {ours for record in records.values() for ours in record}
    theirs = list(dict.fromkeys(name for row in tabled[:100] for name, _ in _pairs(row)))
    for ours in ["task", *columns.mapped] if tabled else ():
        if ours not in present:
            raise columns.missing(name, ours, theirs)
    judging = present - {"task", "id"}
    if tabled and not judging and not judged and len(theirs) > len(present):
        # Left unread, a column of answers would quietly give way to a model's opinion.
        raise columns.missing(name, "expect", theirs, also=" or `checks`")
    cases: list[Case] = []
    for row in rows:
        record = records.get(row.number, {"task": row.values})
        record = {ours: value for ours, value in record.items() if not _is_blank(value)}
        if record.keys() <= {"id"} and all(_is_blank(value) for _, value in _pairs(row)):
            continue
        case = _case(record, row, len(cases) + 1)
        has_own = record.keys() & judging or re.search(r"\bassert|>>> ", case.text)
        if judging and row.number in records and not has_own and not judged:
            raise TaskError(
                f"{row.where}: `{case.text[:40]}` has no {' or '.join(sorted(judging))}, so "
                "nothing could judge it. Fill that in, or remove the row."
            )
        cases.append(case)
    return cases


def _case(record: Mapping[str, Any], row: Row, number: int) -> Case:
    if "task" not in record:
        raise TaskError(f"{row.where}: there is no task. Fill it in, or remove the row.")
    if "expect" in record and record.keys() & {"checks", "hidden_checks", "env"}:
        raise TaskError(
            f"{row.where}: it has an expected answer as well as checks or a world. Keep one: "
            "`expect` is for a question, and `checks` for code."
        )
    options: dict[str, Any] = {"env": record["env"]} if "env" in record else {}
    if "expect" in record:
        options["expect"] = tuple(_texts(record, "expect", row))
    if not isinstance(record["task"], str):
        raise TaskError(f"{row.where}: the task is {type(record['task']).__name__}, and not text.")
    return Case(
        id=" ".join(_texts(record, "id", row)) or str(number),
        text=_texts(record, "task", row)[0],
        checks="\n".join(_texts(record, "checks", row)),
        hidden_checks="\n".join(_texts(record, "hidden_checks", row)),
        options=options,
        where=row.where,
    )


def _texts(record: Mapping[str, Any], column: str, row: Row) -> list[str]:
    """A cell's text, or that of each item of a list."""
    value = record.get(column, [])
    value = value.tolist() if getattr(value, "ndim", 0) else value
    texts = []
    for each in value if isinstance(value, list | tuple) else [value]:
        if isinstance(each, Mapping | list | tuple | set | bytes) or callable(each):
            raise TaskError(
                f"{row.where}: `{column}` holds a {type(each).__name__}. Give text or a list."
            )
        # pandas makes 7.0 of 7 wherever a column has a gap.
        text = str(int(each) if isinstance(each, float) and each.is_integer() else each)
        if _SPREADSHEET_ERROR.fullmatch(text.strip()):
            raise TaskError(
                f"{row.where}: `{column}` holds the spreadsheet error {text.strip()}. Format the "
                "cell as text, and type it again."
            )
        lines = textwrap.dedent(re.sub(r"\r\n?", "\n", text))
        # In a check's string, a no-break space may be meant.
        if "\xa0" in lines and not (column.endswith("checks") and parse(lines)):
            lines = lines.replace("\xa0", " ")
        texts += [] if _is_blank(each) else [lines.strip()]
    return texts


def _pairs(row: Row) -> list[tuple[Any, Any]]:
    match row.values:
        case Mapping():
            return list(row.values.items())
        case str():
            return [("task", row.values)]
        case None:
            return []
        case Cells():
            return row.values
    raise TaskError(
        f"{row.where}: a task is text, or a record such as "
        f'{{"task": "…", "expect": "…"}}, and not {type(row.values).__name__}.'
    )


def _is_blank(value: object) -> bool:
    if isinstance(value, str | list | tuple):
        return not (value.strip() if isinstance(value, str) else value)
    is_missing = type(value).__name__ in ("NoneType", "NAType", "NaTType")
    return is_missing or (isinstance(value, float) and math.isnan(value))


def _plain(name: object) -> str:
    return re.sub(r"[\s_-]+", "_", str(name).strip("\ufeff\u200b \t\xa0").casefold())
