"""Says where two values differ, and how near a failed comparison came to being true."""

import contextlib
import itertools
import math
import numbers
from collections.abc import Mapping, Set
from typing import Any, NamedTuple

from reflexnb.sandbox.showing import brief, shorten

EASY_TO_READ = 60
"""For values no longer than this, feedback does not point out where they differ."""

_ROWS_SHOWN, _COLUMNS_SHOWN, _CONTEXT = 5, 6, 30
_MISSING = object()


class Difference(NamedTuple):
    text: str = ""
    closeness: float = 0.0
    """From 0 for nothing alike, towards 1 for almost the same."""


def difference(left: Any, right: Any, approximate: bool = False) -> Difference:
    """`right` is taken as the wanted value. With `approximate`, rounding errors are ignored."""
    with contextlib.suppress(Exception):  # Odd values must not hide the failure itself.
        if is_table(left) or is_table(right):
            return _between_tables(left, right, approximate)
        return _between(left, right, "")
    return Difference()


def nearness(number: Any, wanted: Any) -> float:
    """1 for equal numbers, falling towards 0 as they move apart."""
    with contextlib.suppress(Exception):
        gap = float(abs(number - wanted) / (abs(wanted) or 1))
        return 0.0 if math.isnan(gap) else 1 / (1 + gap)
    return 0.0


def is_table(value: object) -> bool:
    return hasattr(type(value), "__array__") and bool(getattr(value, "shape", ()))


def false_rows(mask: Any, tested: Any = None) -> Difference:
    """For `mask.all()`. `tested` is the column or array that the mask was made from."""
    import numpy as np

    with contextlib.suppress(Exception):
        wrong = ~np.asarray(mask, dtype=bool)
        same_shape = getattr(tested, "shape", None) == wrong.shape
        return _rows(wrong, "are false", [tested if same_shape else mask])
    return Difference()


def _between(left: Any, right: Any, path: str) -> Difference:
    if isinstance(left, numbers.Number) and isinstance(right, numbers.Number):
        return Difference(_at(path, left, right), nearness(left, right))
    if isinstance(left, str | bytes) and type(left) is type(right):
        return _between_texts(left, right, path)
    if isinstance(left, Set) and isinstance(right, Set):
        sides = (("left", left - right), ("right", right - left))
        only = [f"only on the {side}: {brief(items)}" for side, items in sides if items]
        text = (f"at {path}, " if path else "") + "; ".join(only)
        return Difference(text, len(left & right) / len(left | right))
    if isinstance(left, Mapping) and isinstance(right, Mapping):
        keys = [*right, *(key for key in left if key not in right)]
        pairs = [(key, left.get(key, _MISSING), right.get(key, _MISSING)) for key in keys]
    elif isinstance(left, list | tuple) and isinstance(right, list | tuple):
        both = itertools.zip_longest(left, right, fillvalue=_MISSING)
        pairs = [(index, *pair) for index, pair in enumerate(both)]
    else:
        return Difference(_at(path, left, right))
    unequal = [(key, a, b) for key, a, b in pairs if a is not b and a != b]
    if not unequal:
        kinds = f"a {type(left).__name__} against a {type(right).__name__}"
        return Difference(f"the items are equal, but {path or 'it'} is {kinds}", 0.9)
    key, a, b = unequal[0]
    first = _between(a, b, f"{path}[{key!r}]")
    count = f"{len(unequal):,} of {len(pairs):,} items differ"
    count += f" (lengths {len(left):,} and {len(right):,})" * (len(left) != len(right))
    closeness = (len(pairs) - len(unequal) + first.closeness) / len(pairs)
    return Difference(first.text if path else f"{count}, first {first.text}", closeness)


def _at(path: str, left: object, right: object) -> str:
    sides = ["nothing" if value is _MISSING else brief(value) for value in (left, right)]
    return f"at {path}: {sides[0]} against {sides[1]}" if path else ""


def _between_texts(left: Any, right: Any, path: str) -> Difference:
    start = _common_length(left, right)
    end = _common_length(left[start:][::-1], right[start:][::-1])
    closeness = (start + end) / max(len(left), len(right))
    if path and max(len(left), len(right)) <= 2 * _CONTEXT:
        return Difference(_at(path, left, right), closeness)
    low, high = max(start - _CONTEXT, 0), start + _CONTEXT
    a, b = (f"{'…' * bool(low)}{t[low:high]!r}{'…' * (len(t) > high)}" for t in (left, right))
    where = f"at {path}, " if path else "they first differ at "
    return Difference(f"{where}character {start:,}: {a} against {b}", closeness)


def _common_length(left: Any, right: Any) -> int:
    unequal = (at for at, (a, b) in enumerate(zip(left, right, strict=False)) if a != b)
    return next(unequal, min(len(left), len(right)))


def _between_tables(left: Any, right: Any, approximate: bool) -> Difference:
    import numpy as np

    if hasattr(left, "columns") and hasattr(right, "columns"):
        names = _between(list(left.columns), list(right.columns), "columns")
        if list(left.columns) != list(right.columns):
            return Difference(f"the columns differ, first {names.text}", names.closeness / 2)
    a, b = np.asarray(left), np.asarray(right)
    if not (a.ndim and b.ndim):  # One side is a single value.
        a, b = np.broadcast_arrays(a, b)
        left, right = (t if is_table(t) else whole for t, whole in ((left, a), (right, b)))
    if a.shape[1:] != b.shape[1:]:
        return Difference(f"the shapes differ: {a.shape} against {b.shape}")
    shared = min(len(a), len(b))
    wrong = ~_equal_cells(a[:shared], b[:shared], approximate)
    found = _rows(wrong, "differ", [left, right]) if wrong.any() else Difference("", 1.0)
    if len(a) != len(b):
        text = f"there are {len(a):,} rows against {len(b):,}\n{found.text}".rstrip()
        return Difference(text, found.closeness * shared / max(len(a), len(b)))
    return found if wrong.any() else Difference(_other_difference(left, right), 0.99)


def _equal_cells(a: Any, b: Any, approximate: bool) -> Any:
    import numpy as np

    if a.dtype.kind in "iuf" and b.dtype.kind in "iuf":
        exact = np.isclose(a, b, rtol=0, atol=0, equal_nan=True)
        rough = np.isclose(a, b, equal_nan=True)
        return rough if approximate and not rough.all() else exact

    def same(x: Any, y: Any) -> bool:
        if approximate and isinstance(x, float) and isinstance(y, float) and math.isclose(x, y):
            return True
        with contextlib.suppress(Exception):  # pandas' NA, and arrays, have no truth value.
            return x is y or bool(x == y) or (x != x and y != y)
        return repr(x) == repr(y)

    return np.frompyfunc(same, 2, 1)(a, b).astype(bool)


def _rows(wrong: Any, verb: str, tables: list[Any]) -> Difference:
    """Lists the first rows that have a true cell in `wrong`, with each table's value there."""
    import numpy as np

    rows = np.flatnonzero(wrong.reshape(len(wrong), -1).any(axis=1))
    first, cells = tables[0], [np.asarray(table) for table in tables]
    labels = first.index if hasattr(first, "iloc") else range(len(wrong))
    columns = list(getattr(first, "columns", ()))
    lines = [f"{len(rows):,} of {len(wrong):,} rows {verb}:"]
    for row in rows[:_ROWS_SHOWN]:
        places = [tuple(map(int, place)) for place in np.argwhere(wrong[row])]
        told = [
            (f"{columns[place[0]]}: " if columns else f"{list(place)}: " if place else "")
            + " against ".join(_cell(table[(row, *place)]) for table in cells)
            for place in places[:_COLUMNS_SHOWN]
        ]
        told += [f"… {len(places) - len(told):,} more clipped"] * (len(places) > len(told))
        lines.append(f"  row {_cell(labels[row])}: {', '.join(told)}")
    if len(rows) > _ROWS_SHOWN:
        lines.append(f"  [… {len(rows) - _ROWS_SHOWN:,} more rows clipped]")
    return Difference("\n".join(lines), 1 - float(wrong.mean()))


def _cell(value: Any) -> str:
    is_plain = type(value).__module__ == "numpy" and value.dtype.kind not in "mM"
    return shorten(repr(value.item() if is_plain else value), 60)


def _other_difference(left: Any, right: Any) -> str:
    """For tables whose cells are equal."""
    if hasattr(left, "iloc") and hasattr(right, "iloc") and not left.index.equals(right.index):
        labels = _between(list(left.index), list(right.index), "index")
        return f"the values are equal, but the row labels differ, first {labels.text}"
    kinds = [
        list(map(str, table.dtypes)) if hasattr(table, "columns") else [str(table.dtype)]
        for table in (left, right)
    ]
    names = getattr(left, "columns", ["it"])
    unlike = [f"{n} is {a} against {b}" for n, a, b in zip(names, *kinds, strict=True) if a != b]
    return shorten(f"the values are equal, but {'; '.join(unlike)}") if unlike else ""
