"""`update=` in solve(): what passes, what fails without a judge, and what the caller gets."""

import math
import sqlite3

import duckdb
import numpy as np
import polars as pl
import pytest

import reflexnb
from reflexnb.core.errors import OptionError, TaskError
from tests.support.scripts import notebook
from tests.support.tables import ACCEPTED, ask, passengers, sent

DOUBLE = "Double the fares in df."
CHECKED = f"{DOUBLE}\nassert (df.fare == 2 * df_before.fare).all()"
DOUBLED = [160.0, 120.0, 40.0, 16.0, 14.0, 19.0]


@pytest.mark.parametrize(
    ("code", "sandbox"),
    [
        ("df['fare'] *= 2", "auto"),
        ("df['fare'] *= 2\ndf.head(2)", "auto"),
        ("df.assign(fare=df.fare * 2)", "auto"),
        ("df = df.assign(fare=df.fare * 2)", "off"),
        ("df.loc[:, 'fare'] *= 2", "off"),
    ],
)
def test_the_new_value_is_the_run_s_and_the_caller_s_is_left_alone(code, sandbox):
    df, task = passengers(), f"{CHECKED}\nassert df.shape == df_before.shape  # hidden"
    run, _ = ask(task, f">{code}", variables={"df": df}, update="df", sandbox=sandbox)
    assert (run.solved, run.checked, list(run.value.fare)) == (True, True, DOUBLED)
    assert df.equals(passengers())
    assert "fare: 6 cells changed; row 0: 80.0 → 160.0" in run.trials[0].verdict.changes


def test_with_no_check_the_judge_reads_the_change_and_the_actor_can_look():
    look = "># look\ndf.fare.max()"
    run, model = ask("Double the fares.", look, ">df['fare'] *= 2", ACCEPTED, update="df")
    assert (run.solved, run.checked) == (True, False)
    assert run.trials[0].trajectory.steps[0].observation == "80.0"
    assert "row 0: 80.0 → 160.0" in sent(model.requests[-1])


def test_what_cannot_be_the_change_fails_without_a_judge():
    cases = {
        ">df['fare'] = df.price": "price",
        ">df.fare * 2": "changes nothing",
        ">df = df[df.fare > 999]": "leaves `df` empty",
        ">df = pd.DataFrame({'fare': [2, 4]})": "makes up its own `df`",
        ">df = df.dropna(inplace=True)": "sets `df` to None",
        ">df.dropna(subset='fare', inplace=True)\ndf.head(2)": "changes nothing",
        ">df.head()": "changes nothing",
        "I have doubled the fares for you.": "no Python code",
    }
    run, model = ask(DOUBLE, *cases, update="df", strategy="retry", trials=len(cases))
    assert (run.solved, {request.role for request in model.requests}) == (False, {"actor"})
    for trial, expected in zip(run.trials, cases.values(), strict=True):
        assert expected in trial.verdict.feedback


def test_checks_that_held_before_do_not_pass_a_reply_that_does_nothing():
    run, _ = ask("Add a column to df.\nassert len(df) == len(df_before)", ">df", update="df")
    assert not run.solved
    assert "they passed before too" in run.trials[0].verdict.feedback
    assert "Your checks hold already" in run.reason


def test_earlier_code_may_find_nothing_to_change_in_new_data():
    task, options = "Drop rows with nulls.\nassert df.notna().all(axis=None)", {"update": "df"}
    assert ask(task, ">df = df.dropna()", replay=True, **options)[0].solved
    clean = {"df": passengers().fillna(0)}
    run, model = ask(task, variables=clean, replay=True, **options)
    assert (run.solved, model.requests) == (True, [])
    assert "nothing to change" in run.trials[0].verdict.comparison


def test_an_empty_table_passes_if_a_check_asks_for_it():
    assert ask("Clear df.\nassert df.empty", ">df = df.iloc[:0]", update="df")[0].value.empty


def test_several_names_of_several_types():
    variables = {
        "t": pl.DataFrame({"a": [1, None]}),
        "grid": np.zeros(2),
        "xs": [2, 1],
        "conf": {"a": 1},
        "same": [0],
    }
    code = ">grid += 1\nxs.sort()\nconf['b'] = 2\nt.fill_null(0)"
    task = "Tidy up.\nassert xs == sorted(xs_before) != xs_before and t['a'].to_list() == [1, 0]"
    run, _ = ask(task, code, variables=variables, update=list(variables))
    assert (run.value["conf"], list(run.value["grid"])) == ({"a": 1, "b": 2}, [1, 1])
    assert (variables["xs"], list(variables["grid"])) == ([2, 1], [0, 0])
    assert "same: no change" in run.trials[0].verdict.changes


def test_a_function_is_checked_against_its_old_self_and_keeps_its_globals():
    old = "START = 1\ndef fib(n):\n    return START if n < 2 else fib(n - 1) + fib(n - 2)"
    new = ">def fib(n):\n    a = b = {}\n    for _ in range(n): a, b = b, a + b\n    return a"
    run, _ = ask(
        "Make fib faster.\nassert fib(9) == fib_before(9)",
        *(">" + old, new.format(2), new.format("START")),
        variables=notebook(old),
        update="fib",
        strategy="retry",
        trials=3,
    )
    assert [trial.verdict.passed for trial in run.trials] == [False, False, True]
    assert run.value(80) == 37889062373143906


def test_with_a_goal_the_best_change_wins():
    replies = ">xs.pop()", ">xs.clear()\nxs += xs_before", ">del xs[1:]", ">xs.pop(0)"
    run, _ = ask(
        "Shorten xs.\nassert xs[0] == 1",
        *replies,
        variables={"xs": [1, 2, 3]},
        update="xs",
        minimize="len(xs) / len(xs_before)",
        strategy="retry",
        trials=4,
    )
    assert run.value == [1]


@pytest.mark.parametrize("library", [sqlite3, duckdb])
def test_a_connection_s_value_is_a_private_copy(library):
    con = library.connect(":memory:")
    for sql in ("table t", "temp table scratch"):
        con.execute(f"create {sql} as select 1 as a")
    count = "con{}.execute('select count(*) from t').fetchone()[0]"
    run, _ = ask(
        f"Add a row to t.\nassert {count.format('')} == {count.format('_before')} + 1",
        f">import {library.__name__} as db\ncon = db.connect(':memory:')",
        ">for t in ('t', 'scratch'): con.execute(f'insert into {t} values (2)')",
        ">con.execute('insert into t values (2)')\ncon.close()",
        variables={"con": con},
        update="con",
        strategy="retry",
        trials=3,
    )
    assert "connection that is already open" in run.trials[0].verdict.feedback
    assert "not a temporary table" in run.trials[1].verdict.feedback
    assert run.value.execute("select a from t").fetchall() == [(1,), (2,)]
    assert con.execute("select a from t").fetchall() == [(1,)]


def test_a_secret_that_the_sandbox_masks_is_never_replaced_by_asterisks(monkeypatch):
    monkeypatch.setenv("MY_API_KEY", key := "sk-abcdefghijklmnop12345678")
    task = "Add one to n.\nassert conf['n'] == conf_before['n'] + 1"
    run, _ = ask(task, ">conf['n'] += 1", variables={"conf": {"k": key, "n": 1}}, update="conf")
    with pytest.warns(UserWarning, match="run again here"):
        assert run.value == {"k": key, "n": 2}

    con = sqlite3.connect(":memory:")
    con.execute("create table t as select ? as k, 1 as n", [key])
    code = ">con.execute('update t set n = 2')"
    run, _ = ask("Set n to 2.", code, ACCEPTED, variables={"con": con}, update="con")
    with pytest.raises(TaskError, match="--sandbox off"):
        _ = run.value


def test_an_experiment_can_update():
    model = reflexnb.ScriptedModel(["```python\nxs.sort()\n```"])
    task = {"task": "Sort xs.", "checks": "assert xs == [1, 2]"}
    result = reflexnb.experiment(
        [task], variables={"xs": [2, 1]}, model=model, update="xs", strategies=["reflexion"]
    )
    assert "+ 1, 2" in result.run(1, "reflexion").trials[0].verdict.changes


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"update": "dff"}, "`dff` is not defined. Did you mean df?"),
        ({"update": "math"}, "is a module.*--edit"),
        ({"update": "df.age"}, "takes a variable's name"),
        ({"update": "df", "lang": "rust"}, "remove --lang"),
        ({"update": "df", "env": "shop"}, "--env does not go with --update"),
    ],
)
def test_errors_name_the_cause_and_the_fix(options, expected):
    with pytest.raises(OptionError, match=expected):
        ask(DOUBLE, variables={"df": passengers(), "math": math}, **options)


def test_without_the_option_the_error_names_it():
    with pytest.raises(TaskError, match="add --update df"):
        ask("Clean {df}.\nassert df.age.notna().all()")
