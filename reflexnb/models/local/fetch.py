"""Gets a model's GGUF file onto the disk: downloaded, or downloaded and converted."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from filelock import FileLock
from huggingface_hub.utils import tqdm  # type: ignore[attr-defined]

from reflexnb.core.errors import ModelError
from reflexnb.models.local import convert
from reflexnb.models.local.catalog import BUILT_IN, GB, Source

Report = Callable[[str, float | None], None]


class NotServed(ModelError):
    """The hub did not give the model."""


def fetch(source: Source, report: Report) -> None:
    source.path.parent.mkdir(parents=True, exist_ok=True)
    report(f"Looking for {source.label}", None)
    with FileLock(source.path.with_suffix(".lock")):  # Another kernel may be at it already.
        if source.path.exists():
            return
        partial = source.path.with_suffix(".partial")
        partial.unlink(missing_ok=True)
        if file := source.file or _gguf_file(source):
            _link(_download(source, file, report).resolve(), partial)
        else:
            settings = [_download(source, name, report) for name in convert.SETTINGS_FILES]
            folder = settings[0].parent
            convert.require_convertible(source.repo, folder)
            _download(source, convert.WEIGHTS_FILE, report)
            message = f"Converting {source.label} (once only)"
            convert.convert(
                folder, partial, source.quantisation, lambda done: report(message, done)
            )
        partial.replace(source.path)


def _gguf_file(source: Source) -> str | None:
    if source in BUILT_IN:
        return None
    try:
        files = [name for name in hub.list_repo_files(source.repo) if name.endswith(".gguf")]
    except Exception as error:
        raise _not_served(source, error) from None
    whole = [name for name in files if "-of-" not in name and "mmproj" not in name]
    liked = [name for kind in ("q4_k_m", "q4_0", "q8_0") for name in whole if kind in name.lower()]
    return next(iter(liked + whole), None)


def _download(source: Source, file: str, report: Report) -> Path:
    percent = -1  # The hub may run two bars for one file, so the furthest counts.

    class Bar(tqdm):
        def __init__(self, *args: Any, **settings: Any) -> None:
            self._size, self._done = settings.get("total") or 0, settings.get("initial") or 0
            super().__init__(*args, **{**settings, "disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            nonlocal percent
            self._done += n or 0
            if self._size > 10**7 and percent < min(100, 100 * self._done // self._size):
                percent = min(100, int(100 * self._done // self._size))
                size = f"{self._size / GB:.1f} GB"
                report(f"Downloading {source.label}, {size} (once only)", percent / 100)

    try:
        return Path(hub.hf_hub_download(source.repo, file, tqdm_class=Bar))
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise  # The disk's fault, not the hub's.
        raise _not_served(source, error) from None


def _not_served(source: Source, error: Exception) -> NotServed:
    status = getattr(getattr(error.__cause__ or error, "response", None), "status_code", None)
    names = ", ".join(f"local:{each.label}" for each in BUILT_IN)
    hint = "" if source in BUILT_IN else f" The built-in models are {names}."
    return NotServed(
        f"The hub did not serve {source.repo} ({f'HTTP {status}' if status else 'no answer'}). "
        f"Check the name and the connection, or use a file with local:FILE.gguf.{hint}"
    )


def _link(downloaded: Path, path: Path) -> None:
    try:
        os.link(downloaded, path)
    except OSError:
        shutil.copyfile(downloaded, path)
