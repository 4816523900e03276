"""Public benchmarks, and GPT-4's solutions to them with known verdicts (Shinn et al., 2023)."""

import pytest

import reflexnb
from reflexnb.sandbox.client import Sandbox
from reflexnb.sandbox.jobs import Check, Job
from reflexnb.sandbox.names import bound_names, parse
from tests.support.scripts import fenced, rows


@pytest.fixture(scope="module")
def humaneval(data):
    return {task["task_id"]: task for task in rows(data / "humaneval/HumanEval.jsonl.gz")}


@pytest.fixture(scope="module")
def passes():
    def grade(task, solution):
        # Some tests call the prompt's own helpers, so all that it defines is handed over.
        targets = {task["entry_point"], *bound_names(parse(task["prompt"]) or parse(""))}
        check = Check(setup=task["test"], source=f"check({task['entry_point']})")
        code = f"from typing import *\n{task['prompt']}\n{solution}"
        job = Job(code=code, targets=tuple(targets), checks=(check,))
        return sandbox.run(job).outcomes[0].status == "passed"

    with Sandbox() as sandbox:
        yield grade


def test_all_humaneval_references_pass(humaneval, passes):
    assert len(humaneval) == 164
    assert [
        n for n, task in humaneval.items() if not passes(task, task["canonical_solution"])
    ] == []


def test_every_recorded_solution_gets_its_recorded_verdict(data, humaneval, passes):
    tasks = humaneval | {task["name"]: task for task in rows(data / "multipl-e/mbpp-py.jsonl")}
    recorded = [
        *rows(data / "recorded/solutions-humaneval.jsonl"),
        *rows(data / "recorded/solutions-mbpp-py.jsonl"),
    ]
    assert len(recorded) == 561
    assert [r["id"] for r in recorded if passes(tasks[r["id"]], r["solution"]) != r["passes"]] == []


def test_references_pass_when_the_task_is_read_as_a_cell(humaneval):
    for task in list(humaneval.values())[:45]:
        model = reflexnb.ScriptedModel([fenced(task["prompt"] + task["canonical_solution"])])
        checks = f"{task['test']}\ncheck({task['entry_point']})"
        run = reflexnb.solve(task["prompt"], checks, model=model, trials=1)
        assert run.solved, (task["task_id"], run.trials[0].verdict.feedback)
