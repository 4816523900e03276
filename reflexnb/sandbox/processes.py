"""Starts, measures and ends child processes in ways that work on Linux, macOS and Windows."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from typing import Any

from reflexnb.sandbox.jobs import FILE_BYTES, MOST_PROCESSES

_SECONDS_TO_DIE = 2


def detached() -> dict[str, Any]:
    """Arguments for `Popen` that keep Interrupt from reaching the child, and open no window."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
    return {"start_new_session": True}


def wait_for_parent(parent: int) -> None:
    """Return when the process that started this one has ended."""
    if sys.platform == "win32":
        import psutil

        # In a virtual environment our direct parent is a launcher, so `os.getppid` will not do.
        with contextlib.suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
    else:
        while os.getppid() == parent:
            time.sleep(0.2)


def end_children_with_this_process() -> None:
    """On Windows, join a job that ends when we do. Elsewhere a process group has that role."""
    if sys.platform == "win32":
        import ctypes
        import struct

        windows = ctypes.WinDLL("kernel32")
        windows.CreateJobObjectW.restype = ctypes.c_void_p
        job = ctypes.c_void_p(windows.CreateJobObjectW(None, None))  # It is never closed.
        extended_limits, kill_on_close, this_process = 9, 0x2000, ctypes.c_void_p(-1)
        limits = struct.pack("16xI", kill_on_close).ljust(
            144 if sys.maxsize > 2**32 else 112, b"\0"
        )
        windows.SetInformationJobObject(job, extended_limits, limits, len(limits))
        windows.AssignProcessToJobObject(job, this_process)


def limit_files() -> None:
    """Limit the size of the files that this process writes. Windows has no such limit."""
    if sys.platform != "win32":
        import resource

        for kind, limit in ((resource.RLIMIT_FSIZE, FILE_BYTES), (resource.RLIMIT_CORE, 0)):
            with contextlib.suppress(ValueError):  # A lower limit is already in force.
                resource.setrlimit(kind, (limit, limit))


class ProcessTree:
    """A detached process and all that it starts.

    Only Linux enforces limits on memory, so elsewhere the tree is measured from outside.
    """

    def __init__(self, process: "subprocess.Popen[Any]") -> None:
        import psutil

        self._process = process
        self._members: set[psutil.Process] = set()
        """They are remembered, because one whose parent has ended cannot be found again."""
        with contextlib.suppress(psutil.Error):
            if process.returncode is None:  # Otherwise its id may be another process's by now.
                self._members.add(psutil.Process(process.pid))

    def memory(self) -> int:
        """The bytes that the whole tree holds."""
        import psutil

        total = 0
        for member in self._refreshed():
            with contextlib.suppress(psutil.Error):
                total += member.memory_info().rss
        return total

    def broken_limit(self, allowance: int, before: int = 0) -> str:
        """The limit that the tree is over, if any. `before` is memory that does not count."""
        if self.memory() > before + allowance:
            return f"went over the memory limit of {allowance / 2**30:.1f} GB"
        if len(self._members) > MOST_PROCESSES:
            return f"started more than {MOST_PROCESSES} processes"
        return ""

    def kill(self) -> None:
        import psutil

        for member in self._refreshed():
            with contextlib.suppress(psutil.Error):
                member.kill()
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        if sys.platform == "win32":  # Their folders cannot be deleted until they are gone.
            psutil.wait_procs(self._members, _SECONDS_TO_DIE)

    def _refreshed(self) -> set[Any]:
        import psutil

        found: set[psutil.Process] = set()
        for member in sorted(self._members, key=lambda each: each.pid != self._process.pid):
            with contextlib.suppress(psutil.Error):
                if member not in found and member.is_running():
                    found.update([member, *member.children(recursive=True)])
        self._members = found
        return found
