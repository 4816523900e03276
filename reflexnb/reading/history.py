"""IPython's `In` and `Out`. A task gets the items that it names, and never the whole history."""

import ast
import contextlib
import re
from collections.abc import Mapping
from typing import Any

from reflexnb.core.errors import TaskError

_ALIASES = {"In": "_ih", "Out": "_oh"}
_ITEM = re.compile(r"(?<![\w.])(In|Out)\[(-?\d+|-?\d*:-?\d*)\]")


class History:
    """Holds `In` or `Out` among a notebook's variables, where nothing can print or copy it."""

    __slots__ = ("items",)

    def __init__(self, items: Any) -> None:
        self.items = items

    def __reduce__(self) -> Any:
        raise TypeError("name one item of the history, such as {Out[3]}")


def histories(variables: Mapping[str, Any]) -> dict[str, Any]:
    """IPython's own `In` and `Out`. A person's variable with one of those names is left out."""
    found = {}
    for name, alias in _ALIASES.items():
        value = variables.get(name)
        if type(value) is History:
            found[name] = value.items
        elif value is not None and value is variables.get(alias):
            found[name] = value
    return found


def with_items_in(text: str, variables: Mapping[str, Any]) -> dict[str, Any]:
    """The variables, with `In` and `Out` cut down to the items that the text names, if any."""
    whole = histories(variables)
    narrowed = {name: value for name, value in variables.items() if name not in whole}
    for item in _ITEM.finditer(text) if whole else ():
        with contextlib.suppress(TaskError):  # It may be a pasted prompt, and name nothing.
            if item[1] in whole and (items := named_items(item[0], whole)):
                narrowed[item[1]] = narrowed.get(item[1], {}) | items
    return narrowed


def named_items(path: str, whole: Mapping[str, Any]) -> dict[int, Any]:
    """The items, by number, that a path such as `Out[3].age` or `In[2:5]` begins with."""
    found = _ITEM.match(path)
    if not found:
        return {}
    history = whole[found[1]]
    try:
        if ":" in found[2]:
            bounds = (int(bound) if bound else None for bound in found[2].split(":"))
            return dict(list(enumerate(history))[slice(*bounds)] if found[1] == "In" else ())
        number = ast.literal_eval(found[2])
        return {number: history[number]}
    except (LookupError, SyntaxError):
        why = "has not run" if found[1] == "In" else "has not run, or showed no value"
        raise TaskError(
            f"There is no {found[0]}: that cell {why}. Cells get new numbers when the kernel "
            "restarts, so check the number, or use a variable."
        ) from None
