import pandas as pd
import pytest

import reflexnb
from reflexnb import Memory, ReflexionError, ScriptedModel
from reflexnb.core.records import Task
from reflexnb.core.stuck import ADVICE, AvailableRemedies, remedy
from tests.support.scripts import CELL, HALF_RIGHT, RIGHT, WRONG, fenced, solve


def returning(expression):
    return fenced(f"def double(x):\n    return {expression}")


@pytest.mark.parametrize(
    ("replies", "symptom"),
    [
        ([WRONG, "a", returning("x\n\n    # Fixed."), "b"], "repeated the attempt of trial 1"),
        ([WRONG, "Be careful.", returning("0"), "be careful."], "same lesson as trial 1"),
        ([WRONG, "a", returning("x + 0"), "b"], "failed just as trial 1 did"),
        ([HALF_RIGHT, "a", WRONG, "b", returning("6"), "c"], "has not risen for two trials"),
    ],
)
def test_a_stuck_run_starts_afresh_with_its_memory_and_asks_for_a_hint(replies, symptom):
    run, prompts = solve(*replies, RIGHT)
    assert symptom in run.trials[-1].remedy.symptom
    assert "def double" in prompts[2]
    assert "def double" not in prompts[-1]
    assert all(words in prompts[-1] for words in ("different approach", replies[1]))
    assert ADVICE in run._repr_mimebundle_()["text/plain"]


def test_a_run_that_is_getting_better_is_left_alone():
    run, prompts = solve(WRONG, "same", HALF_RIGHT, "same", RIGHT)
    assert [trial.remedy for trial in run.trials] == [None] * 3
    assert "return x + 2" in prompts[-1]
    assert ADVICE not in run._repr_mimebundle_()["text/plain"]


def test_the_paper_stays_as_published():
    _, prompts = solve(WRONG, "a", WRONG, "a", RIGHT, strategy="paper")
    assert prompts[-1] == prompts[2]


def test_a_new_hint_is_the_new_approach():
    def hint(run):
        run.memory.append(f"Hint {len(run.trials)}.")

    _, prompts = solve(WRONG, "a", WRONG, "b", RIGHT, between_trials=hint)
    assert "Hint 2." in prompts[-1]
    assert "def double" not in prompts[-1]
    assert "different approach" not in prompts[-1]


def test_a_wrong_answer_stays_in_sight_so_that_it_can_be_avoided():
    replies = "Answer: Lyon", "a", "Answer: Lyon", "b", "Answer: Paris"
    _, prompts = solve(*replies, task="Which city?", expect="Paris")
    assert all(words in prompts[-1] for words in ("Lyon", "different approach"))


@pytest.mark.parametrize(
    ("model", "given", "sent"),
    [
        ("compatible:m", None, [None, None, None, None, 1.0]),
        ("compatible:m", 0.2, [0.2, 0.2, 0.2, 0.2, 0.7]),
        ("anthropic:claude-sonnet-5-6", None, [None] * 5),
        ("openai:gpt-6.2-sol", None, [None] * 5),
    ],
)
def test_the_temperature_rises_only_where_there_is_one(provider, model, given, sent):
    provider.script = [WRONG, "a", WRONG, "b", RIGHT]
    assert reflexnb.solve(CELL, model=model, temperature=given).solved
    assert [body.get("temperature") for body in provider.requests] == sent


def test_a_stronger_model_takes_over_for_good_even_after_a_resume():
    strong = ScriptedModel([HALF_RIGHT, "STRONG lesson", RIGHT])
    run, weak_prompts = solve(WRONG, "a", WRONG, "b", escalate=strong, trials=3)
    assert ADVICE not in run._repr_mimebundle_()["text/plain"]
    assert run.resume().solved
    assert len(weak_prompts) == 4
    assert [request.role for request in strong.requests] == ["actor", "reflector", "actor"]
    assert "def double" in strong.requests[0].messages[-1].content


def test_escalation_that_could_not_happen_or_be_priced_is_refused(provider):
    with pytest.raises(ReflexionError, match="does nothing under --strategy retry"):
        solve(escalate="local", strategy="retry")
    with pytest.raises(ReflexionError, match="price of compatible:big is unknown"):
        reflexnb.solve(CELL, model="openai:gpt-6.2-sol", escalate="compatible:big", max_cost=1)


def test_a_price_for_the_weaker_model_is_not_the_strongers(provider):
    provider.script = [WRONG, "a", WRONG, "b", RIGHT]
    run = reflexnb.solve(CELL, model="compatible:m", escalate="openai:gpt-6.2-sol", price=(0, 0))
    assert [trial.usage.cost > 0 for trial in run.trials] == [False, False, True]


def test_a_model_that_copies_its_code_gets_a_hint_without_it():
    run, _ = solve(WRONG, trials=1)
    hint, task = Memory(["Multiply."]), Task(text="")
    assert remedy(run.trials, task, hint, AvailableRemedies(copies_its_code=True)).without_attempt
    assert remedy(run.trials, task, hint, AvailableRemedies()) is None
    assert remedy(run.trials, task, (), AvailableRemedies(copies_its_code=True)) is None


def test_code_that_answered_a_question_about_a_table_is_withheld_like_any_other():
    table = {"df": pd.DataFrame({"amount": [1, 2]})}
    run, _ = solve(fenced("df.amount.max()"), task="Total df.", variables=table, expect=3, trials=1)
    hint, available = Memory(["Add them up."]), AvailableRemedies(copies_its_code=True)
    assert remedy(run.trials, Task(text="", kind="text"), hint, available).without_attempt
