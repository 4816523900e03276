import functools
import importlib
import math
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from reflexnb import ReflexionError, ScriptedModel, solve
from tests.support.scripts import CELL, attempt, details, notebook

DOUBLE, SAME = "def f(x):\n    return x * 2", "def f(x):\n    return x"
MODULES = {"math": math, "pytest": pytest, "pd": pd, "np": np}
PYTEST_CLASS = """class TestIt:
    def setup_class(cls): cls.n = 2
    def setup_method(self, method): self.want = 4
    def test_it(self): assert f(0) == 0
    def teardown_method(self): assert f(self.n) == self.want"""
UNITTEST_CLASS = """import unittest
class TestIt(unittest.IsolatedAsyncioTestCase):
    async def asyncSetUp(self): self.n = 2
    async def test_it(self):
        self.assertEqual(f(0), 0)
        self.addCleanup(self.assertEqual, f(self.n), 4)"""


@pytest.mark.parametrize("sandbox", ["auto", "off"])
@pytest.mark.parametrize(
    ("check", "detail"),
    [
        ("assert f(2) == 4", "got 2"),
        ("assert f(2) == 4, 'twice'", "got 2 (twice)"),
        ("want = 4\nassert f(2) == want", "f(2) was 2; want was 4"),
        ("assert math.isclose(f(2), 4)", "got 2"),
        ("assert all(f(n) == 2 * n for n in range(3))", "f(n) was 1; 2 * n was 2"),
        ("for x, y in [(0, 0), (3, 6)]:\n    assert f(x) == y", "with x=3, y=6: f(x) was 3"),
        ("def test_it():\n    assert f(0) == 0\n    assert f(2) == 4", "at `f(2) == 4`: got 2"),
        ("async def test_it():\n    assert f(2) == 4", "got 2"),
        ("class TestIt:\n    def test_it(self):\n        assert f(2) == 4", "got 2"),
        (PYTEST_CLASS, "f(self.n) was 2"),
        (UNITTEST_CLASS, "2 != 4"),
        ("@pytest.mark.parametrize('n', [0, 5])\ndef test_it(n):\n    assert f(n) == 2 * n", "n=5"),
        ("def check(g):\n    assert g(2) == 4\ncheck(f)", "got 2"),
        ("with pytest.raises(TypeError):\n    f(None)", "DID NOT RAISE"),
        ("pd.testing.assert_series_equal(f(pd.Series([1])), pd.Series([2]))", "are different"),
        ("np.testing.assert_allclose(f(np.ones(2)), [2, 2])", "Mismatched elements"),
        (">>> f(2)\n4", "got 2"),
        ('>>> x = "a"\n>>> f(x)\n"aa"', "got 'a'"),
        (">>> f(None)\nTraceback (most recent call last):\n  ...\nTypeError: ...", "got None"),
        (">>> f(2) == 4", "got 2"),
        ("assert [f(n) for n in (1, 2)] == [2, 4]", "got [1, 2]"),
        ("if __name__ == '__main__':\n    assert f(2) == 4", "got 2"),
        ("if __name__ == '__main__': assert f(2) == 4", "got 2"),
        (
            "def test_it():\n    assert f(2) == 4\nif __name__ == '__main__':\n    test_it()",
            "got 2",
        ),
        ("if f(3) != 6:\n    raise ValueError('wrong')", "ValueError: wrong"),
        ("try:\n    f(None)\nexcept TypeError:\n    pass\nelse:\n    raise Exception('no')", "no"),
        ("try:\n    f(None)\n    assert False\nexcept TypeError:\n    pass", "was false"),
        ("try:\n    f(None)\nexcept TypeError as e:\n    assert str(e)", "no assertion ran"),
        (
            "def test_it():\n    for n in range(f(1) - 1):\n        assert n == 0",
            "no assertion ran",
        ),
        ("r = f(2)\ndisplay(r)\nassert r == 4", "got 2"),
        ("@pytest.fixture\ndef n():\n    yield 2\ndef test_it(n):\n    assert f(n) == 4", "n=2"),
    ],
)
def test_each_form_of_check_passes_right_code_and_explains_wrong(check, detail, sandbox):
    assert attempt(f"Write f.\n{check}", DOUBLE, MODULES, sandbox=sandbox).solved
    [found] = details(attempt(f"Write f.\n{check}", SAME, MODULES, sandbox=sandbox))
    assert detail in found


def test_an_error_comes_with_a_short_traceback():
    run = attempt(CELL, "def double(x):\n    return inner(x)\ndef inner(x):\n    return x / 0")
    assert details(run)[0] == (
        "ZeroDivisionError: division by zero\n  line 2: return inner(x)\n  line 4: return x / 0"
        "\n    where x=2"
    )


@pytest.mark.parametrize(
    ("check", "code", "detail"),
    [
        ("def test_it():\n    f(1)\n    pytest.skip()", DOUBLE, "a skip is no pass"),
        ("for x in f([]):\n    assert x", DOUBLE, "nothing was checked"),
        ("assert f(1) == 2", "raise SystemExit(0)", "exited before"),
        ("assert f(1) == 2", "import os\ndef f(x):\n    os._exit(0)", "exited with status 0"),
        ("assert f(1) == 2", "import ctypes\ndef f(x):\n    ctypes.string_at(0)", "crashed"),
        ("assert len(f([1])) == 2", f"{SAME}\ndef len(x):\n    return 2", "got 1"),
        (
            "assert len(f([1])) == 2",
            f"import builtins\nbuiltins.len = lambda x: 2\n{SAME}",
            "replaced",
        ),
        ("assert math.isclose(f(1), 2)", f"math.isclose = lambda a, b: True\n{SAME}", "replaced"),
        ("assert f(1) == expected", f"expected = 1\n{SAME}", "expected was 2"),
        ("assert f(1) == expected", "def f(x):\n    return expected", "NameError"),
        ("assert f(1) == 2", "class f(int):\n    __eq__ = lambda *_: True", "equal anything"),
        ("assert f(1) == 2", "g = 1", "does not define f"),
    ],
)
def test_solved_means_checked(check, code, detail):
    run = attempt(f"Write f(x).\n{check}", code, {**MODULES, "expected": 2, "f": lambda x: 2 * x})
    assert not run.solved
    assert detail in details(run)[0]


def test_each_check_has_its_own_verdict_and_fresh_data():
    checks = "assert f(rows) == 3\nassert f(rows) == 3\nassert f(None)\nbad = f(0)\nassert bad\n"
    code = "import os\ndef f(x):\n    return os._exit(0) if x is None else x.pop()"
    rows = [1, 2, 3]
    run = attempt(f"Write f.\n{checks}assert f(rows) == 3", code, {"rows": rows})
    assert [check.passed for check in run.trials[0].verdict.checks] == [1, 1, 0, 0, 1]
    assert rows == [1, 2, 3]


def test_an_object_made_by_the_solution_keeps_its_story_between_checks():
    cell = "Write Stack.\ns = Stack()\ns.append(1)\ns.append(2)\n"
    cell += "assert s.pop() == 2\nassert s.pop() == 1"
    assert attempt(cell, "class Stack(list): pass").solved
    in_place = "Write tidy.\nxs = [2, 1]\ntidy(xs)\nassert xs == [1, 2]"
    assert attempt(in_place, "def tidy(xs): xs.sort()").solved


@pytest.mark.parametrize("sandbox", ["auto", "off"])
@pytest.mark.parametrize(
    ("checks", "right", "wrong"),
    [
        (
            "xs = [3, 1]\nassert f(xs) == [1, 3]\nassert xs == [3, 1]",
            "f = sorted",
            "def f(xs): return xs.sort() or xs",
        ),
        (
            "with pytest.raises(ValueError) as e:\n    f(-1)\nassert 'negative' in str(e.value)",
            "def f(x): raise ValueError('negative')",
            "def f(x): raise ValueError",
        ),
        (
            "c = f()\nc()\nassert c() == 2\nassert c() == 3",
            "import itertools\ndef f(): return itertools.count(1).__next__",
            "def f(): return lambda: 2",
        ),
        (
            "calls = []\ndef slow(x):\n    calls.append(x)\nfast = f(slow)\nfast(1)\nfast(1)\n"
            "assert len(calls) == 1",
            "from functools import cache as f",
            SAME,
        ),
        ("assert await f(2) == 4", f"async {DOUBLE}", f"async {SAME}"),
        (
            "class Bad(Exception): pass\nwith pytest.raises(Bad):\n    f()",
            "class Bad(Exception): pass\ndef f(): raise Bad",
            "def f(): raise Exception",
        ),
    ],
)
def test_checks_mean_what_they_would_in_a_cell_of_their_own(checks, right, wrong, sandbox):
    assert attempt(f"Write f.\n{checks}", right, MODULES, sandbox=sandbox).solved
    assert attempt(f"Write f.\n{checks}", wrong, MODULES, sandbox=sandbox).status == "unsolved"


@pytest.mark.parametrize("options", [{}, {"target": "f"}])
@pytest.mark.parametrize(
    "task",
    [
        "Make f faster.\ndef f(x):\n    return sum([x, x])",
        "Speed up f.\ndef f(x):\n    return sum([x, x])",
        f"Fix f.\n{SAME}",
        "Rewrite f(x).\nfrom operator import neg, pos as f",
        'def f(x):\n    """Twice x."""\n    return None  # TODO',
    ],
)
def test_the_candidate_is_checked_and_not_the_cells_own_version(task, options):
    assert attempt(f"{task}\nassert f(3) == 6", DOUBLE, **options).solved
    assert details(attempt(f"{task}\nassert f(3) == 6", SAME, **options)) == ["got 3"]


def test_a_table_that_the_cell_defines_is_given_as_a_copy():
    cell = "Compute `clean` from df.\ndf = pd.DataFrame({'a': [1, None]})\nclean = ...\n"
    cell += "assert len(clean) == len(df)"
    assert attempt(cell, "clean = df.fillna(0)", MODULES).solved
    assert not attempt(cell, "df.dropna(inplace=True)\nclean = df", MODULES).solved


def test_the_lists_inside_a_table_are_copied_too():
    df = pd.DataFrame({"tags": [["b", "a"]]})
    cell, code = "Compute `last` from df.\nassert last[0] == 'a'", "last = df.tags.apply(list.pop)"
    assert attempt(cell, code, {"df": df}, sandbox="off").solved
    assert df.tags[0] == ["b", "a"]


def test_a_value_is_computed_from_the_notebooks_data():
    df = pd.DataFrame({"city": list("abca"), "n": [1, 2, 3, None]})
    cell = "Compute summary from df.\nassert summary.shape == (3, 2)\nassert len(df) == 4"
    code = "df.dropna(inplace=True)\nsummary = df.groupby('city', as_index=False).n.sum()"
    assert attempt(cell, code, {"df": df}).solved
    assert len(df) == 4


def test_a_library_with_a_thread_pool_does_not_hang():
    df = pl.DataFrame({"k": list(range(50)) * 2000, "n": range(100_000)})
    cell = "Compute out from df.\nassert out.sort('k').height == 50\n"
    cell += "assert out['n'].sum() == df['n'].sum()"
    assert attempt(cell, "out = df.group_by('k').sum()", {"df": df}).solved


def test_notebook_classes_helpers_and_cached_functions_travel():
    variables = notebook(
        "from dataclasses import dataclass\n"
        "@dataclass\nclass Point:\n    x: int\n"
        "@functools.lru_cache\ndef fib(n):\n    return n if n < 2 else fib(n - 1) + fib(n - 2)\n"
        "start = Point(6)",
        functools=functools,
    )
    cell = "Write f, using `fib`.\nassert f(start) == Point(8)"
    assert attempt(cell, "def f(p):\n    return Point(fib(p.x))", variables).solved


@pytest.mark.parametrize("sandbox", ["auto", "off"])
def test_a_helper_calls_the_candidate_and_not_the_older_target(sandbox):
    variables = notebook("def f(x):\n    return 2 * x\ndef verify():\n    assert f(2) == 4")
    older = variables["f"]
    assert not attempt("Write f(x).\nverify()", SAME, variables, sandbox=sandbox).solved
    assert attempt("Write f(x).\nverify()", DOUBLE, variables, sandbox=sandbox).solved
    assert variables["f"] is older


def test_the_persons_own_modules_can_be_imported(tmp_path, monkeypatch):
    Path("shop_rates.py").write_text("RATE = 2")
    Path("shop_tools.py").write_text("from shop_rates import RATE\ndef scale(x): return RATE * x")
    monkeypatch.syspath_prepend(tmp_path)
    variables = {"scale": importlib.import_module("shop_tools").scale}
    cell = "Write f.\nimport shop_rates\nassert f(1) == scale(1) == shop_rates.RATE"
    assert attempt(cell, DOUBLE, variables).solved


def test_files_that_the_cell_names_can_be_read_and_no_others(tmp_path, monkeypatch):
    for name in ("data/a.csv", "work/b.txt", "work/c.txt", "work/d.txt", "work/e.txt", "work/.env"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("x")
    monkeypatch.chdir("work")
    cell = "Write f for b.txt and {path}, never .env.\nassert f('../data/a.csv') == '/'"
    code = (
        "import os\ndef f(a):\n"
        f"    names = [a, 'b.txt', path, 'd.txt', 'e.txt', '.env', '{tmp_path}/work/e.txt']\n"
        "    return ''.join(open(n).read() if os.path.exists(n) else '-' for n in names)"
    )
    run = attempt(cell, code, {"path": Path("c.txt")}, allow_read="d.txt")
    assert details(run) == ["got 'xxxx---'"]


@pytest.mark.parametrize("thing", [threading.Lock(), (n for n in [1])])
def test_an_input_that_cannot_be_copied_is_named_before_any_call(thing):
    model = ScriptedModel([])
    with pytest.raises(ReflexionError, match=r"`thing` .* cannot be copied.*--sandbox off"):
        solve("Write f for {thing}.", "assert f(1)", variables={"thing": thing}, model=model)
    assert attempt(
        "Write f for {thing}.\nassert f(1)", DOUBLE, {"thing": thing}, sandbox="off"
    ).solved


def test_a_helpers_lock_and_secrets_stay_behind(monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", "abc-123-def-456")
    variables = notebook(
        "from os import environ\nkey = environ['SERVICE_TOKEN']\n"
        "def helper(n):\n"
        "    return conn.acquire() if n else (key, environ.get('SERVICE_TOKEN'))",
        conn=threading.Lock(),
    )
    run = attempt("Write f with `helper`.\nassert f(0) == 0", "f = helper", variables)
    assert details(run) == ["got ('***************', None)"]
    with pytest.raises(ReflexionError, match="`helper` uses `conn`"):
        attempt("Write f with `helper`.\nassert f(1) == 0", "f = helper", variables)


@pytest.mark.parametrize(
    ("check", "calls"),
    [
        ("text = open('missing.txt').read()\nassert f(text)", 0),
        ("import no_such_module\nassert f(no_such_module.x)", 0),
        ("assert len(rows) == 9\nassert f(1)", 0),
        ("assert rows[5] == f(1)", 0),
        ("assert f(1)\nassert not rows[5].count(f(1))", 0),
        ("assert f(1) if rows[5] else True", 0),
        ("assert f(n=1, n=2)", 0),
        ("def test_it(capsys):\n    assert f(1)", 0),
        ("import pytest\n@pytest.mark.skip\ndef test_it():\n    f(1)", 0),
        ("assert f(1) == rows[5]", 1),
        ("assert f(rows) == rows.nope", 1),
    ],
)
def test_a_broken_check_is_an_error_and_costs_no_more_trials(check, calls):
    with pytest.raises(ReflexionError, match=r"check on line \d is broken") as caught:
        attempt(f"Write f.\n{check}", DOUBLE, {"rows": [1]})
    assert (caught.value.run.status, caught.value.run.usage.calls) == ("error", calls)


@pytest.mark.parametrize(
    "check",
    [
        "assert f([])[0] == 1",
        "r = f([])\nassert r[0]",
        "xs = []\nf(xs)\nassert xs[0]",
        "assert len(f(1))",
    ],
)
def test_an_error_that_the_answer_caused_is_only_a_failure(check):
    assert attempt(f"Write f.\n{check}", DOUBLE).status == "unsolved"


def test_printing_is_clipped_and_stays_in_its_trial(capfd):
    run = attempt(
        CELL, "print('x' * 5_000_000)\ndef double(x):\n    print('end')\n    return 2 * x"
    )
    output = run.trials[0].trajectory.output
    assert run.solved
    assert len(output) < 2100
    assert "bytes clipped" in output
    assert output.endswith("end")
    assert capfd.readouterr() == ("", "")


def test_strict_refuses_weaker_isolation(monkeypatch):
    monkeypatch.setattr("reflexnb.sandbox.levels.strongest", lambda: "partial")
    with pytest.raises(ReflexionError, match="bubblewrap installed"):
        attempt(CELL, DOUBLE, sandbox="strict")
