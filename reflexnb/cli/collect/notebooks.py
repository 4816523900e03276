"""Finds the saved runs in a folder of notebooks."""

import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from reflexnb.core.errors import ReflexionError, StorageError
from reflexnb.core.state import RunState
from reflexnb.core.text_files import decoded
from reflexnb.journal.lines import MOST_BYTES
from reflexnb.journal.saved_runs import saved_run
from reflexnb.views.bundle import RUN_TYPE

Warn = Callable[[str], None]


def notebooks_in(folder: Path, warn: Warn) -> Iterator[Path]:
    """Hidden files and folders are left out, since they hold copies, such as checkpoints."""

    def unreadable(error: OSError) -> None:
        warn(f"{error.filename} cannot be read: {error.strerror}.")

    for parent, folders, files in os.walk(folder, onerror=unreadable):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (Path(parent, name) for name in folders):
            if path.is_symlink():
                warn(f"{path} is a link to a folder, which was not followed.")
        for path in (Path(parent, name) for name in sorted(files) if not name.startswith(".")):
            if path.suffix.lower() == ".zip":
                warn(f"{path} is an archive. Unpack it, if it holds notebooks.")
            elif ".ipynb" in path.name.lower():  # A browser may save one as NAME.ipynb.json.
                yield path


def runs_in(path: Path, warn: Warn) -> list[RunState]:
    """The notebook's runs, in order. One that is shown twice counts once, at its furthest."""
    try:
        cells = [(_source(cell), _saved_in(cell)) for cell in _notebook(path)["cells"]]
    except ReflexionError as error:
        warn(str(error))
        return []
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        warn(f"{path} is not a notebook, or is damaged. Ask for it again.")
        return []
    runs: dict[str, RunState] = {}
    for number, (source, outputs) in enumerate(cells, 1):
        if source.lstrip().startswith("%%reflexion") and not outputs:
            warn(
                f"{path}, cell {number}: no run is saved. It was not run, or not saved after that."
            )
        for saved in outputs:
            try:
                run = saved_run(saved)
                runs[run.id] = max(run, runs.get(run.id, run), key=lambda x: x.judged_trials)
            except StorageError as error:
                warn(f"{path}, cell {number}: {error}.")
    return list(runs.values())


def _notebook(path: Path) -> Any:
    try:
        if not path.is_file() or path.stat().st_size > MOST_BYTES:
            raise StorageError(f"{path} is not a file of at most {MOST_BYTES // 2**20} MB.")
        return json.loads(decoded(path.read_bytes(), str(path)))
    except OSError as error:
        raise StorageError(f"{path} cannot be read: {error.strerror}.") from None


def _source(cell: Any) -> str:
    return "".join(cell["source"]) if cell["cell_type"] == "code" else ""


def _saved_in(cell: Any) -> list[Any]:
    shown = (output.get("data", {}) for output in cell.get("outputs", ()))
    return [data[RUN_TYPE] for data in shown if RUN_TYPE in data]
