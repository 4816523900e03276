"""Saves the values that a solution computed, for hidden checks and for binding.

They are saved right after the solution has run, before any check can change them. The pickle stays
in the sandbox until the solution has passed, because loading it can run the solution's code.
"""

import functools
import io
import marshal
import sys
from dataclasses import dataclass
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from reflexnb.sandbox import databases, duckdb_copy, sizes
from reflexnb.sandbox.copying import Reference, References, is_cached, is_code, loads
from reflexnb.sandbox.namespaces import functions_in, is_importable, names_used
from reflexnb.sandbox.placeholders import cached_again

_SOLUTION_GLOBALS = -1
"""The index by which the pickle refers to the namespace that it is loaded into."""


@dataclass(frozen=True, kw_only=True)
class Values:
    targets: dict[str, Any]
    given: dict[str, Any]
    """What the cell's shared set-up made. It may be random too, and the checks compare with it."""
    files: dict[str, bytes]
    """The files that the solution wrote as it ran, by path."""


def dump(values: Values, module: ModuleType, references: References) -> bytes:
    """The person's own functions and classes, which are in `references`, are not copied."""
    pickler = _Pickler(file := sizes.LimitedFile(), vars(module), references)
    # While it is importable, cloudpickle would save only the names of its functions.
    importable = sys.modules.pop(module.__name__, None)
    try:
        # The list fills during the dump.
        pickler.dump((values, pickler.own_globals, sys.getrecursionlimit()))
    except sizes.TooLarge:
        raise ValueError("there is not enough free memory for its copies") from None
    finally:
        if importable:
            sys.modules[module.__name__] = importable
    return file.getvalue()


def load(data: bytes | bytearray, module: ModuleType, references: list[Any]) -> Values:
    """The solution's functions get the namespace of `module` as their globals."""
    loaded: tuple[Values, Any, int] = loads(data, [*references, vars(module)])
    values, own_globals, recursion_limit = loaded
    vars(module).update(own_globals, **values.targets)
    if own_globals:  # Recursive solutions often raise the limit, and fail without that.
        sys.setrecursionlimit(max(recursion_limit, sys.getrecursionlimit()))
    return values


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, namespace: dict[str, Any], references: References) -> None:
        super().__init__(file, protocol=5)
        self._namespace, self._references = namespace, references
        self.globals_ref[id(namespace)] = Reference(_SOLUTION_GLOBALS)
        self.own_globals: list[tuple[str, Any]] = []

    def reducer_override(self, value: Any) -> Any:
        if value in self._references:
            return self._references.reduce(value)
        if isinstance(value, CodeType):  # cloudpickle drops the file name, which `name??` needs.
            return marshal.loads, (marshal.dumps(value),)
        if databases.kind_of(value):
            return databases.snapshot(value)
        if databases.is_relation(value):
            return duckdb_copy.load_relation, (duckdb_copy.save_relation(value),)
        if isinstance(value, io.IOBase) and not isinstance(value, io.StringIO | io.BytesIO):
            raise TypeError("it holds an open file")
        if not self.own_globals and self._is_own(value):
            self.own_globals += _globals_to_keep(self._namespace)
        if is_cached(value) and not is_importable(value):
            return cached_again, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, functools.cached_property):  # Until Python 3.12, it holds a lock.
            return functools.cached_property, (value.func,), {"attrname": value.attrname}
        return super().reducer_override(value)

    def _is_own(self, value: object) -> bool:
        is_definition = isinstance(value, FunctionType | type)
        return is_definition and value.__module__ == self._namespace["__name__"]


def _globals_to_keep(namespace: dict[str, Any]) -> list[tuple[str, Any]]:
    """cloudpickle keeps only the globals that a function's code names, and that is too few.

    Type hints and `Pool.map` look definitions up by name, and `eval` can look up anything.
    """
    functions = (each for value in namespace.values() for each in functions_in(value))
    own = (each.__code__ for each in functions if each.__globals__ is namespace)
    looks_up_anything = any(names_used(code) & {"eval", "exec", "globals"} for code in own)
    return [
        (name, value)
        for name, value in namespace.items()
        if not name.startswith("__")
        and (looks_up_anything or is_code(value) or type(value).__module__ == "typing")
    ]
