"""Slips that are mended with no model call, and those that are left for the model."""

import ast

import pandas as pd
import pytest

from reflexnb.actors import mending
from tests.support.scripts import attempt, fenced, solve
from tests.support.small_model import solve_small

TABLE = {"df": pd.DataFrame({"fare": [1.0, 3.0]})}


def mended(mend, code, *arguments):
    result = mend(code, ast.parse(code), *arguments)
    return result and result[0]


@pytest.mark.parametrize("strategy", ["retry", "reflexion"])
def test_a_wrong_name_and_a_missing_import_cost_no_call_and_are_noted(strategy):
    code = "def twice(x):\n    return math.prod([x, 2]) if x >= 0 else -twice(-x)"
    run, _ = solve(fenced(code), strategy=strategy)
    assert (run.solved, run.usage.calls) == (True, 1)
    assert run.answer == "import math\n\n" + code.replace("twice", "double")
    shown = " ".join(run._repr_mimebundle_()["text/plain"].split())
    assert "no model call: renamed `twice` to `double`; added `import math`." in shown


def test_a_built_in_name_is_not_imported_from_typing():
    run, _ = solve(fenced("from typing import List, int\n\ndef double(x: int):\n    return x * 2"))
    assert (run.solved, run.answer.splitlines()[0]) == (True, "from typing import List")
    assert mended(mending.drop_builtin_imports, "from typing import float") == "import typing"
    assert not mended(mending.drop_builtin_imports, "from typing import List, Lisst")


def test_a_cell_that_ends_in_an_assignment_gives_that_value():
    run = attempt("What is the mean fare in df?", "mean = df.fare.mean()", TABLE, expect="2")
    assert (run.solved, run.value, run.answer) == (True, 2.0, "mean = df.fare.mean()\nmean")


def test_a_small_models_made_up_file_gives_way_to_the_loaded_table():
    reply = fenced("data = pd.read_csv('trips.csv')  # Load\ndata.fare.mean()")
    run, _ = solve_small(reply, task="What is the mean fare in df?", variables=TABLE, expect="2")
    assert (run.solved, run.usage.calls) == (True, 1)
    assert "data = df  # Load" in run.answer


def test_a_class_of_the_task_is_not_replaced_by_an_import():
    task = "Write f().\nclass Path:\n    mine = True\nassert f().mine"
    run = attempt(task, "def f():\n    return Path()")
    assert run.solved
    assert "pathlib" not in run.answer


@pytest.mark.parametrize(
    ("code", "added"),
    [
        ("x = defaultdict(list)", "from collections import defaultdict"),
        ("@lru_cache\ndef f(): ...", "from functools import lru_cache"),
        ("datetime.now()", "from datetime import datetime"),
        ("datetime.date.today()", "import datetime"),
        ("string.lower()", None),
        ("total = floor + 1", None),
        ("def f(re):\n    return re.split()", None),
        ("from cmath import *\nsqrt(-1)", None),
        ("time.time()", None),
    ],
)
def test_only_a_name_with_one_meaning_is_imported(code, added):
    assert mended(mending.add_imports, code, {"time"}) == (added and f"{added}\n\n{code}")


@pytest.mark.parametrize(
    ("code", "renamed"),
    [
        ("def d(x): return 'é d' + d(x)", "def f(x): return 'é d' + f(x)"),
        ("def h(): ...\ndef g(): h()", "def h(): ...\ndef f(): h()"),
        ("def g(): ...\ndef h(): ...", None),
        ("def g(f): return g(f)", None),
        ("def g(): return f()", None),
        ("class Solution: ...", None),
    ],
)
def test_a_definition_is_renamed_only_if_no_other_could_be_meant(code, renamed):
    assert mended(mending.rename_definition, code, ["f"]) == renamed


@pytest.mark.parametrize("code", ["df = df.dropna()", "print(1)\nx = 2", "answer = 1\nx = 2"])
def test_a_cell_with_another_result_gets_no_new_last_line(code):
    assert mended(mending.show_last_value, code, ["df"]) is None


@pytest.mark.parametrize(
    ("code", "left"),
    [
        ("df = pd.read_csv(\n    'a.csv')\ndf.size", "df.size"),
        ("df = pd.read_csv('named.csv')", None),
        ("other = pd.read_csv('a.csv')\ndf.merge(other)", None),
        ("a = pd.read_csv('a.csv')\nb = pd.read_csv('b.csv')", None),
    ],
)
def test_a_file_is_replaced_only_if_it_can_only_mean_the_table(code, left):
    assert mended(mending.use_loaded_table, code, "df", "Join df to named.csv.") == left


def test_a_column_s_stray_spaces_are_restored():
    table = {"df": pd.DataFrame({"units ": [1, 3], " shop": ["a", "b"]})}
    code = "f\"{df.loc[df['shop'] == 'b', 'units'].sum() + df[['units']].size}\""
    run = attempt("How many units are in df?", code, table, expect="5")
    assert (run.solved, run.usage.calls) == (True, 1)
    assert "wrote the column 'units' as 'units '" in run._state.notes[-1]


@pytest.mark.parametrize(
    "code",
    [
        "df['units '].sum()",
        "df.columns = df.columns.str.strip()\ndf['units'].sum()",
        "df['units'] = 1\ndf['units'].sum()",
        "{'units': 1}['units']",
        "df['twin'].sum()",
    ],
)
def test_a_name_that_may_mean_something_else_keeps_its_spelling(code):
    assert not mended(mending.restore_stray_spaces, code, {"units ", "twin ", " twin"})


@pytest.mark.parametrize(
    ("between", "last", "value"),
    [
        ("Wait, that is wrong.", "df['fare'] *= 2\ndf.fare.sum()", 8),
        ("Then:", "df['fare'] *= 2\ndf.fare.sum()", 16),
        ("Actually, add them up.", "fares.sum()", 8),
    ],
)
def test_code_that_the_reply_takes_back_is_not_run_unless_it_is_needed(between, last, value):
    first = fenced("df['fare'] *= 2\nfares = df.fare")
    reply = f"{first}\n\n{between}\n\n{fenced(last)}"
    run, _ = solve(reply, task="What are the fares in df, doubled?", variables=TABLE, expect=value)
    assert run.solved


def test_a_table_that_an_earlier_block_made_is_needed_even_under_an_input_s_name():
    reply = f"{fenced('df = df[df.fare > 2]')}\nActually, we need a sum.\n{fenced('df.fare.sum()')}"
    assert solve(reply, task="What do high fares in df add to?", variables=TABLE, expect=3)[
        0
    ].solved
