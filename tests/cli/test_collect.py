import csv
import json
import shutil
from pathlib import Path

import nbformat
import pytest

import reflexnb
from reflexnb.cli.main import main
from reflexnb.journal import lines
from reflexnb.journal.saved_runs import saved_run
from reflexnb.views.bundle import RUN_TYPE, saved_output
from tests.support.scripts import CELL, HALF_RIGHT, RIGHT, TASK, WRONG

TESTS = Path(__file__).parent.parent
FORMULA = '=HYPERLINK("x")\x1b[2J\nMultiply.'


def run_with(*attempts, hint=None):
    """A run of these attempts. The hint takes the place of the reflection on the first."""
    first, *later = attempts
    model = reflexnb.ScriptedModel([first, "A lesson.", *later])
    run = reflexnb.solve(CELL, model=model, trials=1)
    if later:
        run = run.fork(trial=1)
        run.memory[:] = [hint] if hint else []
        run = run.resume(trials=1)
    return run


def save(name, *runs):
    v4, path = nbformat.v4, Path("class", name)
    cells = [v4.new_code_cell("open('ran', 'w')")]
    for run in runs:
        shown = [v4.new_output("display_data", run._repr_mimebundle_())] if run else []
        cells.append(v4.new_code_cell(f"%%reflexion\n{CELL}", outputs=shown))
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(v4.new_notebook(cells=cells), path)
    return path


def collected(capsys):
    assert main(["collect", "class", "--csv", "runs.csv"]) == 0
    with Path("runs.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file)), *capsys.readouterr()


def test_a_row_for_each_run_and_a_summary_of_the_class(capsys):
    at_once = run_with(RIGHT)
    save("1/work.ipynb", at_once, at_once)
    save("1/.ipynb_checkpoints/work-checkpoint.ipynb", at_once)
    save("2/work.ipynb", run_with(WRONG, RIGHT, hint=FORMULA))
    save("3/work.ipynb", run_with(HALF_RIGHT, HALF_RIGHT, hint="Try harder."))
    save("=4.ipynb", run_with(WRONG, RIGHT))
    rows, out, err = collected(capsys)
    assert all(row.pop("task").startswith(TASK) for row in rows)
    assert [list(row.values()) for row in rows] == [
        ["'=4.ipynb", "solved", "True", "2", "0", "False", "", ""],
        ["1/work.ipynb", "solved", "True", "1", "0", "False", "", ""],
        ["2/work.ipynb", "solved", "True", "2", "1", "True", f"'{FORMULA}", ""],
        ["3/work.ipynb", "unsolved", "False", "2", "1", "False", "Try harder.",
         "assert double(3) == 6"],
    ]  # fmt: skip
    assert list(rows[0])[:6] == [
        "notebook", "status", "checked", "trials", "own_reflections", "helped",
    ]  # fmt: skip
    assert (
        "  4 runs: 2 solved later, 1 solved in trial 1, 1 unsolved\n"
        "  Not solved in\n"
        "    3/work.ipynb\n"
        "  Checks that failed\n"
        "    in 3 runs, and still in 1: assert double(3) == 6\n"
        "    in 2 runs, and still in 0: assert double(2) == 4\n"
        "  Students' reflections that helped\n"
        '    1 of 1 time: =HYPERLINK("x")[2J Multiply.\n'
        "  Students' reflections that did not\n"
        "    1 time: Try harder.\n"
    ) in out
    assert "can be forged" in out
    assert (err, Path("ran").exists()) == ("", False)


def test_what_cannot_be_read_is_named_and_the_rest_is_collected(capsys):
    text = save("good.ipynb", run_with(RIGHT), None).read_text()
    bad = {
        "cut.ipynb": text[:200],
        "empty.ipynb": "",
        "list.ipynb": "[1]",
        "deep.ipynb": "[" * 100_000,
        "nul.ipynb": "\0",
        "cells.ipynb": '{"cells": [{"cell_type": "code", "source": "", "outputs": [1]}]}',
        "later.ipynb": text.replace('"format": 1', '"format": 99'),
        "order.ipynb": text.replace('"trial_started"', '"new_kind"'),
        "type.ipynb": text.replace('"passed": true', '"passed": []'),
        "all.zip": "",
    }
    for name, content in bad.items():
        Path("class", name).write_text(content)
    Path("class/gone.ipynb").symlink_to("nowhere")
    Path("class/windows.ipynb.json").write_text(text, "utf-16", newline="\r\n")
    rows, _, err = collected(capsys)
    assert [row["notebook"] for row in rows] == ["good.ipynb", "windows.ipynb.json"]
    assert all(name in err for name in [*bad, "gone.ipynb"])
    assert "good.ipynb, cell 3: no run is saved" in err


def test_output_saved_by_the_first_release_is_read(capsys):
    Path("class").mkdir()
    shutil.copy(TESTS / "journal/format1/saved.ipynb", "class/a.ipynb")
    shutil.copy(TESTS / "released/stored/saved.ipynb", "class/b.ipynb")
    rows, _, err = collected(capsys)
    assert (len(rows), err) == (19, "")
    assert [rows[0][name] for name in ("status", "checked", "trials")] == ["solved", "True", "2"]
    assert any("(--env " in row["task"] for row in rows)


def test_a_lessons_example_edit_is_not_the_students_own(capsys):
    lessons = sorted(TESTS.parent.glob("notebooks/*.ipynb"))
    lesson = next(each for each in lessons if '"example": true' in each.read_text("utf-8"))
    Path("class").mkdir()
    for name in ("a.ipynb", "b.ipynb"):
        shutil.copy(lesson, Path("class", name))
    rows, out, _ = collected(capsys)
    assert {row["own_reflections"] for row in rows} == {"0"}
    assert "2 of them are copies of one run" in out


def test_every_kind_of_stored_run_reads_back_from_its_saved_output():
    def facts(run):
        trials = [(trial.verdict, trial.memory, trial.parent) for trial in run.trials]
        return run.plan.task, run.status, run.checked, run.history, run.hidden, trials

    journals = list(TESTS.glob("released/stored/*/store/runs/*/*.jsonl"))
    assert len(journals) > 20
    for stored in map(lines.read, journals):
        saved = json.loads(json.dumps(saved_output(stored.events, stored.state)[RUN_TYPE]))
        assert facts(saved_run(saved)) == facts(stored.state), stored.path


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent", "is not a folder"),
        ("empty", "holds no .ipynb file"),
        ("class --csv class/a.ipynb", "ends in .csv"),
        ("class --csv absent/runs.csv", "cannot be written"),
    ],
)
def test_bad_arguments_name_the_fix(arguments, message, capsys):
    save("a.ipynb")
    Path("empty").mkdir()
    assert main(["collect", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
