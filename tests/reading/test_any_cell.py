"""Properties of the cell reader, over cells that are put together at random."""

import contextlib
import re
import textwrap
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reflexnb import ReflexionError
from reflexnb.core.secrets import Secrets
from reflexnb.kinds.registry import recognise
from reflexnb.reading.request import TaskRequest
from reflexnb.sandbox.rust_source import pieces
from reflexnb.sandbox.unconfined import Unconfined

# N becomes a number of its own, and MARK is where `# hidden` goes. Right means f(x) == x.
CHECKS = [
    "assert f(N) == N MARK",
    "assert f(N) == N, 'a # b' MARK",
    "assert f(\n    N\n) == N MARK",
    "assert f( MARK\n\n    N) == N",
    "assert f(N) == \\\n    N MARK",
    'assert f("""a\n---\nN""") != 0 MARK',
    "want_N = N\nassert f(want_N) == want_N MARK",
    "xs_N = []\nxs_N.append(N)\nassert f(xs_N) == xs_N MARK",
    "for n in [N]:\n    assert f(n) == n MARK",
    "def test_N(): MARK\n\n    assert f(N) == N",
    "if f(N) != N: MARK\n    raise AssertionError",
    ">>> f(N) MARK\nN\n",
    ">>> f(N)\nN MARK\n",
    ">>> y_N = N\n>>> f(y_N) == y_N MARK\nTrue\n",
]
PROSE = [
    "It can't be slow.", "Sorry :(", "1) Keep the order", 'Say "so', "for each row, do this:",
    "if it is empty (or None, stop", "Use [0, 1) as the range.", "Note: sorted", "with care",
    "Costs $5 or {less}.", "It's in C:\\data\\", "See g(x (twice", "@ any price\nwill do",
]  # fmt: skip
NOISE = [
    "Write f(x).", "assert f(1) == 2", "---", ">>> f(1)", "2", "# hidden", "# visible", "x = [",
    "]", "def f(x):", '    """', "    ...", "for x in y:", "    assert x", "```", "{df}", "@", "'",
    "{df.nope}", "\0", "\\", "", "class A:", "else:", "from math import *", "from nowhere import *",
    "return", "é\ud800", "g(x", ")", "if x:", "\f", "    >>> f(2)", "from . import *", "x=1; f(x)",
]  # fmt: skip


def read(text, **options):
    variables = {"df": pd.DataFrame({"n": [1]})} if "df" in text else {}
    return recognise(TaskRequest(text=text, given=options, variables=variables), Secrets()).reading


def numbers(thing):
    return set(re.findall(r"(?<!\d)7700\d", repr(thing)))


@st.composite
def cells(draw):
    """A cell, its prose, and the numbers in its visible and its hidden checks."""
    blocks, prose, by_hiding = ["Write f(x)."], [], {False: [], True: []}
    for number in map(str, range(77000, 77000 + draw(st.integers(1, 5)))):
        prose += (said := draw(st.lists(st.sampled_from(PROSE), max_size=2)))
        hiding = draw(st.sampled_from(["", "", "# hidden", "#Hidden test", "heading"]))
        mark = "" if hiding == "heading" else hiding
        check = draw(st.sampled_from(CHECKS)).replace("N", number).replace("MARK", mark)
        blocks += [*said, f"# hidden\n{check}\n# visible" if hiding == "heading" else check]
        by_hiding[bool(hiding)].append(number)
    text = draw(st.sampled_from(["\n", "\n\n"])).join(blocks)
    text = textwrap.indent(text, draw(st.sampled_from(["", "  "])))
    return text.replace("\n", draw(st.sampled_from(["\n", "\r\n"]))), prose, by_hiding


@settings(max_examples=150)
@given(cells())
def test_prose_is_shown_hidden_checks_are_not_and_every_check_tells_right_from_wrong(cell):
    text, prose, by_hiding = cell
    reading = read(text)
    assert all(said in reading.task.text for said in prose)
    assert numbers((reading.task, reading.visible, reading.notes)) == set(by_hiding[False])
    for hidden, suite in ((False, reading.visible), (True, reading.hidden)):
        assert [numbers(label) for label in suite.labels] == [{n} for n in by_hiding[hidden]]
        for code, status in (("f = lambda x: x", "passed"), ("f = lambda x: 0", "failed")):
            outcomes = Unconfined().run(replace(suite.job, code=code), {}).outcomes
            assert [outcome.status for outcome in outcomes] == [status] * len(suite.labels)


noise = st.lists(st.sampled_from(NOISE + PROSE) | st.text(max_size=8), max_size=6)


@settings(max_examples=400)
@given(noise, noise, st.booleans())
def test_among_any_lines_a_check_is_kept_or_named_and_a_hidden_one_stays_hidden(above, below, hide):
    check = "assert f(77000) == 1" + "  # hidden" * hide
    text = "\n".join([*above, check, *below])
    with contextlib.suppress(ReflexionError):
        reading = read(text)
        if hide:
            assert not numbers((reading.task, reading.visible))
        line = len(re.findall(r"\r\n?|\n", text[: text.index(check)])) + 1
        is_named = any(note.startswith(f"Line {line} ") for note in reading.notes)
        assert is_named or numbers(reading.visible.labels + reading.hidden.labels)


RUST = [
    "assert_eq!(f(N), N);", "assert!(f(N) > 0)", "assert_eq!(\n    f(N),\n    N\n);",
    "assert_eq!(g('\"', N), \"); \\\" // hidden\");", 'assert_eq!(g(r#"")"#, N), \'(\');',
    "for n in 0..N {\n    assert!(f(n) > 0);\n}",
]  # fmt: skip


@given(
    st.lists(
        st.tuples(st.sampled_from(RUST), st.sampled_from(["", " // hidden", ' // hidden "a"']))
    )
)
def test_every_rust_check_is_found_whole_with_its_mark(checks):
    source = "\n".join(check + mark for check, mark in checks)
    found = [
        (p.kind, p.text.rstrip(";"), p.hidden) for p in pieces(f"Write f.\n{source}\nBe quick.")
    ]
    assert found[1 : len(checks) + 1] == [("check", c.rstrip(";"), bool(m)) for c, m in checks]


@pytest.mark.parametrize(
    ("source", "hidden"),
    [
        ("assert!(f(1)); // keep this one hidden", True),
        ("// The hidden tests:\nassert!(f(1));", True),
        ("// Now for the hidden ones\nlet n = 1;\nassert!(f(n));", True),
        ("assert!(f(1)); // not hidden", False),
        ("assert!(f(1)); // one hidden layer", False),
        ("#[test] fn finds() { let hidden = 1; assert!(f(hidden)); }", False),
        ("/// Finds the hidden word.\nfn f(n: i64) -> bool\nassert!(f(1));", False),
    ],
)
def test_a_comment_in_rust_hides_a_check_as_one_in_python_would(source, hidden):
    assert [p.hidden for p in pieces(f"Write f.\n{source}") if p.kind == "check"] == [hidden]


def test_a_hidden_heading_in_rust_covers_checks_past_a_blank_line():
    source = (
        "Write f.\n// hidden\nassert!(f(1));\n\n// Two is odd.\nassert!(f(2));\nBe quick.\n"
        "// visible\nassert!(f(3));"
    )
    assert [(p.text, p.hidden) for p in pieces(source) if p.text] == [
        ("Write f.", False),
        ("assert!(f(1));", True),
        ("assert!(f(2));", True),
        ("Be quick.", False),
        ("assert!(f(3));", False),
    ]
