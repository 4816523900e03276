"""Explains why a file could not be written, with advice that fits the cause."""

import errno

DISK_FULL = (errno.ENOSPC, errno.EDQUOT)
FREE_SPACE = "Free some space, and try again."


def cause_and_fix(error: OSError, elsewhere: str) -> str:
    """The end of a message. `elsewhere` says how to write to another place, if that would help."""
    return f"{error.strerror or error}. {FREE_SPACE if error.errno in DISK_FULL else elsewhere}"
