"""Gives a person their own copy of the course."""

import shutil
from pathlib import Path

from reflexnb.core.errors import ReflexionError

TOUR = "01-tour.ipynb"
_PACKAGE = Path(__file__).parent.parent


def copy_course(folder: Path) -> None:
    """Whatever is there already is theirs, and stays as it is."""
    # A checkout has the notebooks beside the package, and a wheel has them inside it.
    course = next(p for p in (_PACKAGE / "notebooks", _PACKAGE.parent / "notebooks") if p.is_dir())
    lessons = [path.relative_to(course) for path in course.glob("*.ipynb")]
    recordings = [path.relative_to(course) for path in course.glob("recordings/**/*.jsonl")]
    try:
        # A cell replays its newest run, so none may be added to a folder of the person's runs.
        missing = [
            *(path for path in recordings if not (folder / path).parent.exists()),
            *(path for path in lessons if not (folder / path).exists()),
        ]
        for path in missing:
            _copy_whole(course / path, folder / path)
    except OSError as error:
        raise ReflexionError(
            f"{folder} cannot be written: {error.strerror}. Name another: reflexnb lab FOLDER"
        ) from None


def _copy_whole(source: Path, target: Path) -> None:
    """Half a file would be taken for the person's own the next time."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.partial")
    shutil.copyfile(source, partial)
    partial.replace(target)
