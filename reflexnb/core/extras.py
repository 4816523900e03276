"""Imports a package that an extra installs, and says how to get it if it is missing."""

from importlib import import_module
from types import ModuleType

from reflexnb.core.errors import OptionError


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import `module`. `purpose` begins the error, as in "--mcp" or "Reading report.pdf"."""
    try:
        return import_module(module)
    except ImportError as error:
        raise OptionError(
            f"{purpose} needs the `{extra}` extra ({error}). "
            f"In reflexnb's folder, run: pip install '.[{extra}]'"
        ) from None
