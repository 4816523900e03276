"""What is bound is what passed, and it behaves as it did in the checks."""

from pathlib import Path

import pytest

from reflexnb.sandbox import levels
from tests.support.scripts import fenced

RANDOM = "import random\nprint(n := random.random())\n"


def solved(kernel, cell, *codes, options=""):
    kernel.script(*map(fenced, codes))
    result = kernel.run(f"%%reflexion m --trials 1 --out run {options}\n{cell}")
    assert not result.error, (result.error, result.saved["text/plain"])
    return result


def checked_number(kernel):
    return float(kernel.value("run.trials[-1].verdict.output").split()[0])


@pytest.mark.parametrize("options", ["", "--sandbox off"])
@pytest.mark.parametrize(
    ("code", "use"),
    [
        ("x = n", "x"),
        ("def x():\n    return n", "x()"),
        ("class Model:\n    def score(self): return self.n\nx = Model()\nx.n = n", "x.score()"),
    ],
)
def test_the_value_that_passed_is_bound_and_hidden_checks_judge_it(kernel, code, use, options):
    cell = f"Make `x`.\nassert {use} < 1\nassert not print({use})  # hidden"
    for replayed in (False, True):
        result = solved(kernel, cell, RANDOM + code, options=options)
        assert (result.printed, kernel.value("run.replayed")) == ("", replayed)
        assert (
            kernel.value(use) == checked_number(kernel) == kernel.value("float(run.hidden.output)")
        )


def test_random_set_up_is_the_same_for_hidden_checks(kernel):
    cell = "Compute `total` from `xs`.\nimport random\nxs = [random.random()]\n"
    solved(
        kernel, f"{cell}assert total == sum(xs)\nassert total == xs[0]  # hidden", "total = sum(xs)"
    )


def test_code_that_failed_by_chance_is_run_anew_and_written_tests_share_its_value(kernel):
    kernel.script("assert x > 0.7", *[fenced(f"{RANDOM}x = n")] * 80)
    cell = "%%reflexion m --strategy retry --trials 80 --write-tests 1 --out run\n"
    assert not kernel.run(f"{cell}Make `x`.\nassert x > 0.7").error
    assert kernel.value("x") == checked_number(kernel) > 0.7
    both = kernel.value("[[c.passed for c in t.verdict.checks] for t in run.trials]")
    assert both == [[False, False]] * (len(both) - 1) + [[True, True]]


def test_what_checks_do_to_the_solution_is_not_bound(kernel):
    code = "ids = iter(range(1, 9))\ndef next_id():\n    return next(ids)"
    solved(kernel, "Write next_id().\nassert next_id() == 1\nassert next_id() == 2", code)
    assert kernel.value("next_id()") == 1


@pytest.mark.parametrize("options", ["", "--sandbox off"])
def test_the_notebooks_own_classes_and_functions_come_back_as_themselves(kernel, options):
    kernel.run("RATE = 2\nclass Money:\n    def rate(self): return RATE\ndef fee(): return RATE")
    cell = "Make `parts`, with `fee`.\nassert isinstance(parts[0], Money)"
    solved(kernel, cell, "parts = [Money(), fee]", options=options)
    kernel.run("RATE = 3")
    assert kernel.value("(type(parts[0]) is Money, parts[1] is fee, Money().rate())") == (1, 1, 3)


@pytest.mark.parametrize("ending", ["", "\nprint(area(Box(1)))"])
def test_functions_and_classes_keep_their_source_and_can_be_pickled(kernel, ending):
    code = (
        "import dataclasses, enum, functools\nclass Unit(enum.Enum):\n    CM = 1\n"
        "@dataclasses.dataclass\nclass Box:\n    side: int  # in cm\n    unit: Unit = Unit.CM\n"
        "@functools.cache\ndef _square(n):\n    return n * n\n"
        "def area(box):\n    return _square(box.side)"
    )
    cell = "Write Box and area(box).\nassert area(Box(2)) == 4"
    assert solved(kernel, cell, code + ending).printed == ""
    kernel.run("import inspect, pickle\ncopy = lambda x: pickle.loads(pickle.dumps(x))")
    assert "# in cm" in kernel.value("inspect.getsource(Box)")
    assert "return _square(box.side)" in kernel.run("area(None)").error
    assert kernel.value("(copy(area)(copy(Box(3))), copy(Box(3)) == Box(3))") == (9, True)
    solved(
        kernel, "Write twice(box).\nassert twice(Box(1)) == 2 * area(Box(1))", "twice = lambda b: 2"
    )


def test_a_value_that_cannot_be_carried_out_is_computed_again_with_a_warning(kernel):
    result = solved(kernel, "Make `g`.\nassert next(g) == 0", "g = (n for n in range(3))")
    assert all(part in result.printed for part in ("generator", "run again", "not itself checked"))
    assert kernel.value("list(g)") == [0, 1, 2]


def test_asterisks_for_a_secret_are_never_bound(kernel):
    kernel.run("urls = ['postgres://me:pa55word99@db/x']")
    result = solved(kernel, "Compute `first` from `urls`.\nassert first", "first = urls[0]")
    assert "asterisks in `urls`" in result.printed
    assert kernel.value("first == urls[0]")


@pytest.mark.parametrize(
    ("options", "check"),
    [("--no-bind", "assert x"), ("", "assert not x"), ("", "assert not x  # hidden")],
)
def test_nothing_is_unpickled_unless_it_passed_and_is_bound(kernel, options, check):
    code = "import os\nclass X:\n    def __reduce__(self): return os.mkdir, ('loaded',)\nx = [X()]"
    kernel.script(fenced(code))
    kernel.run(f"%%reflexion m --trials 1 --out run {options}\nMake `x`.\nassert len(x)\n{check}")
    assert kernel.value("(run.trials[0].verdict.checks[0].passed, 'x' in globals())") == (1, 0)
    assert not Path("loaded").exists()


def test_a_file_that_the_solution_wrote_is_kept_unless_one_exists(kernel):
    cell = "Save a number in out.txt, as `n`.\nassert n\n"
    cell += "assert open('out.txt').read() == str(n)  # hidden"
    code = f"{RANDOM}open('out.txt', 'w').write(str(n))"
    assert solved(kernel, cell, code).printed == ""
    first = Path("out.txt").read_text()
    assert first == str(kernel.value("n"))
    assert "out.txt, but that file exists" in solved(kernel, cell).printed
    assert Path("out.txt").read_text() == first


@pytest.mark.parametrize("options", ["", "--sandbox off"])
def test_what_an_earlier_cells_function_uses_stays_its_own(kernel, options):
    helpers = (
        "TOL = 0.1\ndef _tol():\n    return TOL\ndef close(a, b):\n    return abs(a - b) < _tol()"
    )
    solved(kernel, "Write close(a, b).\nassert close(1, 1)", helpers)
    cell = "Write half(x).\nassert close(half(4), 2)"
    kernel.script(fenced("def _tol():\n    return 100\nTOL = 100\ndef half(x):\n    return x"))
    assert "Unsolved" in kernel.run(f"%%reflexion m --trials 1 {options}\n{cell}").error
    solved(kernel, cell, "def half(x):\n    return x / 2", options=f"--fresh {options}")


def test_what_a_helper_needs_from_an_earlier_cell_is_not_made_again(kernel):
    solved(kernel, "Compute a small number.\nassert tol < 1", "tol = 0.1")
    kernel.run("def close(a, b):\n    return abs(a - b) < tol")
    kernel.script(fenced("tol = 100\nthird = 5"))
    assert (
        "Unsolved"
        in kernel.run(
            "%%reflexion m --trials 1\nCompute a small number.\nassert close(third, 0.33)"
        ).error
    )
    assert kernel.value("tol") == 0.1


def test_name_before_stays_the_original_when_the_cell_is_run_again(kernel):
    solved(kernel, "Write slow(n).\nassert slow(3) == 3", "def slow(n):\n    'old'\n    return n")
    cell = "Speed up slow.\nassert slow(3) == slow_before(3) and slow_before.__doc__ == 'old'"
    for replayed in (False, True):
        solved(kernel, cell, "def slow(n):\n    return n")
        assert kernel.value("(slow.__doc__, run.replayed)") == (None, replayed)
    assert not kernel.value("'slow_before' in globals()")


@pytest.mark.parametrize("ending", ["", "\nWORKERS = min(2, 4)"])
def test_display_and_multiprocessing_work_in_checks_and_once_bound(kernel, ending):
    if levels.strongest() == "partial":
        pytest.skip("without bubblewrap, Landlock denies the semaphores and sockets that they use")
    code = (
        "import multiprocessing as mp\ndef _square(n):\n    return n * n\n"
        "def squares(xs, also=abs):\n    display('shown')\n"
        "    with mp.Manager() as manager, mp.Pool(2) as pool:\n"
        "        return list(manager.list(pool.map(also, pool.map(_square, xs))))"
    )
    cell = "Write squares(xs, also).\ndef minus(n): return -n\nassert squares([2], minus) == [-4]"
    solved(kernel, cell, code + ending)
    result = kernel.run("print(squares([3]))")
    assert (result.printed, result.saved["text/plain"]) == ("[9]\n", "'shown'")


@pytest.mark.parametrize(
    ("cell", "code", "held"),
    [
        ("Make `x` from `big`.\nassert len(x)", "x = Rows(big)", "x"),
        (
            "Write f() for `big`.\nassert f()",
            "def f():\n    return len(big)",
            "f.__globals__['big']",
        ),
    ],
)
def test_a_rerun_frees_what_it_replaces_without_the_cycle_collector(kernel, cell, code, held):
    kernel.run(
        "import gc, weakref\nclass Rows(list): pass\nbig = Rows(range(200_000))\ngc.disable()"
    )
    cell = f"{cell} and Rows"
    try:
        solved(kernel, cell, code)
        kernel.run(f"first = weakref.ref({held})")
        solved(kernel, cell)
        assert kernel.value("first() is None")
    finally:
        kernel.run("gc.enable()")


@pytest.mark.parametrize(
    "code",
    [
        "def do_a(): return 7\ndef f(): return globals()['do_' + 'a']()",
        "SEVEN = 7\ndef f(): return eval('SEVEN')",
        "import typing\nfrom decimal import Decimal\nclass A:\n    x: 'Decimal'\n"
        "def f(): return typing.get_type_hints(A)['x'](7)",
        "import sys\nsys.setrecursionlimit(9000)\ndef f(n=5000): return f(n - 1) if n else 7",
    ],
)
def test_a_function_that_is_carried_out_keeps_what_it_looks_up_as_it_runs(kernel, code):
    kernel.run("import sys\nlimit = sys.getrecursionlimit()")
    assert solved(kernel, "Write f().\nassert f() == 7", f"{code}\nprint(f())").printed == ""
    assert kernel.value("(int(f()), sys.setrecursionlimit(limit))") == (7, None)
