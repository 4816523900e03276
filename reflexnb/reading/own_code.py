"""Tells the person's own functions, classes and modules from those of installed libraries."""

import inspect
import sys
from types import FunctionType, ModuleType
from typing import Any


def is_definition(value: object) -> bool:
    """Whether the value is a function or a class. A function may be wrapped in a cache."""
    return issubclass(type(value), type | FunctionType) or hasattr(type(value), "cache_info")


def is_own_definition(value: Any) -> bool:
    """Whether the notebook, or a local module, defines this function or class."""
    if not is_definition(value):
        return False
    name = getattr(value, "__module__", None) or ""
    module = sys.modules.get(name)
    if name == "__main__" or module is None:
        return True
    if name == "builtins":  # Also the module of a class that `exec` makes in a bare namespace.
        return getattr(module, value.__name__, None) is not value and "__module__" in vars(value)
    return is_local_module(module)


def is_local_module(value: object) -> bool:
    """Whether the value is a module whose source is the person's, and not an installed one."""
    if not issubclass(type(value), ModuleType):
        return False
    package = inspect.getattr_static(value, "__name__", "").partition(".")[0]
    file = inspect.getattr_static(value, "__file__", None) or ""
    is_installed = "-packages" in file or package == "reflexnb"
    is_standard = package in sys.stdlib_module_names and file.startswith(sys.base_prefix)
    return file.endswith(".py") and not is_installed and not is_standard
