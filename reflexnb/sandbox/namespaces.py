"""The namespaces that a solution and its checks run in, and which names code can reach there."""

import contextlib
import sys
from collections.abc import Iterable, Iterator, Mapping
from types import CodeType, FunctionType, ModuleType
from typing import Any

from reflexnb.sandbox.copying import is_cached
from reflexnb.sandbox.jobs import SOLUTION_MODULE_PREFIX


def is_solution_module(name: object) -> bool:
    return isinstance(name, str) and name.startswith(SOLUTION_MODULE_PREFIX)


def is_notebook_function(value: object) -> bool:
    """Whether its globals are the notebook's. A bound solution has globals of its own."""
    return (
        isinstance(value, FunctionType)
        and value.__globals__.get("__spec__") is None
        and not is_solution_module(value.__globals__.get("__name__"))
    )


def is_from_notebook(value: object) -> bool:
    """Whether it is a function or class that a cell defined, and did not import."""
    return isinstance(value, type | FunctionType) and value.__module__ == "__main__"


def is_importable(value: Any) -> bool:
    """Whether another process could get this function by importing it."""
    name = value.__module__
    module = None if name == "__main__" or is_solution_module(name) else sys.modules.get(name)
    return getattr(module, value.__name__, None) is value


@contextlib.contextmanager
def importable(module: ModuleType) -> Iterator[None]:
    """Put a module in sys.modules for a while. Dataclasses and `Pool.map` look for it there."""
    name = module.__name__
    other, sys.modules[name] = sys.modules.get(name), module
    try:
        yield
    finally:
        sys.modules.pop(name, None)
        if other:
            sys.modules[name] = other


def names_used(code: CodeType) -> set[str]:
    """The global and attribute names in a code object, and in those nested inside it."""
    nested = (names_used(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*nested)


def functions_in(value: Any) -> list[FunctionType]:
    """The value if it is a function, with what it wraps; or the methods, if it is a class."""
    parts = list(vars(value).values()) if issubclass(type(value), type) else [value]
    found = []
    for part in parts:
        while isinstance(part, FunctionType) or is_cached(part):
            found += [part] if isinstance(part, FunctionType) else []
            part = getattr(part, "__wrapped__", None)
    return found


def reachable(names: Iterable[str], namespace: Mapping[str, Any]) -> set[str]:
    """Those of the names that exist, with the globals that their functions use, at any depth."""
    found, waiting = set[str](), list(names)
    while waiting:
        if (name := waiting.pop()) in namespace and name not in found:
            found.add(name)
            for function in functions_in(namespace[name]):
                waiting += (
                    names_used(function.__code__) if function.__globals__ is namespace else ()
                )
    return found
