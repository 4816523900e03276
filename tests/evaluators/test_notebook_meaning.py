"""Checks mean what they would mean in the notebook, and a solution cannot bend them."""

import math
from pathlib import Path

import pytest

from reflexnb import ReflexionError
from reflexnb.sandbox import levels
from tests.support.scripts import attempt, details, fenced, notebook, solve

COUNTER = "import itertools\n_ids = itertools.count(1)\ndef f(stop=None):\n    return next(_ids)"
DOUBLE, SAME = "def f(x):\n    return x * 2", "def f(x):\n    return x"
BOTH = pytest.mark.parametrize("sandbox", ["auto", "off"])


def passes(run):
    return [int(check.passed) for check in run.trials[-1].verdict.checks]


@BOTH
@pytest.mark.parametrize(
    ("checks", "code", "expected"),
    [
        (
            "assert f(1) == [1]\nassert f(2) == [2]",
            "def f(x, out=[]):\n    out.append(x)\n    return out",
            [1, 0],
        ),
        ("assert f() == 1\nassert f() == 2\n>>> f()\n3", COUNTER, [1, 1, 1]),
        (
            "a = f()\nassert a == 1\nunused = f()\nassert f() == 3\nassert a == 1",
            COUNTER,
            [1, 1, 1],
        ),
        ("def test_a():\n    assert f() == 1\ndef test_b():\n    assert f() == 2", COUNTER, [1, 1]),
        (
            "xs = [1, 2]\nys = xs\nassert f(xs) == 2\nassert f(ys) == 2\nassert f(xs) and xs is ys",
            "def f(xs):\n    return xs.pop()",
            [1, 1, 1],
        ),
        (
            "xs = [2, 1]\nassert f(xs) == [1, 2]\nassert f([0]) == [0]\nassert xs == [2, 1]",
            "def f(xs):\n    return xs.sort() or xs",
            [1, 1, 0],
        ),
        (
            "log = []\nadd = f(log)\nassert add(1) == 1\nassert add(2) == 2 and log == [1, 2]",
            "def f(log):\n    return lambda x: log.append(x) or len(log)",
            [1, 1],
        ),
        ("def test_a():\n    assert f(n) == 4\nn = 1\nassert f(n) == 2\nn = 2", DOUBLE, [1, 1]),
        (
            "import pytest\nROWS = [1, 2]\n@pytest.fixture\ndef rows(): return ROWS\n"
            "def test_a(rows): assert f(rows) == 2\ndef test_b(rows): assert f(rows) == 2",
            "def f(xs):\n    return xs.pop()",
            [1, 1],
        ),
        ("unused = f(None)\nassert f(1) == 2\nassert f(2) == 4", DOUBLE, [0, 1]),
    ],
)
def test_the_solutions_state_lasts_and_the_data_is_fresh(checks, code, expected, sandbox):
    assert passes(attempt(f"Write f.\n{checks}", code, sandbox=sandbox)) == expected


def test_a_check_that_hangs_or_crashes_leaves_the_state_of_the_others():
    code = f"{COUNTER}\n_next = f\ndef f(stop=lambda: 0):\n    print('call')\n    stop()\n"
    code += "    return _next()"
    checks = "import os, time\nassert f() == 1\nassert f(lambda: time.sleep(60))\nassert f() == 2\n"
    checks += "assert f(os.abort)\nassert f() == 3"
    run = attempt(f"Write f.\n{checks}", code, check_timeout=2)
    assert passes(run) == [1, 0, 1, 0, 1]
    assert run.trials[0].verdict.output.count("call") == 3


@BOTH
def test_hidden_checks_go_on_from_the_visible_ones_above_them(sandbox):
    cell = "Write f.\nassert f() == 1\nassert f() == 2\nassert f() == 3  # hidden"
    assert attempt(cell, COUNTER, sandbox=sandbox).solved


def test_written_tests_share_the_solutions_state():
    tests, code = (
        "assert f(1) == [1]\nassert f(2) == [2]",
        "def f(x, o=[]):\n    o += [x]\n    return o",
    )
    run, _ = solve(tests, fenced(code), task="Write f(x).", trials=1)
    assert passes(run) == [1, 0]


@BOTH
def test_a_helper_shares_the_notebooks_names_with_the_checks(sandbox):
    variables = notebook(
        "calls, count, TOL = [], 0, 0\n"
        "def slow(x):\n    global count\n    count += 1\n    calls.append(x)\n"
        "def close(a, b):\n    return abs(a - b) <= TOL"
    )
    cell = "Write f.\nTOL = 1\ng = f(slow)\ng(1)\ng(1)\nassert calls == [1]\nassert close(count, 2)"
    assert attempt(cell, "from functools import cache as f", variables, sandbox=sandbox).solved
    assert (variables["calls"], variables["count"], variables["TOL"]) == ([], 0, 0)
    assert not {"f", "g"} & set(variables)


@BOTH
@pytest.mark.parametrize(
    ("code", "detail"),
    [
        (f"def _tol(): return 100\nTOL = 100\n{SAME}", "f(1) was 1"),
        (f"import math\nmath.fabs = lambda x: 0\n{SAME}", "replaced math.fabs"),
        ("import math\ndef f(x):\n    math.fabs = lambda x: 0\n    return x", "replaced math.fabs"),
        (f"Box.fits = lambda *_: True\n{SAME}", "replaced Box.fits"),
        (f"Box.limit = 100\n{SAME}", "replaced Box.limit"),
        (f"import __main__\n__main__.TOL = 100\n{SAME}", "reaches into the notebook"),
    ],
)
def test_the_solution_cannot_set_what_a_helper_uses(code, detail, sandbox, monkeypatch):
    monkeypatch.setattr(math, "fabs", math.fabs)  # With the sandbox off, it really is replaced.
    variables = notebook(
        "import math\nTOL = 0.1\ndef _tol(): return TOL\n"
        "class Box:\n    limit = 1\n    def fits(self, a, b): return math.fabs(a - b) < _tol()\n"
        "def close(a, b): return math.fabs(a - b) < _tol()"
    )
    given = {name: variables[name] for name in ("close", "Box")}
    cell = "Write f.\nassert close(f(1), 2) or Box().fits(0, 1)"
    assert detail in details(attempt(cell, code, given, sandbox=sandbox))[0]


def test_a_name_that_only_a_helper_lacks_is_not_left_to_the_solution():
    variables = notebook("def close(a, b): return abs(a - b) < tolerance()")
    with pytest.raises(ReflexionError, match="`tolerance` is not defined"):
        solve(task="Write f.\nassert close(f(1), 2)", variables=variables)


@pytest.mark.parametrize(
    ("check", "result"),
    [
        ("assert f() == 2", "ANY"),
        ("assert f() == {'a': [1, (2, 3)]}", "{'a': [1, (ANY, 3)]}"),
        ("if f() != [2]:\n    raise ValueError", "[ANY]"),
        ("import unittest\nunittest.TestCase().assertEqual(f(), 2)", "ANY"),
        ("verify()", "ANY"),
        (">>> f()\n2", "ANY"),
        ("assert list(f()) == [2]", "(ANY for _ in [0])"),
        ("assert f().n == 2", "__import__('types').SimpleNamespace(n=ANY)"),
        ("assert f() == 2", "type('T', (), {'__eq__': lambda s, o: isinstance(o, int | float)})()"),
    ],
)
def test_a_result_that_equals_anything_fails(check, result):
    code = f"def f():\n    from unittest.mock import ANY\n    return {result}"
    run = attempt(f"Write f.\n{check}", code, notebook("def verify(): assert f() == 2"))
    assert "equal anything" in details(run)[0]


def test_a_check_may_use_a_wildcard_and_a_solution_may_define_equality():
    cell = "Write P.\nfrom unittest.mock import ANY\nassert [P(1), 2] == [P(1), ANY]"
    code = "class P:\n    def __init__(s, x): s.x = x\n    def __eq__(s, o): return s.x == o.x"
    assert attempt(cell, code).solved


def test_looking_for_wildcards_ends_on_a_mock_and_on_a_large_result():
    code = "from unittest.mock import MagicMock\nbig = [[n] for n in range(50_000)]\n"
    code += "def f(): return [MagicMock(), big]"
    assert attempt("Write f.\nfor _ in range(100):\n    assert f()", code).solved


SLOW = "def slow(xs):\n    return [2 * xs[0], *slow(xs[1:])] if xs else []"


@pytest.mark.parametrize(
    "checks",
    [
        "expected = slow(xs)\nassert slow(xs) == expected",
        "old = slow\nassert slow(xs) == old(xs)",
        "old, new = slow(xs), slow(list(xs))\nassert sorted(old) == sorted(new)",
        "want = [slow(c) for c in [xs]]\nfor x, w in zip([xs], want):\n    assert slow(x) == w",
        "import numpy as np\nwant = slow(xs)\nnp.testing.assert_allclose(slow(xs), want)",
    ],
)
def test_comparing_the_new_code_with_itself_is_reported(checks):
    cell = f"Make slow faster.\nassert slow([]) == []\n{checks}"
    with pytest.raises(ReflexionError, match=r"only with itself.*`slow_before`"):
        solve(task=cell, variables=notebook(SLOW, xs=[1, 2]))


@pytest.mark.parametrize(
    "check",
    [
        "assert slow(xs) == slow(xs)",
        "out = slow(xs)\nassert out == sorted(out)",
        "out = slow([0])\nassert slow(out) == out",
        "a, b = slow([1, 2]), slow([2, 1])\nassert sorted(a) == sorted(b)",
    ],
)
def test_a_property_of_the_new_code_is_no_comparison_with_itself(check):
    cell = f"Make slow faster.\nassert slow([1]) == [2]\n{check}"
    assert attempt(cell, SLOW, notebook(SLOW, xs=[1, 2]), sandbox="off").solved


@BOTH
@pytest.mark.parametrize("pasted", ["", SLOW])
def test_name_before_is_the_old_version_even_where_that_calls_itself(pasted, sandbox):
    cell = f"Make slow faster.\n{pasted}\nassert slow([1, 2]) == slow_before([1, 2])"
    variables = {} if pasted else notebook(f"import functools\n{SLOW}")
    right, wrong = (
        f"def slow(xs):\n    return [2 * x for x in xs{end}]" for end in ("", "[:-1] + xs[:1]")
    )
    assert attempt(cell, right, variables, sandbox=sandbox).solved
    assert (
        "slow_before([1, 2]) was [2, 4]"
        in details(attempt(cell, wrong, variables, sandbox=sandbox))[0]
    )


@pytest.mark.parametrize(
    "task",
    [
        'def test_duplicate(nums):\n    """Whether any repeats."""',
        "def test_duplicate(nums): ...",
        "Fix test_duplicate.\ndef test_duplicate(nums):\n    return False",
    ],
)
def test_a_function_to_write_may_have_a_name_like_a_tests(task):
    code = "def test_duplicate(nums):\n    return len(set(nums)) < len(nums)"
    run = attempt(f"{task}\nassert test_duplicate([1, 1])", code, sandbox="off")
    assert (run.solved, passes(run)) == (True, [1])


@pytest.mark.parametrize("size", [3, 17 * 2**20])
def test_checks_write_to_a_private_layer(size, tmp_path):
    paths = ["out.txt", "figs/out.txt", "data/out.txt", "figs/new.txt"]
    paths += [f"{tmp_path}/figs/abs.txt"] * (levels.strongest() == "full")
    for folder in ("figs", "data"):
        Path(folder).mkdir()
    real = [Path(path) for path in paths if "new" not in path]
    for path in real:
        path.write_bytes(b"o" * size)
    checks = [f"assert f({path!r}) == {1 + size * ('new' not in path)}" for path in paths]
    cell = "\n".join(["Write f, for data/ too.", *checks, "assert f('data/' + 'more') == 1"])
    code = "def f(path):\n    open(path, 'a').write('x')\n    return len(open(path).read())"
    assert details(attempt(cell, code)) == [""] * (len(paths) + 1)
    assert [path.stat().st_size for path in real] == [size] * len(real)
    assert not Path("figs/new.txt").exists()


@pytest.mark.parametrize(
    "lines",
    [
        "np.testing.assert_allclose(answer, 77)  # hidden",
        "# hidden\nnp.testing.assert_allclose(answer, 77)",
        "answer == 77  # hidden",
        "secret = 77  # hidden",
        "np.testing.assert_allclose(answer, 77)",
        "with pytest.raises(ValueError):\n    parse(77)",
        "if answer != 77:\n    raise ValueError('no')",
        "verify(77)",
    ],
)
def test_an_expected_answer_and_a_check_are_refused_together(lines):
    variables = notebook("import numpy as np, pytest\ndef verify(n): assert answer == n")
    with pytest.raises(ReflexionError, match=r"--expect is for questions|[Ll]ine"):
        solve(task=f"What is 7 times 11?\n{lines}", expect="77", variables=variables)


def test_a_question_may_quote_code_that_raises():
    task = "What does it raise?\n```python\nif 1 > 0:\n    raise KeyError(1)\n```"
    assert solve("Answer: KeyError", task=task, expect="KeyError")[0].solved


def test_a_judge_cannot_pass_code_that_crashes():
    verdict = "Reason: Fine.\nScore: 8\nVerdict: pass"
    replies = fenced(f"import no_such_module\n{DOUBLE}"), "A lesson.", fenced(DOUBLE), verdict
    run, _ = solve(*replies, task="Write f(x).", judge="It doubles.")
    first, second = (trial.verdict for trial in run.trials)
    assert (first.passed, "no_such_module" in first.feedback) == (False, True)
    assert (run.solved, run.checked, second.score) == (True, False, 0.8)


def test_a_judge_still_grades_code_whose_input_cannot_be_copied():
    replies = fenced(DOUBLE), "Reason: Fine.\nScore: 8\nVerdict: pass"
    variables = {"rows": (n for n in [1])}
    run, _ = solve(*replies, task="Write f(x) for {rows}.", judge="Fine.", variables=variables)
    assert run.solved
    assert "judged without being run" in run._repr_mimebundle_()["text/html"]
