"""python -m benchmarks [NAME ...]: each figure beside its target. Exits with 1 on a miss."""

import contextlib
import importlib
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

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
missed = False
for name in sys.argv[1:] or NAMES:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for figure in importlib.import_module(f"benchmarks.{name}").measure():
            print(figure, flush=True)
            missed |= not figure.met
sys.exit(missed)
