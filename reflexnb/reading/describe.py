"""Describes a value to a model, within a size limit."""

import ast
import contextlib
import dataclasses
import inspect
import linecache
import re
import reprlib
import textwrap
from collections.abc import Sized
from types import ModuleType
from typing import Any

from reflexnb.core.prompts import clip
from reflexnb.core.secrets import Secrets
from reflexnb.reading.description import Description, clipped
from reflexnb.reading.own_code import is_definition, is_local_module, is_own_definition
from reflexnb.reading.tables.frames import describe_frame
from reflexnb.reading.tables.sql import describe_database, describe_relation
from reflexnb.sandbox import databases
from reflexnb.sandbox.names import parse

LIMIT = 1500
"""How many characters of a value are shown when code can read the rest."""
LONGEST_SOURCE = 6000
_MOST_ITEMS = 20
_GAP = "\0"  # Stands where reprlib leaves something out. No repr holds this character.


def is_table(value: object) -> bool:
    """Whether the value is a table or an array. NumPy's scalars have a shape, but an empty one."""
    if type(value).__name__ == "DuckDBPyRelation":  # Asking for its shape would run it.
        return True
    with contextlib.suppress(Exception):
        return hasattr(type(value), "shape") and bool(getattr(value, "shape", ()))
    return False


def is_data(value: object) -> bool:
    """Whether the value is a table, an array or a database connection."""
    is_lazy = type(value).__name__ == "LazyFrame"
    return is_lazy or is_table(value) or bool(databases.kind_of(value))


def describe(
    value: object, secrets: Secrets, prose: str = "", longest_text: int = LIMIT
) -> Description:
    """Columns and tables that `prose` mentions are the last to be left out.

    A `longest_text` above `LIMIT` means that the model is to read a text and not compute with it,
    so the text is given as it is, and not as a Python literal.
    """
    try:
        if is_data(value):
            found = _data(value, secrets, prose)
        elif is_definition(value) or isinstance(value, ModuleType):
            found = _code(value, secrets, max(longest_text, LONGEST_SOURCE))
        else:
            found = _plain(value, secrets, longest_text)
    except Exception as error:  # Showing a value runs its own code.
        reason = f"{type(error).__name__}: {str(error).partition(chr(10))[0][:200]}"
        reason = secrets.mask(reason)
        return Description(_a(value), f"only its type, as it could not be read ({reason})", reason)
    return Description(secrets.mask(found.text), secrets.mask(found.left_out))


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


def _a(value: object) -> str:
    name = type(value).__name__
    return f"{'an' if name[0] in 'aeioAEIO' else 'a'} {name}"


def _data(value: Any, secrets: Secrets, prose: str) -> Description:
    if library := databases.kind_of(value):
        return describe_database(value, f"a {library} connection", secrets, prose)
    if type(value).__name__ == "DuckDBPyRelation":
        return describe_relation(value, secrets, prose)
    if found := describe_frame(value, secrets, prose):
        return found
    library = type(value).__module__.partition(".")[0]
    opening = f"a {library} {type(value).__name__} of shape {tuple(value.shape)}"
    opening += f" and dtype {value.dtype}" if hasattr(type(value), "dtype") else ""
    with contextlib.suppress(Exception):  # Not every kind of array can be sliced.
        return clipped(f"{opening}. It begins:\n", secrets.mask(repr(value[:4])), LIMIT)
    return Description(opening)


def _code(value: Any, secrets: Secrets, limit: int) -> Description:
    """The source of the person's own code. What a library provides is only named."""
    is_module = isinstance(value, ModuleType)
    kind = "module" if is_module else "class" if isinstance(value, type) else "function"
    if (is_local_module(value) or is_own_definition(value)) and (source := source_of(value)):
        secrets.learn_from(source)
        return clipped(f"a {kind}:\n", secrets.mask(source), limit)
    signature = ""
    with contextlib.suppress(TypeError, ValueError):
        signature = str(inspect.signature(value))
    return clipped(f"a {kind} ", secrets.mask(value.__name__ + signature), LIMIT)


def _plain(value: Any, secrets: Secrets, longest_text: int) -> Description:
    secrets.learn([("", value)])  # It may be a cell's source, which is no variable.
    is_lines = isinstance(value, list | tuple) and value and all(isinstance(x, str) for x in value)
    if longest_text > LIMIT and (is_lines or isinstance(value, str)):
        text = secrets.mask("\n".join(value) if is_lines else value)
        left_out = f"only {longest_text:,} of its {len(text):,} characters, from both ends"
        return Description(clip(text, longest_text), left_out if len(text) > longest_text else "")
    if isinstance(value, str):
        if len(value) <= longest_text:
            return Description(f"a str: {secrets.mask(value)!r}")
        start = secrets.mask(value[: longest_text + 5000])[:longest_text]
        cut = clipped("", "", longest_text, len(value))
        return Description(f"a str of length {len(value)}: {start!r}{cut.text}", cut.left_out)
    size = f" of length {len(value)}" if isinstance(value, Sized) else ""
    brief = _Brief(secrets)
    found = clipped(f"{_a(value)}{size}: ", brief.repr(value), longest_text)
    if not (brief.has_shortened or found.left_out):
        return found
    if isinstance(value, list | tuple | set | dict) and len(value) > _MOST_ITEMS:
        return Description(found.text, f"only the beginning of its {len(value):,} items")
    return Description(found.text, f"only {len(found.text):,} characters of it")


class _Brief(reprlib.Repr):
    """Masks before it shortens, since half of a secret would no longer be recognised."""

    def __init__(self, secrets: Secrets) -> None:
        super().__init__()
        self._secrets = secrets
        self.fillvalue = _GAP
        self.has_shortened = False
        self.maxlist = self.maxtuple = self.maxset = self.maxdict = _MOST_ITEMS
        self.maxlevel, self.maxstring, self.maxother = 3, 120, 300

    def repr(self, x: Any) -> str:
        text = super().repr(x)
        self.has_shortened |= _GAP in text
        return text.replace(_GAP, "...")

    def repr_str(self, x: str, level: int) -> str:
        return super().repr_str(self._secrets.mask(x[:5000]), level)

    def repr_instance(self, x: Any, level: int) -> str:
        plain = inspect.getattr_static(
            type(x), "__repr__"
        ) is object.__repr__ or dataclasses.is_dataclass(x)
        if plain and (parts := getattr(x, "__dict__", None)) and level > 0:
            shown = (f"{k}={self.repr1(v, level - 1)}" for k, v in parts.items() if k[:1] != "_")
            return f"{type(x).__name__}({', '.join(shown)})"
        if is_table(x) and hasattr(type(x), "head"):  # Its repr would show secret columns.
            return describe(x, self._secrets).text
        found = clipped("", self._secrets.mask(re.sub(r" at 0x\w+", "", repr(x))), self.maxother)
        self.has_shortened |= bool(found.left_out)
        return found.text
