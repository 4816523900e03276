"""Properties of everything that reads a model's reply."""

import ast
import contextlib
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from reflexnb import Reply
from reflexnb.actors.extraction import NoCode, extract_code, with_imports
from reflexnb.actors.moves import read_call, read_command
from reflexnb.core.records import Task
from reflexnb.evaluators import tester
from reflexnb.evaluators.judgement import read_judgement

NEWLINES = st.sampled_from(["\n", "\r\n"])
CHATTER = st.lists(
    st.sampled_from(["Sure!", "", "It uses `x`.", "1. Don't (ever", "**Note**", "About ~~x~~ y"]),
    max_size=3,
)
PIECES = [
    "```", "```python", "~~~", "def f(x):", "    return x", "assert f(1)", "assert (f(1), 2)", "(",
    ")", "[", "]", '"', "\\", "\0", "\r", "\f", "<think>", "</think>", "Action:", "Action Input:",
    "Observation:", "Thought:", "Search", "Finish[", '{"name": "a", "arguments":', "}", "Answer:",
    "Score:", "Verdict: pass", "Verdict: fail", "9", "/0", "9" * 400, ";", "@", "-" * 500 + "1",
]  # fmt: skip
NOISE = st.lists(
    st.sampled_from(PIECES) | st.sampled_from(["\n", " "]) | st.text(max_size=3), max_size=14
).map("".join)
TEXTS = st.text(st.sampled_from("`~#\"'\\;\n ") | st.characters(codec="utf-8"), max_size=12)


def returned(code):
    namespace = {}
    exec(code, namespace)
    return namespace["f"]()


@given(TEXTS, CHATTER, CHATTER, st.sampled_from(["```", "````", "~~~"]), NEWLINES, st.data())
def test_code_comes_out_of_any_wrapping_and_does_what_it_did(value, above, below, fence, end, data):
    margin, tag = data.draw(st.sampled_from(["", "   "])), data.draw(st.sampled_from(["", "Py"]))
    helper = [f"VALUE = {value!r}"]
    main = ["def f():", "    return VALUE", "assert f() == 0"]
    blocks = data.draw(st.sampled_from([[helper + main], [helper, main], [main, helper]]))
    blocks = [["def f():", "    return 0"], *blocks, ["print(f())"]]
    lines = [margin + line for block in blocks for line in (fence + tag, *block, fence)]
    reply = Reply(text=end.join([*above, *lines, *below]))
    assert returned(extract_code(reply, ("f",))) == value


@given(st.data())
def test_code_that_is_cut_off_anywhere_is_never_taken_for_whole(data):
    code = "def f():\n    x = 1\n    return x + 20"
    whole = f"Here:\n```python\n{code}\n```\nDone."
    cut = data.draw(st.integers(0, len(whole)))
    try:
        assert extract_code(Reply(text=whole[:cut], stop="length"), ("f",)) == code
    except NoCode:
        assert cut < whole.rindex("```") + 3


@settings(max_examples=300)
@given(NOISE)
def test_extraction_invents_nothing(noise):
    for text in (noise, f"```python\n{noise}\n```"):
        with contextlib.suppress(NoCode):
            code = with_imports(extract_code(Reply(text=text), ("f",)), {})
            assert all(word in text for word in code.split())


ARGUMENTS = st.recursive(
    st.text(st.sampled_from("ab é,:'\"\\"), max_size=6),
    lambda inner: st.builds("{}{}".format, inner, inner) | inner.map("[{}]".format),
    max_leaves=4,
).filter(lambda text: text.count('"') < 2)
FORMS = [
    "Action: Search[@]", "**Action 2:** search[@]", "Action: `Search`[@]", "Search[@]",
    "Action: Search\nAction Input: @",
]  # fmt: skip


@given(st.sampled_from(FORMS), ARGUMENTS, NEWLINES, NOISE)
def test_an_action_is_read_in_any_form_and_what_is_invented_after_it_is_not(form, said, end, noise):
    text = f"Thought 1: I wonder.\n{form.replace('@', said)}\nObservation: {noise}"
    thought, call = read_call(text.replace("\n", end), ["Search"])
    assert (thought, call.name, call.arguments) == ("I wonder.", "Search", said.strip())


@given(st.dictionaries(TEXTS, TEXTS | st.lists(st.integers()), max_size=3), st.booleans())
def test_json_arguments_survive(arguments, labelled):
    as_json = json.dumps(arguments if labelled else {"name": "Search", "arguments": arguments})
    call = read_call(f"Action: Search {as_json} now" if labelled else as_json, ["Search"])[1]
    assert (call.name, json.loads(call.arguments)) == ("Search", arguments)


@given(st.sampled_from(["> ", "Action: ", "Thought: Hm.\n", ""]), NEWLINES, NOISE)
def test_a_world_gets_the_first_command_alone(label, end, noise):
    text = f"{label}go to desk 1\nYou arrive.\nObservation: {noise}"
    assert read_command(text.replace("\n", end))[1] == "go to desk 1"


@settings(max_examples=300)
@given(NOISE)
def test_any_reply_gives_a_move_that_it_holds_or_none(noise):
    thought, call = read_call(noise, ["Search"])
    assert thought in noise
    assert call is None or call.name.lower() in noise.lower() or "answer" in noise.lower()
    assert "\n" not in (command := read_command(noise)[1])
    assert command in noise


JUDGEMENTS = [
    "Reason: {0}\nScore: {1}\nVerdict: {2}", "**Verdict:** {2}\n- Score: {1}/10\n## Reason: {0}",
    '{{"reason": "{0}", "score": {1}, "verdict": "{2}"}}',
]  # fmt: skip


@given(st.sampled_from(JUDGEMENTS), st.integers(2, 10), st.booleans(), CHATTER, NEWLINES)
def test_a_judgement_is_read_unless_it_contradicts_itself(form, points, passed, above, end):
    words = ["fail", "PASS"]
    text = end.join(
        [*above, *form.format("It is, I think, so.", points, words[passed]).split("\n")]
    )
    verdict = read_judgement(text)
    if passed and points < 5:
        assert verdict is None
    else:
        assert (verdict.passed, verdict.score) == (passed, points / 10)
        assert verdict.feedback == "It is, I think, so."
    assert read_judgement(f"{text}\nVerdict: {words[not passed]}") is None


@settings(max_examples=300)
@given(NOISE, NOISE)
def test_no_reply_passes_without_saying_so_or_scores_out_of_range(noise, score):
    if verdict := read_judgement(f"{noise}\nScore:{score}"):
        assert 0 <= verdict.score <= 1
        assert not verdict.passed or "pass" in noise + score


@settings(max_examples=200)
@given(
    st.lists(st.integers(0, 9), max_size=4),
    st.sampled_from(["", "- ", "1. "]),
    NOISE.filter(lambda noise: "</think>" not in noise),  # It would make the tests reasoning.
    NEWLINES,
)
def test_written_tests_are_all_found_once_and_each_is_an_assert_about_the_target(
    numbers, bullet, noise, end
):
    written = [f"assert f({n}) == [\n    {n}]" if n % 2 else f"assert f({n})" for n in numbers]
    text = "\n".join(["Tests:", *(bullet + test for test in written), noise]).replace("\n", end)
    found = tester.tests_in(text, Task(text="", targets=("f",)), ())
    assert found[: len(set(written))] == list(dict.fromkeys(written))
    for source in found:
        test = ast.parse(source).body[0].test
        assert "f" in source
        assert not isinstance(test, ast.Tuple)
