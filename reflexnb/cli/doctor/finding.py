"""One line of the doctor's report."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    grade: Literal["ok", "warning", "problem"]
    """A problem stops a cell from working. With a warning, cells work but lack something."""
    text: str
    fix: str = ""


def install(extra: str = "", python: str = "") -> str:
    """The advice to install reflexnb, optionally with an extra or into another Python."""
    pip, wanted = f"{python} -m pip" if python else "pip", f"'.[{extra}]'" if extra else "."
    return f"In reflexnb's folder, run: {pip} install {wanted}"
