"""Has IPython show an interrupt as one line, in place of a traceback through our own code."""

from collections.abc import Iterator
from contextlib import contextmanager

_LINE = "KeyboardInterrupt: The cell was stopped. Its finished trials are kept."


@contextmanager
def short_interrupt() -> Iterator[None]:
    """The exception is still raised, so that Run All stops and `except` clauses work as usual."""
    try:
        yield
    except KeyboardInterrupt as interrupt:
        interrupt._render_traceback_ = lambda: [_LINE]  # type: ignore[attr-defined]
        raise
