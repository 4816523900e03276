"""Knows an edited cell again, so that it has the targets that it would have in a fresh kernel."""

import contextlib
import weakref
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from reflexnb.core.errors import ReflexionError
from reflexnb.reading.layout import lay_out
from reflexnb.reading.task import read_cell

_SIMILAR = 0.7


@dataclass(frozen=True)
class _Binding:
    value: Callable[[], object]
    text: str
    prose: str
    cell_id: str


class Bindings:
    """What has been bound in one kernel, and by which cell."""

    def __init__(self) -> None:
        self._latest: dict[str, _Binding] = {}
        self._targets_of: dict[str, tuple[str, ...]] = {}

    def record(self, text: str, cell_id: str, values: Mapping[str, object]) -> None:
        self._targets_of[text], prose = tuple(values), text
        with contextlib.suppress(ReflexionError):
            prose = lay_out(text).task
        for name, value in values.items():
            self._latest[name] = _Binding(_reference(value), text, prose, cell_id)

    def made_by(self, text: str, cell_id: str, variables: Mapping[str, Any]) -> tuple[str, ...]:
        """The names that this cell, as it is or as it was, has bound."""
        if text in self._targets_of:
            return self._targets_of[text]
        self._latest = {
            name: binding
            for name, binding in self._latest.items()
            if name in variables and variables[name] is binding.value()
        }
        if cell_id and (same := [n for n, b in self._latest.items() if b.cell_id == cell_id]):
            return tuple(same)
        with contextlib.suppress(ReflexionError):  # Reading it in earnest will say what is wrong.
            return self._by_likeness(text, variables) if self._latest else ()
        return ()

    def _by_likeness(self, text: str, variables: Mapping[str, Any]) -> tuple[str, ...]:
        cell = read_cell(lay_out(text), variables)
        likeness = {
            name: SequenceMatcher(None, binding.prose.split(), cell.layout.task.split()).ratio()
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
        # The target has to be guessed, and a name of ours is a safer guess than the person's.
        mentioned = [m.name for m in cell.mentions if m.name in names]
        return tuple(mentioned if mentioned and likeness[closest] < _SIMILAR else names)


def _reference(value: object) -> Callable[[], object]:
    """Weak where it can be, so that `del df` still frees the memory."""
    try:
        return weakref.ref(value)
    except TypeError:
        return lambda: value
