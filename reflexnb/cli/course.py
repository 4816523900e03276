"""Gives a person their own copy of the course."""

import shutil
from pathlib import Path

from reflexnb.core.errors import ReflexionError
from reflexnb.core.write_errors import cause_and_fix

TOUR = "01-tour.ipynb"
_PACKAGE = Path(__file__).parent.parent


def copy_course(folder: Path) -> None:
    """Copy the lessons and recordings that `folder` lacks. Nothing in it is overwritten."""
    # A checkout has the notebooks beside the package, and a wheel has them inside it.
    course = next(p for p in (_PACKAGE / "notebooks", _PACKAGE.parent / "notebooks") if p.is_dir())
    lessons = [path.relative_to(course) for path in course.glob("*.ipynb")]
    recordings = [path.relative_to(course) for path in course.glob("recordings/**/*.jsonl")]
    try:
        # A cell replays its newest run, so a recording must not join the person's own runs.
        missing = [
            *(path for path in recordings if not (folder / path).parent.exists()),
            *(path for path in lessons if not (folder / path).exists()),
        ]
        for path in missing:
            _copy_whole(course / path, folder / path)
    except OSError as error:
        fix = cause_and_fix(error, "Name another: reflexnb lab FOLDER")
        raise ReflexionError(f"{folder} cannot be written: {fix}") from None


def _copy_whole(source: Path, target: Path) -> None:
    """Copy under another name first: a half-copied lesson would never be copied again."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.partial")
    try:
        shutil.copyfile(source, partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
