"""Runs `reflexnb collect`. The summary goes to stdout, and what could not be read to stderr."""

import sys
from pathlib import Path

from reflexnb.cli.collect.notebooks import notebooks_in, runs_in
from reflexnb.cli.collect.report import report
from reflexnb.cli.collect.work import COLUMNS, Work, work_in
from reflexnb.core.errors import OptionError, StorageError
from reflexnb.core.spreadsheets import csv_bytes
from reflexnb.core.write_errors import cause_and_fix
from reflexnb.views.summary import count
from reflexnb.views.text import inert


def collect(folder: Path, csv: Path | None) -> int:
    if not folder.is_dir():
        raise OptionError(f"{folder} is not a folder. Name the one that holds the notebooks.")
    if csv and csv.suffix.lower() in (".ipynb", ".xlsx"):
        raise OptionError(
            f"--csv writes CSV, so it cannot be {csv}. Give a name that ends in .csv."
        )
    paths = list(notebooks_in(folder, _warn))
    if not paths:
        raise OptionError(f"{folder} holds no .ipynb file, at any depth. Check the path.")
    works: list[Work] = []
    without_runs = []
    for path in paths:
        name, runs = path.relative_to(folder).as_posix(), runs_in(path, _warn)
        works += [work_in(name, run) for run in runs]
        without_runs += [] if runs else [name]
    if csv:
        _write(csv, works)
    print(f"{count(len(works), 'run')} in {count(len(paths), 'notebook')}.")
    if without_runs:
        print(inert(f"No run was read from: {', '.join(without_runs)}"))
    if works:
        print(f"\n{report(works)}\n")
    print(
        "This is what the notebooks say. Saved output can be forged, so do not grade by it alone."
    )
    return 0


def _write(csv: Path, works: list[Work]) -> None:
    try:
        csv.write_bytes(csv_bytes(COLUMNS, (work.row for work in works)))
    except OSError as error:
        fix = cause_and_fix(error, "Close it in other programs, or choose another place.")
        raise StorageError(f"{csv} cannot be written: {fix}") from None
    print(f"Wrote {csv}.")


def _warn(message: str) -> None:
    print(f"reflexnb: {inert(message)}", file=sys.stderr)
