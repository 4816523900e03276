"""The private folders that checked code writes to. They are emptied after every solution.

The files that a cell names appear there as copies, so code can overwrite them and the real ones
stay untouched. Large files and folders appear as links, and are copied when Python first writes.
On Windows, where only some accounts may make links, all of them are copied.
"""

import contextlib
import os
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from reflexnb.sandbox.jobs import Job

MOVED_TO = "/real"
"""Where bubblewrap shows a real file whose own path lies in a private folder."""

_CAN_LINK = sys.platform != "win32"
_MOST_COPIED_BYTES = 16 * 2**20
_WRITING = os.O_WRONLY | os.O_RDWR
_CHANGES_ENTRIES = ("os.mkdir", "os.remove", "os.rename", "os.rmdir")


def is_inside(path: str, folders: Iterable[str]) -> bool:
    return any(path == folder or path.startswith(folder + os.sep) for folder in folders)


def mounted_at(real: str, private: Iterable[str]) -> str:
    return MOVED_TO + real if is_inside(real, private) else real


@dataclass(frozen=True)
class Scratch:
    """The private files of one job."""

    working_folder: str
    roots: tuple[str, ...]
    """The folders whose files stand for the person's. Temporary files are elsewhere."""
    has_links: bool

    @classmethod
    def prepare(cls, job: Job, root: str, private: list[str]) -> "Scratch":
        """`private` are the absolute folders that the sandbox has replaced with empty ones."""
        if not (job.files or job.folders):
            os.mkdir(folder := os.path.join(root, "work"))
            return cls(folder, (folder, *private), has_links=False)
        named = [os.path.normpath(path) for path in (*job.files, *job.folders)]
        depth = max((path.split(os.sep).count(os.pardir) for path in named), default=0)
        os.makedirs(folder := os.path.join(root, *["work"] * (depth + 1)), exist_ok=True)
        roots, has_links, room = (os.path.join(root, "work"), *private), False, _MOST_COPIED_BYTES
        pairs = [*job.files.items(), *((real, real) for real in job.files.values())]
        places = {os.path.normpath(os.path.join(folder, path)): real for path, real in pairs}
        for place, real in sorted(places.items()):
            if is_inside(place, roots) and not _CAN_LINK:
                _copy_whole(real, place)
            elif is_inside(place, roots):
                source = mounted_at(real, private)
                size = os.path.getsize(source) if os.path.isfile(source) else room + 1
                _place(source, place, as_copy=size <= room)
                has_links, room = has_links or size > room, room - size * (size <= room)
        for path in (os.path.normpath(os.path.join(folder, each)) for each in job.folders):
            with contextlib.suppress(OSError):
                os.makedirs(path) if is_inside(path, roots) else None
        return cls(folder, roots, has_links)

    def enter(self) -> None:
        """Call this in the worker."""
        os.chdir(self.working_folder)
        if self.has_links:
            sys.addaudithook(self._before_writing)

    def versions(self) -> dict[str, tuple[int, int]]:
        """The time and size of each file, by the path that code would use for it."""
        return {
            entry.path
            if is_inside(entry.path, self.roots[1:])
            else os.path.relpath(entry.path, self.working_folder): (info.st_mtime_ns, info.st_size)
            for root in self.roots
            for entry in _files_in(root)
            if (info := entry.stat())
        }

    def written_since(self, versions: Mapping[str, tuple[int, int]]) -> dict[str, bytes]:
        written = {}
        for path, version in self.versions().items():
            if versions.get(path) != version:
                with open(os.path.join(self.working_folder, path), "rb") as file:
                    written[path] = file.read()
        return written

    def _before_writing(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and arguments[2] & _WRITING:
            self._make_private(arguments[0], with_contents=not arguments[2] & os.O_TRUNC)
        elif event in _CHANGES_ENTRIES:
            for path in arguments[: 1 + (event == "os.rename")]:
                if isinstance(path, str | os.PathLike) and not _being_copied:
                    self._make_private(os.path.dirname(os.path.abspath(path)), with_contents=True)

    def _make_private(self, path: Any, with_contents: bool) -> None:
        """Replace the links on the way to `path`: a folder by one of links, a file by a copy."""
        if _being_copied or not isinstance(path, str | os.PathLike):
            return
        if not is_inside(path := os.path.abspath(os.fsdecode(path)), self.roots):
            return
        self._make_private(os.path.dirname(path), with_contents)
        if not os.path.islink(path) or is_inside(source := os.path.realpath(path), self.roots):
            return
        _being_copied.append(path)
        try:
            os.unlink(path)
            if os.path.isdir(source):
                os.mkdir(path)
                _place(source, path, as_copy=False)
            elif with_contents:
                _copy(source, path)
        finally:
            _being_copied.clear()


_being_copied: list[str] = []  # Copying raises audit events too, and the hook must ignore them.


def _place(source: str, place: str, as_copy: bool) -> None:
    with contextlib.suppress(OSError):  # It is there already, inside a folder that was linked.
        if os.path.isdir(source) and os.path.isdir(place) and not os.path.islink(place):
            for name in set(os.listdir(source)) - set(os.listdir(place)):
                os.symlink(os.path.join(source, name), os.path.join(place, name))
        elif not os.path.lexists(place):
            os.makedirs(os.path.dirname(place), exist_ok=True)
            _copy(source, place) if as_copy else os.symlink(source, place)


def _copy(source: str, place: str) -> None:
    import shutil  # Here, because each module that the fork server holds slows every fork.

    shutil.copyfile(source, place)


def _copy_whole(source: str, place: str) -> None:
    import shutil

    os.makedirs(os.path.dirname(place), exist_ok=True)
    with contextlib.suppress(OSError):  # Code that needs a file which cannot be read will say so.
        if os.path.isdir(source):
            shutil.copytree(source, place, copy_function=shutil.copyfile, dirs_exist_ok=True)
        else:
            shutil.copyfile(source, place)


def _own_entries(folder: str) -> list[os.DirEntry[str]]:
    """What the folder holds, apart from mounted folders such as a virtual environment."""
    entries = list(os.scandir(folder))
    device = os.stat(folder).st_dev if entries else None
    return [
        entry
        for entry in entries
        if not entry.is_dir(follow_symlinks=False) or os.stat(entry.path).st_dev == device
    ]


def _files_in(folder: str) -> Iterator[os.DirEntry[str]]:
    for entry in _own_entries(folder):
        if entry.is_dir(follow_symlinks=False):
            yield from _files_in(entry.path)
        elif entry.is_file(follow_symlinks=False):
            yield entry


def empty(folder: str) -> None:
    try:
        entries = _own_entries(folder)
    except PermissionError:
        os.chmod(folder, stat.S_IRWXU)
        entries = _own_entries(folder)
    if entries:
        os.chmod(folder, stat.S_IRWXU)
    for entry in entries:
        if is_folder := entry.is_dir(follow_symlinks=False):
            empty(entry.path)
        with contextlib.suppress(OSError):  # A mounted file stays, and so do the folders above it.
            os.rmdir(entry.path) if is_folder else os.unlink(entry.path)


def write_all(files: Mapping[str, bytes]) -> None:
    for path, data in files.items():
        os.makedirs(os.path.dirname(path) or os.curdir, exist_ok=True)
        with open(path, "wb") as file:
            file.write(data)
