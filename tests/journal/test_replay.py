import os
import shutil
from pathlib import Path

import pandas as pd
import pytest

import reflexnb
from reflexnb import Memory, ReflexionError
from tests.support.scripts import CELL, HALF_RIGHT, RIGHT, WRONG, fenced, solve


def journals():
    return {path: path.read_bytes() for path in Path().rglob("*.jsonl")}


def edit(run):
    run.memory[0] = "MINE"


def test_an_unchanged_task_replays_hand_edits_and_all_and_writes_nothing():
    first, _ = solve(WRONG, "Model's.", RIGHT, between_trials=edit)
    before = journals()
    again, prompts = solve(replay=True, trials=9, max_calls=1)
    assert (again.replayed, again.id, prompts) == (True, first.id, [])
    assert (again.trials, again.memory.history) == (first.trials, first.memory.history)
    assert again.memory == ["MINE"]
    assert "Replay" in again._repr_mimebundle_()["text/html"]
    assert journals() == before


def test_solve_replays_only_when_asked_and_then_the_newest():
    solve(RIGHT)
    newest, prompts = solve(WRONG, "a", RIGHT)
    assert len(prompts) == 3
    assert solve(replay=True)[0].id == newest.id


def test_a_replay_needs_no_key_and_works_in_a_copied_folder(
    provider, monkeypatch, tmp_path_factory
):
    provider.script = [RIGHT]
    first = reflexnb.solve(CELL)
    for name in provider.environment:
        monkeypatch.delenv(name)
    monkeypatch.chdir(shutil.copytree(".", tmp_path_factory.mktemp("other") / "copy"))
    again = reflexnb.solve(CELL, replay=True)
    assert (again.replayed, again.id, len(provider.requests)) == (True, first.id, 1)


@pytest.mark.parametrize(
    "change",
    [
        {"task": CELL + "\nassert double(0) == 0"},
        {"remember": "x"},
        {"temperature": 1},
        {"memory": Memory("x")},
    ],
)
def test_a_changed_cell_starts_anew(change):
    solve(RIGHT)
    assert not solve(RIGHT, replay=True, **change)[0].replayed


def test_checks_run_again_and_a_new_verdict_goes_live_from_there():
    task = "Compute total from df.\nassert total == df.n.sum()"
    lucky, sound = fenced("total = df.n.max()"), fenced("total = df.n.sum()")
    first, _ = solve(
        fenced("total = -1"), "a", lucky, task=task, variables={"df": pd.DataFrame({"n": [3]})}
    )
    before = journals()
    assert solve(task=task, variables={"df": pd.DataFrame({"n": [7]})}, replay=True)[0].replayed
    changed = {"df": pd.DataFrame({"n": [1, 2]})}
    live, prompts = solve("b", sound, task=task, variables=changed, replay=True)
    assert ([t.verdict.passed for t in live.trials], len(prompts)) == ([False, False, True], 2)
    assert "trial 2 now fails" in live._repr_mimebundle_()["text/plain"]
    assert live.id != first.id
    assert before.items() < journals().items()
    assert solve(task=task, variables=changed, replay=True)[0].id == live.id


def test_hidden_checks_run_again_too():
    task = f"{CELL}\nassert double(5) == secret_answer  # hidden"
    assert solve(RIGHT, task=task, variables={"secret_answer": 10})[0].solved
    assert not solve(task=task, variables={"secret_answer": 11}, replay=True)[0].solved


def test_an_evaluator_judges_a_replay_again_and_changed_inputs_start_anew():
    calls = []

    def run(*replies, rows, want="yes"):
        def judge(answer):
            calls.append(answer)
            return answer == want

        variables = {"rows": {"names": set(rows), "frame": pd.DataFrame({"n": rows})}}
        return solve(
            *replies, task="Look at {rows}.", variables=variables, evaluator=judge, replay=True
        )[0]

    run("yes", rows=["a", "b"])
    assert run(rows=["a", "b"]).replayed
    assert calls == ["yes", "yes"]
    assert not run("yes", rows=["a", "c"]).replayed
    assert not run("A lesson.", "no", rows=["a", "b"], want="no").replayed


def test_raising_trials_carries_on_from_the_end():
    first, _ = solve(WRONG, "a", WRONG, trials=2)
    assert solve(trials=2, replay=True)[0].replayed
    more, prompts = solve("b", RIGHT, trials=3, replay=True)
    assert (more.id, more.solved, more.replayed, len(prompts)) == (first.id, True, False, 2)
    assert reflexnb.load(first.id).trials == more.trials


def test_a_run_that_ended_in_an_error_is_picked_up():
    with pytest.raises(ReflexionError):
        solve(WRONG, "a")
    run, prompts = solve(RIGHT, replay=True)
    assert (len(run.trials), len(prompts)) == (2, 1)


@pytest.mark.parametrize("reopen", [lambda run: run, lambda run: reflexnb.load(run.id)])
def test_resume_reflects_on_the_last_trial_and_reads_the_edited_memory(reopen):
    run = reopen(solve(WRONG, "OLD", HALF_RIGHT, trials=2)[0])
    edit(run)
    model = reflexnb.ScriptedModel(["Second.", RIGHT])
    assert run.resume(model=model, remember="Also.") is run
    assert run.solved
    assert list(map(str, run.trials[2].memory)) == ["MINE", "Also.", "Second."]
    assert "OLD" not in model.requests[-1].messages[-1].content
    assert reflexnb.load(run.id).memory.history == run.memory.history


def test_resume_counts_further_trials():
    run, _ = solve(WRONG, *["a", WRONG] * 3, trials=1)
    assert len(run.resume().trials) == 2
    assert len(run.resume(trials=2).trials) == 4


def test_a_fork_branches_and_leaves_the_original_as_it_was():
    original, _ = solve(WRONG, "a", WRONG, "b", WRONG, trials=3)
    before = journals()
    branch = original.fork(trial=1)
    assert (branch.status, branch.memory, len(branch.trials)) == ("stopped", ["a"], 1)
    assert solve(trials=3, replay=True)[0].id == original.id
    edit(branch)
    branch.resume(model=reflexnb.ScriptedModel([RIGHT]))
    assert [(t.parent, list(map(str, t.memory))) for t in branch.trials] == [
        (None, []),
        (1, ["MINE"]),
    ]
    assert before.items() < journals().items()
    assert original.memory == ["a", "b"]
    assert solve(trials=3, replay=True)[0].id == branch.id


def test_forking_a_trial_that_passed_redoes_it():
    run, _ = solve(RIGHT, WRONG)
    assert [t.verdict.passed for t in run.fork(trial=1).resume(trials=1).trials] == [False]
    with pytest.raises(ReflexionError, match="from 1 to 1"):
        run.fork(trial=2)


def test_a_shared_memory_is_carried_and_a_rerun_never_duplicates_it():
    memory, other = Memory(size=2), "Write twice: double(x).\nassert double(4) == 8"

    def both(*replies):
        first, _ = solve(*replies[:3], memory=memory, replay=True)
        second, prompts = solve(*replies[3:], task=other, memory=memory, replay=True)
        return first, second, prompts

    _, _, prompts = both(WRONG, "one", RIGHT, WRONG, "two", WRONG, "three", RIGHT)
    assert "- one" in prompts[0]
    assert memory == ["two", "three"]
    assert solve(task=other, memory=memory, replay=True)[0].replayed
    assert memory == ["two", "three"]
    memory = Memory(size=2)  # As after a restart.
    assert [run.replayed for run in both()[:2]] == [True, True]
    assert list(map(str, memory.history)) == ["one", "two", "three"]


def test_editing_a_shared_memory_afterwards_is_a_change_and_is_not_overwritten():
    memory = Memory()
    run, _ = solve(WRONG, "one", RIGHT, memory=memory)
    edit(run)
    again, prompts = solve(RIGHT, memory=memory, replay=True)
    assert (again.replayed, memory) == (False, ["MINE"])
    assert "MINE" in prompts[0]


def test_runs_are_kept_in_reflexnb_home_and_can_be_deleted(monkeypatch):
    monkeypatch.setenv("REFLEXNB_HOME", "elsewhere")
    run, _ = solve(RIGHT)
    assert os.listdir() == ["elsewhere"]
    reflexnb.load(run.id[:4]).delete()
    with pytest.raises(ReflexionError, match=f"There is no run {run.id}"):
        reflexnb.load(run.id)


def test_a_second_run_all_over_a_shared_memory_pays_for_nothing_and_undoes_no_edit():
    memory, cells = Memory(), [CELL, f"Again. {CELL}"]
    for cell, lesson in zip(cells, ("one", "two"), strict=True):
        solve(WRONG, lesson, RIGHT, task=cell, memory=memory, replay=True)
    del memory[0]
    memory.size = 9
    assert all(solve(task=cell, memory=memory, replay=True)[0].replayed for cell in cells)
    assert (memory, memory.size) == (["two"], 9)


def test_an_evaluator_that_keeps_count_still_replays():
    class Counting:
        calls = 0

        def __call__(self, answer):
            self.calls += 1
            return True

    options = {"task": "Go.", "evaluator": Counting(), "replay": True}
    solve("yes", **options)
    assert solve(**options)[0].replayed


def test_a_hint_outlives_a_change_in_the_data():
    options = {
        "task": "Write double(x).\nassert double(2) == want\nassert double(3) == 6",
        "replay": True,
    }
    solve(HALF_RIGHT, "a", RIGHT, variables={"want": 4}, between_trials=edit, **options)
    _, prompts = solve("b", RIGHT, variables={"want": 5}, trials=2, **options)
    assert "MINE" in prompts[-1]


def test_a_question_replays_whichever_dtype_pandas_gives_to_text():
    frame, model = pd.DataFrame({"city": ["York"]}), reflexnb.ScriptedModel(["```\nlen(df)\n```"])
    options = {"model": model, "expect": "1", "replay": True}
    first, second = (
        reflexnb.solve("Count the rows of df.", variables={"df": frame.astype(dtype)}, **options)
        for dtype in ("str", object)
    )
    assert (second.replayed, second.id) == (True, first.id)
