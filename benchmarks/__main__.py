"""python -m benchmarks [NAME ...]: each figure beside its target. Exits with 1 on a miss."""

import contextlib
import importlib
import subprocess
import sys
import tempfile
from pathlib import Path

NAMES = (
    "loading",
    "grading",
    "frames",
    "calls",
    "clicks",
    "local_speed",
    "stored_runs",
    "written_tests",
    "view",
    "recall",
    "experiments",
)


def is_met(name: str) -> bool:
    met = True
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for figure in importlib.import_module(f"benchmarks.{name}").measure():
            print(figure, flush=True)
            met &= figure.met is not False
    return met


root = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(root))
names = sys.argv[1:] or NAMES
if len(names) == 1:
    sys.exit(not is_met(names[0]))
# Each in a process of its own: one's peak memory would be counted even in the next one's children.
statuses = [subprocess.call([sys.executable, "-m", "benchmarks", name], cwd=root) for name in names]
sys.exit(any(statuses))
