"""Copies data by pickling it, while functions, classes and modules stay the same objects.

`copy.deepcopy` is not enough: it leaves the lists in a DataFrame's cells shared.
"""

import contextlib
import copy
import functools
import io
import pickle
from collections.abc import Callable, Iterable
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

from reflexnb.sandbox import arrays, databases

_CACHED = type(functools.cache(len))


def is_cached(value: object) -> bool:
    """Whether it is a function wrapped in `functools.cache` or `lru_cache`."""
    return type(value) is _CACHED


def is_code(value: object) -> bool:
    """Whether it is a function, class or module, as opposed to data."""
    kind = type(value)
    if issubclass(kind, BuiltinFunctionType):  # `items.append` is data, and `len` is not.
        return isinstance(getattr(value, "__self__", None), ModuleType | type | None)
    return issubclass(kind, type | FunctionType | ModuleType) or is_cached(value)


def referenced(index: int) -> object:
    """Appears in a pickle in place of an object. `Reader` looks the object up by its index."""
    raise pickle.UnpicklingError("this pickle can only be loaded together with its references")


class References:
    """Objects that a pickle refers to by index, instead of holding a copy of them."""

    def __init__(self, objects: Iterable[object] = ()) -> None:
        self.objects = list(objects)
        self._indexes = {id(each): index for index, each in enumerate(self.objects)}

    def __contains__(self, value: object) -> bool:
        return id(value) in self._indexes

    def reduce(self, value: object) -> tuple[object, tuple[int]]:
        """What a pickler's `reducer_override` returns in order to refer to `value`."""
        if id(value) not in self._indexes:
            self._indexes[id(value)] = len(self.objects)
            self.objects.append(value)
        return referenced, (self._indexes[id(value)],)


class Reference:
    """Pickles as a reference to an index. It stands in for a dict, which no reducer is given."""

    def __init__(self, index: int) -> None:
        self._index = index

    def __reduce__(self) -> tuple[object, tuple[int]]:
        return referenced, (self._index,)


class Reader(pickle.Unpickler):
    def __init__(self, file: Any, objects: list[Any]) -> None:
        super().__init__(file)
        self._objects = objects

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return self._objects.__getitem__ if found is referenced else found


class _Writer(pickle.Pickler):
    references: References

    def reducer_override(self, value: Any) -> Any:
        if value is not referenced and is_code(value):
            return self.references.reduce(value)
        return databases.snapshot(value) if databases.kind_of(value) else NotImplemented


class _Copier(_Writer):
    """Copies large parts directly, so that they are never in memory as a pickle too."""

    rebuild: Callable[[object], object] | None

    def reducer_override(self, value: Any) -> Any:
        copy = self.rebuild(value) if self.rebuild else None
        if copy is None:  # A relation is only a query, so it needs no copy.
            copy = value if databases.is_relation(value) else arrays.quick_copy(value)
        if copy is not None:
            return self.references.reduce(copy)
        return arrays.reduce_without_copying(value) or super().reducer_override(value)


def dumps(value: object, references: References) -> bytes:
    writer = _Writer(file := io.BytesIO(), protocol=5)
    writer.references = references
    writer.dump(value)
    return file.getvalue()


def loads(data: bytes | bytearray, objects: list[Any]) -> Any:
    return Reader(io.BytesIO(data), objects).load()


def deep_copy(value: Any, rebuild: Callable[[object], object] | None = None) -> Any:
    """A value that cannot be copied, such as a socket, is returned as it is.

    `rebuild` is asked first about each object inside it, and returns a copy of that, or None.
    """
    with contextlib.suppress(Exception):
        copier = _Copier(file := io.BytesIO(), protocol=5)
        copier.references, copier.rebuild = References(), rebuild
        copier.dump(value)
        copier.clear_memo()
        return loads(file.getvalue(), copier.references.objects)
    with contextlib.suppress(Exception):
        return copy.deepcopy(value)
    return value
