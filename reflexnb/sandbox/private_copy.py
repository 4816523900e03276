"""Chooses what a test command sees of the working folder, and makes private copies of that."""

import contextlib
import os
import posixpath
import re
import shutil
from collections import deque
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

MOST_FILES, MOST_BYTES = 5000, 200 * 2**20
MOST_IN_ONE_FOLDER = 2000
_LINKED_FROM_BYTES, _MOST_LINKS = 2**20, 200

_USELESS = ("node_modules", "__pycache__")
_HIDDEN_SETTINGS = (".coveragerc", ".flake8", ".pylintrc", ".ruff.toml", ".mypy.ini", ".pytest.ini")
_HOLDS_KEYS = re.compile(
    r"id_(rsa|dsa|ecdsa|ed25519)|.*\.(pem|key|p12|pfx|env)|.*(credential|secret).*(?<!\.py)", re.I
)


@dataclass(kw_only=True)
class Contents:
    """What a private copy holds. Paths are relative to `root`, with `/` on every system."""

    root: Path
    folders: list[str] = field(default_factory=list)
    copied: list[str] = field(default_factory=list)
    symlinks: dict[str, str] = field(default_factory=dict)
    """The person's own links, each with its target inside the folder."""
    linked: dict[str, str] = field(default_factory=dict)
    """Large files and folders, each with its real path, which the sandbox makes read-only."""
    too_large: list[str] = field(default_factory=list)
    withheld: list[str] = field(default_factory=list)
    """What was left out because it may hold keys, or is a link to a folder elsewhere."""
    size: int = 0

    def copy_to(self, target: Path, replaced: Mapping[str, bytes | None]) -> None:
        """Make a copy in which the `replaced` files have those contents. None means no file."""
        for name in ("", *self.folders):
            (target / name).mkdir(exist_ok=True)
        for name in self.copied:
            if os.access(self.root / name, os.R_OK):  # It may have gone since it was listed.
                shutil.copy(self.root / name, target / name)
        for name, inside in self.symlinks.items():
            (target / name).symlink_to(os.path.relpath(inside, os.path.dirname(name) or "."))
        for name, real in self.linked.items():
            (target / name).symlink_to(real)
        for name, data in replaced.items():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (target / name).unlink(missing_ok=True)  # It may be read-only, or a link.
            if data is not None:
                (target / name).write_bytes(data)
                with contextlib.suppress(FileNotFoundError):
                    shutil.copymode(self.root / name, target / name)


@dataclass(frozen=True, kw_only=True)
class Selection:
    root: Path
    edited: Collection[str]
    mentioned: Collection[str] = ()
    """The paths in the command. These and the edited files are copied first."""
    allowed: Collection[str] = ()
    """The real paths that --allow-read gave. They are never left out."""
    only: Collection[str] = ()
    """If given, the only entries of `root` that are copied."""
    can_link: bool = False

    def contents(self) -> Contents:
        found, waiting = Contents(root=self.root), deque([""])
        while waiting:
            for name, entry in self._entries(waiting.popleft(), found):
                if self._add(name, entry, found):
                    found.folders.append(name)
                    (waiting.appendleft if self._is_needed(name) else waiting.append)(name)
        return found

    def _entries(self, folder: str, found: Contents) -> Iterator[tuple[str, os.DirEntry[str]]]:
        try:
            with os.scandir(self.root / folder) as listing:
                entries = {posixpath.join(folder, entry.name): entry for entry in listing}
        except OSError:
            found.withheld.append(folder)
            return
        names = sorted(name for name in entries if folder or not self.only or name in self.only)
        is_full = len(found.copied) + len(found.folders) > MOST_FILES
        if (is_full or len(names) > MOST_IN_ONE_FOLDER) and not self._is_allowed(folder):
            # Of a crowded folder, take only the Python files and what the command needs.
            is_code = not is_full or not folder or self._is_needed(folder)
            kept = [n for n in names if self._is_needed(n) or (is_code and n.endswith(".py"))]
            kept += [n for n in names if not folder and n not in kept and entries[n].is_dir()]
            found.too_large += [f"{folder or '.'}/"] if len(kept) < len(names) else []
            names = kept
        yield from ((name, entries[name]) for name in names)

    def _add(self, name: str, entry: os.DirEntry[str], found: Contents) -> bool:
        """Record what becomes of one entry. Returns True for a folder whose entries come next."""
        real = os.path.realpath(entry.path) if entry.is_symlink() else entry.path
        is_wanted = self._is_needed(name) or self._is_allowed(name)
        if not is_wanted and _is_useless(entry):
            return False
        if not is_wanted and any(map(_is_private, (entry.name, os.path.basename(real)))):
            found.withheld.append(name)
        elif entry.is_symlink() and Path(real).is_relative_to(self.root):
            found.symlinks[name] = os.path.relpath(real, self.root)
        elif self.can_link and real in self.allowed and not self._leads_to(name, self.edited):
            found.linked[name] = real
        elif entry.is_dir() and entry.is_symlink() and not is_wanted:
            found.withheld.append(name)
        elif entry.is_file():
            self._add_file(name, real, entry.stat().st_size, is_wanted, found)
        else:
            return entry.is_dir()
        return False

    def _add_file(self, name: str, real: str, size: int, is_wanted: bool, found: Contents) -> None:
        has_room = self.can_link and len(found.linked) < _MOST_LINKS
        if size > _LINKED_FROM_BYTES and has_room and name not in self.edited:
            found.linked[name] = real
        elif is_wanted or name.endswith(".py") or found.size + size <= MOST_BYTES:
            found.copied.append(name)
            found.size += size
        else:
            found.too_large.append(name)

    def _is_needed(self, name: str) -> bool:
        allowed = (Path(path) for path in self.allowed if Path(path).is_relative_to(self.root))
        inside = [path.relative_to(self.root).as_posix() for path in allowed]
        return self._leads_to(name, (*self.edited, *self.mentioned, *inside))

    def _is_allowed(self, name: str) -> bool:
        return any((self.root / name).is_relative_to(path) for path in self.allowed)

    @staticmethod
    def _leads_to(name: str, paths: Collection[str]) -> bool:
        return any(path == name or path.startswith(name + "/") for path in paths)


def _is_useless(entry: os.DirEntry[str]) -> bool:
    if not entry.is_dir():
        return False
    marks = (os.path.join(entry.path, mark) for mark in ("pyvenv.cfg", "conda-meta"))
    return entry.name in _USELESS or entry.name.startswith(".") or any(map(os.path.exists, marks))


def _is_private(name: str) -> bool:
    is_hidden = name.startswith(".") and name not in _HIDDEN_SETTINGS
    return is_hidden or bool(_HOLDS_KEYS.fullmatch(name))
