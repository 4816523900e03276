"""A file in memory that holds a variable's large parts, so that they are copied only once.

The kernel writes it and seals it. The sandbox maps it privately, once for the checks and once for
the solution. Both see the same pages, and a write copies only the page that it lands on.
"""

import itertools
import os
import sys
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from reflexnb.sandbox import sizes

Span = tuple[int, int]
"""Where a part starts and ends in the file."""

_ALIGNMENT = 64
_LONGEST_SECRET = 2**15


class SharedFile:
    """The file is made by the first `add`, and its memory is freed with this object."""

    def __init__(self, mask: Callable[[bytes], bytes]) -> None:
        self.descriptor: int | None = None
        self.size = 0
        self.masked = False
        self._mask = mask
        self._room = sizes.Room(copies=1)

    def add(self, pieces: Iterable[Any], may_hold_text: bool = True) -> Span:
        """Write these buffers one after another."""
        if self.descriptor is None:
            self.descriptor = _new_file()
            weakref.finalize(self, os.close, self.descriptor)
        self.size = start = self.size + -self.size % _ALIGNMENT
        os.lseek(self.descriptor, start, os.SEEK_SET)
        for piece in self._without_secrets(pieces) if may_hold_text else pieces:
            unwritten = memoryview(piece).cast("B")
            self._room.take(len(unwritten))
            while unwritten:
                written = os.write(self.descriptor, unwritten)
                self.size, unwritten = self.size + written, unwritten[written:]
        return start, self.size

    def save_in(self, folder: str) -> str:
        """Copy the file to one that has a name, and return its path. It is "" for an empty file."""
        if self.descriptor is None or not self.size:
            return ""
        import shutil
        import tempfile

        with (
            open(self.descriptor, "rb", closefd=False) as source,
            tempfile.NamedTemporaryFile(dir=folder, delete=False) as copy,
        ):
            source.seek(0)
            shutil.copyfileobj(source, copy)
        return copy.name

    def mask(self, data: bytes) -> bytes:
        masked = self._mask(data)
        self.masked |= masked != data
        return masked

    def seal(self) -> None:
        """Forbid all later writes. Otherwise a solution could change what the checks see."""
        if self.descriptor is not None and sys.platform == "linux":
            import fcntl

            seals = fcntl.F_SEAL_WRITE | fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_GROW
            fcntl.fcntl(self.descriptor, fcntl.F_ADD_SEALS, seals)

    def discard(self) -> None:
        """Free the memory now. A traceback can keep this object alive for a long time."""
        if self.descriptor is not None:
            os.ftruncate(self.descriptor, 0)

    def _without_secrets(self, pieces: Iterable[Any]) -> Iterator[bytes]:
        """Each piece is searched with the ends of its neighbours, as a secret may span two."""
        before, current = b"", b""
        for following in itertools.chain(map(bytes, pieces), [b""]):
            if current:
                masked = self.mask(before + current + following[:_LONGEST_SECRET])
                yield masked[len(before) : len(before) + len(current)]
            before, current = current[-_LONGEST_SECRET:], following


class MappedFile:
    """A private, writable view of a shared file. Nothing is mapped until a part is asked for."""

    def __init__(self, descriptor: int | None) -> None:
        self.descriptor = descriptor
        self._memory: memoryview | None = None

    def part(self, span: Span) -> memoryview:
        if self._memory is None:
            import mmap

            assert self.descriptor is not None
            self._memory = memoryview(mmap.mmap(self.descriptor, 0, access=mmap.ACCESS_COPY))
        return self._memory[span[0] : span[1]]


def _new_file() -> int:
    if sys.platform == "linux":
        import ctypes  # Some builds of Python, such as conda's, have no os.memfd_create.

        close_on_exec, allow_sealing = 1, 2
        create = ctypes.CDLL(None, use_errno=True).memfd_create
        if (descriptor := int(create(b"reflexnb", close_on_exec | allow_sealing))) < 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        return descriptor
    import tempfile

    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())
