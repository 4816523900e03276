import doctest

import pytest

from tests.support.scripts import CELL, RIGHT, WRONG, fenced

SOLUTION = "def area(box):\n    print('measured')\n    return box.side ** 2"
EVERY_KIND = """\
%%reflexion m
Write area(box). It prints "measured". Don't round.

class Box:
    def __init__(self, side):
        self.side = side

assert area(Box(2)) == 4
def test_three():
    assert area(Box(3)) == 9
>>> area(Box(4)) + 0
measured
16
assert area(Box(5)) == 25  # hidden
"""


def plain_cell(kernel, cell):
    result = kernel.run(cell)
    assert not result.error, result.error
    return result.metadata["reflexnb"]["plain_cell"]


def test_it_runs_alone_and_each_kind_of_check_can_fail(kernel):
    kernel.script(fenced(SOLUTION))
    plain = plain_cell(kernel, EVERY_KIND)
    assert "round" not in plain
    assert plain.index("class Box") < plain.index(SOLUTION) < plain.index("assert")
    exec(plain, {})
    for side in (2, 3, 4, 5):
        with pytest.raises((AssertionError, doctest.DocTestFailure)):
            exec(plain.replace("** 2", f"** 2 + (box.side == {side})"), {})
    assert plain_cell(kernel, "%reflexion show") == plain


def test_a_stubs_examples_become_asserts_and_the_stub_is_gone(kernel):
    kernel.script(RIGHT)
    stub = 'def double(x):\n    """Twice x.\n\n    >>> double(2)\n    4\n    """'
    plain = plain_cell(kernel, f"%%reflexion m\n{stub}")
    assert plain == "def double(x):\n    return x * 2\n\n\nassert double(2) == 4"


def test_written_tests_are_the_checks_where_there_are_no_others(kernel):
    kernel.script("assert double(7) == 14", RIGHT)
    assert plain_cell(kernel, "%%reflexion m\nWrite double(x).").endswith("assert double(7) == 14")


def test_an_unsolved_run_has_none(kernel):
    kernel.script(WRONG)
    result = kernel.run(f"%%reflexion m --trials 1 --keep-going\n{CELL}")
    assert "Unsolved" in result.saved["text/plain"]
    assert result.metadata == {}
