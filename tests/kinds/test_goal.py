import pytest
from sklearn.datasets import make_classification
from sklearn.model_selection import cross_val_score

import reflexnb
from tests.support.tables import ask, sent

GUESS = "Compute `guess`, a number."


def guesses(*codes):
    return [reply for code in codes for reply in (f">guess = {code}", "Try another.")][:-1]


def test_every_trial_is_used_and_the_best_is_the_value():
    options = {
        "minimize": "abs(guess - goal)",
        "trials": 4,
        "variables": {"goal": 7},
        "replay": True,
    }
    run, model = ask(GUESS, *guesses(1, 6, 10, "'x'"), **options)
    assert [trial.verdict.measure for trial in run.trials] == [6, 1, 3, None]
    assert (run.solved, run.checked, run.value) == (True, True, 6)
    assert "the best of 4 trials is trial 2, at 1" in repr(run)
    assert "The best before was 6, in trial 1" in run.trials[1].verdict.feedback
    assert "guess = 6" in sent(model.requests[-1])  # A trial grows from the best one.
    again, model = ask(GUESS, **options)
    assert (again.replayed, again.value, model.requests) == (True, 6, [])


def test_only_attempts_that_pass_the_checks_are_measured():
    task = f"{GUESS}\nassert guess < 5"
    run, _ = ask(task, *guesses(9, 3, "float('-inf')"), maximize="guess", trials=3)
    assert [trial.verdict.measure for trial in run.trials] == [None, 3, None]
    assert run.value == 3


def test_a_measure_that_does_not_move_gets_a_new_approach():
    run, model = ask(GUESS, *guesses(1, "2 - 1", 5), maximize="guess", trials=3)
    assert run.trials[2].remedy.symptom == "Trial 2 measured the same as trial 1"
    assert "different approach" in sent(model.requests[-1])


def test_a_model_is_tuned():
    X, y = make_classification(80, random_state=0)
    run, model = ask(
        "Build `model`, a scikit-learn pipeline for {X} and {y}.",
        ">from sklearn.dummy import DummyClassifier\nmodel = DummyClassifier()",
        "Use a real one.",
        ">from sklearn.linear_model import LogisticRegression\nmodel = LogisticRegression()",
        maximize="cross_val_score(model, X, y).mean()",
        variables={"X": X, "y": y, "cross_val_score": cross_val_score},
        trials=2,
    )
    assert run.trials[1].verdict.measure == pytest.approx(cross_val_score(run.value, X, y).mean())
    assert "maximize `cross_val_score(model, X, y).mean()`" in sent(model.requests[0])


def test_checks_can_call_the_function_that_is_being_improved():
    exec("def total(n):\n    return sum(range(n))", notebook := {"__name__": "__main__"})
    total = notebook["total"]
    task = "Make total faster.\nassert total(50) == total_before(50)"
    replies = ">def total(n):\n    return 0", "No.", ">def total(n):\n    return n * (n - 1) // 2"
    options = {"minimize": "len(total.__code__.co_code)", "variables": {"total": total}}
    run, _ = ask(task, *replies, trials=2, **options)
    assert (run.trials[0].verdict.passed, run.value(5)) == (False, 10)


def test_a_budget_that_runs_out_leaves_the_best_so_far():
    options = {"maximize": "guess", "trials": 8, "max_calls": 3, "replay": True}
    run, _ = ask(GUESS, *guesses(2, 1), **options)
    assert (run.status, run.value) == ("solved", 2)
    assert ask(GUESS, **options)[0].replayed


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ({"maximize": "scorer(guess)"}, "`scorer` is not defined"),
        ({"maximize": "guess +"}, "one Python expression"),
        ({"maximize": "df.nothing + guess"}, "AttributeError"),
        ({"maximize": "len(df)"}, "--maximize"),
        ({"maximize": "guess", "minimize": "guess"}, "not both"),
        ({"maximize": "guess", "env": "shop"}, "is for Python code"),
    ],
)
def test_a_broken_measure_costs_no_call(options, told):
    with pytest.raises(reflexnb.ReflexionError, match=told):
        ask(GUESS, **options)
