"""The one rule that decides what a task's prose hands to the model and to its code.

Whatever stands in braces or backticks is an input. A bare word is one only if it names data, a
function or class of the person's, or a file.
"""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from reflexnb.core.prompts import clip
from reflexnb.core.records import Variable
from reflexnb.core.secrets import Secrets
from reflexnb.reading import prose as words
from reflexnb.reading.describe import LIMIT, describe, is_table
from reflexnb.reading.files import _may_read
from reflexnb.reading.history import histories, named_items
from reflexnb.reading.limits import refuse_unusable
from reflexnb.reading.own_code import is_own_definition
from reflexnb.sandbox import databases

_DATA = re.compile(r"\.(csv|tsv|parquet|jsonl?|xlsx|sqlite3?|db|duckdb|npy|feather)$", re.I)


@dataclass(frozen=True, kw_only=True)
class Inputs:
    values: Mapping[str, Any] = field(default_factory=dict)
    """The variables that code can use, by their root name: `a` for `{a.b}`."""
    files: Mapping[str, str] = field(default_factory=dict)
    """The named files and folders, from the path as written to the real path."""
    described: tuple[Variable, ...] = ()
    """What the model is told about each name, path and file."""
    data: tuple[str, ...] = ()
    """The names and paths that are tables, arrays, connections or data files."""
    explicit: frozenset[str] = frozenset()
    """The names and paths that were written in braces or backticks."""
    notes: tuple[str, ...] = ()


def find_inputs(
    prose: str,
    variables: Mapping[str, Any],
    secrets: Secrets,
    *,
    exclude: Collection[str] = (),
    longest_text: int = LIMIT,
) -> Inputs:
    """`exclude` holds names that are never inputs, such as those that the task is to make."""
    known = {name: value for name, value in variables.items() if name not in exclude}
    whole = histories(known)
    quoted = [a or b for a, b in re.findall(r"`([^`\n]+)`|\{([^{}\n]+)\}", prose)]
    bare = [word.strip("\"'`{}(),;:!?").rstrip(".") for word in prose.split()]
    files = {p: os.path.realpath(p) for p in (*quoted, *bare) if p not in known and _may_read(p)}
    for path in files:
        prose = prose.replace(path, " ")
    values: dict[str, Any] = {}
    named: dict[str, Any] = {}
    explicit = {path for path in files if path in quoted}
    for path, (root, value) in words.braced(prose, known | whole).items():
        if root in whole and not (items := named_items(path, whole)):
            continue
        values[root] = values.get(root, {}) | items if root in whole else known[root]
        named[path] = value
        explicit |= {path, root}
    for mention in words.mentions(prose, known.keys() - whole):
        value = known[mention.name]
        if mention.in_backticks or is_data(value) or is_own_definition(value):
            values[mention.name] = named[mention.name] = value
            explicit |= {mention.name} if mention.in_backticks else set()
    refuse_unusable(named)
    told = {name: _told(value, secrets, longest_text) for name, value in named.items()}
    told |= {path: f"a file of {os.path.getsize(path):,} bytes" for path in files}
    return Inputs(
        values=values,
        files=files,
        described=tuple(Variable(name=name, description=text) for name, text in told.items()),
        data=(*(name for name in named if is_data(named[name])), *filter(_DATA.search, files)),
        explicit=frozenset(explicit),
        notes=tuple(words.near_misses(prose, variables)),
    )


def is_data(value: object) -> bool:
    return type(value).__name__ == "LazyFrame" or is_table(value) or bool(databases.kind_of(value))


def _told(value: object, secrets: Secrets, longest_text: int) -> str:
    if isinstance(value, ModuleType):
        return f"the module {value.__name__}"
    if isinstance(value, str):
        return clip(secrets.mask(value), longest_text)
    return describe(value, secrets)
