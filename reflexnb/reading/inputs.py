"""The one rule that decides what a task's prose hands to the model and to its code.

Whatever stands in braces or backticks is an input. A bare word is one only if it names data, a
function or class of the person's, or a file.
"""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from reflexnb.core.records import Variable
from reflexnb.core.secrets import Secrets
from reflexnb.reading import prose as words
from reflexnb.reading.describe import LIMIT, LONGEST_SOURCE, describe, is_data, is_table
from reflexnb.reading.describe_file import describe_file, describe_files, holds_data
from reflexnb.reading.description import Description
from reflexnb.reading.file_mentions import FileMention, file_mentions
from reflexnb.reading.files import possible_paths, readable_files
from reflexnb.reading.history import histories, named_items
from reflexnb.reading.images import images_among
from reflexnb.reading.limits import refuse_unusable
from reflexnb.reading.own_code import is_local_module, is_own_definition
from reflexnb.reading.suggestions import suggest_tables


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
    images: Mapping[str, Any] = field(default_factory=dict)
    """The values and files that are images, by the name that the model is given."""
    notes: tuple[str, ...] = ()

    @property
    def tables(self) -> tuple[str, ...]:
        """The variables that hold data themselves, and not the path of a file."""
        return tuple(name for name in self.data if is_data(self.values.get(name)))


def find_inputs(
    prose: str,
    variables: Mapping[str, Any],
    secrets: Secrets,
    *,
    exclude: Collection[str] = (),
    longest_text: int = LIMIT,
) -> Inputs:
    """`exclude` holds names that are never inputs, such as those that the task is to make."""
    mentioned, rest, notes = file_mentions(prose, {*variables, *exclude})
    known = {name: value for name, value in variables.items() if name not in exclude}
    values, named, explicit = _variables_in(rest, known)
    refuse_unusable(named)

    told = {name: describe(value, secrets, prose, longest_text) for name, value in named.items()}
    for name in [
        x for x in named if told[x].error and x not in explicit and not is_table(named[x])
    ]:
        notes.append(f"`{name}` is not an input, because it cannot be read ({told[name].error}).")
        del values[name], named[name], told[name]  # For example, a connection that was closed.
    data = [name for name, value in named.items() if is_data(value)]
    paths = list(readable_files(possible_paths("", (), named.values())))
    for name, value in named.items():
        if (path := _data_path(value, paths)) is not None:
            file = describe_file(path, secrets, prose, longest_text)
            told[name] = Description(f"{told[name].text}, the path of {file.text}", file.left_out)
            data.append(name)
    for mention in mentioned:
        name, told[name] = _describe_mention(mention, secrets, prose, longest_text)
        paths += mention.paths
        data += [name] if holds_data(mention.paths[0]) else []
        explicit |= {name} if mention.is_explicit else set()

    notes += words.near_misses(rest, variables)
    notes += clipping_notes(told)
    if not data:
        notes += suggest_tables(rest, known, fewest_words=2 if exclude else 1)
    if all(len(name) == 1 for name in data):
        skipped = words.read_as_english(rest, [name for name in known if name not in values])
        notes += [
            f'"{name}" was read as an English word. For the variable, write {{{name}}}.'
            for name in skipped
            if is_data(known[name])
        ]
    return Inputs(
        values=values,
        files={path: os.path.realpath(path) for path in paths},
        described=as_variables(told),
        data=tuple(data),
        explicit=frozenset(explicit),
        images=images_among(named, paths),
        notes=tuple(notes),
    )


def named_values(prose: str, variables: Mapping[str, Any], found: Inputs) -> dict[str, Any]:
    """The values as the prose names them: `a.b` for `{a.b}`, and not the whole of `a`."""
    named = _variables_in(prose, variables)[1]
    return {each.name: named[each.name] for each in found.described if each.name in named}


def as_variables(told: Mapping[str, Description]) -> tuple[Variable, ...]:
    return tuple(Variable(name=name, description=each.text) for name, each in told.items())


def clipping_notes(told: Mapping[str, Description]) -> list[str]:
    return [f"`{name}`: the model is shown {x.left_out}." for name, x in told.items() if x.left_out]


def _variables_in(
    prose: str, variables: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any], set[str]]:
    """The variables by their root name, the values as they were named, and the explicit names."""
    whole = histories(variables)
    values: dict[str, Any] = {}
    named: dict[str, Any] = {}
    explicit: set[str] = set()
    for path in words.explicit_paths(prose):
        root = words.root_of(path)
        if root in whole and (items := named_items(path, whole)):
            values[root] = values.get(root, {}) | items
            named[path] = words.follow(path, whole)
        elif root in variables and root not in whole:
            values[root], named[path] = variables[root], words.follow(path, variables)
        else:
            continue
        explicit |= {path, root}
    for mention in words.mentions(prose, variables.keys() - whole):
        value = variables[mention.name]
        is_code = is_own_definition(value) or (mention.has_attribute and is_local_module(value))
        if mention.in_backticks or ((is_code or is_data(value)) and not mention.is_english):
            values[mention.name] = named[mention.name] = value
            explicit |= {mention.name} if mention.in_backticks else set()
    return values, named, explicit


def _data_path(value: object, readable: Collection[str]) -> str | None:
    """The data file or folder whose path a variable holds, if code may read it."""
    if not isinstance(value, str | PurePath):
        return None
    return next((x for x in (str(value), f"{value}/") if x in readable and holds_data(x)), None)


def _describe_mention(
    mention: FileMention, secrets: Secrets, prose: str, longest_text: int
) -> tuple[str, Description]:
    """The name under which code can open it, and its description."""
    if "*" in mention.written:
        opening, paths = "a pattern that matches", list(mention.paths)
        return mention.written, describe_files(opening, "", paths, secrets, prose)
    path = mention.paths[0]
    limit = max(longest_text, LONGEST_SOURCE) if path.endswith(".py") else longest_text
    return path, describe_file(path, secrets, prose, limit)
