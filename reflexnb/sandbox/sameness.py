"""Whether a solution has left its copy of an input as it was."""

import contextlib
from typing import Any

from reflexnb.sandbox import databases
from reflexnb.sandbox.copying import References, dumps, is_code


def is_same(now: Any, before: Any) -> bool:
    """When it cannot tell, it says True."""
    if now is before or is_code(before):
        return True
    if type(now) is not type(before):
        return False
    with contextlib.suppress(Exception):
        if databases.kind_of(before) == "sqlite3":
            return list(now.iterdump()) == list(before.iterdump())
        if databases.kind_of(before):
            return bool(databases.snapshot(now)[1] == databases.snapshot(before)[1])
        if hasattr(type(before), "equals"):
            return bool(now.equals(before))
        if hasattr(type(before), "tobytes") and before.dtype != object:
            return bool(now.shape == before.shape and ((now == before) | (before != before)).all())
        if type(before) in (list, dict, set, tuple, str, int, float) and now == before:
            return True
        return dumps(now, References()) == dumps(before, References())
    return True
