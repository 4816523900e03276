"""Checks that the packages are installed, and how well the sandbox can isolate code here."""

import platform
import re
import sys
from collections.abc import Iterator
from importlib import metadata

from reflexnb.cli.doctor.finding import Finding, install
from reflexnb.sandbox import levels


def version_of(package: str) -> str:
    """A package's version, or an empty string if it is not installed."""
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return ""


def packages() -> Iterator[Finding]:
    python = f"Python {platform.python_version()} at {sys.executable}"
    if not (version := version_of("reflexnb")):
        yield Finding("problem", f"reflexnb is not installed in {python}.", install())
        return
    required = (each for each in metadata.requires("reflexnb") or () if ";" not in each)
    names = (re.split(r"[^\w.-]", each)[0] for each in required)
    if missing := [name for name in names if not version_of(name)]:
        yield Finding("problem", f"{python} lacks {', '.join(missing)}.", install())
    else:
        yield Finding("ok", f"reflexnb {version}, in {python}.")


def sandbox() -> Iterator[Finding]:
    level = levels.strongest()
    text = f"A model's code is {levels.LABELS[level]}."
    if level == "limits":
        text += " A live run asks first, unless it has --sandbox limits."
    if level != "full":
        yield Finding("warning", text, levels.how_to_isolate())
    elif not levels.limits_folder_size():
        text += " This version cannot limit how much it writes to its folders, which are in memory."
        yield Finding("warning", text, "Install a bubblewrap that has the --size option.")
    else:
        yield Finding("ok", text)
