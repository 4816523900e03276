import pytest

from tests.support.tables import ACCEPTED, ask, passengers

QUESTION = "What is the top fare in df?"


def doubled():
    return {"df": passengers().assign(fare=lambda table: table.fare * 2)}


def test_new_data_gets_the_old_code_with_no_call_each_time():
    first, _ = ask(QUESTION, ">df.fare.max()", ACCEPTED, replay=True)
    run, model = ask(QUESTION, variables=doubled(), replay=True)
    assert (run.value, len(run.trials), model.requests) == (160, 1, [])
    assert f"the code that passed in run {first.id}" in run._repr_mimebundle_()["text/plain"]
    assert ask(QUESTION, variables=doubled(), replay=True)[0].value == 160


def test_old_code_that_fails_on_new_data_is_a_trial_to_learn_from():
    ask(QUESTION, ">df.fare.max()", ACCEPTED, replay=True)
    renamed = {"df": passengers().rename(columns={"fare": "price"})}
    replies = "Use price.", ">df.price.max()", ACCEPTED
    run, _ = ask(QUESTION, *replies, variables=renamed, replay=True, trials=2)
    assert [trial.verdict.passed for trial in run.trials] == [False, True]


def test_new_checks_get_the_old_code():
    task = "Write double(x).\nassert double(2) == 4"
    ask(task, ">def double(x):\n    return 2 * x", replay=True)
    run, model = ask(f"{task}\nassert double(3) == 6", replay=True)
    assert (run.checked, run.value(5), model.requests) == (True, 10, [])


@pytest.mark.parametrize(
    ("task", "options"),
    [
        (QUESTION, {"replay": False}),
        (QUESTION, {"replay": True, "remember": "Use min."}),
        ("What is the lowest fare in df?", {"replay": True}),
    ],
)
def test_anything_else_that_changed_asks_the_model(task, options):
    ask(QUESTION, ">df.fare.max()", ACCEPTED, replay=True)
    assert ask(task, ">df.fare.min()", ACCEPTED, variables=doubled(), **options)[0].value == 14


def test_with_checks_a_replay_reaches_the_old_code_and_has_its_trials_left():
    task = "Compute `top` from df.\nassert top > 100\nassert top == df.fare.max()"
    replies = ">top = df.fare.max() - 1", "Do not subtract.", ">top = abs(df.fare.max())"
    assert ask(task, *replies, variables=doubled(), replay=True, trials=2)[0].solved
    barely = {"df": passengers().assign(fare=100.5)}
    run, _ = ask(task, variables=barely, replay=True, trials=2)
    assert (run.replayed, run.value) == (True, 100.5)
    run, _ = ask(task, "Hm.", ">top = len(df)", replay=True, trials=2)
    assert len(run.trials) == 3
