"""Our verdicts are those of a plain kernel, given the differences that docs/cell.md lists.

They are: each check has its own verdict, the solution has its own namespace, and what a check does
to the person's data is undone unless the solution holds that data or a later check looks at it.
"""

import random

import pytest

from tests.support.scripts import attempt, notebook

NOTEBOOK = """\
rows, seen, SCALE = [1, 2, 3], [], 2
def scaled(n):
    return SCALE * n
def spy(n):
    seen.append(n)
    return n
def via_helper(xs):
    return f(xs)
"""
SOLUTIONS = [
    "def f(xs):\n    return len(xs)",
    "def f(xs, out=[]):\n    out.append(0)\n    return len(out)",
    "n = 0\ndef f(xs):\n    global n\n    n += 1\n    return n + len(xs)",
    "cache = {}\ndef f(xs):\n    return cache.setdefault(xs[0], len(cache))",
    "def f(xs):\n    xs.append(0)\n    return len(xs)",
    "SCALE = 0\ndef scaled(n):\n    return SCALE\ndef f(xs):\n    return scaled(1) + xs.pop()",
    "class F:\n    n = 0\n    def __call__(s, xs):\n        s.n += xs.pop()\n"
    "        return s.n\nf = F()",
]
CALLS = ["f({})", "scaled(f({}))", "via_helper({})", "twice({})", "spy(f({})) + len(seen)"]
LOOKS = ["len(rows)", "sum(own)", "len(seen)", "kept"]
SET_UP = ["own.append(5)", "kept = f([7, 8])", "f([4])", "SCALE = 3", "rows.insert(0, 9)"]
PREAMBLE = "own, kept = [4, 5, 6], 0\ndef twice(xs):\n    return f(xs) + f(xs)"


def random_lines(chance):
    """Each is a kind of line, and its set-up statement or the expression that it checks."""
    lines = [("call", "f([1, 2])")]
    for _ in range(chance.randint(3, 7)):
        kind = chance.choice(["call", "call", "call", "look", "set-up"])
        choices = {"call": CALLS, "look": LOOKS, "set-up": SET_UP}[kind]
        data = chance.choice(["rows", "own", "[1, 2]"])
        lines.append((kind, chance.choice(choices).format(data)))
    return [*lines, ("call", "f([2, 1])")]


def plain_values(kernel, solution, lines):
    """What each checked expression is in a plain kernel. None if it raises."""
    script = [NOTEBOOK, f"exec({solution!r}, _own := {{}})\nf = _own['f']", PREAMBLE, "values = []"]
    for at, (kind, source) in enumerate(lines):
        if kind == "set-up":
            script.append(source)
            continue
        looked_at = " ".join(text for later, text in lines[at + 1 :] if later == "look")
        fresh = [name for name in ("rows", "own", "seen") if name not in looked_at]
        script += [f"_{name} = list({name})" for name in fresh]
        script.append(f"try: values.append({source})\nexcept IndexError: values.append(None)")
        script += [f"{name} = _{name}" for name in fresh]
    result = kernel.run("\n".join([*script, "print(values)"]))
    return None if result.error else eval(result.printed)


@pytest.mark.parametrize(("sandbox", "cases"), [("off", 60), ("auto", 14)])
def test_verdicts_agree_with_a_plain_kernel(kernel, sandbox, cases):
    chance, outcomes = random.Random(sandbox), []
    for number in range(cases):
        solution, lines = SOLUTIONS[number % len(SOLUTIONS)], random_lines(chance)
        values = plain_values(kernel, solution, lines)
        cell, expected, remaining = ["Write f(xs).", PREAMBLE], [], iter(values)
        for kind, source in lines:
            if kind == "set-up":
                cell.append(source)
                continue
            value, is_true = next(remaining), kind == "look" or chance.random() < 0.8
            cell.append(f"assert {source} == {value if is_true else -99}")
            expected.append(is_true and value is not None)
        run = attempt("\n".join(cell), solution, notebook(NOTEBOOK), sandbox=sandbox)
        assert [check.passed for check in run.trials[0].verdict.checks] == expected, (
            solution,
            cell,
        )
        outcomes += expected
    assert 0.5 < sum(outcomes) / len(outcomes) < 0.95
