"""The memory and cores that a local model may use, within a container's limits if any."""

import contextlib
import math
import os
import signal
import subprocess
import sys
from pathlib import Path

from reflexnb.core.errors import ModelError
from reflexnb.models.local.catalog import GB, TINY, Source

_CGROUP = Path("/sys/fs/cgroup")
_MOST_THREADS = 8
_ILLEGAL_INSTRUCTION = (-signal.SIGILL, 0xC000001D)  # As POSIX and Windows report it.
_LIST_GPUS = """
import xllamacpp
for device in xllamacpp.get_device_info():
    if "GPU" in device["type"].name:
        print(device["description"])
"""


def require_memory(source: Source, slots: int = 1) -> None:
    needed, free = source.memory_for(slots), free_memory()
    if needed <= free:
        return
    other = f"use local:{TINY.label}" if source != TINY else "use a hosted model"
    fitting = int((free - source.memory_for(1)) // source.slot_bytes) + 1
    fix = f"Use --slots {fitting}" if fitting > 0 else "Shut down other kernels"
    raise ModelError(
        f"{source.label}{f' with {slots} slots' * (slots > 1)} needs about {needed / GB:.1f} GB of "
        f"memory, and {free / GB:.1f} GB is free. {fix}, or {other}."
    )


def why_it_ended(status: int) -> str:
    """Explain the exit status of a llama.cpp process that gave no reason of its own."""
    if status in _ILLEGAL_INSTRUCTION:
        return (
            "This processor lacks instructions that the llama.cpp wheel needs (AVX2, on x86). "
            "Build xllamacpp from source on this machine, or use Ollama or a hosted model."
        )
    return (
        f"The local model's process ended with status {status}. It may have run out of memory: "
        "close other programs and try again."
    )


def gpus() -> list[str]:
    """The GPUs that llama.cpp will use. Loading it can crash, so another process does that."""
    command = [sys.executable, "-P", "-Xutf8", "-c", _LIST_GPUS]
    ended = subprocess.run(
        command, capture_output=True, encoding="utf-8", errors="replace", check=False
    )
    if ended.returncode:
        cause = ended.stderr.strip().rpartition("\n")[2] if ended.returncode == 1 else ""
        raise ModelError(f"llama.cpp cannot be loaded. {cause or why_it_ended(ended.returncode)}")
    return ended.stdout.splitlines()


def free_memory(cgroup: Path = _CGROUP) -> int:
    import psutil

    free = int(psutil.virtual_memory().available)
    for folder, limit, used in (
        ("", "memory.max", "anon"),
        ("memory", "memory.limit_in_bytes", "total_rss"),
    ):
        with contextlib.suppress(OSError, ValueError, KeyError):
            lines = (cgroup / folder / "memory.stat").read_text("ascii").splitlines()
            in_use = int(dict(line.split() for line in lines)[used])
            free = min(free, int((cgroup / folder / limit).read_text("ascii")) - in_use)
    return free


def threads(cgroup: Path = _CGROUP) -> int:
    """How many threads llama.cpp gets. They wait for one another, so too many slow it down."""
    import psutil

    allowed = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with contextlib.suppress(OSError, ValueError):
            quota, period = (
                int(n) for file in files for n in (cgroup / file).read_text("ascii").split()
            )
            allowed = min(allowed, math.ceil(quota / period)) if quota > 0 else allowed
    return min(allowed, max(2, psutil.cpu_count(logical=False) or allowed), _MOST_THREADS)
