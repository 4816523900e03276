import pytest

from reflexnb import Reply
from reflexnb.actors.extraction import extract_code
from reflexnb.reflectors.verbal import lesson_in
from tests.support.scripts import CHECKS, RIGHT, WRONG, fenced, solve

CODE = "def double(x):\n    return x * 2"


@pytest.mark.parametrize(
    "reply",
    [
        f"Sure!\n\n{RIGHT}\n\nThat doubles it.",
        f"```py\n{CODE}\n```".replace("\n", "\r\n"),
        f"Here it is: ```\n{CODE}\n```",
        f"~~~Python\n{CODE}\n~~~",
        CODE,
        "1. Do this:\n   ```python\n   def double(x):\n       return x * 2\n   ```",
        f"Before:\n{WRONG}\nAfter:\n{RIGHT}\nUse:\n{fenced('print(double(1))')}\n```text\n2\n```",
        f"<think>\n{WRONG}\n</think>{RIGHT}",
        f"{RIGHT}\nFor example:\n```python\nprint(dou",
        fenced(f"{CODE}\n\nassert double(1) == 3"),
    ],
)
def test_the_code_is_found(reply):
    run, _ = solve(reply, trials=1)
    assert (run.solved, run.answer) == (True, CODE)


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        ("```python\ndef double(x):\n    return x * 2", "cut off"),
        ("I would multiply by two.", "no Python code"),
        ("", "no Python code"),
        ("Yes", "no Python code"),
        (fenced("def double(x:"), "SyntaxError"),
        (fenced("def twice(x):\n    return 2 * x"), "does not define double"),
    ],
)
def test_a_reply_without_usable_code_is_a_failed_trial_that_says_why(reply, why):
    run, prompts = solve(reply, "A lesson.", RIGHT)
    assert [trial.verdict.passed for trial in run.trials] == [False, True]
    assert why in prompts[2]


def test_helpers_and_forgotten_imports_are_brought_in():
    helper, main = (
        "def two():\n    return 2",
        "def double(x: List):\n    return math.prod([x, two()])",
    )
    run, _ = solve(f"{fenced(helper)}\n{fenced(main)}", task=f"Write it.\nimport math\n{CHECKS}")
    assert run.solved
    assert run.answer.startswith("from typing import List\nimport math\n")


def test_a_body_alone_completes_the_stub():
    run, _ = solve(fenced("    return x * 2"), task=f'def double(x):\n    """Twice."""\n{CHECKS}')
    assert run.solved


@pytest.mark.parametrize(
    ("text", "stop", "lesson"),
    [
        ("I added. Here's the corrected code:", "end", "I added."),
        (f"I added.\n\nFixed:\n{RIGHT}\nNow it works.", "end", "I added. Now it works."),
        ("I added. Next time I wi", "length", "I added."),
        ("I cannot help.", "refusal", ""),
    ],
)
def test_a_reflection_is_trimmed_to_its_lesson(text, stop, lesson):
    assert lesson_in(Reply(text=text, stop=stop)) == lesson


def test_spaces_on_a_blank_line_of_a_string_are_kept():
    code = 'def pad():\n    return """a\n   \nb"""'
    assert extract_code(Reply(text=f"```python\n{code}\n```"), ("pad",)) == code
