"""Asks a yes-or-no question, where there is a person to answer and no view to ask in."""

import contextlib
import os
import sys
from collections.abc import Callable

before_question: set[Callable[[], object]] = set()
"""Each of these takes a progress bar off the terminal, where it would cover the question."""


def someone_can_answer() -> bool:
    """False in a pipe, a background job, and a notebook that nbclient, papermill or Voilà runs."""
    ipython = sys.modules.get("IPython")
    if kernel := getattr(ipython and ipython.get_ipython(), "kernel", None):
        return bool(kernel.get_parent().get("content", {}).get("allow_stdin"))
    if not all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr)):
        return False
    with contextlib.suppress(AttributeError, OSError):  # Windows has no background jobs.
        return os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    return True


def download_question(what: str) -> str:
    return f"This downloads {what}, once only. Go on?"


def agrees_to_download(what: str) -> bool:
    """`what` names the download and its size."""
    return agrees(download_question(what))


def agrees(question: str) -> bool:
    """Ask on the calling thread."""
    for hide_bar in tuple(before_question):
        hide_bar()
    try:
        return input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False


def size_in_words(size: float) -> str:
    if size >= 1e8:
        return f"{size / 1e9:.1f} GB"
    return f"{size / 1e6:.0f} MB" if size >= 1e6 else f"{max(size / 1e3, 1):.0f} kB"
