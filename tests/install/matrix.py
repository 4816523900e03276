"""Installs reflexnb outside the checkout, as a wheel and from a git URL, and runs the main job.

    python tests/install/matrix.py --oldest PYTHON --newest PYTHON

The oldest Python gets the oldest IPython and ipykernel that pyproject.toml allows, and the newest
gets the newest. The wheel is built from the files as they are; the git URL gives the last commit.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
PIP = ("-m", "pip", "--quiet", "--quiet", "--disable-pip-version-check")


def oldest_pins() -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    floors = (x for x in project["dependencies"] if x.startswith(("ipython>=", "ipykernel>=")))
    return [floor.replace(">=", "==") for floor in floors]


def program(name: str) -> str:
    if not (path := shutil.which(name)):
        raise argparse.ArgumentTypeError(f"there is no program {name}")
    return os.path.abspath(path)


def run(*command: str | Path, folder: Path) -> None:
    subprocess.run(command, cwd=folder, env=ENVIRONMENT, check=True)


def install_and_run(python: str, requirements: list[str], folder: Path) -> None:
    folder.mkdir()
    run(python, "-m", "venv", "env", folder=folder)
    programs = folder / "env" / ("Scripts" if sys.platform == "win32" else "bin")
    run(programs / "python", *PIP, "install", "--no-compile", *requirements, folder=folder)
    run(programs / "python", Path(__file__).resolve().with_name("main_job.py"), folder=folder)
    run(programs / "reflexnb", "show", "--notebook", "run.ipynb", folder=folder)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--oldest", type=program, metavar="PYTHON", help="the oldest supported Python"
    )
    parser.add_argument("--newest", type=program, metavar="PYTHON", help="the newest Python")
    given = parser.parse_args()
    rows = [(given.oldest, "oldest", oldest_pins()), (given.newest, "newest", [])]
    if not (rows := [row for row in rows if row[0]]):
        parser.error("give --oldest, --newest or both")
    failed = []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        top = Path(temporary).resolve()
        run(rows[0][0], *PIP, "wheel", "--no-deps", ROOT, folder=top)
        sources = {"wheel": str(next(top.glob("*.whl"))), "git URL": f"git+{ROOT.as_uri()}"}
        for python, age, pins in rows:
            for name, source in sources.items():
                print(f"== {name}, {age}", flush=True)
                try:
                    install_and_run(python, [source, *pins], top / f"{name} {age}")
                except subprocess.CalledProcessError:
                    failed.append(f"{name}, {age}")
    print(f"Failed: {'; '.join(failed)}." if failed else "All passed.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
