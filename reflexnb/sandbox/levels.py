"""Finds the strongest isolation that works on this machine, and the command that starts it."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from functools import cache
from typing import Literal

from reflexnb.sandbox.jobs import SandboxError
from reflexnb.sandbox.visible import system_paths

Level = Literal["full", "partial", "limits"]

LABELS: dict[Level, str] = {
    "full": "sandboxed (bubblewrap)",
    "partial": "sandboxed (Landlock)",
    "limits": "not isolated (limits only)",
}
SCRATCH_IN_BUBBLEWRAP = "/scratch"
_SCRATCH_BYTES = 512 * 2**20


@cache
def strongest() -> Level:
    if not hasattr(os, "fork"):
        raise SandboxError(
            "The sandbox needs Linux or macOS. On Windows, use WSL, or pass --sandbox off to run "
            "the model's code in this process."
        )
    from reflexnb.sandbox import confine

    if shutil.which("bwrap"):
        probe = [*bubblewrap(system_paths()), sys.executable, "-IS", "-c", ""]
        if subprocess.run(probe, capture_output=True, check=False).returncode == 0:
            return "full"
    return "partial" if confine.landlock_abi() and confine.has_seccomp() else "limits"


def bubblewrap(readable: Iterable[str]) -> list[str]:
    command = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--new-session"]
    command += ["--cap-drop", "ALL", "--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"]
    for folder in (SCRATCH_IN_BUBBLEWRAP, "/dev/shm"):
        command += ["--size", str(_SCRATCH_BYTES), "--tmpfs", folder]
    bound: list[str] = []
    for path in sorted(set(readable)):
        if not any(path.startswith(outer + os.sep) for outer in bound):
            bound.append(path)
            command += ["--ro-bind-try", path, path]
    return [*command, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/"]
