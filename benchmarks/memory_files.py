"""Loading and saving a memory file near the size limit, against one a tenth of that size."""

from functools import partial
from pathlib import Path

from benchmarks.measure import Figure, interleaved
from reflexnb import Memory, load_memory, save_memory
from reflexnb.core.memory import restore
from reflexnb.core.records import Reflection

LONGEST_HISTORY = 88_000  # About 9.6 MB.


def measure() -> list[Figure]:
    large, small = Path("large.md"), Path("small.md")
    memories = {large: _memory(LONGEST_HISTORY), small: _memory(LONGEST_HISTORY // 10)}
    saving = interleaved(*(partial(save_memory, memories[path], path) for path in memories), 3)
    loading = interleaved(partial(load_memory, large), partial(load_memory, small), 3)
    assert load_memory(large).history == memories[large].history
    size = f"{large.stat().st_size / 1e6:.1f} MB"
    return [
        Figure.ratio(f"load a {size} memory file, against a tenth of it", *loading, at_most=15),
        Figure.ratio(f"save a {size} memory file, against a tenth of it", *saving, at_most=15),
    ]


def _memory(length: int) -> Memory:
    history = [
        Reflection(id=f"{n:08x}", text=f"Lesson {n} about commas.", author="model", trial=1)
        for n in range(length)
    ]
    return restore(Memory(), history[-3:], history)
