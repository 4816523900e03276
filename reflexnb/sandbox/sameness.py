"""Whether a solution has left its copy of an input as it was."""

import contextlib
import io
import pickle
from typing import Any

from reflexnb.sandbox import arrays, databases
from reflexnb.sandbox.copying import References, dumps, is_code

_COMPARED_BY_THEIR_LIBRARY = ("polars.DataFrame", "polars.Series", "pyarrow.ChunkedArray")


def is_same(now: Any, before: Any) -> bool:
    """When it cannot tell, it says True."""
    if now is before or is_code(before):
        return True
    if type(now) is not type(before):
        return False
    with contextlib.suppress(Exception):
        if databases.kind_of(before):
            if databases.snapshot(now)[1] == databases.snapshot(before)[1]:
                return True
            is_sqlite = databases.kind_of(before) == "sqlite3"  # An undone change leaves traces.
            return is_sqlite and list(now.iterdump()) == list(before.iterdump())
        if databases.is_relation(before):
            from reflexnb.sandbox.duckdb_copy import save_relation

            return save_relation(now) == save_relation(before)
        if arrays.type_name(type(before)) == "polars.LazyFrame":
            return bool(now.explain(optimized=False) == before.explain(optimized=False))
        if _is_identical(now, before):
            return True
        if hasattr(type(before), "equals"):
            return bool(now.equals(before))
        if hasattr(type(before), "tobytes") and before.dtype != object:
            return bool(now.shape == before.shape and ((now == before) | (before != before)).all())
        if type(before) in (list, dict, set, tuple, str, int, float) and now == before:
            return True
        return dumps(now, References()) == dumps(before, References())
    return True


def _is_identical(now: Any, before: Any) -> bool:
    """Compares bytes, a piece at a time. `equals` would need room for a third of a large table."""
    with contextlib.suppress(Exception):
        ours, theirs = _Outline(now), _Outline(before)
        return ours.file.getvalue() == theirs.file.getvalue() and all(
            map(_has_same_bytes, ours.large_parts, theirs.large_parts)
        )
    return False


class _Outline(pickle.Pickler):
    """A pickle of a value, with its large arrays set aside."""

    def __init__(self, value: object) -> None:
        self.file, self.large_parts = io.BytesIO(), list[Any]()
        super().__init__(self.file, protocol=5)
        self.dump(value)

    def reducer_override(self, value: Any) -> Any:
        name = arrays.type_name(type(value))
        if arrays.is_large(value) or name in _COMPARED_BY_THEIR_LIBRARY:
            self.large_parts.append(value)
            return str, (name,)
        if value is not str and is_code(value):
            return str, (str(id(value)),)
        return arrays.reduce_without_copying(value) or NotImplemented


def _has_same_bytes(now: Any, before: Any) -> bool:
    """For cells that are objects, this compares addresses. Reading them would copy their pages."""
    if not arrays.is_large(now):
        return now is before or bool(now.equals(before))
    if (now.shape, now.dtype) != (before.shape, before.dtype):
        return False
    if arrays.is_by_columns(before):
        now, before = now.T, before.T
    pairs = zip(arrays.pieces(now), arrays.pieces(before), strict=True)
    return all(ours.tobytes() == theirs.tobytes() for ours, theirs in pairs)
