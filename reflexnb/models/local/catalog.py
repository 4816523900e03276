"""The built-in models, where they are kept, and whether one fits in memory."""

import contextlib
import os
from dataclasses import dataclass
from pathlib import Path

from reflexnb.core.errors import ModelError

GB = 10**9


@dataclass(frozen=True, kw_only=True)
class Source:
    """A hub repository, or, with no repository, a file of the person's."""

    label: str
    repo: str = ""
    file: str = ""
    """The GGUF file to use. Without one, the repository's is found, or converted."""
    quantisation: str = "Q4_0"
    download_bytes: float = 0
    memory_bytes: float = 0
    context_tokens: int = 4096

    @property
    def path(self) -> Path:
        if not self.repo:
            return Path(self.file)
        return cache_folder() / f"{self.repo.replace('/', '--')}.gguf"


QWEN = Source(
    label="Qwen2.5-Coder-1.5B",
    repo="Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF",
    file="qwen2.5-coder-1.5b-instruct-q4_k_m.gguf",
    download_bytes=1.1 * GB,
    memory_bytes=2.0 * GB,
    context_tokens=8192,
)
SMOL = Source(
    label="SmolLM2-1.7B",
    repo="HuggingFaceTB/SmolLM2-1.7B-Instruct",
    download_bytes=3.4 * GB,
    memory_bytes=2.7 * GB,
)
TINY = Source(
    label="SmolLM2-360M",
    repo="HuggingFaceTB/SmolLM2-360M-Instruct",
    quantisation="Q8_0",
    download_bytes=0.7 * GB,
    memory_bytes=0.7 * GB,
)
BUILT_IN = (QWEN, SMOL, TINY)


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "reflexnb", "models")


def sources(model_id: str) -> tuple[Source, ...]:
    """What `local:model_id` means. A later one is used only if the hub refuses an earlier."""
    if not model_id:
        return next(((source,) for source in BUILT_IN if source.path.exists()), (QWEN, SMOL))
    if model_id.lower().endswith(".gguf"):
        path = Path(model_id).expanduser().absolute()
        return (Source(label=path.stem, file=str(path)),)
    known = (source for source in BUILT_IN if model_id in (source.repo, source.label))
    return (next(known, Source(label=model_id.rpartition("/")[2], repo=model_id)),)


def require_memory(source: Source) -> None:
    on_disk = source.path.stat().st_size if source.path.exists() else 0
    needed, free = source.memory_bytes or on_disk * 1.2 + 0.5 * GB, free_memory()
    if needed > free:
        other = f"use local:{TINY.label}" if source != TINY else "use a hosted model"
        raise ModelError(
            f"{source.label} needs about {needed / GB:.1f} GB of memory, and {free / GB:.1f} GB "
            f"is free. Shut down other kernels, or {other}."
        )


def free_memory(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """In a container, the machine's figure is far more than a process may take."""
    import psutil

    free = int(psutil.virtual_memory().available)
    for folder, limit, used in (
        ("", "memory.max", "anon"),
        ("memory", "memory.limit_in_bytes", "total_rss"),
    ):
        with contextlib.suppress(OSError, ValueError, KeyError):
            lines = (cgroup / folder / "memory.stat").read_text().splitlines()
            in_use = int(dict(line.split() for line in lines)[used])
            free = min(free, int((cgroup / folder / limit).read_text()) - in_use)
    return free
