"""Fingerprints of data, and the description of what changed in it."""

import pickle
import sqlite3
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

from reflexnb.sandbox.changes import description, tables
from reflexnb.sandbox.changes.description import describe_change
from reflexnb.sandbox.changes.fingerprints import fingerprint

PEOPLE = {
    "name": ["Ann", "Bo", "Cy", "Di", "Ed"],
    "age": [30.0, None, 25.0, None, 41.0],
    "fare": [9, 7, 8, 7, 5],
}
DF = pd.DataFrame(PEOPLE)


def lines(old, new):
    return describe_change("x", old, new).splitlines()


def test_filled_nulls_show_counts_and_samples():
    assert lines(DF, DF.fillna({"age": 28})) == [
        "x: pandas DataFrame, 5 rows, 3 columns",
        "- age: float64, 2 nulls",
        "+ age: float64, 0 nulls",
        "  age: 2 cells changed; row 1: null → 28.0; row 3: null → 28.0",
    ]


def test_columns_and_types():
    assert lines(DF, DF.drop(columns="name").astype({"fare": float}).assign(tax=1)) == [
        "x: pandas DataFrame, 5 rows, 3 columns",
        "- column name",
        "+ column tax (int64, 0 nulls): 1, 1, 1, …",
        "- fare: int64, 0 nulls",
        "+ fare: float64, 0 nulls",
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (DF, DF.dropna()),
        (DF, DF.dropna().reset_index(drop=True)),
        (DF.set_axis([0, 0, 1, 1, 1]), DF.set_axis([0, 0, 1, 1, 1]).dropna()),
        (pl.DataFrame(PEOPLE), pl.DataFrame(PEOPLE).drop_nulls()),
        (pl.LazyFrame(PEOPLE), pl.LazyFrame(PEOPLE).drop_nulls()),
    ],
)
def test_removed_rows_are_found_whatever_the_index(old, new):
    heading, *found = lines(old, new)
    assert heading.endswith("5 rows, 3 columns → 3 rows, 3 columns")
    assert found[0] == "- 2 rows removed:"
    assert "name='Bo', age=null, fare=7" in found[1]
    assert "name='Di', age=null, fare=7" in found[2]
    assert not any("changed" in line for line in found)


@pytest.mark.parametrize("renumber", [False, True])
def test_a_sort_is_not_taken_for_changed_cells(renumber):
    new = DF.assign(fare=[9, 7, 8, 7, 6]).sort_values("fare", ignore_index=renumber)
    assert lines(DF, new)[1:] == [
        "  the rows are in a new order",
        *["  the rows are numbered again from 0"] * renumber,
        "  fare: 1 cell changed; row 4: 5 → 6",
    ]


def test_repeated_column_names_and_cells_that_are_arrays():
    old = pd.DataFrame([[1, 2, np.arange(2)], [3, 4, np.arange(3)]], columns=["a", "a", "b"])
    new = old.copy()
    new.iloc[1, 1] = 5
    assert lines(old, new)[1:] == ["  a #2: 1 cell changed; row 1: 4 → 5"]


def test_whatever_is_left_out_is_said(monkeypatch):
    wide = pd.DataFrame(np.ones((2, 40)))
    assert lines(wide, wide * 2)[-1] == "  … and 28 more changed columns"
    monkeypatch.setattr(tables, "MOST_CELLS_MATCHED", 10)
    assert "too large to match its rows" in lines(DF, DF.dropna(ignore_index=True))[1]
    assert lines(DF, DF.dropna())[1] == "- 2 rows removed:"
    assert lines([*range(3000)], [*range(1, 3001)])[-1].endswith("first 2,000 items were compared")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            np.array([[1, np.nan]]),
            np.array([[2, np.nan]]),
            ["  1 value changed", "- [0, 0]: 1.0", "+ [0, 0]: 2.0"],
        ),
        ([1, 2, 3], [1, 3, 4], ["- [1] 2", "+ [2] 4"]),
        ([2, 1], [1, 2], ["  the items are in a new order", "- 2, 1", "+ 1, 2"]),
        ({"a": 1, "b": 2}, {"b": 3, "c": 4}, ["- 'a': 1", "- 'b': 2", "+ 'b': 3", "+ 'c': 4"]),
        ("one\ntwo", "one\n2", ["- [1] two", "+ [1] 2"]),
        (3, 4, ["- 3", "+ 4"]),
    ],
)
def test_other_values(old, new, expected):
    assert lines(old, new)[1:] == expected


def test_a_database(monkeypatch):
    old, new = sqlite3.connect(":memory:"), sqlite3.connect(":memory:")
    for each in (old, new):
        each.executescript("create table t(a, b); insert into t values (1, 'x'), (2, 'y')")
        each.execute("create table same(a)")
    new.executescript("update t set b = 'z' where a = 2; create index i on t(b)")
    assert lines(old, new)[1:] == [
        "  table t: 2 rows",
        "  b: 1 cell changed; row 1: 'y' → 'z'",
        "+ CREATE INDEX i on t(b)",
    ]
    monkeypatch.setattr(description, "MOST_DATABASE_ROWS", 1)
    assert "  only its first 1 rows were compared" in lines(old, new)


DIFFERENT = [
    DF,
    DF.iloc[::-1],
    DF.rename(columns={"age": "years"}),
    DF.astype({"fare": "int32"}),
    DF.astype({"name": "category"}),
    DF.rename_axis("id"),
    DF.set_index(["name", "fare"]),
    DF.fare,
    pd.DataFrame({"a": [1, "2"]}),
    pd.DataFrame({"a": ["1", "2"]}, dtype=object),
    pd.DataFrame({"a": [{"x", "y", "z"}, [1]]}),
    pl.DataFrame(PEOPLE),
    pl.DataFrame(PEOPLE).fill_null(float("nan")),
    np.arange(4),
    np.arange(4).reshape(2, 2),
    [[1], 2],
    [[1, 2]],
    [1.0, 2],
    {"x", "y", "z"},
    {"a": float("nan")},
]


def test_fingerprints_tell_values_apart_and_are_the_same_in_any_process():
    here = list(map(fingerprint, DIFFERENT))
    assert len(set(here)) == len(DIFFERENT)
    script = (
        "import pickle, sys; from reflexnb.sandbox.changes.fingerprints import fingerprint; "
        "print(*map(fingerprint, pickle.load(sys.stdin.buffer)))"
    )
    there = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(DIFFERENT))
    assert there.decode().split() == here
