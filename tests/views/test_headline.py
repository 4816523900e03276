"""Every surface says who accepted an answer."""

import json

import pytest

import reflexnb
from reflexnb.cli.main import main
from tests.support.experiments import Model
from tests.support.scripts import CELL, RIGHT, TASK, WRONG, fenced, solve
from tests.support.worlds import Door

PASS = "Reason: Fine.\nScore: 10\nVerdict: pass"
TESTS = fenced("assert double(1) == 2\nassert double(2) == 4")
ONLY_A_MODEL = "only a model accepted it"


def surfaces(run, capsys):
    bundle = run._repr_mimebundle_()
    main(["show", run.id])
    terminal = capsys.readouterr().out
    return [repr(run), bundle["text/html"], bundle["text/plain"].split("\n")[0], terminal]


@pytest.mark.parametrize(
    ("replies", "options", "checked"),
    [
        ([RIGHT], {}, True),
        ([TESTS, RIGHT], {"write_tests": 2}, True),
        ([RIGHT, PASS], {"judge": "Short."}, True),
        (["4"], {"task": "2 + 2?", "expect": "4"}, True),
        (["Hi."], {"task": "Greet me.", "evaluator": lambda answer: True}, True),
        (["knock", "open"], {"task": "Get in.", "env": Door()}, True),
        ([TESTS, RIGHT], {"task": f"{TASK}\nassert double(4) == 8  # hidden"}, True),
        ([TESTS, RIGHT], {"task": TASK}, False),
        (["Hi.", PASS], {"task": "Greet me."}, False),
        ([RIGHT, PASS], {"task": TASK, "judge": "Short."}, False),
        (["knock", "open", PASS], {"task": "Get in.", "env": Door(), "evaluator": "model"}, False),
    ],
)
def test_solved_says_when_only_a_model_accepted_the_answer(replies, options, checked, capsys):
    run, _ = solve(*replies, **options)
    assert (run.solved, run.checked, reflexnb.load(run.id).checked) == (True, checked, checked)
    assert [ONLY_A_MODEL in text for text in surfaces(run, capsys)] == [not checked] * 4


def test_an_unsolved_run_is_not_checked():
    assert not solve(WRONG, trials=1)[0].checked


@pytest.mark.parametrize("task", [TASK, CELL])
def test_a_disputed_test_is_in_the_headline(task, capsys):
    tests = fenced("assert double(1) == 2\nassert double(2) == 4\nassert double(5) == 11")
    other = fenced("def double(x):\n    return x + x")
    run, _ = solve(tests, RIGHT, "Lesson.", other, task=task, write_tests=3)
    assert run.solved
    assert all("it fails 1 disputed test" in text for text in surfaces(run, capsys))


def test_a_report_says_how_many_answers_only_a_model_accepted():
    model = Model(lambda text, _: PASS if "Grade it" in text else "4")
    tasks = ["Greet me.", {"task": "2 + 2?", "expect": "4"}]
    result = reflexnb.experiment(tasks, model=model, strategies="retry")
    assert result.to_dict()["strategies"]["retry"]["unchecked"] == 1
    assert list(result.to_frame().checked) == [False, True]
    for text in (str(result), repr(result), result._repr_mimebundle_()["text/html"]):
        assert "only a model accepted 1" in text


@pytest.mark.parametrize(
    ("task", "title"),
    [
        ("東京の人口は何人ですか" * 9, ("東京の人口は何人ですか" * 7)[:69] + "…"),
        ("word " * 30, "word " * 13 + "word…"),
    ],
)
def test_a_long_task_is_titled_by_its_beginning(task, title):
    run, _ = solve("4", task=task, expect="4")
    assert run._repr_mimebundle_()["text/plain"].startswith(f"{title}: Solved")


def test_saved_output_grows_in_proportion_to_a_conversation():
    def size(trials):
        replies = [f"{n} " + "word " * 40 for n in range(2 * trials)]
        options = {"strategy": "self-refine", "trials": trials, "expect": "x"}
        return len(json.dumps(solve(*replies, task="Go.", **options)[0]._repr_mimebundle_()))

    assert size(40) < 11 * size(4)
