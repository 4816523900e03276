"""The kernel's memory after ten reruns of a cell on a 200 MB frame, with no cycle collection."""

from benchmarks.measure import Figure
from tests.support.kernel import Kernel
from tests.support.scripts import fenced

MEGABYTES, RERUNS = 200, 10
SET_UP = f"""
import gc, numpy as np, pandas as pd
df = pd.DataFrame(np.random.default_rng(0).random(({MEGABYTES} * 2**20 // 80, 10))).add_prefix("x")
gc.disable()
"""
CELLS = {
    "a table": ("Compute `twice` from df.\nassert twice.shape == df.shape", "twice = df * 2"),
    "a function": (
        "Write mean_of(column) for df.\nassert 0 < mean_of('x0') < 1",
        "def mean_of(column):\n    return df[column].mean()",
    ),
}


def measure() -> list[Figure]:
    return [growth(name, *cell) for name, cell in CELLS.items()]


def growth(name: str, cell: str, code: str) -> Figure:
    with Kernel() as kernel:
        assert not kernel.run(SET_UP).error
        kernel.script(fenced(code))
        sizes = []
        for _ in range(1 + RERUNS):
            assert not (error := kernel.run(f"%%reflexion m --out run\n{cell}").error), error
            sizes.append(kernel.process.memory_info().rss / 2**20)
    copies = (max(sizes) - sizes[0]) / MEGABYTES
    basis = f"{sizes[0]:.0f} MB after the first run, and at most {max(sizes):.0f} MB after a rerun"
    title = f"growth in {RERUNS} reruns, for {name}"
    return Figure(title, copies, "copies", copies <= 1, "<= 1", basis)
