"""`NAME_before`: lets checks compare a target with the version of it that it replaces."""

import ast
import copy
import functools
from types import CellType, FunctionType
from typing import Any

from reflexnb.reading.source import Statement
from reflexnb.sandbox.copying import is_cached
from reflexnb.sandbox.jobs import BEFORE, SOLUTION_MODULE_PREFIX
from reflexnb.sandbox.namespaces import functions_in, is_notebook_function, names_used, reachable

SUFFIX = BEFORE


def renamed(definition: Statement, name: str) -> Statement:
    """A definition that was pasted into the cell, under the name `NAME_before`."""
    node: Any = copy.deepcopy(definition.node)
    node.name = name + SUFFIX
    for each in ast.walk(node):
        if isinstance(each, ast.Name) and each.id == name:
            each.id = node.name
    return Statement(source=ast.unparse(node), node=node, line=definition.line)


def detached(old: Any, name: str) -> Any:
    """The old version of the function `name`, whose recursive calls do not reach the new one."""
    functions = [] if isinstance(old, type) else [*filter(is_notebook_function, functions_in(old))]
    if not functions:
        return old
    notebook = functions[0].__globals__
    used = reachable({n for each in functions for n in names_used(each.__code__)}, notebook)
    if name not in used:
        return old
    own: dict[str, Any] = {"__name__": SOLUTION_MODULE_PREFIX + name + SUFFIX}

    @functools.cache
    def moved(function: Any) -> Any:
        """A copy of a function of the notebook's, with `own` as its globals."""
        if is_cached(function):
            return functools.lru_cache(**function.cache_parameters())(moved(function.__wrapped__))
        wrapped = getattr(function, "__wrapped__", function)
        closure = tuple(
            CellType(moved(wrapped)) if cell.cell_contents is wrapped is not function else cell
            for cell in function.__closure__ or ()
        )
        scope = own if function.__globals__ is notebook else function.__globals__
        clone = FunctionType(function.__code__, scope, None, function.__defaults__, closure)
        clone.__kwdefaults__, clone.__module__ = function.__kwdefaults__, own["__name__"]
        return clone

    for each, value in ({n: notebook[n] for n in used} | {name: old}).items():
        is_ours = not isinstance(value, type) and any(
            map(is_notebook_function, functions_in(value))
        )
        own[each] = moved(value) if is_ours else value
    return own[name]
