"""The size limit for one variable, and how to measure a variable without copying it."""

import contextlib
import io
from typing import Any

MOST_BYTES = 2**30


class TooLarge(BaseException):
    """This is not an Exception, so that code which retries a failed pickle lets it through."""


class LimitedFile(io.BytesIO):
    """A file in memory that raises TooLarge instead of growing past the limit."""

    def require_room(self, size: int) -> None:
        if self.tell() + size > MOST_BYTES:
            raise TooLarge

    def write(self, data: Any) -> int:
        self.require_room(memoryview(data).nbytes)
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


def refusal(name: str) -> str:
    return (
        f"`{name}` is over the limit of {MOST_BYTES / 2**30:g} GB for one variable. Give the cell "
        "a sample, and call the function that it makes on the whole."
    )
