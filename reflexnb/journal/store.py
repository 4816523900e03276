"""Where runs are kept: runs/CELL/TIME-ID.jsonl.

Each cell has its own folder, so its runs are found by one listing and no index is needed.
"""

import contextlib
import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from reflexnb.core.errors import StorageError, did_you_mean
from reflexnb.core.events import RunStarted
from reflexnb.journal import lines
from reflexnb.journal.files import try_lock
from reflexnb.journal.lines import Stored


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def id_of(path: Path) -> str:
    return path.stem.rpartition("-")[2]


def is_recording(path: Path) -> bool:
    """Whether a journal is named TIME-recorded-ID.jsonl, as a lesson's are. None is added to."""
    return path.stem.split("-")[1:-1] == ["recorded"]


class Store:
    def __init__(self, folder: Path | None = None) -> None:
        home = Path(os.environ.get("REFLEXNB_HOME") or ".reflexnb").expanduser()
        self.folder = folder or home.absolute() / "runs"

    def path_for(self, start: RunStarted) -> Path:
        key, id_ = (re.sub(r"\W", "", part) for part in (start.key, start.id))
        return self.folder / key / f"{re.sub(r'[^0-9T]', '', start.created)[:21]}-{id_}.jsonl"

    def drafts_path(self, key: str, fork_trial: int | None) -> Path:
        """Where a cell's drafts are kept, or those of its fork at a trial."""
        name = re.sub(r"\W", "", key) + (f"-{fork_trial}" if fork_trial else "")
        return self.folder.with_name("drafts") / f"{name}.json"

    def runs_of(self, key: str, skip_damaged: bool = False) -> Iterator[Stored]:
        """A cell's runs, newest first."""
        for path in _newest_first(self.folder, f"{key}/*.jsonl"):
            with contextlib.suppress(StorageError if skip_damaged else lines.Empty):
                yield lines.read(path)

    def paths(self) -> list[Path]:
        return _newest_first(self.folder, "*/*.jsonl")

    def find(self, run: str | os.PathLike[str] | None = None) -> Path:
        """The journal of a run given by path, id or the start of an id. By default, the newest."""
        if run and Path(run).is_file():
            return Path(run).absolute()
        paths = self.paths()
        matches = [path for path in paths if id_of(path).startswith(os.fspath(run or ""))]
        if len(matches) > 1 and run:
            ids = ", ".join(map(id_of, matches[:5]))
            raise StorageError(f"More than one run begins with {run}: {ids}. Give more of the id.")
        if not matches:
            hint = did_you_mean(str(run), map(id_of, paths))
            raise StorageError(
                f"There is no run {f'{run} ' if run else ''}in {lines.shown(self.folder)}.{hint} "
                "`%reflexion runs` lists the stored runs."
            )
        return matches[0]

    def delete(self, path: Path) -> None:
        try:
            with path.open("rb") as file:
                if not try_lock(file):
                    raise StorageError(f"Run {id_of(path)} is still going. Stop it first.")
            path.unlink()
        except OSError as error:
            raise StorageError(
                f"{lines.shown(path)} cannot be deleted: {error.strerror}."
            ) from None
        if path.parent.parent == self.folder:
            with contextlib.suppress(OSError):
                path.parent.rmdir()  # This succeeds only if that was the cell's last run.
                for drafts in self.folder.with_name("drafts").glob(f"{path.parent.name}*.json"):
                    drafts.unlink()


def _newest_first(folder: Path, pattern: str) -> list[Path]:
    try:
        return sorted(folder.glob(pattern), key=lambda path: path.name, reverse=True)
    except OSError:
        return []
