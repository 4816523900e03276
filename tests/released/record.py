"""Records what release 0.1.0 offers and stores. It adds what is missing, and replaces nothing.

Run it from an empty folder, with a Python in which that release is installed from a checkout:

    RELEASE/.venv/bin/python PATH/TO/tests/released/record.py
"""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbformat
from nbformat import v4

import reflexnb

sys.path.append(str(Path(__file__).parents[2]))  # For `tests`. The release is already imported.

from tests.released.cases import CASES, HERE, STORED, CaseKernel, cells, unpack
from tests.support.provider import Provider, Status, Stream

RELEASE = "e9ef74d"
EXPECTED, NOTEBOOK = STORED / "expected.json", STORED / "saved.ipynb"
WITH_LIBRARY = ("recall",)  # Every solved run leaves a library, and one of them is enough.


class KilledError(Exception):
    pass


class Typing(list):
    def pop(self, index):
        if (line := super().pop(index)) == "<kill>":
            time.sleep(3)  # The journal gets typing within a second.
            raise KilledError
        return line


def as_hosted(reply):
    if isinstance(reply, int):
        return Status(reply)
    return Stream("", calls=[reply]) if isinstance(reply, list) else reply


def record(kernel, provider, name):
    """Run a case live and keep its folder. Returns its last cell, with the output."""
    case, replies = CASES[name], CASES[name].get("replies", [])
    provider.script[:] = map(as_hosted, replies)
    typed = Typing(case["typed"]) if "typed" in case else None
    with tempfile.TemporaryDirectory() as folder:
        kernel.begin(case, folder, replies)
        try:
            with contextlib.suppress(KilledError):
                for cell in cells(case["cell"]):
                    result = kernel.run(cell, typed)
                    print(name, *result.error.splitlines()[-1:])
                for later in cells(case.get("then", [])):
                    kernel.must_run(later)
                output = result.displays and v4.new_output("display_data", data=result.saved)
                return v4.new_code_cell(cell, id=name, outputs=[output] if output else [])
        finally:
            left_out = ["__pycache__", *([] if name in WITH_LIBRARY else ["library.sqlite*"])]
            shutil.copytree(folder, STORED / name, ignore=shutil.ignore_patterns(*left_out))
            (STORED / name / ".reflexnb").rename(STORED / name / "store")


def record_all(names):
    notebook = nbformat.read(NOTEBOOK, 4) if NOTEBOOK.exists() else v4.new_notebook()
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    with Provider() as provider, contextlib.ExitStack() as kernels:
        os.environ.update(provider.environment)
        kernel = None
        for name in names:
            kernel = kernel or kernels.enter_context(CaseKernel())
            cell = record(kernel, provider, name)
            if CASES[name].get("saved"):
                notebook.cells.append(cell)
            if not cell:
                kernels.close()
                kernel = None
    for variable in provider.environment:
        del os.environ[variable]
    nbformat.write(notebook, NOTEBOOK)


def replay_all(names):
    """What the tests expect is what the release itself gives when it replays, in a new kernel."""
    expected = json.loads(EXPECTED.read_text("utf-8")) if EXPECTED.exists() else {}
    with CaseKernel() as kernel:
        for name in names:
            case, new_replies = CASES[name], CASES[name].get("new_replies", [])
            with tempfile.TemporaryDirectory() as folder:
                unpack(name, Path(folder))
                kernel.begin(case, folder, new_replies)
                expected[name], errors = kernel.replay(case)
            if expected[name]["calls"] != len(new_replies) or "status" not in expected[name]:
                print(f"The release does not replay {name}. Remove the case.\n{errors}")
    lines = (f"{json.dumps(k)}: {json.dumps(v, ensure_ascii=False)}" for k, v in expected.items())
    EXPECTED.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


def main():
    checkout = Path(reflexnb.__file__).parent
    commit = subprocess.check_output(["git", "-C", checkout, "rev-parse", "HEAD"], text=True)
    if not commit.startswith(RELEASE) or HERE.is_relative_to(checkout.parent):
        sys.exit(f"This Python has {checkout}. Use one with a separate checkout of {RELEASE}.")
    for variable in list(os.environ):
        if variable.startswith(("ANTHROPIC_", "OPENAI_", "REFLEXNB_")):
            del os.environ[variable]
    if not (path := HERE / "surface.json").exists():
        path.write_bytes(subprocess.check_output([sys.executable, HERE / "surface.py"]))
    if names := [name for name in CASES if not (STORED / name).exists()]:
        record_all(names)
        replay_all(names)


if __name__ == "__main__":
    main()
