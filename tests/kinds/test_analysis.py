import sqlite3

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest

import reflexnb
from tests.support.tables import ACCEPTED, REJECTED, ask, passengers, sent

MEAN_FARE = "What is the mean fare in df?"


def feedback(run):
    return run.trials[0].verdict.feedback


@pytest.mark.parametrize("sandbox", ["auto", "off"])
@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("df.fare.mean()", 30.75),
        ("answer = df.fare.mean()", 30.75),
        ("answer = 1\ndf.fare.mean()", 30.75),
        ("answer = df.fare.mean()\nprint('done')", 30.75),
        ("print(df.fare.mean())", "30.75"),
        ("np.mean(df['fare'])", 30.75),
    ],
)
def test_the_result_is_the_last_expression_else_answer_else_what_was_printed(code, value, sandbox):
    run, _ = ask(MEAN_FARE, f">{code}", expect="30.75", sandbox=sandbox)
    assert (run.solved, run.checked, run.value, run.usage.calls) == (True, True, value, 1)
    assert run.trials[0].trajectory.result == "30.75"


def test_the_judge_sees_the_code_and_its_real_result():
    run, model = ask(MEAN_FARE, ">df['fare'].mean()", ACCEPTED)
    assert (run.solved, run.checked) == (True, False)
    assert "df['fare'].mean()\n```\n\nIts result:\n30.75" in sent(model.requests[1])
    assert "Result:\n    30.75" in run._repr_mimebundle_()["text/plain"]
    assert "30.75" in run._repr_mimebundle_()["text/html"]
    rejected, _ = ask(MEAN_FARE, ">df['age'].mean()", REJECTED)
    assert (rejected.solved, rejected.value) == (False, None)


@pytest.mark.parametrize(
    ("code", "told"),
    [
        ("df.price.mean()", "AttributeError"),
        ("df = df.merge(df, on='pclass')\ndf['age']", "with columns ['pclass', 'fare_x', 'age_x'"),
        ("df[df.pclass == 4]", "The result is empty"),
        ("df[df.pclass == 4].fare.mean()", "The result is nan"),
        ("print('Mean:', df[df.pclass == 4].fare.mean())", "The result is nan"),
        ("df[df.pclass == 4][['fare', 'age']].mean()", "The result is empty"),
        ("if len(df):\n    mean = df.fare.mean()", "gives no result"),
        ("import math\n32.2", "never uses df"),
        ("data = pd.DataFrame({'fare': [1]})\ndata.fare.mean()", "never uses df"),
        ("df = pd.DataFrame({'fare': [1]})\ndf.fare.mean()", "makes up its own `df`"),
        ("df = pd.read_csv('titanic.csv')\ndf.fare.mean()", "`df` is already loaded"),
    ],
)
def test_what_needs_no_judge_fails_without_one(code, told):
    run, _ = ask(MEAN_FARE, f">{code}")
    assert (run.solved, run.usage.calls) == (False, 1)
    assert told in feedback(run)


def test_a_made_up_table_fails_even_if_the_checks_pass():
    task = "Compute `top`, the highest fare in df.\nassert top > 0"
    run, model = ask(task, ">df = pd.DataFrame({'fare': [1]})\ntop = df.fare.max()")
    assert not run.solved
    assert "makes up its own `df`" in feedback(run)
    assert "next cell of a running Jupyter notebook" in model.requests[0].system
    assert "never uses df" in feedback(ask(task, ">top = pd.Series([1]).max()")[0])
    run, _ = ask(task, ">df = df.dropna()\ntop = df.fare.max()")
    assert (run.value, run.trials[0].trajectory.result) == (80, "80.0")


@pytest.mark.parametrize(
    ("code", "expected", "passes"),
    [
        ("df.age.std()", "8.70", True),
        ("df.age.std()", "8.69", False),
        ("df.age.std()", "9", False),
        ("df.survived.mean()", "50%", True),
        ("(df.pclass == 1).mean()", "33%", True),
        ("df.fare.max() / 81", "1%", False),
        ("[name for name in df if df[name].min() < 0]", "[]", True),
        (
            "xs = []\nxs.append(df)\ndf = pd.concat(xs)\nlen(df)",
            "6",
            True,
        ),
        ("df[['fare']].max()", "80", True),
        ("df.groupby('pclass').fare.max()", "9.5", False),
        ("bool(df.age.isna().any())", "yes", True),
    ],
)
def test_expect_compares_with_the_whole_result(code, expected, passes):
    assert ask("What about df?", f">{code}", expect=expected)[0].solved == passes


def test_checks_and_evaluators_see_the_result():
    run, _ = ask(f"{MEAN_FARE}\nassert 30 < answer < 31", ">df.fare.mean()")
    assert (run.checked, run.value) == (True, 30.75)
    run, _ = ask(MEAN_FARE, ">df.fare.mean()", evaluator=lambda text: text == "30.75")
    assert run.checked
    hidden = f"{MEAN_FARE}\nassert answer == 30.75  # hidden"
    run, model = ask(hidden, ">df.age.mean()", ACCEPTED, actor="code")
    assert (run.solved, run.hidden.passed) == (False, False)
    assert "30.75" not in "".join(map(sent, model.requests))


def in_sqlite():
    connection = sqlite3.connect(":memory:")
    passengers().to_sql("trips", connection)
    return connection


def in_duckdb():
    connection, table = duckdb.connect(), passengers()
    connection.from_df(table).create("trips")
    return connection


@pytest.mark.parametrize(
    ("make", "code"),
    [
        (lambda: pl.DataFrame({"fare": [80.0, 7.0]}), "data['fare'].max()"),
        (lambda: pl.LazyFrame({"fare": [80.0, 7.0]}), "data.select(pl.col('fare').max())"),
        (lambda: np.array([80.0, 7.0]), "data.max()"),
        (in_sqlite, "data.execute('select max(fare) from trips')"),
        (in_duckdb, "data.sql('select max(fare) from trips')"),
    ],
)
def test_other_kinds_of_data(make, code):
    run, _ = ask("What is the top fare in data?", f">{code}", variables={"data": make()}, expect=80)
    assert run.solved, feedback(run)


def test_a_data_file_can_be_asked_about_or_loaded():
    passengers().to_csv("trips.csv", index=False)
    read = "pd.read_csv('trips.csv')"
    run, _ = ask("How many rows has trips.csv?", f">len({read})", variables={}, expect=6)
    assert run.value == 6
    run, _ = ask("Load trips.csv into df.", f">df = {read}", ACCEPTED, variables={})
    pd.testing.assert_frame_equal(run.value, passengers())


@pytest.mark.parametrize(
    ("code", "described", "library"),
    [
        ("df.groupby('pclass').fare.max().plot.bar()", "3 bars of size 80, 20, 9.5", "matplotlib"),
        (
            "for y in ['fare']:\n sns.scatterplot(df, x='age', y=y)\n plt.close()",
            "x axis: age",
            "matplotlib",
        ),
        ("alt.Chart(df).mark_bar().encode(x='pclass', y='fare')", "x: pclass", "altair"),
        ("fig = px.bar(df, x='pclass', y='fare')\nfig.show()", "a bar trace", "plotly"),
    ],
)
def test_a_judge_gets_a_description_drawn_from_the_figure(code, described, library):
    run, model = ask("Plot the fares in df.", f">{code}", ACCEPTED)
    assert described in sent(model.requests[1])
    assert type(run.value).__module__.startswith(library)
    assert len(run.trials[0].trajectory.figures) == (library == "matplotlib")


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        ("Here is the plot: the fares fall by class.", "no Python code"),
        (">df.fare.max()", "draws no figure"),
        (">fig, ax = plt.subplots()\nax.set_title(str(len(df)))", "draws no figure"),
    ],
)
def test_only_a_figure_passes_for_a_figure(reply, told):
    run, _ = ask("Plot the fares in df.", reply)
    assert not run.solved
    assert told in feedback(run)


def test_checks_can_look_at_the_figure():
    task = "Plot the fares in df.\nimport matplotlib.pyplot as plt\nassert plt.gca().get_title()"
    assert not ask(task, ">df.fare.plot()")[0].solved
    assert ask(task, ">df.fare.plot(title='Fares')")[0].checked


@pytest.mark.parametrize(
    ("task", "reply", "option"),
    [
        (
            "Add a column to df for the fare in cents.",
            ">df['cents'] = df.fare * 100",
            "--update df",
        ),
        ("Drop the rows of df that have no age.", ">df.dropna()", "--update df"),
        ("Fill the missing ages in df.", "I have filled them.", "--update df"),
        ("df needs a column of cents.", ">df['cents'] = df.fare * 100\ndf", "--update df"),
        ("Add a column for family size.", "Done.", "names no table"),
        ("Fix median in stats.py", "I have fixed it.", "--edit stats.py"),
    ],
)
def test_a_change_that_was_not_made_is_not_solved_and_costs_one_call(task, reply, option):
    df = passengers()
    run, _ = ask(task, reply, variables={"df": df}, trials=4)
    assert (run.status, run.usage.calls) == ("unsolved", 1)
    assert option in run.reason
    pd.testing.assert_frame_equal(df, passengers())


def test_rows_inserted_through_a_connection_are_not_called_solved():
    connection = in_sqlite()
    code = ">con.execute('insert into trips (fare) values (1)')\ncon.commit()"
    run, _ = ask("A trip at a fare of 1 is missing from con.", code, variables={"con": connection})
    assert not run.solved
    assert "--update con" in run.reason


def test_a_change_on_the_way_to_an_answer_is_pointed_out():
    run, _ = ask(MEAN_FARE, ">df['x'] = df.fare\ndf.x.mean()", expect=30.75)
    assert run.solved
    assert "add --update df" in run._repr_mimebundle_()["text/plain"]


def test_a_question_may_be_answered_by_a_changed_copy():
    run, _ = ask(
        "Which rows of df have the top fares?", ">df = df.nlargest(2, 'fare')\ndf", ACCEPTED
    )
    assert list(run.value.fare) == [80, 60]


def test_prose_may_answer_but_everyone_is_told_that_no_code_ran():
    run, model = ask("Summarise df.", "Six passengers, in three classes.", ACCEPTED)
    assert run.value == run.answer == "Six passengers, in three classes."
    assert "in plain words" in model.requests[0].system
    assert "No code ran" in sent(model.requests[1])
    assert "No code ran" in run._repr_mimebundle_()["text/plain"]


def test_the_actor_option_chooses_between_prose_and_code():
    run, model = ask(MEAN_FARE, "30.75", expect="30.75", actor="direct")
    assert run.solved
    assert "notebook" not in model.requests[0].system
    run, _ = ask("What is 2 to the 100th?", ">2**100", expect=2**100, actor="code", variables={})
    assert run.value == 2**100


def test_the_actor_is_told_the_time_limit():
    _, model = ask("Write f().\nassert f()", ">f = lambda: 1", check_timeout=3, variables={})
    assert "within 3 seconds" in model.requests[0].system


def test_a_replay_gives_the_value_free_and_a_loaded_run_executes_nothing():
    first, _ = ask(MEAN_FARE, ">df.fare.mean()", ACCEPTED, replay=True)
    again, model = ask(MEAN_FARE, replay=True)
    assert (again.replayed, again.value, model.requests) == (True, 30.75, [])
    loaded = reflexnb.load(first.id)
    with pytest.raises(reflexnb.ReflexionError, match="loading executes nothing"):
        _ = loaded.value
    assert loaded.resume(variables={"df": passengers()}, model=model).value == 30.75


def test_an_update_that_names_only_columns_is_not_told_to_name_a_table():
    run, _ = ask("Drop pclass and fare.", ">df = df[['age']]", ACCEPTED, update="df")
    assert run.solved
    assert "names no table" not in run._repr_mimebundle_()["text/plain"]
