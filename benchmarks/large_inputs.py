"""A question about a large table: the time of one look, and the memory at the peak. Linux only."""

import contextlib
import re
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import Any

import psutil

import reflexnb
from benchmarks.measure import Figure
from tests.support.kernel import Kernel
from tests.support.scripts import fenced

SET_UP = """
import numpy as np, pandas as pd

def table(megabytes, text):
    rows, chance = int(megabytes * 2**20) // 80, np.random.default_rng(0)
    df = pd.DataFrame({f"x{n}": chance.random(rows) for n in range(9)}, copy=False)
    cities = chance.integers(3, size=rows)
    if text:
        cities = pd.array(np.array(["Oslo", "Lima", "Pune"], dtype=object)[cities], dtype=text)
    df["city"] = cities
    return df
"""
LOOK = "# look\nprint(df.groupby('city').x0.mean())"
ANSWER = "sum(df[name].to_numpy().sum() for name in df.columns[:9]), len(set(df.city.iloc[::100]))"
LOOKS = 9
TABLES = {"numbers": "", "numbers and text, as Python strings": "string[python]"}


class TimedModel(reflexnb.ScriptedModel):
    """The time from a reply to the next request is that of a look. The baseline runs in turn."""

    def __init__(self, replies: list[str], baseline: Callable[[], object]) -> None:
        super().__init__(replies)
        self._baseline = baseline
        self.calls: list[tuple[float, float]] = []

    async def complete(self, request: Any) -> Any:
        asked = time.perf_counter()
        self._baseline()
        self.calls.append((asked, time.perf_counter()))
        return await super().complete(request)


def measure() -> list[Figure]:
    return [warm_look(), *(peak(title, text) for title, text in TABLES.items())]


def warm_look() -> Figure:
    namespace: dict[str, Any] = {"print": str}
    exec(f"{SET_UP}\ndf = table(100, 'string[python]')", namespace)
    looks = [fenced(f"{LOOK}  # {number}") for number in range(LOOKS + 1)]
    model = TimedModel([*looks, fenced("len(df)")], lambda: exec(LOOK, namespace))
    run = reflexnb.solve(
        "How many rows has df?",
        model=model,
        variables={"df": namespace["df"]},
        expect=str(len(namespace["df"])),
        max_steps=LOOKS + 2,
    )
    assert run.solved
    assert all("Oslo" in step.observation for step in run.trials[0].trajectory.steps[:LOOKS])
    look = statistics.median([after[0] - before[1] for before, after in pairwise(model.calls)][1:])
    direct = statistics.median(replied - asked for asked, replied in model.calls[1:])
    extra, basis = (look - direct) * 1000, f"{look * 1000:.0f} ms against {direct * 1000:.0f} ms"
    return Figure(
        "a warm look at 100 MB, above the kernel", extra, "ms", extra < 200, "< 200", basis
    )


def peak(title: str, text: str, megabytes: int = 2048) -> Figure:
    """The same question about a tiny table gives the cost of the sandbox's own Python."""
    with Kernel() as kernel:
        assert not kernel.run(SET_UP).error
        fixed = growth(kernel, 0.01, text)[1]
        size, extra, took = growth(kernel, megabytes, text)
    copies = (extra - fixed) / size
    basis = (
        f"{extra / 2**20:,.0f} MB in all for a table of {size / 2**20:,.0f} MB, "
        f"and {fixed / 2**20:.0f} MB for a tiny one; the cell took {took:.0f} s"
    )
    name = f"extra memory at the peak, for {title}"
    return Figure(name, copies, "copies", round(copies, 1) <= 1, "<= 1.0", basis)


def growth(kernel: Kernel, megabytes: float, text: str) -> tuple[int, int, float]:
    """The table's bytes, the most bytes that the cell added to those, and the cell's seconds."""
    assert not kernel.run(f"df = table({megabytes}, {text!r})").error
    kernel.script(
        fenced(LOOK.partition("\n")[0] + f"\n{ANSWER}"),
        fenced(ANSWER),
        "Reason: It adds them.\nScore: 10\nVerdict: pass",
    )
    before = most = memory_of(kernel.process)
    began = time.perf_counter()
    with ThreadPoolExecutor(1) as thread:
        cell = thread.submit(
            kernel.run, "%%reflexion m --out run\nWhat is the total of df?", timeout=900
        )
        while not cell.done():
            most = max(most, memory_of(kernel.process))
            time.sleep(0.1)
    took = time.perf_counter() - began
    assert not cell.result().error, cell.result().error
    assert not kernel.run(f"assert run.solved and run.value == ({ANSWER})").error
    return kernel.value("int(df.memory_usage().sum())"), most - before, took


def memory_of(kernel: psutil.Process) -> int:
    """The proportional set size of a kernel and its sandbox, with files in memory counted whole."""
    total = 0
    for process in (kernel, *kernel.children(recursive=True)):
        with contextlib.suppress(OSError):  # It may have just ended.
            summary = Path(f"/proc/{process.pid}/smaps_rollup").read_text()
            total += 1024 * sum(map(int, re.findall(r"Pss_(?:Anon|File): +(\d+)", summary)))
    for file in Path(f"/proc/{kernel.pid}/fd").iterdir():
        with contextlib.suppress(OSError):
            total += file.stat().st_size if "memfd:" in str(file.readlink()) else 0
    return total
