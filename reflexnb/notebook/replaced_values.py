"""Frees what a cell has replaced, so that running it again and again does not fill the memory."""

import gc
from collections.abc import Mapping
from typing import Any

from reflexnb.reading.older_versions import SUFFIX
from reflexnb.reading.request import TaskRequest
from reflexnb.sandbox.namespaces import functions_in, is_solution_module
from reflexnb.sandbox.sizes import evident_size

_LARGE_BYTES, _LARGE_ITEMS = 8 * 2**20, 100_000


def free_replaced(request: TaskRequest, notebook: Mapping[str, Any]) -> None:
    """Call this when a cell has ended.

    A run keeps the variables that it started with, so that it can be resumed. They include the
    cell's earlier targets and its earlier `--out` run, which in turn holds the ones before it.
    """
    variables, holds_data = request.variables, False
    if not isinstance(variables, dict):
        return
    for name in (*request.made_before, request.options.out or ""):
        if name in variables and variables[name] is not notebook.get(name):
            holds_data |= _is_function_with_large_data(variables.pop(name))
        if name + SUFFIX not in request.text and name + SUFFIX not in notebook:
            variables.pop(name + SUFFIX, None)
    if holds_data:  # A function and its globals refer to each other, so only this frees them.
        gc.collect()


def _is_function_with_large_data(value: object) -> bool:
    namespaces = (f.__globals__ for f in (*functions_in(value), *functions_in(type(value))))
    return any(
        evident_size(each) > _LARGE_BYTES
        or (isinstance(each, list | tuple | dict | set) and len(each) > _LARGE_ITEMS)
        for namespace in namespaces
        if is_solution_module(namespace.get("__name__"))
        for each in namespace.values()
    )
