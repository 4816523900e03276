"""What a small model's runs leave in the library, and which lessons such a model is given."""

import pandas as pd
import pytest

import reflexnb
from reflexnb.journal.library import Lesson, Library
from tests.support.scripts import fenced, solve
from tests.support.small_model import small_model, solve_small

SALES = pd.DataFrame(
    {"shop": ["a", "b"], "unit_price": ["1,200", "800"], " Stock": [1, 3], "days": [2.0, None]}
)
RIGHT = fenced("len(df)")


def memory_for(question, solver=solve_small, name="df", table=SALES):
    reply = fenced(f"len({name})")
    run, _ = solver(reply, task=question, variables={name: table}, expect="2", recall=3)
    return [entry.text for entry in run.trials[0].memory]


def crash(code):
    question = "How many shops in df stock anything?"
    run, requests = solve_small(
        fenced(code), RIGHT, task=question, variables={"df": SALES}, expect="2", recall=3
    )
    assert (run.solved, [request.role for request in requests]) == (True, ["actor", "actor"])


@pytest.mark.parametrize(
    ("code", "question", "fact"),
    [
        ("df['unit_price'].astype(float).max()", "Count the unit prices in df.", "Convert it"),
        ("df['shop'].astype(float).max()", "How many shops has df?", "and not numbers"),
        ("df['stock'].max()", "How many rows of df have stock?", "The closest is ' Stock'"),
        ("df['days'].astype(int).max()", "What are the most days in df?", "is missing in 1 of 2"),
        (
            "import textwrap\ntextwrap.dedent('', keep=1)",
            "How many names in df need a dedent?",
            "Do not pass `keep`",
        ),
    ],
)
def test_a_diagnosis_reaches_only_a_task_that_names_its_subject(code, question, fact):
    crash(code)
    [recalled] = memory_for(question)
    assert fact in recalled
    assert memory_for("How many rows has df?") == []
    [kept] = Library().search()
    assert (kept.task.startswith("A diagnosis in: How many shops"), kept.read) == (True, 1)


def test_a_fact_is_not_recalled_once_it_has_stopped_being_true():
    crash("df['unit_price'].astype(float).max()")
    question = "Count the unit prices in {}."
    assert memory_for(question.format("df"), table=SALES.assign(unit_price=[1200, 800])) == []
    assert memory_for(question.format("sales"), name="sales") == []
    assert len(memory_for(question.format("df"), solve)) == 1


def test_a_crash_that_got_a_reflection_leaves_only_the_reflection():
    replies = fenced("df['stock'].max()"), "Mind the space.", RIGHT
    solve(*replies, task="How many rows of df have stock?", variables={"df": SALES}, expect="2")
    assert [lesson.text for lesson in Library().search()] == ["Mind the space."]


def test_a_small_model_gets_no_model_s_lesson_that_names_what_its_task_does_not():
    lessons = {
        "I passed `squared` to `mean_squared_error`.": "model",
        "I compared `df['days'] > 1 & df['unit_price']` without brackets.": "model",
        "I joined z_scores > 3 and z_scores < -3 without brackets.": "model",
        "I forgot to print `df['unit_price'].gt(600).sum()`.": "model",
        "I should have called median() there.": "model",
        "`float(df['unit_price'].max())` raised 'ValueError', so I'll `strip` it's text.": "model",
        "Always check `days` first.": "person",
    }
    for text, author in lessons.items():
        about = {"task": "t", "run": "r", "cell": "c", "topic": "count unit prices df"}
        Library().add(Lesson(text=text, author=author, **about))
    assert set(memory_for("Count the unit prices in df.")) == set([*lessons][5:])
    assert len(memory_for("Count the unit prices of df.", solve)) == 3


def test_an_arm_that_learns_passes_on_a_diagnosis_with_no_call():
    tasks = [
        {"task": text, "expect": "3"}
        for text in ("What is the most stock in df?", "What is the last stock in df?")
    ]
    model = small_model(*map(fenced, ["df['stock'].max()", *["df[' Stock'].max()"] * 2]))
    result = reflexnb.experiment(
        tasks, model=model, strategies="reflexion", learn=True, variables={"df": SALES}
    )
    assert [request.role for request in model.requests] == ["actor"] * 3
    assert "The closest is ' Stock'" in result.run(2, "reflexion").trials[0].memory[0].text
