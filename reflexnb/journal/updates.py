"""Remembers which data each `--update` turned into which, so that none is made twice.

A replay writes nothing to its run's journal, although random code gives new data each time. So the
records have a file of their own, updates.jsonl. They hold digests only.
"""

import contextlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from reflexnb.journal.store import Store


@dataclass(frozen=True, kw_only=True)
class Update:
    run: str
    request: str
    """A digest of the task's words, the updated names and the other inputs."""
    cell: str
    """A digest of the rest: the checks and the options."""
    before: dict[str, str]
    after: dict[str, str]
    """The fingerprint of each updated variable."""


_unsaved: dict[Path, list[Update]] = {}


def remember(update: Update) -> None:
    if update.before == update.after or update in _all():
        return
    try:
        _path().parent.mkdir(parents=True, exist_ok=True)
        with _path().open("a", encoding="utf-8") as file:
            file.write(f"\n{json.dumps(asdict(update))}")  # A torn line spoils no later one.
    except OSError:  # The run has already warned that nothing can be saved here.
        _unsaved.setdefault(_path(), []).append(update)


def of_request(request: str) -> list[Update]:
    """Newest first."""
    return [each for each in reversed(_all()) if each.request == request]


def leading_to(now: Mapping[str, str], earlier: list[Update]) -> list[Update]:
    """Those of `earlier` that made this data, by themselves or followed by other updates."""
    if own_result := [each for each in earlier if each.after == now]:
        return own_result
    if any(each.before == now for each in earlier):
        return []
    steps = {(x.before[name], x.after[name]) for x in _all() for name in x.after}
    sources = {name: {digest} for name, digest in now.items()}
    for found in sources.values():
        while more := {before for before, after in steps if after in found} - found:
            found |= more
    return [x for x in earlier if all(x.after[name] in sources[name] for name in now)]


def _path() -> Path:
    return Store().folder.with_name("updates.jsonl")


def _all() -> list[Update]:
    updates = []
    with contextlib.suppress(OSError):
        for line in _path().read_bytes().splitlines():
            with contextlib.suppress(ValueError, TypeError):
                updates.append(Update(**json.loads(line)))
    return updates + _unsaved.get(_path(), [])
