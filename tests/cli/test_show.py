from pathlib import Path

import nbformat

from reflexnb.cli.main import main
from reflexnb.reading.option_line import parse_line
from tests.support.scripts import CHECKS, RIGHT, TASK, WRONG, solve


def test_show_prints_every_trial_and_no_control_characters(capsys):
    run, _ = solve(WRONG, "A \x1b[2Jlesson.", RIGHT)
    assert main(["show", run.id]) == 0
    text = capsys.readouterr().out
    assert all(part in text for part in ("Solved in trial 2", "got 2", "lesson.", "return x * 2"))
    assert "\x1b" not in text


def test_show_writes_a_notebook_but_never_over_one(capsys):
    run, _ = solve(RIGHT, task=TASK, checks=CHECKS, remember='say "two" twice', price=(1, 2))
    assert main(["show", "--notebook", "run.ipynb"]) == 0
    nbformat.validate(notebook := nbformat.read("run.ipynb", 4))
    _, cell, answer = notebook.cells
    line, _, body = cell.source.partition("\n")
    assert parse_line(line)[1]["remember"] == ['say "two" twice']
    assert (body, answer.source) == (f"{TASK}\n---\n{CHECKS}", run.answer)
    assert "Solved" in cell.outputs[0].data["text/html"]
    Path("run.ipynb").write_text("mine")
    assert main(["show", "--notebook", "run.ipynb"]) == 2
    assert "Choose another name" in capsys.readouterr().err
    assert Path("run.ipynb").read_text() == "mine"
