"""The limit on one variable, and what can be told of its size without copying it."""

import contextlib
from typing import Any

MOST_BYTES = 2**30


def evident_size(value: Any) -> int:
    """Bytes, for text, arrays and tables. Of anything else only a copy can tell, so it is 0."""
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
