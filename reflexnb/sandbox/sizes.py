"""Decides whether a copy of a value fits in memory, before that copy fills it."""

import contextlib
import io
import math
import pickle
import sys
from types import FunctionType
from typing import Any

from reflexnb.sandbox.jobs import SandboxError

MOST_DATABASE_BYTES = 256 * 2**20
"""A worker rebuilds a database from files, and it can write no larger file than this."""
_ALWAYS_FITS = 2**24
_RESERVE = 2**28
"""What is left free for the sandbox's own Python and its libraries."""
_CGROUP = "/sys/fs/cgroup"
_CGROUP_FILES = (
    ("memory.max", "memory.current", "memory.stat", "inactive_file"),
    (
        "memory/memory.limit_in_bytes",
        "memory/memory.usage_in_bytes",
        "memory/memory.stat",
        "total_inactive_file",
    ),
)


class TooLarge(BaseException):
    """This is not an Exception, so that code which retries a failed pickle lets it through."""


def free_memory() -> float:
    """The bytes that can still be used, on this machine and within this container's limit."""
    from pathlib import Path

    free = math.inf
    with contextlib.suppress(ImportError, OSError):  # A confined process may not be able to tell.
        import psutil

        free = psutil.virtual_memory().available
    for *names, cache in _CGROUP_FILES if sys.platform == "linux" else ():
        with contextlib.suppress(OSError, ValueError, KeyError):  # There may be no such limit.
            limit, used, details = (Path(_CGROUP, name).read_text("ascii") for name in names)
            reclaimable = dict(map(str.split, details.splitlines()))[cache]
            free = min(free, int(limit) - int(used) + int(reclaimable))
    return free


def fits(size: int) -> bool:
    return size <= _ALWAYS_FITS or size + _RESERVE <= free_memory()


class Room:
    """Counts bytes as they are written. `copies` of each will be in memory at the peak."""

    def __init__(self, copies: int) -> None:
        self._copies, self._taken, self._unchecked = copies, 0, 0

    def take(self, size: int) -> None:
        self._unchecked += size
        if self._unchecked > _ALWAYS_FITS:
            self._unchecked = 0
            if not fits((self._taken + size) * self._copies - self._taken):
                raise TooLarge
        self._taken += size


class LimitedFile(io.BytesIO):
    """A file for a pickle, which raises TooLarge when memory could not hold it once loaded."""

    def __init__(self) -> None:
        super().__init__()
        self._room = Room(copies=4)  # Two processes hold the pickle, and it is loaded twice.

    def write(self, data: Any) -> int:
        self._room.take(memoryview(data).nbytes)
        return super().write(data)


def evident_size(value: Any) -> int:
    """The bytes in a text, array or table. It is 0 for other values, which must be pickled."""
    kind = type(value)
    if issubclass(kind, str | bytes | bytearray):
        return len(value)
    with contextlib.suppress(Exception):
        match kind.__module__.partition(".")[0], kind.__name__:
            case "pandas", "DataFrame":
                return int(value.memory_usage(index=False).sum())
            case "polars", "DataFrame" | "Series":
                return int(value.estimated_size())
            case "numpy" | "pandas" | "pyarrow" | "torch", _ if hasattr(kind, "nbytes"):
                return int(value.nbytes)
    return 0


def whole_size(value: object) -> int:
    """The bytes in a value and in all that it holds, as far as that can be pickled."""
    measure = _Measure()
    with contextlib.suppress(Exception):
        _MeasuringPickler(measure).dump(value)
    return measure.size


class _Measure:
    size = 0

    def write(self, data: Any) -> None:
        self.size += memoryview(data).nbytes


class _MeasuringPickler(pickle.Pickler):
    def __init__(self, measure: _Measure) -> None:
        super().__init__(measure, protocol=5)
        self._measure = measure

    def reducer_override(self, value: Any) -> Any:
        self._measure.size += (size := evident_size(value))
        return (int, ()) if size or isinstance(value, FunctionType) else NotImplemented


def require_small_database(size: int) -> None:
    if size > MOST_DATABASE_BYTES:
        raise SandboxError(f"its snapshot would be over {MOST_DATABASE_BYTES // 2**20} MB")


def refusal(name: str) -> str:
    return (
        f"There is not enough free memory for a copy of `{name}`, which the code needs to work on. "
        "Delete variables that you no longer need, or give the cell a sample or fewer columns."
    )
