"""Digests a value by its content, so that the sandbox and any later kernel agree on it."""

import contextlib
import hashlib
import marshal
import pickle
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType, ModuleType
from typing import Any

from reflexnb.sandbox import databases
from reflexnb.sandbox.changes import catalog
from reflexnb.sandbox.copying import is_cached
from reflexnb.sandbox.namespaces import is_importable, names_used

_CONSTANTS = (str, bytes, int, float, complex, type(None))


def fingerprint(value: object) -> str:
    """A connection must be a private copy, because this runs queries on it."""
    return _digest(value, frozenset())[:16]


def library_of(value: object) -> str:
    """The library of a table, column or array: pandas, polars or numpy. Empty for other values."""
    for kind in type(value).__mro__:
        if kind.__name__ in ("DataFrame", "LazyFrame", "Series", "ndarray"):
            library = kind.__module__.partition(".")[0]
            if library in ("pandas", "polars", "numpy"):
                return library
    return ""


def as_frame(table: Any) -> Any:
    """A pandas or Polars DataFrame, from a DataFrame, a Series or a LazyFrame."""
    if hasattr(type(table), "collect"):
        return table.collect()
    return table.to_frame() if len(table.shape) == 1 else table


def _digest(value: object, inside: frozenset[int]) -> str:
    digest = hashlib.sha256()
    for piece in _pieces(value, inside):
        digest.update(piece.encode(errors="backslashreplace") if isinstance(piece, str) else piece)
        digest.update(b"\0")
    return digest.hexdigest()


def _pieces(value: Any, inside: frozenset[int]) -> Iterator[str | bytes]:
    """`inside` holds the containers around `value`, so that a cycle ends."""
    if type(value) is bytes:
        yield from ("bytes", value)
    elif isinstance(value, _CONSTANTS):
        yield hex(value) if type(value) is int else repr(value)
    elif id(value) not in inside:
        inside |= {id(value)}
        yield type(value).__name__
        if isinstance(value, set | frozenset):
            yield from sorted(_digest(item, inside) for item in value)
            return
        for part in _parts(value):
            yield from _pieces(part, inside)
        yield "end"


def _parts(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return value
    if isinstance(value, Mapping):
        return value.items()
    if databases.kind_of(value):
        listed = sorted(catalog.entries(value).items())
        return [(key, entry.definition, entry.rows) for key, entry in listed]
    if isinstance(value, ModuleType | type):
        own = vars(value) if isinstance(value, type) and not is_importable(value) else {}
        return value.__name__, sorted(x for x in own.items() if isinstance(x[1], FunctionType))
    if isinstance(value, CodeType):
        return value.co_code, value.co_consts, value.co_names, value.co_varnames
    if is_cached(value):
        return value.__wrapped__, value.cache_parameters()
    if isinstance(value, FunctionType):
        return _function_parts(value)
    if library := library_of(value):
        readers = {"pandas": _pandas_parts, "polars": _polars_parts, "numpy": _array_parts}
        return readers[library](value)
    with contextlib.suppress(Exception):
        _, arguments, *state = value.__reduce_ex__(pickle.DEFAULT_PROTOCOL)
        return arguments, [list(part) if isinstance(part, Iterator) else part for part in state]
    return ()


def _function_parts(function: FunctionType) -> Any:
    """Its code, and the constants and functions that it uses. A cache that it fills is left out."""
    if function.__globals__.get("__spec__") and is_importable(function):
        return function.__module__, function.__qualname__
    used = [function.__globals__.get(name) for name in sorted(names_used(function.__code__))]
    with contextlib.suppress(ValueError):  # A closure's variable may not be set yet.
        used += [cell.cell_contents for cell in function.__closure__ or ()]
    used += [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    lasting = (str, int, float, tuple, FunctionType)
    kept = [x for x in used if x is not function and (isinstance(x, lasting) or is_cached(x))]
    return function.__code__, kept


def _pandas_parts(table: Any) -> Iterator[object]:
    from pandas.util import hash_pandas_object

    frame = as_frame(table)
    yield repr([list(frame.columns), list(frame.columns.names), list(frame.index.names)])
    levels = map(frame.index.get_level_values, range(frame.index.nlevels))
    for column in (*levels, *(column for _, column in frame.items())):
        yield str(column.dtype)
        if column.dtype == "category":
            yield repr(list(column.dtype.categories)), column.dtype.ordered
        if column.dtype.kind == "O" and column.dtype != "category":
            yield _cells(column.to_numpy(dtype=object, na_value=None).tolist())
        else:
            yield hash_pandas_object(column, index=False).to_numpy().tobytes()


def _polars_parts(table: Any) -> Iterator[object]:
    # Polars' own hashes differ between its versions, so the values are read in slices.
    for column in as_frame(table).get_columns():
        yield column.name, str(column.dtype)
        plain = column.to_physical() if column.dtype.is_temporal() else column
        for start in range(0, len(plain), 500_000):
            yield _cells(plain.slice(start, 500_000).to_list())


def _array_parts(array: Any) -> Any:
    mask = getattr(array, "mask", None)
    cells = _cells(array.ravel().tolist()) if array.dtype.hasobject else array.tobytes()
    return array.shape, str(array.dtype), cells, None if mask is None else mask.tobytes()


def _cells(cells: list[Any]) -> object:
    if set(map(type, cells)) <= {*_CONSTANTS, bool}:
        return marshal.dumps(cells, 2)  # Later versions depend on which objects are shared.
    return cells
