"""Reads the files that --edit names, and refuses those that cannot be edited safely."""

import io
import os
import re
import tokenize
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from types import ModuleType

from reflexnb.core.errors import OptionError, did_you_mean
from reflexnb.core.patches import SourceFile
from reflexnb.reading.task import Reading

MOST_BYTES = 400_000

_TEST = re.compile(r"test_.*\.py|.*_test\.py|conftest\.py|\.?pytest\.(ini|toml)|sitecustomize\.py")
_ALSO_CONFIGURES_PYTEST = ("pyproject.toml", "setup.cfg", "tox.ini")


def edited_paths(typed: Iterable[str], root: Path, test: str | None) -> dict[Path, str]:
    """Maps the real path of each file to its name in the working folder."""
    names = {}
    for each in typed:
        written = Path(os.path.normpath(root / os.path.expanduser(each)))
        path = Path(os.path.realpath(written))
        inside = next((x for x in (path, written) if x.is_relative_to(root)), None)
        if test and not inside:
            raise OptionError(
                f"--edit {each} is outside the working folder, and --test runs on a copy of that. "
                "Change to a folder that holds both the file and its tests."
            )
        is_test = _TEST.fullmatch(path.name) or (
            path.name in _ALSO_CONFIGURES_PYTEST and "pytest" in (test or "")
        )
        if test and is_test:
            raise OptionError(
                f"--edit {each}: a solution cannot change the tests or their configuration. Name "
                "the code that they test, or remove --test."
            )
        _require_editable(each, path)
        names[path] = (inside.relative_to(root) if inside else written).as_posix()
    return names


def source_file(name: str, path: Path, data: bytes | None) -> SourceFile:
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(data or b"").readline)
        file = SourceFile(name=name, path=str(path), data=data, encoding=encoding)
        if "\0" not in file.text:
            return file
    except (SyntaxError, UnicodeDecodeError):
        pass
    raise OptionError(
        f"--edit {name}: it is not UTF-8 text. Save it as UTF-8, or name its encoding on its first "
        "line, as in `# coding: cp1252`."
    )


def without_edited(reading: Reading, edited: Collection[Path]) -> Reading:
    """Drop the inputs that are, or hold, an edited file.

    They show the file as it is on disk, so writing it would make the task look like a new one.
    """
    modules = {n: v for n, v in reading.inputs.items() if isinstance(v, ModuleType)}
    places = {n: v.__file__ for n, v in modules.items() if getattr(v, "__file__", None)}
    dropped = {
        name
        for name, place in {**places, **reading.found.files}.items()
        if any(path.is_relative_to(os.path.realpath(str(place))) for path in edited)
    }
    files = {name: real for name, real in reading.found.files.items() if name not in dropped}
    described = tuple(each for each in reading.task.inputs if each.name not in dropped)
    return replace(
        reading,
        task=replace(reading.task, inputs=described),
        inputs={name: value for name, value in reading.inputs.items() if name not in dropped},
        found=replace(reading.found, files=files),
    )


def require_writable(files: Iterable[SourceFile]) -> None:
    for file in files:
        if os.path.exists(file.path) and not os.access(file.path, os.W_OK):
            raise OptionError(f"--edit {file.name} is read-only. Make it writable first.")


def new_file_note(file: SourceFile) -> str:
    path = Path(file.path)
    near = os.listdir(path.parent) if path.parent.is_dir() else []
    return f"{file.name} does not exist, so it will be created.{did_you_mean(path.name, near, 0.8)}"


def _require_editable(typed: str, path: Path) -> None:
    if not os.path.exists(path):
        if re.search(r"[*?]", typed):
            raise OptionError(f"--edit {typed} is a pattern. Give each file its own --edit.")
        return
    if not path.is_file():
        raise OptionError(f"--edit {typed} is not a file. Give each file its own --edit.")
    if path.stat().st_size > MOST_BYTES:
        raise OptionError(
            f"--edit {typed} is over {MOST_BYTES // 1000} kB, and a model is shown all of it. "
            "Move the part to change into a file of its own."
        )
