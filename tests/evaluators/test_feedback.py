"""Feedback says where values differ, and a near miss ranks above a far one."""

import numpy as np
import pandas as pd
import pytest

from tests.support.scripts import attempt, details, fenced, solve

TABLE = pd.DataFrame({"name": [f"n{n}" for n in range(900)], "age": np.arange(900.0)})
THREE_WRONG = "out = df.copy()\nout.loc[[100, 450, 451], 'age'] = -1.0"


def feedback(check, code, **variables):
    variables |= {"pd": pd, "np": np, "df": TABLE, "want": TABLE}
    [detail] = details(attempt(f"Compute `out` from df.\n{check}", code, variables, sandbox="off"))
    return detail


@pytest.mark.parametrize(
    ("check", "row"),
    [
        ("pd.testing.assert_frame_equal(out, want)", "row 450: age: -1.0 against 450.0"),
        ("assert out.equals(want)", "row 450: age: -1.0 against 450.0"),
        ("assert (out == want).all().all()", "row 450: age: -1.0 against 450.0"),
        ("pd.testing.assert_series_equal(out.age, want.age)", "row 450: -1.0 against 450.0"),
        ("assert np.allclose(out.age, want.age)", "row 450: -1.0 against 450.0"),
        ("np.testing.assert_array_equal(out.age.values, want.age.values)", "row 450: -1.0 against"),
        ("assert (out.age >= 0).all()", "row 450: -1.0"),
        ("assert np.all(out.age >= 0)", "row 450: -1.0"),
        ("assert out.age.between(0, 900).all()", "row 450: False"),
    ],
)
def test_the_rows_that_differ_are_shown(check, row):
    detail = feedback(check, THREE_WRONG)
    assert "3 of 900 rows" in detail
    assert row in detail


@pytest.mark.parametrize(
    ("code", "fact"),
    [
        ("out = df.rename(columns={'age': 'Age'})", "columns[1]: 'Age' against 'age'"),
        ("out = df.head(898)", "898 rows against 900"),
        ("out = df.astype({'age': int})", "age is int64 against float64"),
        ("out = df.set_index(df.index + 1)", "index[0]: 1 against 0"),
        ("out = df.assign(age=0.5)", "895 more rows clipped"),
    ],
)
def test_other_differences_between_tables(code, fact):
    assert fact in feedback("assert out.equals(want)", code)


@pytest.mark.parametrize(
    ("got", "wanted", "fact"),
    [
        (
            [*range(500), 0, 501],
            [*range(502)],
            "1 of 502 items differ, first at [500]: 0 against 500",
        ),
        ([*range(500)], [*range(501)], "at [500]: nothing against 500"),
        (
            {n: [n] for n in range(300)},
            {n: [n % 299] for n in range(300)},
            "[299][0]: 299 against 0",
        ),
        ("a" * 900 + "b", "a" * 900 + "c", "character 900"),
        ({*range(300)}, {*range(1, 301)}, "only on the left: {0}; only on the right: {300}"),
    ],
)
def test_the_first_difference_in_a_long_value_is_shown(got, wanted, fact):
    detail = feedback("assert out == wanted", f"out = {got!r}", wanted=wanted)
    assert fact in detail
    assert "characters clipped" in detail


def test_an_error_shows_the_failing_lines_variables():
    code = "def f(rows):\n    big = 'x' * 5000\n    for row in rows:\n        row['b']"
    [detail] = details(attempt("Write f.\nassert f([{'b': 1}, {'a': 2}])", code))
    assert "where row={'a': 2}" in detail
    assert "characters clipped" in detail
    assert len(detail) < 500


@pytest.mark.parametrize(
    ("check", "results"),
    [
        ("assert f() > 0.9", [0.08, 0.72, 0.5]),
        ("assert 0 >= f()", [9, 2, 5]),
        ("assert 10 < f() < 20", [1, 21, 50]),
        ("assert abs(f() - 3) < 0.01", [9, 3.1, 4]),
        ("assert f() == [1, 2, 3]", [[], [1, 2, 0], [1, 0, 0]]),
        ("assert f() == 'abcd'", ["1 / 0", "'abcx'", "'axxx'"]),
    ],
)
def test_the_nearest_miss_is_the_best_trial(check, results):
    codes = [f"def f():\n    return {result}" for result in results]
    replies = [reply for code in codes for reply in (fenced(code), "A lesson.")]
    run, _ = solve(*replies, task=f"Write f.\n{check}", trials=3)
    assert [trial.verdict.score for trial in run.trials] == [0, 0, 0]
    assert run.answer == codes[1]
