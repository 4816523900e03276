"""The assignment of docs/teaching.md, from the teacher to two students and back."""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbformat import v4

import reflexnb
from tests.support.kernel import Kernel
from tests.support.scripts import CELL, RIGHT, fenced

GUIDE = (Path(__file__).parent.parent / "docs/teaching.md").read_text("utf-8")
CONFIG, TASK, TESTS = re.findall(
    r"```python\n(.*?)\n```", GUIDE.partition("## Grading with nbgrader")[2], re.S
)
HARDER = "### BEGIN HIDDEN TESTS\nassert median([]) is None\n### END HIDDEN TESTS"
ODD_ONLY = fenced("def median(xs):\n    return sorted(xs)[len(xs) // 2]")
STUDENTS = fenced("from statistics import median as m\ndef median(xs):\n    return m(xs)")
TEACHERS = STUDENTS.replace("m(xs)", "m(xs) if xs else None")
HINT = "Take the mean of the middle two."

# Importing nbgrader takes seconds, so it is done once, and each command runs in a fork.
_COMMANDS = """
import os, sys
from nbgrader.apps.nbgraderapp import main
for folder, command in (line.split(": ") for line in sys.argv[1:]):
    if not os.fork():
        os.chdir(folder)
        sys.argv = ["nbgrader", *command.split()]
        sys.exit(main())
    assert os.wait()[1] == 0, command
"""


def nbgrader(*commands):
    folder = os.environ["REFLEXNB_TEST_NBGRADER"]
    paths = {"PYTHONPATH": [folder, *sys.path], "PATH": [f"{folder}/bin", os.environ["PATH"]]}
    ended = subprocess.run(
        [sys.executable, "-c", _COMMANDS, *commands],
        env=os.environ | {name: os.pathsep.join(parts) for name, parts in paths.items()},
        capture_output=True,
        text=True,
    )
    assert ended.returncode == 0, ended.stderr


def cell(name, source, **grading):
    about = {"grade": False, "solution": False, "locked": True, "schema_version": 3}
    return v4.new_code_cell(source, metadata={"nbgrader": about | {"grade_id": name} | grading})


@pytest.fixture
def course(tmp_path, monkeypatch):
    if "REFLEXNB_TEST_NBGRADER" not in os.environ:
        pytest.skip("REFLEXNB_TEST_NBGRADER does not name a folder with nbgrader")
    for folder in ("course/source/ps1", "exchange", "config", "student1", "student2"):
        Path(folder).mkdir(parents=True)
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path / "config"))
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "data"))
    Path("config/nbgrader_config.py").write_text(
        f"c.Exchange.root = {str(tmp_path / 'exchange')!r}\nc.CourseDirectory.course_id = 'c1'"
    )
    root = tmp_path / "course"
    (root / "nbgrader_config.py").write_text(CONFIG.replace("/path/to/course", str(root)))
    cells = [
        cell("load", "%load_ext reflexnb"),
        cell("task", TASK),
        cell("tests", TESTS, grade=True, points=3),
        cell("harder", HARDER, grade=True, points=1),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
    nbformat.write(notebook, root / "source/ps1/work.ipynb")
    return root


def test_an_assignment_is_graded_by_replay_with_no_model(course, provider, tmp_path):
    with Kernel() as kernel:
        kernel.run("import reflexnb.notebook.live_output as o; o.HELLO_SECONDS = 0.1")
        kernel.run("%env REFLEXNB_MODEL=openai:gpt-6.2-sol")
        provider.script = [ODD_ONLY, "A lesson.", TEACHERS]
        kernel.run(f"%cd {course}/source/ps1")
        assert not kernel.run(TASK, answers=["The teacher's hint.", ""]).error
        assert list(course.glob("source/ps1/.reflexnb/runs/*/*.jsonl"))
        nbgrader(
            "course: generate_assignment ps1",
            "course: release_assignment ps1",
            "student1: fetch_assignment ps1",
            "student2: fetch_assignment ps1",
        )
        [handed_out] = Path("student1/ps1").iterdir()
        assert not re.search(r"HIDDEN|7, 7|is None|statistics", handed_out.read_text())

        provider.script = [ODD_ONLY, "A lesson.", STUDENTS]
        kernel.run(f"%reset -f\n%cd {tmp_path}/student1/ps1")
        task = nbformat.read(handed_out, as_version=4).cells[1].source
        assert not kernel.run(task, answers=[HINT, ""]).error

    provider.script, calls = [TEACHERS] * 9, len(provider.requests)  # Grading has a working key.
    nbgrader(
        "student1: submit ps1 --student=student1",
        "student2: submit ps1 --student=student2",
        "course: collect ps1",
        "course: autograde ps1",
        "course: export",
    )
    with (course / "grades.csv").open() as file:
        scores = {row["student_id"]: float(row["score"]) for row in csv.DictReader(file)}
    assert scores == {"student1": 3, "student2": 0}
    assert len(provider.requests) == calls
    first, second = (
        (course / f"autograded/student{n}/ps1/work.ipynb").read_text("utf-8") for n in "12"
    )
    assert all(text in first for text in ("Replay, with no model call", HINT, "StatisticsError"))
    assert "No model is called under nbgrader" in second


def test_a_grading_cell_may_use_a_scripted_model_or_ask_for_a_real_one(provider, monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "validate")
    assert reflexnb.solve(CELL, model=reflexnb.ScriptedModel([RIGHT])).solved
    with pytest.raises(reflexnb.ReflexionError, match="No model is called"):
        reflexnb.solve(CELL, model="local:SmolLM2-360M")
    monkeypatch.setenv("NBGRADER_EXECUTION", "")
    provider.script = [RIGHT]
    assert reflexnb.solve(CELL).solved
