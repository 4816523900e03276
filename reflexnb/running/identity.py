"""What makes two cells the same cell. It must hold across kernels and machines."""

import contextlib
import dis
import hashlib
import itertools
import pickle
from collections.abc import Iterator, Mapping
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from reflexnb.core.protocols import Model, model_name
from reflexnb.reading.describe import source_of
from reflexnb.reading.options import OPTIONS
from reflexnb.reading.roles import global_names
from reflexnb.sandbox import databases
from reflexnb.sandbox.jobs import SandboxError

_CONSTANTS = (str, bytes, int, float, complex, bool, type(None))


def cell_key(text: str, checks: str, typed: Mapping[str, Any], inputs: Mapping[str, Any]) -> str:
    options = {
        name: model_name(value) if isinstance(value, Model) else value
        for name, value in typed.items()
        if OPTIONS[name].identifies
    }
    cell = [part.replace("\r\n", "\n").strip() for part in (text, checks)]
    return _digest([cell, options, {k: _data(v) for k, v in inputs.items()}], set())[:16]


def _data(value: object) -> object:
    with contextlib.suppress(SandboxError):
        return databases.snapshot(value)[1][0] if databases.kind_of(value) else value
    return None


def _digest(value: object, open_ids: set[int]) -> str:
    digest = hashlib.sha256()
    for piece in _pieces(value, open_ids):
        digest.update(piece if isinstance(piece, bytes) else piece.encode(errors="replace"))
        digest.update(b"\0")
    return digest.hexdigest()


def _pieces(value: Any, open_ids: set[int]) -> Iterator[str | bytes]:
    """Content alone. A pickle would vary with set order, sharing and cells' file names."""
    if isinstance(value, _CONSTANTS):
        yield repr(value)
        return
    if id(value) in open_ids:
        return
    inner = open_ids | {id(value)}
    yield type(value).__name__
    if isinstance(value, Mapping | set | frozenset):
        items = value.items() if isinstance(value, Mapping) else value
        yield from sorted(_digest(item, inner) for item in items)
    elif isinstance(value, list | tuple):
        yield str(len(value))
        for item in value:
            yield from _pieces(item, inner)
    else:
        yield from _pieces(_content(value), inner)


def _content(value: Any) -> object:
    match value:
        case _ if databases.kind_of(value):
            return None  # As an input it is snapshotted first; behind a tool it is not content.
        case partial():
            return value.func, value.args, value.keywords
        case ModuleType():
            return value.__name__
        case FunctionType() | type() | MethodType() | CodeType():
            return _code_content(value)
        case _ if hasattr(type(value), "to_csv"):
            return str(value.dtypes), value.to_csv()
        case _ if hasattr(type(value), "tobytes") and hasattr(type(value), "dtype"):
            return value.shape, value.tolist() if value.dtype == object else value.tobytes()
    with contextlib.suppress(Exception):
        _, arguments, *state = value.__reduce_ex__(pickle.DEFAULT_PROTOCOL)
        return (
            type(value),
            arguments,
            [list(part) if isinstance(part, Iterator) else part for part in state],
        )
    return None


def _code_content(value: Any) -> object:
    if isinstance(value, MethodType):
        return value.__func__, value.__self__
    if isinstance(value, CodeType):
        return value.co_code, value.co_consts, value.co_names
    if isinstance(value, type):
        methods = {k: v for k, v in vars(value).items() if isinstance(v, FunctionType)}
        return value.__name__, methods if value.__module__ == "__main__" else None
    if value.__globals__.get("__spec__") and "-packages" in value.__code__.co_filename:
        return value.__module__, value.__qualname__
    # What the function only reads. A list that it logs to, or a counter, changes as it runs.
    rebound = global_names(value, "STORE_GLOBAL")
    used = {name: value.__globals__.get(name) for name in global_names(value) - rebound}
    with contextlib.suppress(ValueError):
        cells = zip(value.__code__.co_freevars, value.__closure__ or (), strict=True)
        used |= {name: cell.cell_contents for name, cell in cells}
    code = source_of(value) or value.__code__
    changed = _logged_to(value)
    return code, value.__defaults__, {k: v for k, v in used.items() if k not in changed}


def _logged_to(function: FunctionType) -> set[str]:
    steps = list(dis.get_instructions(function))
    adding = ("append", "add", "extend", "update", "write", "pop")
    called = {a.argval for a, b in itertools.pairwise(steps) if b.argval in adding}
    return called | {step.argval for step in steps if step.opname == "STORE_DEREF"}
