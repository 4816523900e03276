"""Saves the values that a solution computed, for hidden checks and for binding.

They are saved right after the solution has run, before any check can change them. The pickle stays
in the sandbox until the solution has passed, because loading it can run the solution's code.
"""

import functools
import io
import marshal
import sys
from dataclasses import dataclass
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from reflexnb.sandbox import databases, duckdb_copy, sizes
from reflexnb.sandbox.copying import Reference, References, is_cached, is_code, loads
from reflexnb.sandbox.namespaces import is_importable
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
        pickler.dump((values, pickler.own_definitions))  # The list fills during the dump.
    except sizes.TooLarge:
        raise ValueError("there is not enough free memory for its copies") from None
    finally:
        if importable:
            sys.modules[module.__name__] = importable
    return file.getvalue()


def load(data: bytes | bytearray, module: ModuleType, references: list[Any]) -> Values:
    """The solution's functions get the namespace of `module` as their globals."""
    loaded: tuple[Values, Any] = loads(data, [*references, vars(module)])
    values, own_definitions = loaded
    vars(module).update(own_definitions, **values.targets)
    return values


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, namespace: dict[str, Any], references: References) -> None:
        super().__init__(file, protocol=5)
        self._namespace, self._references = namespace, references
        self.globals_ref[id(namespace)] = Reference(_SOLUTION_GLOBALS)
        self.own_definitions: list[tuple[str, Any]] = []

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
        if is_code(value) and self._namespace.get(name := getattr(value, "__name__", "")) is value:
            self.own_definitions.append((name, value))
        if is_cached(value) and not is_importable(value):
            return cached_again, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, functools.cached_property):  # Until Python 3.12, it holds a lock.
            return functools.cached_property, (value.func,), {"attrname": value.attrname}
        return super().reducer_override(value)
