"""Describes a value to a model, within a size limit."""

import ast
import contextlib
import dataclasses
import inspect
import linecache
import reprlib
import sys
import textwrap
from collections.abc import Sized
from types import FunctionType
from typing import Any

from reflexnb.core.secrets import Secrets
from reflexnb.sandbox import databases
from reflexnb.sandbox.names import parse
from reflexnb.sandbox.showing import shorten

LIMIT = 1500
_ROWS, _COLUMNS = 4, 30


def is_table(value: object) -> bool:
    """Whether it is a table or an array. NumPy's scalars have a shape too, but an empty one."""
    with contextlib.suppress(Exception):
        return hasattr(type(value), "shape") and bool(getattr(value, "shape", ()))
    return False


def describe(value: object, secrets: Secrets) -> str:
    try:
        text = _table(value, secrets) if is_table(value) else _other(value, secrets)
    except Exception:
        text = f"a {type(value).__name__}"
    return shorten(secrets.mask(text), 4 * LIMIT if databases.kind_of(value) else LIMIT)


def source_of(value: Any) -> str | None:
    with contextlib.suppress(OSError, TypeError, SyntaxError):
        return textwrap.dedent(inspect.getsource(value)).rstrip()
    if not isinstance(value, type):
        return None
    # inspect cannot find a notebook's classes, but the cells' text is in linecache.
    for name in reversed(list(linecache.cache)):
        text = (
            ""
            if name.endswith(".py") and "ipykernel_" not in name
            else "".join(linecache.getlines(name))
        )
        tree = parse(text) if f"class {value.__name__}" in text else None
        for node in reversed(tree.body if tree else ()):
            if isinstance(node, ast.ClassDef) and node.name == value.__name__:
                return ast.unparse(node)
    return None


def _table(value: Any, secrets: Secrets) -> str:
    library = type(value).__module__.partition(".")[0]
    head = f"a {library} {type(value).__name__} of shape {tuple(value.shape)}"
    if hasattr(type(value), "dtypes") and len(value.shape) == 2:
        kinds = [f"{n!r} ({kind})" for n, kind in zip(value.columns, value.dtypes, strict=True)]
        more = f" and {len(kinds) - _COLUMNS} more" if len(kinds) > _COLUMNS else ""
        head += f" with columns {', '.join(kinds[:_COLUMNS])}{more}"
    elif hasattr(type(value), "dtype"):
        head += f" and dtype {value.dtype}"
    secrets.learn(_first_cells(value))
    if library == "pandas" and hasattr(type(value), "iloc"):
        rows = value.iloc[:_ROWS, :_COLUMNS] if value.ndim == 2 else value.iloc[:_ROWS]
        rows = rows.astype(object).map(_Brief(secrets).repr)
        return f"{head}. It begins:\n{rows.to_string()}"
    return f"{head}. It begins:\n{value[:_ROWS]!r}"


def _first_cells(table: Any) -> list[tuple[object, object]]:
    """The cells that are shown, each with its column's name, which can mark it as a secret."""
    with contextlib.suppress(Exception):
        rows = table.head(_ROWS)
        if len(rows.shape) == 1:
            return [(rows.name, cell) for cell in rows] + list(getattr(rows, "items", list)())
        return [(name, cell) for name in rows.columns for cell in rows[name]]
    return []


def _other(value: Any, secrets: Secrets) -> str:
    if library := databases.kind_of(value):
        return f"a {library} connection to:\n{databases.schema(value)}"
    if isinstance(value, type | FunctionType) or hasattr(type(value), "cache_info"):
        kind = "class" if isinstance(value, type) else "function"
        is_installed = "-packages" in str(
            getattr(sys.modules.get(value.__module__), "__file__", "")
        )
        if not is_installed and (source := source_of(value)):
            secrets.learn_from(source)
            return f"a {kind}:\n{source}"
        return f"a {kind} {value.__name__}{inspect.signature(value)}"
    if isinstance(value, str):
        return f"a str: {secrets.mask(value[: LIMIT * 2])!r}"
    size = f" of length {len(value)}" if isinstance(value, Sized) else ""
    return f"a {type(value).__name__}{size}: {_Brief(secrets).repr(value)}"


class _Brief(reprlib.Repr):
    """Masks before it shortens, since half of a secret would no longer be recognised."""

    def __init__(self, secrets: Secrets) -> None:
        super().__init__()
        self._secrets = secrets
        self.maxlist = self.maxtuple = self.maxset = self.maxdict = 20
        self.maxlevel, self.maxstring, self.maxother = 3, 120, 300

    def repr_str(self, x: str, level: int) -> str:
        return super().repr_str(self._secrets.mask(x[:5000]), level)

    def repr_instance(self, x: Any, level: int) -> str:
        plain = inspect.getattr_static(
            type(x), "__repr__"
        ) is object.__repr__ or dataclasses.is_dataclass(x)
        if plain and (parts := getattr(x, "__dict__", None)) and level > 0:
            shown = (f"{k}={self.repr1(v, level - 1)}" for k, v in parts.items() if k[:1] != "_")
            return f"{type(x).__name__}({', '.join(shown)})"
        return shorten(self._secrets.mask(repr(x)), self.maxother)
