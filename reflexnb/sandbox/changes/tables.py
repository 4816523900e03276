"""Says how one table differs from another: rows, columns, types, nulls and sample cells.

It needs NumPy, and works a whole column at a time.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from reflexnb.sandbox.changes.fingerprints import as_frame, library_of
from reflexnb.sandbox.changes.wording import SAMPLES, count, first, short

MOST_CELLS_MATCHED = 5_000_000
_COLUMNS_OF_A_ROW = 6
_Array = Any
_Pairs = tuple[_Array, _Array]
"""The positions of the same rows in the old table and in the new one."""


@dataclass(frozen=True)
class Column:
    type: str
    """Empty for SQLite, in which each value has its own type."""
    read: Callable[[], tuple[_Array, _Array]]
    """Gives the values, and whether each is null. It is called only if they are needed."""
    source: Any = None

    @cached_property
    def cells(self) -> tuple[_Array, _Array]:
        return self.read()

    @cached_property
    def hashes(self) -> _Array:
        values, nulls = self.cells
        if values.dtype.kind in "mM":
            values = values.astype(f"{values.dtype.kind}8[us]").view("int64")
        try:
            hashes = np.fromiter(map(hash, values.tolist()), "int64", len(values))
        except TypeError:
            hashes = np.fromiter((hash(repr(x)) for x in values.tolist()), "int64", len(values))
        return np.where(nulls, -1, hashes).view("uint64")  # Python's hash is never -1.

    def summary(self) -> str:
        return ", ".join(filter(None, [self.type, count(int(self.cells[1].sum()), "null")]))

    def shown(self, row: int) -> str:
        values, nulls = self.cells
        if nulls[row]:
            return "null"
        return str(values[row]) if values.dtype.kind in "mMfiub" else short(values[row])


@dataclass(frozen=True)
class Table:
    length: int
    columns: dict[str, Column]
    """By name, as it is shown. A repeated name has a number after it."""
    index: Any = None

    @classmethod
    def of(cls, value: Any) -> "Table":
        """From a pandas or Polars table or column, or an array with at most two dimensions."""
        if library_of(value) == "numpy":
            if value.dtype.names:
                parts = {name: value[name].ravel() for name in value.dtype.names}
            else:
                parts = dict(enumerate(value.T)) if value.ndim == 2 else {"values": value.ravel()}
            return cls(len(value), {_name(n): _numpy_column(part) for n, part in parts.items()})
        frame = as_frame(value)
        if library_of(frame) == "polars":
            return cls(len(frame), {_name(x.name): _polars_column(x) for x in frame.get_columns()})
        columns = [_pandas_column(column) for _, column in frame.items()]
        return cls(len(frame), _named(frame.columns, columns), frame.index)

    @classmethod
    def from_rows(cls, names: Sequence[str], types: Sequence[str], rows: list[Any]) -> "Table":
        def column(place: int) -> Column:
            values = np.fromiter((row[place] for row in rows), object, len(rows))
            return Column(types[place], _numpy_column(values).read)

        return cls(len(rows), _named(names, [column(place) for place in range(len(names))]))

    def label(self, row: int) -> str:
        return f"row {row if self.index is None else short(self.index[row : row + 1].tolist()[0])}"

    def row(self, row: int) -> str:
        columns = list(self.columns.items())
        cells = [f"{name}={column.shown(row)}" for name, column in columns[:_COLUMNS_OF_A_ROW]]
        return f"{self.label(row)}: {', '.join(cells)}{', …' * (len(columns) > len(cells))}"


def differences(old: Table, new: Table) -> list[str]:
    common = [name for name in old.columns if name in new.columns]
    lines = _column_lines(old, new, common)
    if (pairs := _paired_rows(old, new, common)) is None:
        lines.append("  the table is too large to match its rows, so cells were not compared")
    else:
        lines += _row_lines(old, new, pairs)
    changed = (_cell_lines(name, old, new, pairs) for name in common)
    return lines + first([each for each in changed if each], "changed column")


def _column_lines(old: Table, new: Table, common: list[str]) -> list[str]:
    removed = [name for name in old.columns if name not in new.columns]
    added = [name for name in new.columns if name not in old.columns]

    def addition(name: str) -> str:
        column = new.columns[name]
        sample = ", ".join(map(column.shown, range(min(new.length, SAMPLES))))
        return f"+ column {name} ({column.summary()}): {sample}{', …' * (new.length > SAMPLES)}"

    lines = first([[f"- column {name}"] for name in removed], "removed column")
    lines += first([[addition(name)] for name in added], "new column")
    if common != (order := [name for name in new.columns if name in old.columns]):
        lines.append(f"  the columns are in a new order: {short(order, 200)}")
    return lines


def _row_lines(old: Table, new: Table, pairs: _Pairs) -> list[str]:
    lines = []
    for sign, table, kept, verb in (("-", old, pairs[0], "removed"), ("+", new, pairs[1], "added")):
        if len(kept) < table.length:
            rows = np.flatnonzero(np.bincount(kept, minlength=table.length) == 0)
            clipped = f"; the first {SAMPLES}:" if len(rows) > SAMPLES else ":"
            lines.append(f"{sign} {count(len(rows), 'row')} {verb}{clipped}")
            lines += [f"{sign}   {table.row(row)}" for row in rows[:SAMPLES]]
    if (np.diff(pairs[1]) < 0).any():
        lines.append("  the rows are in a new order")
    if old.index is not None and new.index is not None:
        lines += _index_lines(old.index, new.index, pairs)
    return lines


def _index_lines(old: Any, new: Any, pairs: _Pairs) -> list[str]:
    if old[pairs[0]].equals(new[pairs[1]]) and old.names == new.names:
        return []
    if old.names == new.names and np.array_equal(new, np.arange(len(new))):
        return ["  the rows are numbered again from 0"]
    lines = []
    for sign, index in (("-", old), ("+", new)):
        name = "".join(f" {name}" for name in index.names if name is not None)
        labels = ", ".join(map(short, index[:SAMPLES].tolist()))
        lines.append(f"{sign} index{name}: {labels}{', …' * (len(index) > SAMPLES)}")
    return lines


def _cell_lines(name: str, old: Table, new: Table, pairs: _Pairs | None) -> list[str]:
    before, after = old.columns[name], new.columns[name]
    rows = () if pairs is None else _changed(before, after, pairs)
    lines = []
    if before.type != after.type or (len(rows) and before.summary() != after.summary()):
        lines += [f"- {name}: {before.summary()}", f"+ {name}: {after.summary()}"]
    if pairs and len(rows):
        samples = [
            f"{old.label(was)}: {before.shown(was)} → {after.shown(now)}"
            for was, now in zip(pairs[0][rows[:SAMPLES]], pairs[1][rows[:SAMPLES]], strict=True)
        ]
        more = "; …" * (len(rows) > SAMPLES)
        lines.append(f"  {name}: {count(len(rows), 'cell')} changed; {'; '.join(samples)}{more}")
    return lines


def _paired_rows(old: Table, new: Table, common: list[str]) -> _Pairs | None:
    """Rows are paired by position, by label or by content, whichever needs the fewest changes."""
    columns = [(old.columns[name], new.columns[name]) for name in common]

    def cost(pairs: _Pairs) -> int:
        unpaired = old.length + new.length - 2 * len(pairs[0])
        return unpaired * len(columns) + sum(len(_changed(*each, pairs)) for each in columns)

    is_large = max(old.length, new.length) * len(columns) > MOST_CELLS_MATCHED
    ways: list[_Pairs] = []
    if old.index is not None and new.index is not None and not old.index.equals(new.index):
        # Labels 0, 1, 2 and so on may only be new numbers for other rows.
        is_renumbered = is_large and np.array_equal(new.index, np.arange(new.length))
        is_comparable = old.index.nlevels == new.index.nlevels and not is_renumbered
        if is_comparable and old.index.is_unique and new.index.is_unique:
            places = new.index.get_indexer(old.index)
            ways.append((np.flatnonzero(places >= 0), places[places >= 0]))
    if old.length == new.length:
        ways.append((positions := np.arange(old.length), positions))
    if is_large and len(ways) < 2:
        return next(iter(ways), None)
    if columns and not is_large and (not ways or cost(ways[-1])):
        is_shorter = new.length < old.length
        intact = [(a, b) for a, b in columns if _holds(*((a, b) if is_shorter else (b, a)))]
        most_distinct = sorted(intact, key=lambda pair: -len(np.unique(pair[0].hashes)))[:1]
        keys = {len(key): key for key in (columns, intact, most_distinct) if key}
        ways += map(_paired_by_content, keys.values())
    return min(ways, key=cost, default=(np.arange(0), np.arange(0)))


def _holds(larger: Column, smaller: Column) -> bool:
    return bool(np.isin(smaller.hashes, larger.hashes).all())


def _paired_by_content(columns: list[tuple[Column, Column]]) -> _Pairs:
    keys = []
    for side in zip(*columns, strict=True):
        key = np.zeros(len(side[0].hashes), "uint64")
        for column in side:
            key = _mixed(key + column.hashes)
        order = np.argsort(key, kind="stable")  # Equal rows are told apart by their turn.
        turn = np.empty(len(key), "uint64")
        turn[order] = np.arange(len(key)) - np.searchsorted(key[order], key[order])
        keys.append(_mixed(key + turn))
    _, was, now = np.intersect1d(keys[0], keys[1], return_indices=True)
    order = np.argsort(was)
    return was[order], now[order]


def _mixed(key: _Array) -> _Array:
    key = (key + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    return key ^ (key >> np.uint64(29))


def _changed(before: Column, after: Column, pairs: _Pairs) -> _Array:
    """The places in `pairs` at which the two columns differ."""
    is_aligned = pairs[0] is pairs[1] and type(before.source) is type(after.source)
    if is_aligned and before.source is not None and before.source.equals(after.source):
        return np.arange(0)
    (was, was_null), (now, now_null) = (
        [part[rows] for part in column.cells]
        for column, rows in zip((before, after), pairs, strict=True)
    )
    differs, both = was_null != now_null, ~(was_null | now_null)
    try:
        differs[both] = was[both] != now[both]
    except (TypeError, ValueError):  # The types cannot be compared, or the cells are arrays.
        differs[both] = [repr(a) != repr(b) for a, b in zip(was[both], now[both], strict=True)]
    return np.flatnonzero(differs)


def _name(name: object) -> str:
    return name if isinstance(name, str) and name.isidentifier() else repr(name)


def _named(names: Sequence[object], columns: list[Column]) -> dict[str, Column]:
    seen, named = Counter[str](), {}
    for name, column in zip(map(_name, names), columns, strict=True):
        seen[name] += 1
        named[f"{name} #{seen[name]}" if seen[name] > 1 else name] = column
    return named


def _pandas_column(column: Any) -> Column:
    is_plain = isinstance(column.dtype, np.dtype)
    return Column(
        str(column.dtype),
        lambda: (column.to_numpy(None if is_plain else object), column.isna().to_numpy(bool)),
        column.reset_index(drop=True),
    )


def _polars_column(column: Any) -> Column:
    def read() -> tuple[_Array, _Array]:
        nulls = column.is_null()
        if column.dtype.is_float():
            return column.to_numpy(), (nulls | column.is_nan()).to_numpy()
        if column.dtype.is_integer() and not nulls.any():
            return column.to_numpy(), nulls.to_numpy()
        return np.fromiter(column.to_list(), object, len(column)), nulls.to_numpy()

    return Column(str(column.dtype), read, column)


def _numpy_column(array: Any) -> Column:
    def read() -> tuple[_Array, _Array]:
        values = np.asarray(array).ravel()
        if values.dtype.kind in "OUS":
            values = values.astype(object)
            missing = (x is None or (type(x) is float and x != x) for x in values)
            return values, np.fromiter(missing, bool, len(values))
        return values, (values != values) | np.ma.getmaskarray(array).ravel()

    return Column(str(array.dtype), read)
