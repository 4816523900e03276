"""The main job, for an installed reflexnb: a cell in a real kernel fails, reflects and passes.

`matrix.py` runs this in each new environment. It prints the versions that it ran on.
"""

import sys
from importlib.metadata import version
from pathlib import Path

from jupyter_client.manager import run_kernel

REPLIES = (
    "```python\ndef double(x):\n    return x\n```",
    "I returned x, and must multiply it by 2.",
    "```python\ndef double(x):\n    return x * 2\n```",
)
CELLS = (
    f"%load_ext reflexnb\nimport reflexnb\nm = reflexnb.ScriptedModel({REPLIES!r})",
    f"import pathlib\nassert pathlib.Path(reflexnb.__file__).is_relative_to({sys.prefix!r})",
    "%%reflexion m --sandbox limits\nWrite double(x).\nassert double(2) == 4",
    "assert double(21) == 42",
    "run = reflexnb.load(next(pathlib.Path('.reflexnb/runs').glob('*/*.jsonl')))",
    "assert [trial.verdict.passed for trial in run.trials] == [False, True]",
    f"assert {REPLIES[1]!r} in m.requests[2].messages[-1].content",
)


def main() -> None:
    with run_kernel(startup_timeout=120) as kernel:
        for cell in CELLS:
            reply = kernel.execute_interactive(
                cell, allow_stdin=False, timeout=300, output_hook=lambda _: None
            )["content"]
            if reply["status"] != "ok":
                sys.exit(f"This cell failed:\n{cell}\n{reply['ename']}: {reply['evalue']}")
    if not Path(sys.prefix, "share/jupyter/labextensions/reflexnb/package.json").is_file():
        sys.exit("The JupyterLab extension was not installed.")
    python = sys.version.split()[0]
    print(f"Python {python}, IPython {version('ipython')}, ipykernel {version('ipykernel')}")


if __name__ == "__main__":
    main()
