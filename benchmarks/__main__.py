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
    "descriptions",
    "reruns",
    "large_inputs",
    "calls",
    "clicks",
    "local_speed",
    "local_repair",
    "stored_runs",
    "written_tests",
    "view",
    "opening",
    "recall",
    "memory_files",
    "experiments",
    "class_server",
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
# Run each benchmark in its own process. Otherwise one's peak memory would count for the next one,
# and even for its child processes.
statuses = [subprocess.call([sys.executable, "-m", "benchmarks", name], cwd=root) for name in names]
sys.exit(any(statuses))
