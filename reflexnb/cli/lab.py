"""`reflexnb lab`: JupyterLab, open on the person's own copy of the course."""

import importlib.util
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from reflexnb.cli.course import TOUR, copy_course
from reflexnb.core.errors import ReflexionError

_ROOT_OPTIONS = ("root_dir", "notebook-dir", "notebook_dir")


def open_lab(folder: Path, lab_options: Sequence[str]) -> int:
    if not importlib.util.find_spec("jupyterlab"):
        raise ReflexionError(
            "JupyterLab is missing. In reflexnb's folder, run: pip install '.[lab]'"
        )
    course = copy_course(folder)
    command = [sys.executable, "-m", "jupyterlab", str(course / TOUR), *lab_options]
    if course != folder:
        print(
            f"{folder} holds an earlier edition of the course, which is left as it is. "
            f"The new lessons are in {course}.",
            flush=True,
        )
        if not any(name in option for option in lab_options for name in _ROOT_OPTIONS):
            command.append(f"--ServerApp.root_dir={folder}")  # So that both can be opened.
    if not any("allow_hidden" in option for option in lab_options):
        command.append("--ContentsManager.allow_hidden=True")  # Journals are in .reflexnb/.
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--allow-root")
    if sys.platform == "win32":
        return subprocess.call(command)
    return os.execv(sys.executable, command)  # JupyterLab then gets Ctrl-C itself.
