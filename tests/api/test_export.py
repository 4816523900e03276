import json
import linecache
import os
import sqlite3
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest

import reflexnb
from reflexnb import ReflexionError
from tests.support.scripts import CELL, HALF_RIGHT, RIGHT, WRONG, fenced, solve

PASS = "Reason: Yes.\nScore: 10\nVerdict: pass"
KEY = "sk-ant-" + "a1" * 12
NOTEBOOK = """
import collections
import dataclasses
import functools
import math
from decimal import Decimal as D

import pandas as pd

TOL = 0.01
xs = [3, 1, 2]
df = pd.DataFrame({"age": [10.0, None, 30.0], "town": ["a", "b", "b"]})
half = lambda x: x / 2

def _tol():
    return TOL

@functools.cache
def close(a, b):
    return math.isclose(a, b, abs_tol=_tol())

@dataclasses.dataclass
class Point:
    x: int

    def moved(self):
        return Point(self.x + 1)

Pair = collections.namedtuple("Pair", "left right")
points = Pair(Point(1), Point(2))

def slow(n):
    return n if n < 2 else slow(n - 1) + slow(n - 2)

def adder(n):
    return lambda x: x + n

add_two = adder(2)
"""

# Each is a cell, the code that passes, and any options.
CASES = {
    "hidden": (f"{CELL}\nassert double(-1) == -2  # hidden", "def double(x):\n    return x * 2"),
    "helpers": (
        "Write third(x).\n\nassert close(third(1), 0.33) and not close(third(1), 1)\n"
        "assert third(D(3)) == half(2)",
        "from __future__ import annotations\nfrom cmath import isclose as math\n"
        "def _tol():\n    return 3\ndef third(x: Any):\n    return x / _tol()",
    ),
    "instances": (
        "Write last(ps).\n\nassert last(points) == Point(3)\nassert last(points[:1]).x == 2",
        "def last(ps):\n    return ps[-1].moved()",
    ),
    "changed_data": (
        "Write largest(xs).\n\nys = [5, 9]\nassert largest(xs) == 3\nassert largest(ys) == 9\n"
        "assert largest(xs + ys) == 9\nassert largest(xs) == 3",
        "def largest(xs):\n    xs.sort()\n    return xs.pop()",
    ),
    "state": (
        "Write next_id().\n\na = next_id()\nassert a == 1\na = next_id()\nassert a == 2\n"
        "assert next_id() == 3  # hidden\na += 1\nassert a == 3",
        "import itertools\nids = itertools.count(1)\ndef next_id():\n    return next(ids)",
    ),
    "styles": (
        'Write test_empty(text).\n\n>>> test_empty("")\nTrue\n>>> test_empty(1)\n'
        "Traceback (most recent call last):\nTypeError: text\n\nimport pytest\n"
        'assert not test_empty("""\n""")\nwith pytest.raises(TypeError):\n    test_empty(2)\n'
        '@pytest.mark.parametrize("text", ["a", "b"])\ndef test_full(text):\n'
        "    assert not test_empty(text)",
        'def test_empty(text):\n    if not isinstance(text, str):\n        raise TypeError("text")'
        '\n    return text in ("", "\\n    ")',
    ),
    "awaited": (
        "Write async later(x).\n\nassert await later(1) == 1\n"
        "async def test_two():\n    assert await later(2) == 2",
        "async def later(x):\n    return x",
    ),
    "changed_input": (
        "Set `known` to the number of known ages in df.\n\nassert known == len(df) - 1",
        "df.dropna(inplace=True)\ndisplay(df)\nknown = len(df)",
    ),
    "result": ("What is the mean age in df?", "df.age.mean()", {"expect": 20}),
    "printed": ("Which town is commonest in df?", "print(df.town.mode()[0])", {"expect": "b"}),
    "figure": (
        "Plot the ages in df.\n\nassert answer.axes[0].get_title() == 'Ages'",
        "import matplotlib.pyplot as plt\nplt.plot(df.age)\nplt.title('Ages')\nplt.show()",
    ),
    "update": (
        "Drop the rows of df with no age.\n\nassert len(df) == len(df_before) - 1",
        "df.dropna()",
        {"update": "df"},
    ),
    "faster": (
        "Make slow faster.\n\nassert slow(9) == slow_before(9)",
        "def slow(n, a=0, b=1):\n    return slow(n - 1, b, a + b) if n else a",
        {"minimize": "slow(1)", "trials": 1},
    ),
    "database": (
        "How many rows has t in db?",
        "db.execute('select count(*) from t').fetchone()[0]",
        {"expect": 1},
    ),
    "file": (
        "Write total() for a.csv.\n\nassert total() == 3",
        "def total():\n    return sum(map(int, open('a.csv').read().split()[1:]))",
    ),
}


@pytest.fixture
def variables():
    """As a notebook holds them, with their source where IPython keeps it."""
    linecache.cache["<cell>"] = (0, None, NOTEBOOK.splitlines(keepends=True), "<cell>")
    namespace = {"__name__": "__main__", "db": sqlite3.connect(":memory:")}
    namespace["db"].executescript("create table t (x); insert into t values (1)")
    exec(compile(NOTEBOOK, "<cell>", "exec"), namespace)
    return namespace


def pytest_without_reflexnb(*paths):
    """The outcome of each test, by its id."""
    program = "import sys, pytest; sys.modules['reflexnb'] = None; sys.exit(pytest.main())"
    done = subprocess.run(
        [sys.executable, "-c", program, "-rA", "-q", "--tb=short", *map(str, paths)],
        env={**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": ""},
        capture_output=True,
        text=True,
    )
    lines = [line.split() for line in done.stdout.splitlines()]
    outcomes = {x[1]: x[0] for x in lines if x[:1] in (["PASSED"], ["FAILED"], ["ERROR"])}
    return outcomes, done.stdout


def test_exported_solutions_pass_under_pytest_and_broken_ones_fail(variables):
    Path("a.csv").write_text("n\n1\n2\n")
    paths = []
    for name, (task, code, *options) in CASES.items():
        run, _ = solve(fenced(code), task=task, variables=variables, **dict(*options))
        assert run.solved, name
        paths.append(run.export(f"{name}.py"))
    tests = fenced("assert double(1) == 2\nassert double(0) == 0")
    paths.append(solve(tests, RIGHT, task="Write double(x).")[0].export("written.py"))
    judged, _ = solve(RIGHT, PASS, task="Write double(x).", judge="It doubles.")
    with pytest.warns(UserWarning, match="shows only that the code runs"):
        paths.append(judged.export("judged.py"))
    for name, right, wrong in [("hidden", "x * 2", "abs(x) * 2"), ("result", ".mean", ".max")]:
        Path(f"bad_{name}.py").write_text(Path(f"{name}.py").read_text().replace(right, wrong))

    outcomes, output = pytest_without_reflexnb(*paths, "bad_hidden.py", "bad_result.py")
    failed = [name for name, outcome in outcomes.items() if outcome != "PASSED"]
    assert failed == ["bad_hidden.py::test_check_3", "bad_result.py::test_check_1"], output
    counts = [sum(name.startswith(f"{path}::") for name in outcomes) for path in paths]
    assert counts == [3, 2, 2, 4, 4, 6, 2, 1, 1, 1, 1, 1, 1, 1, 1, 2, 1], output
    assert not Path("hidden_inputs.pickle").exists()


def test_a_loaded_run_needs_its_variables(variables):
    task, code = CASES["changed_data"]
    run, _ = solve(fenced(code), task=task, variables=variables)
    with pytest.raises(ReflexionError, match="This run needs `xs`"):
        reflexnb.load(run.id).export("a.py")
    live = run.export("a.py").read_text()
    assert reflexnb.load(run.id).export("a.py", variables=variables).read_text() == live


def test_a_loaded_run_needs_no_evaluator_and_a_name_that_pytest_cannot_import_is_reported():
    run = reflexnb.load(solve(RIGHT, evaluator=lambda answer: True)[0].id)
    for name in ("json.py", "double.v2.py"):
        with pytest.warns(UserWarning, match=f"pytest cannot import {name}"):
            assert "assert double(3) == 6" in run.export(name).read_text()


def test_a_benchmarks_wrong_example_is_not_exported_as_a_test():
    examples = ">>> median([3])\n    3\n    >>> median([-10, 4, 6, 1000, 10, 20])\n    15.0"
    record = {
        "prompt": f'def median(xs):\n    """\n    {examples}\n    """\n',
        "entry_point": "median",
        "test": "def check(candidate):\n    assert candidate([1, 3]) == 2\n",
    }
    model = reflexnb.ScriptedModel([fenced("from statistics import median")])
    result = reflexnb.experiment([record], model=model, strategies="one-attempt")
    tests = result.run("1", "one-attempt").export("a.py").read_text().partition("# The checks")[2]
    assert [each in tests for each in ("median([3])", "check(median)", "15.0")] == [
        True,
        True,
        False,
    ]


def test_no_format_holds_a_secret():
    variables = {"config": {"api_key": KEY, "n": 2}, "table": pd.DataFrame({"note": [KEY]})}
    task = f"Write double(x). My key is {KEY}.\n\nassert double(len(table)) == config['n']"
    run, _ = solve(RIGHT, task=task, variables=variables)
    for suffix in ("html", "ipynb", "jsonl"):
        run.export(f"out.{suffix}")
    with pytest.warns(UserWarning, match="in place of a secret"):
        run.export("out.py")
    files = list(Path().glob("out*"))
    assert [KEY.encode() in path.read_bytes() for path in files] == [False] * 5


def test_what_cannot_be_exported_is_refused_and_nothing_is_written(variables):
    closure = "Write double(x).\n\nassert double(2) == add_two(2)"
    insert = fenced("db.execute('insert into t values (2)')")
    for replies, options, said in [
        ([WRONG], {"trials": 1}, "not solved"),
        (["4"], {"task": "2 + 2?", "expect": 4}, "not Python code"),
        ([RIGHT], {"task": closure}, "`add_two`, which cannot be exported: it was made inside"),
        ([insert, PASS], {"task": "Add a row to t.", "update": "db"}, "database cannot be"),
    ]:
        with pytest.raises(ReflexionError, match=said):
            solve(*replies, variables=variables, **options)[0].export("out.py")
    run, _ = solve(RIGHT)
    with pytest.raises(ReflexionError, match=r"End the name 'out\.pdf' in \.py"):
        run.export("out.pdf")
    with pytest.raises(ReflexionError, match="was not written: No such file"):
        run.export("nowhere/out.html")
    assert not list(Path().glob("out*"))


def test_the_other_formats_tell_the_story_of_any_run():
    run, _ = solve(WRONG, "Use <b>two</b> \u2028é.", HALF_RIGHT, trials=2)
    page = run.export("a.HTML").read_text("utf-8")
    assert page.startswith("<!DOCTYPE html>")
    assert page.index("Write double(x).") < page.index("reflexnb-run")
    assert "Use &lt;b&gt;two&lt;/b&gt;" in page
    notebook = nbformat.read(run.export("a.ipynb"), 4)
    nbformat.validate(notebook)
    assert "return x + 2" in notebook.cells[1].outputs[0].data["text/plain"]
    first, second = map(json.loads, run.export("a.jsonl").read_text("utf-8").splitlines())
    assert (first["trial"], first["passed"], second["score"]) == (1, False, 0.5)
    assert second["memory"] == [first["reflection"]]
    assert [check["passed"] for check in second["checks"]] == [True, False]
