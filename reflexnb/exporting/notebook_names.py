"""Python that makes again what a solution and its checks took from the notebook."""

import ast
import contextlib
import inspect
import io
import pickle
import sqlite3
import sys
from collections import ChainMap
from collections.abc import Iterable, Mapping
from types import ModuleType
from typing import Any

from reflexnb.core.errors import OptionError
from reflexnb.core.secrets import Secrets
from reflexnb.exporting.renaming import renamed
from reflexnb.reading.describe import source_of
from reflexnb.reading.imports import public_module
from reflexnb.reading.own_code import is_definition
from reflexnb.sandbox.names import bound_names, free_names, parse
from reflexnb.sandbox.namespaces import functions_in, is_importable

_LONGEST_LITERAL = 2000
_PLAIN = (str, bytes, int, float, complex, bool, type(None), list, tuple, dict, set)


class NotebookNames:
    """Collects imports, definitions and data, each after whatever it uses."""

    def __init__(self, variables: Mapping[str, Any], made: Iterable[str], secrets: Secrets) -> None:
        """`made` are the solution's targets. A helper that calls one gets the solution's."""
        self._variables, self._made, self._secrets = variables, set(made), secrets
        self.values: dict[str, Any] = {}
        self.imports: list[str] = []
        self.definitions: list[str] = []
        self.used_by_definitions: set[str] = set()
        self.data: set[str] = set()
        self.has_masked_data = False
        self.pickles: dict[str, bytes] = {}
        """The data that cannot be written as a short literal."""

    def add(self, name: str, value: Any) -> None:
        if name in self.values:
            if self.values[name] is not value and not _are_equal_constants(
                self.values[name], value
            ):
                raise _refusal(name, "two functions that it uses mean different things by it")
            return
        self.values[name] = value
        self._secrets.learn([(name, value)])
        if isinstance(value, ModuleType):
            self.imports.append(f"import {value.__name__}" + _alias(value.__name__, name))
        elif line := _import_of(name, value):
            self.imports.append(line)
        elif is_definition(value):
            self.definitions.append(self._definition(name, value))
        else:
            self.data.add(name)
            self.definitions.append(self._assignment(name, value))

    def _definition(self, name: str, value: Any) -> str:
        original = inspect.unwrap(value)
        source = source_of(original) or ""
        if not source and (fields := getattr(value, "_fields", None)):
            self.imports.append("from collections import namedtuple")
            defaults = [*value._field_defaults.values()]
            more = f", defaults={defaults!r}" * bool(defaults)
            source = f"{value.__name__} = namedtuple({value.__name__!r}, {fields!r}{more})"
        if getattr(original, "__closure__", None):
            raise _refusal(name, "it was made inside another function. Define it in a cell")
        if not (tree := parse(source)) or len(bound := bound_names(tree)) != 1:
            raise _refusal(name, "its source cannot be found. Define it with `def` in a cell")
        [own_name] = bound
        if original.__name__ == "<lambda>" and not _is_one_lambda(tree):
            raise _refusal(name, "it is a lambda inside other code. Define it with `def`")
        self._secrets.learn_from(source)
        functions = [each for each in functions_in(original) if each.__module__ == value.__module__]
        scope = ChainMap(
            {base.__name__: base for base in getattr(original, "__bases__", ())},
            *(each.__globals__ for each in functions or functions_in(original)),
            {**self._variables},
        )
        for used in sorted(free_names(tree) - {own_name, "__name__", *self._made}):
            self.used_by_definitions.add(used)
            if used in scope:
                self.add(used, scope[used])
        if own_name == name:
            return source
        if isinstance(value, type) and own_name not in self._made:  # One class, under two names.
            self.add(own_name, value)
            return f"{name} = {own_name}"
        return renamed(source, {own_name: name})

    def _assignment(self, name: str, value: Any) -> str:
        if literal := _literal(value):
            return f"{name} = {literal}"
        if isinstance(value, sqlite3.Connection):
            self.imports.append("import sqlite3")
            self.pickles[name] = self._pickled(name, value.serialize())
            lines = [
                f'{name} = sqlite3.connect(":memory:")',
                f'{name}.deserialize(saved("{name}"))',
            ]
            return "\n".join(
                lines + [f"{name}.row_factory = sqlite3.Row"] * bool(value.row_factory)
            )
        self.pickles[name] = self._pickled(name, value)
        return f'{name} = saved("{name}")  # {type(value).__name__}'

    def _pickled(self, name: str, value: Any) -> bytes:
        own: list[Any] = []

        class Pickler(pickle.Pickler):
            def persistent_id(self, part: Any) -> str | None:
                """The notebook's classes go by name, since the exported file defines them."""
                if is_definition(part) and not _can_be_imported(part):
                    own.append(part)
                    return str(part.__name__)
                return None

        file = io.BytesIO()
        try:
            Pickler(file).dump(value)
        except Exception as error:  # Pickling runs the value's own code.
            why = f"a {type(value).__name__} cannot be saved ({error}). Make it in the cell"
            raise _refusal(name, why) from None
        for each in own:
            if not each.__name__.isidentifier():
                raise _refusal(name, "it holds a lambda. Define that function with `def`")
            self.add(each.__name__, each)
        masked = self._secrets.mask_bytes(file.getvalue())
        self.has_masked_data |= masked != file.getvalue()
        return masked


def _refusal(name: str, why: str) -> OptionError:
    return OptionError(f"The solution or its checks use `{name}`, which cannot be exported: {why}.")


def _alias(own_name: str, name: str) -> str:
    return "" if own_name == name else f" as {name}"


def _import_of(name: str, value: Any) -> str:
    """The import of a function or class that some module has, or else an empty string."""
    own_name = getattr(value, "__name__", None) if callable(value) else None
    if not (isinstance(own_name, str) and _can_be_imported(value)):
        return ""
    module = public_module(own_name, value)
    return module and f"from {module} import {own_name}{_alias(own_name, name)}"


def _can_be_imported(value: Any) -> bool:
    module = getattr(value, "__module__", None)
    if module == "builtins" and isinstance(value, type):  # Such as NoneType, which pickle knows.
        return "__module__" not in vars(value)
    is_nested = "." in getattr(value, "__qualname__", "") and "<" not in value.__qualname__
    return module in sys.modules and (is_importable(value) or (is_nested and module != "__main__"))


def _literal(value: Any) -> str:
    with contextlib.suppress(ValueError, TypeError, SyntaxError, RecursionError):
        is_short = type(value) in _PLAIN and len(repr(value)) <= _LONGEST_LITERAL
        if is_short and ast.literal_eval(repr(value)) == value:
            return repr(value)
    return ""


def _are_equal_constants(one: Any, other: Any) -> bool:
    return bool(_literal(one)) and _literal(one) == _literal(other)


def _is_one_lambda(tree: ast.Module) -> bool:
    return isinstance(getattr(tree.body[0], "value", None), ast.Lambda)
