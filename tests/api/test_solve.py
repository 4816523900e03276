import asyncio
import sqlite3
import threading
from pathlib import Path

import numpy as np
import psutil
import pytest

import reflexnb
from reflexnb import Memory, ReflexionError, ScriptedModel, Verdict
from tests.support.scripts import CELL, CHECKS, HALF_RIGHT, RIGHT, TASK, WRONG, fenced, solve


def test_the_second_trial_reads_the_reflection():
    run, prompts = solve(HALF_RIGHT, "I added. I will multiply.", RIGHT)
    assert (run.status, run.answer) == ("solved", "def double(x):\n    return x * 2")
    assert "I added. I will multiply." in prompts[2]
    assert "got 5" in prompts[1]
    assert [trial.verdict.score for trial in run.trials] == [0.5, 1]
    assert [list(map(str, t.memory)) for t in run.trials] == [[], ["I added. I will multiply."]]
    assert {role: u.calls for role, u in run.usage_by_role.items()} == {"actor": 2, "reflector": 1}
    assert run.to_frame()["passed"].tolist() == [False, True]


def test_an_unsolved_run_keeps_the_earliest_best_and_does_not_reflect_on_the_last():
    also_half = fenced("def double(x):\n    return 4")
    run, prompts = solve(WRONG, "a", HALF_RIGHT, "b", also_half, trials=3)
    assert (run.status, run.answer) == ("unsolved", "def double(x):\n    return x + 2")
    assert len(prompts) == 5
    assert run.trials[-1].reflection is None


def test_what_memory_shows_is_what_the_actor_gets():
    def rewrite(run):
        if len(run.trials) == 1:
            run.memory[0] = "MINE"

    replies = WRONG, "FIRST", WRONG, "SECOND", WRONG, "THIRD", RIGHT
    run, prompts = solve(*replies, between_trials=rewrite, memory_size=1)
    assert run.memory == ["MINE", "THIRD"]
    assert [word in prompts[-1] for word in ("MINE", "FIRST", "SECOND", "THIRD")] == [1, 0, 0, 1]
    assert list(map(str, run.memory.history)) == ["FIRST", "MINE", "SECOND", "THIRD"]


def test_a_repeated_reflection_is_kept_once():
    assert solve(WRONG, "Same.", WRONG, "Same.", RIGHT)[0].memory == ["Same."]


def test_a_memory_is_used_and_updated():
    memory = Memory(["Start here."])
    _, prompts = solve(WRONG, "New.", RIGHT, memory=memory, remember="And this.")
    assert "- Start here.\n\n- And this." in prompts[0]
    assert memory == ["Start here.", "And this.", "New."]


def test_hidden_checks_reach_no_model_and_decide_at_the_end():
    task = f"{CELL}\nbig = 987654\nassert double(big) == 1975308  # hidden"
    cheat = fenced("def double(x):\n    return {2: 4, 3: 6}.get(x)")
    run, prompts = solve(WRONG, "A lesson.", cheat, task=task)
    assert (run.status, run.hidden.passed, run.trials[-1].verdict.passed) == ("unsolved", 0, 1)
    assert not any(word in "".join(prompts) for word in ("987654", "1975308", "big"))
    assert solve(RIGHT, task=task)[0].hidden.passed


def test_asolve_runs_on_the_callers_loop_and_solve_works_inside_one():
    async def both():
        runs = [reflexnb.asolve(TASK, CHECKS, model=ScriptedModel([RIGHT])) for _ in range(3)]
        return [*await asyncio.gather(*runs), solve(RIGHT)[0]]

    assert [run.solved for run in asyncio.run(both())] == [True] * 4


def test_cancelling_asolve_stops_it_and_keeps_what_it_had():
    async def cancelled():
        model = ScriptedModel([WRONG, "word " * 999], delay=0.02)
        task = asyncio.create_task(reflexnb.asolve(CELL, model=model))
        while len(model.requests) < 2:
            await asyncio.sleep(0.01)
        task.cancel()
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancelled())
    run = reflexnb.load(next(Path().rglob("*.jsonl")))
    assert (run.status, run.trials[0].verdict.passed) == ("stopped", False)


@pytest.mark.parametrize(
    ("result", "passed", "score", "feedback"),
    [
        (True, True, 1, ""),
        (np.False_, False, 0, ""),
        (0.5, False, 0.5, ""),
        (1, True, 1, ""),
        ((False, "too long"), False, 0, "too long"),
        (Verdict(passed=True, score=0.9, feedback="fine"), True, 0.9, "fine"),
    ],
)
@pytest.mark.parametrize("is_async", [False, True])
def test_evaluator_functions(result, passed, score, feedback, is_async):
    async def later(answer):
        return result

    evaluator = later if is_async else lambda answer: result
    run, _ = solve("Paris", task="Name a city.", evaluator=evaluator, trials=1)
    verdict = run.trials[0].verdict
    assert (run.solved, verdict.score, verdict.feedback) == (passed, score, feedback)
    assert run.answer == "Paris"


@pytest.mark.parametrize(
    "evaluator", [lambda a: None, lambda a: "yes", lambda a: 7, lambda a: np.nan, lambda a: 1 / 0]
)
def test_a_broken_evaluator_is_an_error_and_costs_no_more_trials(evaluator):
    with pytest.raises(ReflexionError, match="The evaluator <lambda>") as caught:
        solve("Paris", "unused", task="Name a city.", evaluator=evaluator)
    assert (caught.value.run.status, caught.value.run.usage.calls) == ("error", 1)


def test_an_evaluator_joins_the_checks_and_runs_on_the_callers_thread(capsys):
    connection = sqlite3.connect(":memory:")

    def short(source):
        print("judging")
        return connection.execute("select ? < 35", [len(source)]).fetchone()[0], "Be brief."

    long = fenced("def double(x):\n    return x + x + x - x")
    run, prompts = solve(long, "A lesson.", RIGHT, evaluator=short)
    assert [trial.verdict.passed for trial in run.trials] == [False, True]
    assert "Be brief." in prompts[1]
    assert (run.trials[0].trajectory.output, capsys.readouterr().out) == ("judging", "")


def test_secrets_reach_no_prompt_output_or_file(monkeypatch):
    named, shaped = "hunter2-hunter2", "sk-" + "ant-" + "a1B2" * 8
    monkeypatch.setenv("DB_PASSWORD", named)
    variables = {"config": {"host": "db", "login": named, "other": shaped}}
    code = fenced("def double(x):\n    print(config)\n    return config")
    task = f"Write double(x) with {{config}}. My key is {shaped}.\n{CHECKS}"
    run, prompts = solve(
        code, f"Use {named}.", RIGHT, task=task, variables=variables, remember=shaped
    )
    seen = [*prompts, str(run._repr_mimebundle_()), next(Path().rglob("*.jsonl")).read_text()]
    assert "'host': 'db'" in run.trials[0].trajectory.output
    assert not any(secret in text for secret in (named, shaped) for text in seen)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"trails": 2}, "Did you mean trials"),
        ({"trials": 0}, "--trials takes a whole number, 1 or more, not 0"),
        ({"trials": 2.5}, "--trials takes"),
        ({"pause": True}, "between_trials"),
        ({"sandbox": "on"}, r"one of auto, strict, limits, off, not 'on'\.$"),
        ({"max_cost": float("nan")}, "above 0"),
        ({"checks": len}, "evaluator="),
        ({"allow_read": "nowhere.csv"}, "no file or folder nowhere.csv"),
        ({"strategy": "retri"}, "Did you mean retry"),
        ({"task": CHECKS}, "There is no task"),
    ],
)
def test_bad_arguments_name_the_fix(arguments, message):
    with pytest.raises(ReflexionError, match=message):
        solve(**arguments)
    assert not Path(".reflexnb").exists()


def test_a_script_that_runs_out_says_so():
    with pytest.raises(ReflexionError, match="reflector asked for reply 2, and the script has 1"):
        solve(WRONG)


def test_runs_leave_no_threads_processes_or_open_files():
    def held():
        me = psutil.Process()
        return threading.active_count(), len(me.children(recursive=True)), me.num_fds()

    solve(RIGHT)
    before = held()
    for _ in range(5):
        solve(WRONG, "A lesson.", RIGHT)
    assert all(now <= then for now, then in zip(held(), before, strict=True))


def test_every_public_name_loads():
    assert all(getattr(reflexnb, name).__name__ == name for name in reflexnb.__all__)
