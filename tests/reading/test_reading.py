import math

import pandas as pd
import pytest

from reflexnb import ReflexionError
from reflexnb.core.secrets import Secrets
from reflexnb.reading.task import read_task

FRAME = pd.DataFrame({"city": ["Oslo", "Lima"], "n": [1, 2]})
CHECK = "assert f(1) == 2"


def read(text, /, checks="", targets=(), **variables):
    return read_task(text, checks, variables=variables, secrets=Secrets(), targets=targets)


@pytest.mark.parametrize(
    "prose",
    [
        r"Return {} if empty. Ignore \d{3}.",
        "Prices run from $5 to $1,200, and ${price} or {{price}} is text.",
        "Input is sorted",
        "Note: sorted",
        "Return (a, b)",
        "for each row, do this:\n    add one",
        "if it's empty (or None, return 0",
        "import duties are ignored",
        "# A heading\n- one\n- two",
        "class sizes vary",
        'Log in, with user = "x" as shown.',
        "area = width * height",
        "Write f(x), e.g.\n```\nin -> out\n```",
    ],
)
def test_prose_reaches_the_model_unchanged(prose):
    task = read(f'{prose}\nassert f("a a") == {{"a": 2}}', price=9).task
    assert (task.text, task.checks) == (prose, ('assert f("a a") == {"a": 2}',))
    assert (task.targets, task.inputs) == (("f",), ())


def test_prose_may_stand_before_between_and_after():
    task = read(f"Write f.\n{CHECK}\nAlso:\n    assert f(\n      2) == 4\nBe brief.").task
    assert task.text == "Write f.\nAlso:\nBe brief."
    assert task.checks == (CHECK, "assert f(\n  2) == 4")


def test_fenced_checks_and_windows_line_ends():
    task = read(f"Write f.\r\n```python\r\n{CHECK}\r\n```\r\n").task
    assert (task.text, task.checks) == ("Write f.", (CHECK,))


@pytest.mark.parametrize("after", ["Keep it short.", "Note: x may be negative."])
def test_a_bare_example_is_one_check(after):
    task = read(f"Write double(x).\n>>> double(2)\n4\n{after}").task
    assert (task.text, task.checks) == (f"Write double(x).\n{after}", (">>> double(2)\n4",))


def test_a_rule_settles_what_is_prose():
    reading = read(f"assert that it is sorted\nf(1) == 2\n---\n{CHECK}")
    assert reading.task.text == "assert that it is sorted\nf(1) == 2"
    assert reading.task.checks == (CHECK,)
    assert "not run" in read(f"assert f(0)\n---\n{CHECK}").notes[0]


def test_a_rule_inside_a_string_is_text():
    reading = read('Write f.\npage = """\n---\ntitle\n"""\nassert f(page) == 1')
    assert "---" in reading.visible.job.checks[0].source


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("f(2) == 4", "comparison without `assert`"),
        ("f(2) is None", "comparison without `assert`"),
        ("not f(2)", "comparison without `assert`"),
        ("asert f(2) == 4", "mistyped check"),
        ("Assert f(2) == 4", "mistyped check"),
        ("assert f(2) = 4", "not valid Python"),
        ("assert f(2 == 4", "not valid Python"),
        ("assert that it is sorted", "only ---"),
        ("- assert f(2) == 4", "Remove the bullet"),
        ("for x in range(3)\n    assert f(x)", "not valid Python"),
        ("cases = [1, 2", "not valid Python"),
        (">>> f(2", "Fix the example"),
        ("f(2) gives 4  # hidden", "marked hidden"),
        ("math.isclose(f(2), 4)\nassert f(3)", "comparison without `assert`"),
        ("print(f(2) == 4)\nassert f(3)", "comparison without `assert`"),
        ("print(f(2))", "checks nothing"),
        ("assert (f(2) == 4, 'twice')", "always true"),
        ("try:\n    assert f(2) == 4\nexcept AssertionError:\n    print('no')", "cannot fail"),
        ("for f in [abs]:\n    assert f(1)", "sets `f`"),
        ("def check():\n    assert f(2) == 4", "nothing calls it"),
    ],
)
def test_a_doubtful_line_is_named(line, message):
    with pytest.raises(ReflexionError, match=f"Line 3.*{message}"):
        read(f"Write f.\n{CHECK}\n{line}", math=math)


@pytest.mark.parametrize("head", ["def test_it():", "for n in (1, 2):"])
def test_a_comparison_inside_a_block_is_named(head):
    with pytest.raises(ReflexionError, match="Line 3 is a comparison without `assert`"):
        read(f"Write f.\n{head}\n    f(2) == 4\n{CHECK}")


@pytest.mark.parametrize(
    "line",
    ["1 <= n <= 100", "So `assert f(2) == 4` holds.", "f(2) -> 4", "if x < 0: raise ValueError"],
)
def test_a_line_that_is_probably_prose_is_noted(line):
    reading = read(f"Write f.\n{line}\n{CHECK}")
    assert line in reading.task.text
    assert reading.notes[0].startswith("Line 2 was read as prose")


def test_a_stubs_examples_are_checks_and_its_hidden_ones_are_cut_out():
    stub = (
        'from typing import List\n\ndef f(xs: List[int]):\n    """Sum.\n\n    >>> f([1])\n    1\n'
        '    >>> f([777])  # hidden\n    777"""'
    )
    reading = read(stub)
    assert reading.task.checks == (">>> f([1])\n1",)
    assert reading.hidden.labels == (">>> f([777])  # hidden\n777",)
    assert "777" not in repr(reading.task)
    assert compile(reading.task.text, "stub", "exec")
    assert reading.task.text.startswith("from typing import List")


def test_set_up_and_variables_that_only_hidden_checks_use_are_hidden():
    cell = (
        "Write f.\nshared = [1]\nextra = [777]\nextra.append(shared)\nassert f(shared) == 1\n"
        "# hidden\nassert f(extra) == answer\nassert f(888)\n# visible\nassert f('# hidden') == 0"
    )
    reading = read(cell, answer=999)
    assert (len(reading.task.checks), len(reading.hidden.labels)) == (2, 2)
    assert not any(word in repr([reading.task, reading.visible]) for word in ("777", "888", "999"))


@pytest.mark.parametrize(
    "lines",
    [
        "assert f(77) == 154  # hidden edge case",
        "assert f(77) == 154  # edge case, hidden",
        "# Hidden checks below\nassert f(77) == 154",
        "# hidden\n\n# 154 is large\nassert f(77) == 154",
        "# hidden tests\ndef test_a():\n    assert f(5)\n\ndef test_b():\n    assert f(77) == 154",
        "x, y = 77, 154\nassert f(x) == y  # hidden\nx, y = 1, 2\nassert f(x) == y",
        "# 77 gives 154\nassert f(77) == 154  # hidden",
        "# 77 gives 154\nx = 77\nassert f(x)  # hidden",
        "with open('a.txt', 'w') as file:\n    file.write('154')\nassert f('a.txt')  # hidden",
        "if __name__ == '__main__':\n    assert f(3)\n    assert f(77) == 154  # hidden",
        ">>> f(77)\n154  # a hidden one",
    ],
)
def test_nothing_of_a_hidden_check_is_shown(lines):
    reading = read(f"Write f.\n{CHECK}\n{lines}")
    assert reading.task.checks[0] == CHECK
    assert reading.hidden.labels
    assert "154" not in repr([reading.task, reading.visible])


def test_a_hidden_layer_hides_nothing():
    assert read("Write f.\nn = 8  # hidden size\nassert f(n)  # not hidden").task.checks


@pytest.mark.parametrize(
    ("prose", "inputs"),
    [
        ("Use {rows}.", ["rows"]),
        ("Use `rows`.", ["rows"]),
        ("Use rows.", []),
        ("Use df.", ["df"]),
        ("Use {df.columns} and {rows[0]}.", ["df", "rows", "df.columns", "rows[0]"]),
        ("Use {rows.pop()} and {unknown}.", []),
    ],
)
def test_inputs_are_what_the_prose_names(prose, inputs):
    task = read(f"{prose}\n{CHECK}", rows=[1], df=FRAME, other=5).task
    assert [variable.name for variable in task.inputs] == inputs


def test_values_are_described_within_a_limit():
    def helper(x):
        return x + 41

    wide = pd.DataFrame({f"c{n}": range(1000) for n in range(200)})
    variables = {"df": FRAME, "wide": wide, "helper": helper, "text": "x" * 10**6, "expected": 7}
    task = read("Use df, wide, `helper` and {text}.\nassert f() == expected", **variables).task
    told = {variable.name: variable.description for variable in task.inputs}
    assert all(part in told["df"] for part in ("(2, 2)", "'n' (int64)", "Oslo"))
    assert "return x + 41" in told["helper"]
    assert max(map(len, told.values())) < 1600
    assert [variable.name for variable in task.check_variables] == ["expected"]


@pytest.mark.parametrize(
    ("cell", "targets"),
    [
        ("Write old(x).\nassert old(1) == helper(1)", ("old",)),
        ("Write old(x) and helper(x).\nassert old(helper(1)) == 1", ("helper", "old")),
        ("Write f(x). Return helper(x) + 1.\nassert f(1) == helper(1) + 1", ("f",)),
        ("Compute `total` from df.\nassert total == len(df)", ("total",)),
        ("Sum df and store it in total.\nassert total == 3", ("total",)),
        ("Compute `summary` from df.\nassert summary.shape == (1, 1)", ("summary",)),
        ("A better `old`, please.\nassert old(1) == 1", ("old",)),
        ("Write sum(xs).\nassert sum([1]) == 1", ("sum",)),
        ("Compute sum by city as out.\nassert sum(out) == 3", ("out",)),
        ("Split words.\nassert tokenize('a') == ['a']", ("tokenize",)),
        ("Build calendar from df.\nassert calendar.shape == (1, 1)", ("calendar",)),
        ("Write f(x).\nassert [f(n) for n in (1, 2)] == [2, 4]", ("f",)),
        ("Write f(x).\nassert {k: f(k) for k in {n for n in (1, 2)}}", ("f",)),
        ("Write f(x).\nassert g(f(1)) == 1", ("f", "g")),
        ("Write f(x) that adds x into total.\nassert f(1) == total", ("f",)),
        ("Write old(x) to produce `summary`.\nassert old(1) == summary", ("old",)),
        ("Write f(x) to compute helper(x) faster.\nassert f(1) == helper(1)", ("f",)),
        ("Create old(x) and g(x).\nassert g(old(1))", ("g", "old")),
        ("Compute helper(1) as out.\nassert out == helper(1)", ("out",)),
        ("Write f(x) to build a Box.\nclass Box: size = 1\nassert f(1) == Box()", ("f",)),
        ("Write f(x) and store it in r.\nr = f(1)\nassert r == 2", ("f",)),
        ("class Stack:\n    def pop(self): ...\n---\nassert Stack().pop() is None", ("Stack",)),
    ],
)
def test_targets(cell, targets):
    variables = {
        "old": abs,
        "helper": lambda x: x,
        "df": FRAME,
        "total": 31337,
        "summary": FRAME[:1],
    }
    task = read(cell, **variables).task
    assert task.targets == targets
    assert not {each.name for each in task.inputs + task.check_variables} & set(targets)


@pytest.mark.parametrize("prose", ["Clean df.", "Drop the nulls in {df}.", "Fix {df}.", "Fix df."])
def test_a_name_cannot_be_both_input_and_target(prose):
    with pytest.raises(ReflexionError, match="df_clean"):
        read(f"{prose}\nassert df.notna().all().all()", df=FRAME)


@pytest.mark.parametrize(
    ("check", "message"),
    [
        ("assert math.isclose(f(1), 2)", r"line 2 is broken.*`import math`"),
        ("assert np.allclose(f(1), 2)", "import numpy as np"),
        ("with pytest.raises(ValueError):\n    f(1)", "import pytest"),
        ("assert f(1) == expcted", "Did you mean expected"),
        ("assert f(1) == wanted", "`wanted` is not defined.*--target wanted"),
        ("assert_frame_equal(f(1), expected)", "`assert_frame_equal` is not defined"),
        ("assert f(1) == approx(2)", "`approx` is not defined"),
        (f"{CHECK}\nassert f(2) == holdout(2)  # hidden", "`holdout` is not defined"),
        ("assert f(api_key)", "looks like a secret"),
    ],
)
def test_a_check_that_cannot_work_is_refused(check, message):
    with pytest.raises(ReflexionError, match=message):
        read(f"Write f.\n{check}", expected=2, api_key="abcd-1234-efgh")


def test_target_overrides_and_leaves_other_undefined_names_broken():
    assert read("Improve it.\nassert a == b", targets=["b"], a=1, b=2).task.targets == ("b",)
    with pytest.raises(ReflexionError, match="`g` is not defined"):
        read("Write f.\nassert f(1) == g(1)", targets=["f"])


def test_a_variable_whose_shape_raises_is_no_table():
    class Lazy:
        shape = property(lambda self: 1 / 0)

    assert read(f"Write f like thing.\n{CHECK}", thing=Lazy()).task.inputs == ()


def test_secrets_in_tables_sources_and_set_up_are_masked():
    def fetch():
        password = "Inl1ne!secret"
        return len(password)

    keys = pd.DataFrame({"api_key": ["9f8e7d6c5b4a39281706"]})
    cell = f'Write f for keys and `fetch`.\napi_key = "c3ll5ecret99887766"\n{CHECK}'
    told = repr(read(cell, keys=keys, fetch=fetch).task)
    assert told.count("[secret]") == 3
    assert not any(part in told for part in ("Inl1ne", "9f8e7d", "c3ll5"))


@pytest.mark.parametrize("prose", ["@anyone may help", "Sorry :(", "It is in C:\\data\\"])
def test_prose_that_seems_to_run_on_does_not_swallow_the_checks_below(prose):
    reading = read(f"Write f.\n{prose}\n{CHECK}\nassert f(2) == 77  # hidden\n1) Be brief.")
    assert reading.task.text == f"Write f.\n{prose}\n1) Be brief."
    assert (reading.task.checks, len(reading.hidden.labels)) == ((CHECK,), 1)


def test_an_assert_in_a_docstring_is_named_and_a_hidden_one_refused():
    stub = 'def f(x):\n    """Double.\n    assert f(2) == 4{}\n    """'
    assert read(stub.format("")).notes == ("Line 3 is in a string, so it is not run.",)
    with pytest.raises(ReflexionError, match="Line 3 is marked hidden, but is in a string"):
        read(stub.format("  # hidden"))


def test_a_check_that_was_copied_from_a_terminal_is_a_check():
    assert read(f"Write f.\n\x1b[32m{CHECK}\x1b[0m").task.checks == (CHECK,)


def test_a_relative_import_is_a_broken_check():
    with pytest.raises(ReflexionError, match=r"Line 2 is broken.*full name"):
        read(f"Write f.\nfrom . import *\n{CHECK}")
