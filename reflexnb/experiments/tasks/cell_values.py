"""Turns the value of one cell of a task table into text."""

import ast
import math
import re
import textwrap
from collections.abc import Mapping
from decimal import Decimal

from reflexnb.core.errors import TaskError
from reflexnb.core.text_files import without_colours
from reflexnb.experiments.tasks.rows import BadCell
from reflexnb.sandbox.names import parse

_SPREADSHEET_ERROR = re.compile(r"#(NAME\?|N/A|(REF|VALUE|DIV/0|NUM|NULL|ERROR|SPILL|CALC)!)")
_STRING = re.compile(r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\"""")
_ITEM = re.compile(rf"{_STRING.pattern}|-?\d[\d.]*+")
_LIST = re.compile(rf"[\[(](?:\s*+(?:{_ITEM.pattern})\s*+,?)++\s*[\])]")


def cell_texts(value: object, column: str, where: str) -> list[str]:
    """The cell's text, or that of each item if it holds a list. Blank items are left out."""
    texts = []
    for each in items_of(value):
        if isinstance(each, BadCell):
            raise TaskError(f"{where}: `{column}` {each.problem}")
        if isinstance(each, Mapping | list | tuple | set | bytes) or callable(each):
            raise TaskError(
                f"{where}: `{column}` holds a {type(each).__name__}. Give text or a list."
            )
        # pandas turns 7 into 7.0 wherever a column has a gap.
        text = str(int(each) if isinstance(each, float) and each.is_integer() else each)
        if _SPREADSHEET_ERROR.fullmatch(text.strip()):
            raise TaskError(
                f"{where}: `{column}` holds the spreadsheet error {text.strip()}. Format the "
                "cell as text, and type it again."
            )
        text = text if column.endswith("checks") else without_colours(text)
        lines = textwrap.dedent(re.sub(r"\r\n?", "\n", text))
        # Checks that are valid Python keep their no-break spaces: those are inside strings.
        if "\xa0" in lines and not (column.endswith("checks") and parse(lines)):
            lines = lines.replace("\xa0", " ")
        texts += [] if is_blank(each) else [lines.strip()]
    return texts


def items_of(value: object) -> list[object]:
    """The items of a list, tuple or array. Any other value is one item."""
    if getattr(value, "ndim", 0) and hasattr(value, "tolist"):
        value = value.tolist()
    return list(value) if isinstance(value, list | tuple) else [value]


def written_list(value: object) -> list[str | Decimal]:
    """The items of text such as `['a', 'b']`, which is how pandas writes a list into a cell.

    NumPy leaves out the commas, as in `['a' 'b']`. Any other value gives an empty list.
    """
    if not (isinstance(value, str) and _LIST.fullmatch(value.strip())):
        return []
    if value.strip().startswith("(") and "," not in value:
        return []
    items = _ITEM.findall(value)
    if not all(map(parse, items)):
        return []
    # A Decimal keeps a number as it was typed, so 2.50 does not become 2.5.
    return [ast.literal_eval(item) if item[0] in "'\"" else Decimal(item) for item in items]


def is_blank(value: object) -> bool:
    if isinstance(value, str | list | tuple):
        return not (value.strip() if isinstance(value, str) else value)
    is_missing = type(value).__name__ in ("NoneType", "NAType", "NaTType")
    return is_missing or (isinstance(value, float) and math.isnan(value))
