import time

import pytest

import reflexnb
from reflexnb import ReflexionError, ScriptedModel
from tests.support.scripts import CELL, HALF_RIGHT, RIGHT, WRONG, solve


def test_calls_run_out_with_the_best_trial_kept_and_a_raise_carries_on():
    run, prompts = solve(HALF_RIGHT, "a", WRONG, "unused", max_calls=3)
    assert (run.status, run.answer, len(prompts)) == (
        "stopped",
        "def double(x):\n    return x + 2",
        3,
    )
    assert "--max-calls 3" in run.reason
    assert solve(max_calls=3, replay=True)[0].replayed
    raised, prompts = solve("b", RIGHT, max_calls=9, replay=True)
    assert (raised.id, raised.solved, len(prompts)) == (run.id, True, 2)


def test_money_runs_out(provider):
    provider.script = [HALF_RIGHT, "a", WRONG, "b", WRONG]
    run = reflexnb.solve(CELL, model="compatible:x", price=(1000, 2000), max_cost=0.5)
    assert (run.status, run.usage.calls, run.usage.cost) == ("stopped", 2, pytest.approx(0.4))


def test_a_cost_limit_needs_a_price(provider):
    with pytest.raises(ReflexionError, match="--price"):
        reflexnb.solve(CELL, model="compatible:x", max_cost=1)
    assert provider.requests == []


def test_time_runs_out_in_the_middle_of_a_reply():
    model = ScriptedModel([HALF_RIGHT, "word " * 100_000], delay=0.01)
    run = reflexnb.solve(CELL, model=model, max_time=3)
    assert (run.status, run.usage.calls) == ("stopped", 1)
    assert "--max-time 3" in run.reason
    again, prompts = solve(max_time=3, replay=True)
    assert (again.status, again.replayed, prompts) == ("stopped", True, [])


def test_time_with_the_person_does_not_count():
    question = {"task": "What is 2 + 2?", "expect": "4", "max_time": 2}
    run, _ = solve("5", "a", "4", between_trials=lambda run: time.sleep(2.1), **question)
    assert run.solved
