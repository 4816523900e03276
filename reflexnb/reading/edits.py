"""Recognises a cell after an edit, so that it gets the same targets as in a fresh kernel."""

import contextlib
import weakref
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from reflexnb.core.errors import ReflexionError
from reflexnb.reading.layout import split_cell
from reflexnb.reading.older_versions import SUFFIX
from reflexnb.reading.task import read_cell

_SIMILAR = 0.7


@dataclass(frozen=True)
class _Binding:
    value: Callable[[], object]
    text: str
    prose: str
    cell_id: str
    replaced: tuple[object, ...]
    """Holds what the name meant before this cell first bound it, if that is needed again."""


class Bindings:
    """Remembers which cell has bound each name in this kernel."""

    def __init__(self) -> None:
        self._latest: dict[str, _Binding] = {}
        self._targets_of: dict[str, tuple[str, ...]] = {}

    def record(
        self,
        text: str,
        cell_id: str,
        values: Mapping[str, object],
        replaced: Mapping[str, object] | None = None,
    ) -> None:
        """`replaced` is what `older_versions` gave for these names, before they were bound."""
        self._targets_of[text], prose = tuple(values), _prose(text)
        for name, value in values.items():
            older = [old for key, old in (replaced or {}).items() if key == name + SUFFIX]
            kept = tuple(old for old in older if callable(old) or name + SUFFIX in text)
            self._latest[name] = _Binding(_reference(value), text, prose, cell_id, kept)

    def older_versions(
        self, text: str, cell_id: str, names: Iterable[str], variables: Mapping[str, Any]
    ) -> dict[str, object]:
        """`NAME_before` for each of the names. Running a cell again does not change what it is."""
        older: dict[str, object] = {}
        for name in (name for name in names if name in variables):
            binding = self._latest.get(name)
            values: tuple[object, ...] = (variables[name],)
            if binding and binding.value() is variables[name]:
                is_same_cell = cell_id and cell_id == binding.cell_id
                if is_same_cell or _likeness(binding.prose, _prose(text)) >= _SIMILAR:
                    values = binding.replaced
            if values:
                older[name + SUFFIX] = values[0]
        return older

    def made_by(self, text: str, cell_id: str, variables: Mapping[str, Any]) -> tuple[str, ...]:
        """The names that this cell has bound, in its present form or before it was edited."""
        if text in self._targets_of:
            return self._targets_of[text]
        self._latest = {
            name: binding
            for name, binding in self._latest.items()
            if name in variables and variables[name] is binding.value()
        }
        if cell_id and (same := [n for n, b in self._latest.items() if b.cell_id == cell_id]):
            return tuple(same)
        with contextlib.suppress(ReflexionError):  # The run itself will report the error.
            return self._by_likeness(text, variables) if self._latest else ()
        return ()

    def _by_likeness(self, text: str, variables: Mapping[str, Any]) -> tuple[str, ...]:
        cell = read_cell(split_cell(text), variables)
        likeness = {
            name: _likeness(binding.prose, cell.layout.task)
            for name, binding in self._latest.items()
            if name in cell.read
        }
        if not likeness:
            return ()
        closest = max(likeness, key=likeness.__getitem__)
        names = [n for n in likeness if self._latest[n].text == self._latest[closest].text]
        stated = set(cell.stated_targets())
        if likeness[closest] == 1 or (likeness[closest] >= _SIMILAR and stated & set(names)):
            return tuple(names)
        if stated:
            return ()  # A later cell, which uses these names to make something else.
        # The target must be guessed. Replacing a name that we bound is safer than the person's.
        mentioned = [m.name for m in cell.mentions if m.name in names]
        if likeness[closest] >= _SIMILAR:
            return tuple(names)
        return tuple(mentioned or (name for name in names if name in cell.read_directly))


def _prose(text: str) -> str:
    with contextlib.suppress(ReflexionError):
        return split_cell(text).task
    return text


def _likeness(prose: str, other: str) -> float:
    return SequenceMatcher(None, prose.split(), other.split()).ratio()


def _reference(value: object) -> Callable[[], object]:
    """A weak reference where the type allows one, so that `del df` still frees the memory."""
    try:
        return weakref.ref(value)
    except TypeError:
        return lambda: value
