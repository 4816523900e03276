"""Undoes what a check did to the person's data, so that the next check starts from the same data.

A check runs on the real objects. One is replaced by its saved copy only if the check changed it,
so `is` comparisons and aliases behave as they do in a notebook.
"""

import contextlib
from collections.abc import Iterable
from typing import Any

from reflexnb.sandbox.copying import References, dumps, is_code, loads


class FreshData:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._references = References()
        self._saved: dict[str, tuple[object, bytes]] = {}

    def save(self, names: Iterable[str]) -> None:
        """Call this before every step, with the names whose changes are to be undone."""
        earlier, self._saved = self._saved, {}
        for name in names:
            value = self._namespace[name]
            if name in earlier and earlier[name][0] is value:
                self._saved[name] = earlier[name]
            elif not is_code(value) and not isinstance(value, str | bytes | int | float | None):
                # What cannot be pickled, such as a generator, keeps its changes.
                with contextlib.suppress(Exception):
                    self._saved[name] = value, dumps(value, self._references)

    def restore(self) -> None:
        for name, (value, data) in self._saved.items():
            with contextlib.suppress(Exception):  # It may have changed so that it cannot pickle.
                if dumps(value, self._references) == data:
                    continue
            with contextlib.suppress(Exception):
                self._saved[name] = (original := loads(data, self._references.objects)), data
                aliases = [each for each, bound in self._namespace.items() if bound is value]
                self._namespace.update(dict.fromkeys(aliases, original))
