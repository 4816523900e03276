"""Runs the cases of cases.toml in a real kernel, for the recorder and for the tests alike."""

import json
import re
import shutil
import tomllib
from pathlib import Path

from tests.support.kernel import Kernel

HERE = Path(__file__).parent
STORED = HERE / "stored"
CASES = tomllib.loads((HERE / "cases.toml").read_text("utf-8"))


def cells(value):
    return [value] if isinstance(value, str) else value


def unpack(name, folder):
    """Copy a case's working folder. Git ignores `.reflexnb`, so it is kept as `store`."""
    shutil.copytree(STORED / name, folder, dirs_exist_ok=True)
    (folder / "store").rename(folder / ".reflexnb")


class CaseKernel(Kernel):
    def __init__(self):
        super().__init__()
        self.must_run(
            f"_session = __import__('runpy').run_path({str(HERE / 'in_kernel.py')!r})"
            "['Session'](globals())"
        )

    def must_run(self, code):
        result = self.run(code)
        assert not result.error, result.error
        return result

    def begin(self, case, folder, replies):
        self.must_run(f"_session.begin({str(folder)!r}, {replies!r})")
        for cell in cells(case.get("setup", [])):
            self.must_run(cell)

    def replay(self, case):
        """What is observed after running a case's cells again, and the errors that they showed."""
        self.must_run("m.calls = 0")
        errors = [self.run(cell).error for cell in cells(case.get("again", case["cell"]))]
        seen = json.loads(self.must_run(f"_session.report({case.get('value', 'None')!r})").printed)
        seen["errors"] = [re.findall(r"^(\w+): ", error, re.M)[-1:] for error in errors if error]
        return seen, "\n".join(errors)
