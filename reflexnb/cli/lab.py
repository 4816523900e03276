"""`reflexnb lab`: JupyterLab, open on the person's own copy of the tour."""

import importlib.util
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from reflexnb.core.errors import ReflexionError

TOUR = "tour.ipynb"
_PACKAGE = Path(__file__).parent.parent


def open_lab(folder: Path, lab_options: Sequence[str]) -> int:
    if not importlib.util.find_spec("jupyterlab"):
        raise ReflexionError(
            "JupyterLab is missing. In reflexnb's folder, run: pip install '.[lab]'"
        )
    # A wheel has the notebooks inside the package, and a checkout has them beside it.
    shipped = next(p for p in (_PACKAGE / "notebooks", _PACKAGE.parent / "notebooks") if p.is_dir())
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / TOUR).exists():
            shutil.copyfile(shipped / TOUR, folder / TOUR)
    except OSError as error:
        raise ReflexionError(
            f"{folder} cannot be written: {error.strerror}. Name another: reflexnb lab FOLDER"
        ) from None
    command = [sys.executable, "-m", "jupyterlab", str(folder / TOUR), *lab_options]
    if not any("allow_hidden" in option for option in lab_options):
        command.append("--ContentsManager.allow_hidden=True")  # Journals are in .reflexnb/.
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--allow-root")
    if sys.platform == "win32":
        return subprocess.call(command)
    return os.execv(sys.executable, command)  # JupyterLab then gets Ctrl-C itself.
