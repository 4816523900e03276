"""Suggests a table to the person when the prose names its columns, but not the table itself."""

import re
from collections.abc import Mapping
from typing import Any

from reflexnb.reading.describe import is_table
from reflexnb.reading.tables.table import is_mentioned

NO_TABLE = "The task names no table, so the model sees none."

_MOST_COLUMNS, _MOST_TABLES = 500, 3


def suggest_tables(prose: str, variables: Mapping[str, Any], fewest_words: int) -> list[str]:
    """One column in quotes is enough. Columns as bare words must number `fewest_words`."""
    quoted = set(re.findall(r"""(?<!\w)["'`{]([^"'`{}\n]+)["'`}]""", prose))
    found = {}
    for name, value in variables.items():
        if name.startswith("_") or not _has_columns(value):
            continue
        columns = [each for each in value.columns[:_MOST_COLUMNS] if isinstance(each, str)]
        used = [x for x in columns if x in quoted or (len(x) > 2 and is_mentioned(x, prose))]
        if len(used) >= fewest_words or quoted.intersection(used):
            found[name] = used
    if not found:
        return []
    most = max(map(len, found.values()))
    best = [name for name, used in found.items() if len(used) == most][:_MOST_TABLES]
    columns = found[best[0]][:3]
    return [
        f"{NO_TABLE} `{best[0]}` has the "
        f"column{'s' * (len(columns) > 1)} {', '.join(map(repr, columns))}. To use it, write "
        f"{' or '.join(f'{{{name}}}' for name in best)} in the task."
    ]


def _has_columns(value: object) -> bool:
    return type(value).__name__.endswith("DataFrame") and is_table(value)
