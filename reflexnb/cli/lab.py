"""`reflexnb lab`: JupyterLab, open on the person's own copy of the course."""

import importlib.util
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from reflexnb.cli.course import TOUR, copy_course
from reflexnb.core.errors import ReflexionError


def open_lab(folder: Path, lab_options: Sequence[str]) -> int:
    if not importlib.util.find_spec("jupyterlab"):
        raise ReflexionError(
            "JupyterLab is missing. In reflexnb's folder, run: pip install '.[lab]'"
        )
    copy_course(folder)
    command = [sys.executable, "-m", "jupyterlab", str(folder / TOUR), *lab_options]
    if not any("allow_hidden" in option for option in lab_options):
        command.append("--ContentsManager.allow_hidden=True")  # Journals are in .reflexnb/.
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--allow-root")
    if sys.platform == "win32":
        return subprocess.call(command)
    return os.execv(sys.executable, command)  # JupyterLab then gets Ctrl-C itself.
