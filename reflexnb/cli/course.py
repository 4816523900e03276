"""Gives a person their own copy of the course."""

import os
import shutil
from collections.abc import Collection
from pathlib import Path

from reflexnb.core.errors import ReflexionError
from reflexnb.core.write_errors import cause_and_fix

TOUR = "01-tour.ipynb"
_PACKAGE = Path(__file__).parent.parent
_THIS_EDITION = "edition-2"


def _course_folder(folder: Path) -> Path:
    """Where the course goes. Two editions in one folder would have two lessons of each number."""
    earlier = (name for name in _recorded() if name not in _lessons())
    return folder / _THIS_EDITION if any(_has(folder, name) for name in earlier) else folder


def copy_course(folder: Path) -> Path:
    """Copy the lessons and recordings that `folder` lacks, and return the folder of the lessons.

    Nothing is overwritten. Lessons of the first edition get their recordings back too.
    """
    course = _course_folder(folder)
    try:
        _copy_recordings(course, _lessons())
        for name in _lessons():
            if not _has(course, name):
                _copy_whole(_shipped() / f"{name}.ipynb", course / f"{name}.ipynb")
        _copy_recordings(folder, [name for name in _recorded() if _has(folder, name)])
    except OSError as error:
        fix = cause_and_fix(error, "Name another: reflexnb lab FOLDER")
        raise ReflexionError(f"{folder} cannot be written: {fix}") from None
    return course


def _shipped() -> Path:
    # A checkout has the notebooks beside the package, and a wheel has them inside it.
    return next(p for p in (_PACKAGE / "notebooks", _PACKAGE.parent / "notebooks") if p.is_dir())


def _lessons() -> list[str]:
    return [path.stem for path in _shipped().glob("*.ipynb")]


def _recorded() -> list[str]:
    """The lessons of every edition."""
    return [path.name for path in _shipped().glob("recordings/*")]


def _has(folder: Path, lesson: str) -> bool:
    return os.path.exists(folder / f"{lesson}.ipynb")


def _copy_recordings(folder: Path, lessons: Collection[str]) -> None:
    shipped = _shipped()
    recordings = [
        path.relative_to(shipped)
        for name in lessons
        for path in shipped.glob(f"recordings/{name}/**/*.jsonl")
    ]
    # A cell replays its newest run, so a recording must not join the person's own runs.
    for path in [path for path in recordings if not (folder / path).parent.exists()]:
        _copy_whole(shipped / path, folder / path)


def _copy_whole(source: Path, target: Path) -> None:
    """Copy under another name first: a half-copied lesson would never be copied again."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.partial")
    try:
        shutil.copyfile(source, partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
