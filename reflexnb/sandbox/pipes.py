"""Pipes that carry large values."""

import contextlib
import sys

CHUNK_BYTES = 2**20


def widen(pipe: int) -> None:
    """The default of 64 KB makes the two processes take turns thousands of times for a table."""
    if sys.platform == "linux":
        import fcntl

        with contextlib.suppress(OSError):  # The system may allow less.
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, CHUNK_BYTES)
