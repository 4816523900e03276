"""Loads what was given as `tasks`: a built-in name, a file, a folder, a list or a DataFrame."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from reflexnb.core.errors import OptionError, TaskError, did_you_mean
from reflexnb.environments.builtin import builtin_world
from reflexnb.experiments.tasks import dabench, harnesses, published
from reflexnb.experiments.tasks.case import Case, TaskSet
from reflexnb.experiments.tasks.columns import Columns
from reflexnb.experiments.tasks.downloads import DOWNLOADS, fetched
from reflexnb.experiments.tasks.own import own_cases
from reflexnb.experiments.tasks.quixbugs import is_quixbugs, quixbugs_cases
from reflexnb.experiments.tasks.rows import NoHeader, Row, TableRow
from reflexnb.experiments.tasks.starter import starter_rows
from reflexnb.experiments.tasks.task_files import file_rows

_WORLDS = {"household": "Complete the task in this household.", "shop": "Buy what is asked for."}
_WORLDS_BY_DEFAULT = 30

NAMES = ("starter", *DOWNLOADS, "dabench", *_WORLDS)


def load_tasks(
    tasks: Any, limit: int | None, columns: Mapping[str, str] | None, judged: bool
) -> TaskSet:
    """`judged` is True if an option, such as `evaluator`, gives every task an evaluator."""
    reader = _Reader(Columns(columns), judged, limit)
    if isinstance(tasks, TaskSet):
        name, cases = tasks.name, list(tasks.cases)
    elif isinstance(tasks, str | os.PathLike):
        name, cases = Path(tasks).name, reader.named(os.fspath(tasks))
    else:
        name, cases = "", reader.records(_rows_in_memory(tasks), "The table")
    if not cases:
        raise TaskError(f"There are no tasks in {name or 'what was given'}. Add some.")
    seen: dict[str, Case] = {}
    for case in cases:
        if (other := seen.setdefault(case.id, case)) is not case:
            raise TaskError(
                f"{case.where}: the id `{case.id}` is also that of {other.where}. Change one."
            )
    return TaskSet(name=name, cases=tuple(cases[:limit]))


@dataclass(frozen=True)
class _Reader:
    columns: Columns
    judged: bool
    limit: int | None

    def named(self, text: str) -> list[Case]:
        """`text` is tried as a file, a benchmark's folder and a built-in name, in turn."""
        head, _, mode = text.rpartition(":")
        for path, after in ((text, ""), (head, mode)):
            if os.path.exists(path := os.path.expanduser(path)) and dabench.is_dabench(Path(path)):
                return dabench.dabench_cases(Path(path), after)
            if os.path.isfile(path):
                return self.file(Path(path), after)
        folder = Path(text).expanduser()
        if text and os.path.isdir(folder) and (cases := _in_folder(folder)):
            return cases
        name, _, mode = (part.strip().lower() for part in text.partition(":"))
        if name == "starter" and not mode:
            return own_cases(starter_rows(), name, Columns(None), judged=False)
        if name == "dabench":
            raise TaskError(f"DABench is read from a folder. {dabench.HOW_TO_GET}")
        if name in _WORLDS:
            return _worlds(name, mode, self.limit or _WORLDS_BY_DEFAULT)
        if name == "quixbugs" and mode:
            return quixbugs_cases(Path(text.partition(":")[2].strip()).expanduser())
        if name in DOWNLOADS:
            ours = replace(self, columns=Columns(None))
            kept = fetched(name, lambda new: len(_in_folder(new) or ours.file(new, "")))
            return _in_folder(kept) or ours.file(kept, mode)
        near = [*NAMES, *(os.listdir(folder.parent) if os.path.isdir(folder.parent) else ())]
        raise TaskError(
            f"`{text[:80]}` is neither a file nor a set of tasks."
            f"{did_you_mean(Path(text).name, near)} The sets are: {', '.join(NAMES)}."
        )

    def file(self, path: Path, mode: str) -> list[Case]:
        if path.name == published.GAME:
            return published.alfworld_cases([path], path.parent)
        for rank in (self.columns.rank, harnesses.header_rank):
            try:
                return self.records(file_rows(path, rank), path.name, mode)
            except NoHeader as found:
                header = found.cells
        harnesses.refuse_original_mmlu(header, path.name)
        raise self.columns.missing(path.name, "task", header)

    def records(self, rows: Sequence[Row], name: str, mode: str = "") -> list[Case]:
        first = rows[0].values if rows else None
        first = dict(first) if isinstance(first, TableRow) else first
        mapped, form = self.columns.mapped, published.format_of(first)
        is_own = not mapped and isinstance(first, Mapping) and self.columns.rank(first)
        if form and not is_own and all(pair in form.columns for pair in mapped.items()):
            whole = [
                replace(r, values=dict(r.values)) if isinstance(r.values, TableRow) else r
                for r in rows
            ]
            return published.published_cases(form, whole, mode)
        if mode:
            raise TaskError(
                f"`:{mode}` is for HotpotQA or BigCodeBench, and {name} is neither. Remove it."
            )
        return harnesses.table_cases(rows, name, self.columns, self.judged)


def _rows_in_memory(tasks: Any) -> list[Row]:
    if hasattr(tasks, "columns") and not isinstance(tasks, Mapping):
        lines = tasks.rows() if hasattr(tasks, "to_dicts") else tasks.itertuples(index=False)
        values, word = [TableRow(zip(tasks.columns, line, strict=True)) for line in lines], "Row"
    elif isinstance(tasks, Iterable) and not isinstance(tasks, Mapping | bytes | set):
        values, word = list(tasks), "Task"
    else:
        raise OptionError(
            f"`tasks` is a name, a path, a list or a DataFrame, and not {type(tasks).__name__}. "
            'Try "starter", or [{"task": "What is 2 + 2?", "expect": "4"}].'
        )
    return [
        Row(values=value, number=number, where=f"{word} {number}")
        for number, value in enumerate(values, 1)
    ]


def _in_folder(folder: Path) -> list[Case]:
    if is_quixbugs(folder):
        return quixbugs_cases(folder)
    games = sorted(folder.rglob(published.GAME)) if folder.is_dir() else []
    return published.alfworld_cases(games, folder)


def _worlds(name: str, words: str, count: int) -> list[Case]:
    specs = [f"{name}:{words},{seed}" if words else f"{name}:{seed}" for seed in range(count)]
    builtin_world(specs[0])  # Raises if `words` holds an unknown setting.
    return [Case(id=spec, text=_WORLDS[name], options={"env": spec}, where=spec) for spec in specs]
