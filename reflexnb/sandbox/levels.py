"""Finds the strongest isolation that works on this machine, and the command that starts it."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Literal

from reflexnb.sandbox.python_paths import system_paths
from reflexnb.sandbox.scratch import MOVED_TO, is_inside, mounted_at

Level = Literal["full", "partial", "limits"]

LABELS: dict[Level, str] = {
    "full": "sandboxed (bubblewrap)",
    "partial": "sandboxed (Landlock)",
    "limits": "not isolated (limits only)",
}
FORKS = sys.platform == "linux"
"""Whether workers are forked. Otherwise each is a new Python process, with limits only."""
SCRATCH_IN_BUBBLEWRAP = "/scratch"
_SCRATCH_BYTES = 512 * 2**20
_MOST_PRIVATE_FOLDERS = 8
_APPARMOR_LIMIT = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")


@cache
def strongest() -> Level:
    if not FORKS:
        return "limits"
    from reflexnb.sandbox import confine

    if shutil.which("bwrap") and not _bubblewrap_error():
        return "full"
    return "partial" if confine.landlock_abi() and confine.has_seccomp() else "limits"


def how_to_isolate() -> str:
    """What keeps this machine from the full level, and the fix."""
    if sys.platform != "linux":
        return "For isolation, use Linux: in WSL or a container, if need be."
    if not (program := shutil.which("bwrap")):
        return "For full isolation, install bubblewrap."
    said = f"bubblewrap fails with `{_bubblewrap_error()}`."
    if _APPARMOR_LIMIT.exists() and _APPARMOR_LIMIT.read_bytes().strip() == b"1":
        return (
            f"{said} AppArmor limits user namespaces here, as on Ubuntu 24.04. For full isolation, "
            f"give {program} a profile that allows `userns`, as reflexnb's docs/safety.md shows."
        )
    return f"{said} For full isolation, allow bwrap to make user namespaces."


def limits_folder_size() -> bool:
    """Whether bubblewrap can limit a private folder's size. Ubuntu 22.04's 0.6.1 cannot."""
    return _takes_size(shutil.which("bwrap") or "bwrap")


@cache
def _takes_size(program: str) -> bool:
    return b"--size" in subprocess.run([program, "--help"], capture_output=True, check=False).stdout


def _bubblewrap_error() -> str:
    """Why bubblewrap cannot start Python here, or "" if it can."""
    probe = [*bubblewrap(system_paths()), sys.executable, "-IS", "-c", ""]
    ended = subprocess.run(probe, capture_output=True, check=False)
    reason = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return reason or f"status {ended.returncode}" if ended.returncode else ""


def private_folders(folders: Iterable[str], files: list[str], readable: list[str]) -> list[str]:
    """The absolute folders that bubblewrap can replace with empty, writable ones."""
    taken = [*readable, "/proc", "/dev", "/sys", SCRATCH_IN_BUBBLEWRAP, MOVED_TO]
    absolute = {os.path.normpath(each) for each in folders if os.path.isabs(each)}
    # A readable folder that holds one of them is replaced too, or it would hide that one.
    absolute |= {path for path in files if any(is_inside(each, [path]) for each in absolute)}
    usable = (path for path in absolute if path.strip(os.sep) and not is_inside(path, taken))
    return _outermost(usable)[:_MOST_PRIVATE_FOLDERS]


def bubblewrap(
    readable: Iterable[str], files: Iterable[str] = (), private: Sequence[str] = ()
) -> list[str]:
    """`readable` is Python and the system. `files` are the person's, and may lie in `private`."""
    command = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--new-session"]
    command += ["--cap-drop", "ALL", "--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"]
    sources = {mounted_at(path, private): path for path in files}
    sources |= {path: path for path in readable}
    mounts = [(place, ["--ro-bind-try", sources[place]]) for place in _outermost(sources)]
    writable = (SCRATCH_IN_BUBBLEWRAP, "/dev/shm", *private)
    size = ["--size", str(_SCRATCH_BYTES)] if limits_folder_size() else []
    mounts += [(folder, [*size, "--tmpfs"]) for folder in writable]
    for place, how in sorted(mounts):  # A folder is mounted before what lies inside it.
        command += [*how, place]
    return [*command, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/"]


def _outermost(paths: Iterable[str]) -> list[str]:
    kept: list[str] = []
    for path in sorted(paths):
        kept += [] if is_inside(path, kept) else [path]
    return kept
