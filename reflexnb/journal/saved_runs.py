"""Reads a run back from the output that a notebook saved, executing nothing."""

from collections.abc import Callable
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from types import NoneType
from typing import Any, get_args, get_origin, get_type_hints

from reflexnb.core import events as e
from reflexnb.core.errors import StorageError
from reflexnb.core.state import RunState
from reflexnb.journal import lines

_types_of: Callable[[Any], dict[str, Any]] = cache(get_type_hints)


def saved_run(saved: Any) -> RunState:
    """`saved` is the JSON of a run's output. It may have been edited, so nothing is assumed."""
    state = None
    try:
        if saved["format"] > e.FORMAT:
            raise StorageError("it was saved by a later reflexnb. Upgrade to read it")
        for data in saved["events"]:
            whole = _with_empty_fields(data, e.STORED.get(data["type"]))
            state = lines.applied(state, lines.event_in(whole))
    except (ValueError, LookupError, TypeError, OverflowError):
        state = None
    if state is None:
        raise StorageError("its saved run is damaged")
    return state


def _with_empty_fields(value: Any, kind: Any) -> Any:
    """Put back the required fields that were left out of the output because they were empty."""
    inner = get_args(kind)
    if isinstance(value, list) and inner:
        return [_with_empty_fields(each, inner[0]) for each in value]
    if NoneType in inner:
        return _with_empty_fields(value, inner[0])
    if not (isinstance(value, dict) and is_dataclass(kind)):
        return value
    types = _types_of(kind)
    required = (each for each in fields(kind) if each.default is each.default_factory is MISSING)
    empty = {each.name: _empty(types[each.name]) for each in required}
    return {name: _with_empty_fields(x, types.get(name)) for name, x in (empty | value).items()}


def _empty(kind: Any) -> Any:
    kind = get_origin(kind) or kind
    return kind() if kind in (str, int, float, bool, tuple, dict) else None
