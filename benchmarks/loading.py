"""`%load_ext reflexnb` against `import openai`, each in a fresh IPython."""

import statistics
import subprocess
import sys

from benchmarks.measure import Figure

TIMED = """
import time
from IPython import InteractiveShell
shell = InteractiveShell.instance()
began = time.perf_counter()
assert shell.run_cell({!r}).success
print(time.perf_counter() - began)
"""


def measure() -> list[Figure]:
    def timed(cell: str) -> float:
        return float(subprocess.check_output([sys.executable, "-c", TIMED.format(cell)]))

    pairs = [(timed("%load_ext reflexnb"), timed("import openai")) for _ in range(8)][1:]
    load_ext, import_openai = map(statistics.median, zip(*pairs, strict=True))
    return [Figure.ratio("%load_ext / import openai", load_ext, import_openai, at_most=0.2)]
