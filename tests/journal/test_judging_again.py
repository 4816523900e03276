"""A replay reuses the model's replies, and judges them again with today's evaluators and worlds."""

import datetime
import importlib
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reflexnb
from tests.support.experiments import Model, arms
from tests.support.scripts import CELL, RIGHT, solve
from tests.support.worlds import Door

PASS = "Reason: Fine.\nScore: 10\nVerdict: pass"


def told(run):
    return run._repr_mimebundle_()["text/plain"]


@pytest.fixture
def rules(monkeypatch):
    """Writes and imports a module of the person's, whose `wanted()` gives the text."""
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write(wanted):
        Path("rules.py").write_text(f"def wanted():\n    return {wanted!r}\n")
        sys.modules.pop("rules", None)
        importlib.invalidate_caches()
        return importlib.import_module("rules")

    yield write
    sys.modules.pop("rules", None)


def through_a_module(wanted, rules):
    module = rules(wanted)
    return lambda answer: answer == module.wanted()


def through_a_class_attribute(wanted, rules):
    class Wants:
        text = wanted

        def __call__(self, answer):
            return answer == self.text

    return Wants()


def through_a_keyword_default(wanted, rules):
    return lambda answer, *, text=wanted: answer == text


def through_a_file(wanted, rules):
    Path("wanted.txt").write_text(wanted)
    return lambda answer: answer == Path("wanted.txt").read_text()


EDITS = [through_a_module, through_a_class_attribute, through_a_keyword_default, through_a_file]


@pytest.mark.parametrize("evaluator", EDITS)
def test_an_edited_evaluator_judges_the_stored_reply(evaluator, rules):
    def run(wanted, *replies):
        return solve(*replies, task="Go.", evaluator=evaluator(wanted, rules), replay=True)

    assert run("yes", "yes")[0].solved
    changed, prompts = run("no", "Say no.", "no")
    assert [trial.verdict.passed for trial in changed.trials] == [False, True]
    assert len(prompts) == 2  # The first attempt was not paid for again.
    assert "trial 1 now fails" in told(changed)
    assert run("no")[0].replayed


def test_an_evaluator_that_has_grown_lenient_passes_a_stored_attempt_for_nothing():
    solve("a", "Lesson.", "b", task="Go.", evaluator=lambda answer: False, trials=2)
    run, _ = solve(task="Go.", evaluator=lambda answer: answer == "a", replay=True)
    assert (run.solved, run.answer, len(run.trials)) == (True, "a", 1)


def test_a_replay_shows_todays_feedback_and_score():
    solve("a", task="Go.", evaluator=lambda answer: (0.2, "Old."), trials=1)
    run, _ = solve(task="Go.", evaluator=lambda answer: (0.7, "New."), trials=1, replay=True)
    verdict = run.trials[0].verdict
    assert (run.replayed, verdict.score, verdict.feedback) == (True, 0.7, "New.")


def test_two_evaluators_of_one_task_each_keep_their_run():
    def run(wanted, *replies):
        return solve(*replies, task="Go.", evaluator=lambda text: text == wanted, replay=True)[0]

    run("a", "a")
    run("b", "Say b.", "b")
    assert [(x.replayed, x.answer) for x in (run("a"), run("b"))] == [(True, "a"), (True, "b")]


def test_a_models_verdict_is_replayed_and_the_evaluator_before_it_is_not():
    def run(passes, *replies):
        options = {"judge": "Polite.", "evaluator": lambda answer: passes, "trials": 1}
        return solve(*replies, task="Go.", replay=True, **options)[0]

    run(True, "Hello.", PASS)
    again = run(True)
    assert (again.solved, again.replayed) == (True, True)
    assert "the model's verdicts as they were recorded" in told(again)
    assert not run(False).solved


def test_a_tool_is_not_called_again_and_the_replay_says_so():
    calls, heights = [], {"tower": 87}

    def height(name: str):
        calls.append(name)
        return heights[name]

    def run(*replies):
        return solve(*replies, task="How tall?", tools=[height], expect="87", replay=True)[0]

    run("Action: height[tower]", "Action: Finish[87]")
    calls.append("from another cell")
    assert "the tools' results as they were recorded" in told(run())
    assert len(calls) == 2
    heights["shed"] = 2
    assert not run("Action: Finish[87]").replayed


class Gate(Door):
    password, opening = "open", "There is a door."

    def reset(self):
        super().reset()
        return self.opening

    def step(self, action):
        return ("You are in.", 1, True) if action == self.password else ("No.", 0, False)


def play(*replies, **options):
    return solve(*replies, task="Get in.", env=Gate(), replay=True, **options)[0]


def test_an_edited_world_judges_the_stored_actions(monkeypatch):
    assert play("push", "open").solved
    monkeypatch.setattr(Gate, "password", "pull")
    run = play(trials=1)
    assert not run.solved
    assert run.trials[0].trajectory.steps[-1].observation == "No."
    monkeypatch.setattr(Gate, "password", "push")
    assert [step.action for step in play().trials[0].trajectory.steps] == ["push"]


def test_a_world_that_opens_differently_is_played_anew(monkeypatch):
    play("open")
    monkeypatch.setattr(Gate, "opening", "There is a hatch.")
    run = play("open")
    assert (run.replayed, len(run.trials)) == (False, 1)
    assert run.trials[0].trajectory.opening == "There is a hatch."


TABLE = pd.DataFrame(
    {
        "number": np.arange(500),
        "text": [f"row {n}" for n in range(500)],
        "when": pd.date_range("2020-01-01", periods=500, tz="UTC"),
        "kind": pd.Categorical(["a", "b"] * 250),
        "day": [datetime.date(2020, 1, 1)] * 500,
        "maybe": pd.array([1, None] * 250, dtype="Int64"),
        "tags": [["x"]] * 500,
    }
)


@pytest.mark.parametrize("column", [*TABLE.columns, "index"])
def test_a_question_about_a_table_replays_until_any_cell_changes(column):
    def run(table, *replies):
        options = {"variables": {"df": table}, "actor": "direct", "expect": "x", "replay": True}
        return solve(*replies, task="Describe df.", **options)[0]

    run(TABLE, "x")
    assert run(TABLE.copy(deep=True)).replayed
    changed = TABLE.rename(index={400: -1}) if column == "index" else TABLE.copy(deep=True)
    if column != "index":
        other = {"day": datetime.date(2021, 1, 1), "tags": ["y"]}.get(column, TABLE[column][3])
        changed.at[400, column] = other
    assert not run(changed, "x").replayed


def solved(tasks, model, **options):
    return arms(tasks, model=model, strategies="one-attempt", **options)["one-attempt"]["solved"]


def test_an_experiment_is_scored_again_when_a_variable_changes():
    model, tasks = (
        Model(lambda *_: RIGHT),
        [{"task": CELL, "hidden_checks": "assert double(1) == n"}],
    )
    assert [solved(tasks, model, variables={"n": n}) for n in (2, 3, 2)] == [1, 0, 1]
    assert len(model.requests) == 1


def test_an_experiment_is_scored_again_when_a_module_changes(rules):
    model = Model(lambda *_: RIGHT)
    tasks = [
        {"task": "Write double(x).", "checks": "import rules\nassert double(1) == rules.wanted()"}
    ]
    assert [rules(wanted) and solved(tasks, model) for wanted in (2, 3)] == [1, 0]
    assert len(model.requests) == 1


@pytest.mark.parametrize("evaluator", EDITS)
def test_an_experiment_is_scored_again_when_its_evaluator_changes(evaluator, rules):
    model = Model(lambda *_: "yes")
    scores = [solved(["Go."], model, evaluator=evaluator(x, rules)) for x in ("yes", "no")]
    assert (scores, len(model.requests)) == ([1, 0], 1)


def test_an_experiment_that_went_without_usable_tests_replays_for_nothing():
    model = Model(lambda *_: RIGHT)
    tasks = [{"task": "Write double(x).", "hidden_checks": "assert double(1) == 2"}]
    for _ in range(2):
        result = reflexnb.experiment(tasks, model=model, strategies="retry")
        assert (result.to_dict()["strategies"]["retry"]["solved"], len(model.requests)) == (1, 2)
