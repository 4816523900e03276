"""Pauses in a kernel where a person is there but no view answers, so that they use input()."""

import pytest

from reflexnb.core.memory import MOST_CHARACTERS
from tests.support.scripts import CELL, HALF_RIGHT, RIGHT, WRONG

PAUSING = f"%%reflexion m --pause --out run\n{CELL}"


def last_prompt(kernel):
    return kernel.value("m.requests[-1].messages[-1].content")


@pytest.fixture
def recorded(kernel):
    """A solved run with one hand edit."""
    kernel.script(WRONG, "MODELS", RIGHT)
    assert not kernel.run(PAUSING, ["edit 1 RECORDED", ""]).error
    return kernel.value("run.id")


def test_memory_can_be_edited_in_words(kernel):
    kernel.script(WRONG, "FIRST", WRONG, "SECOND", RIGHT)
    answers = ["pin 1", "edit 7 x", "", "delete 2", "pin the tail on it", ""]
    result = kernel.run(PAUSING.replace("--pause", "--pause --memory-size 1"), answers)
    assert "No live view answered" in result.printed
    assert "no such reflection" in result.printed
    assert kernel.value("list(map(str, run.trials[2].memory))") == ["FIRST", "pin the tail on it"]
    assert "Solved" in result.saved["text/html"]


def test_after_the_last_trial_resume_grants_one_more_and_stop_leaves_it_unsolved(kernel):
    kernel.script(WRONG, "a", HALF_RIGHT, "b")
    result = kernel.run(PAUSING.replace("--pause", "--pause --trials 1"), ["", "stop"])
    assert result.error.startswith("Unsolved: No trial of 2 passed")
    assert kernel.value("list(map(str, run.memory))") == ["a", "b"]


def test_a_stopped_run_stays_stopped_and_keeps_what_was_typed(kernel):
    kernel.script(WRONG, "a", RIGHT)
    assert "You stopped it" in kernel.run(PAUSING, ["edit 1 TYPED", "stop"]).error
    assert "You stopped it" in kernel.run(PAUSING).error
    assert kernel.value("(run.replayed, len(m.requests))") == (True, 2)
    assert not kernel.run(PAUSING, [""]).error
    assert "TYPED" in last_prompt(kernel)


def test_a_replay_pauses_shows_the_models_reflection_and_offers_the_recorded_edit(kernel, recorded):
    kernel.script()
    result = kernel.run(PAUSING, [""])
    assert "went on with this edit:\n  1. RECORDED" in result.printed
    assert "will read\n  1. MODELS" in result.printed
    assert kernel.value("(run.id, run.replayed, run.solved)") == (recorded, True, True)


@pytest.mark.parametrize(("answers", "sent"), [(["edit 1 NEW", ""], "NEW"), (["live"], "MODELS")])
def test_a_new_edit_forks_into_a_live_run(kernel, recorded, answers, sent):
    kernel.script(RIGHT)
    assert f"Forked from run {recorded}" in kernel.run(PAUSING, answers).saved["text/plain"]
    assert sent in last_prompt(kernel)
    assert "RECORDED" not in last_prompt(kernel)
    assert kernel.value(f"list(map(str, reflexnb.load('{recorded}').memory))") == ["RECORDED"]
    kernel.run(PAUSING)
    assert kernel.value("(run.replayed, str(run.memory[0]))") == (True, sent)


def test_stopping_a_replay_changes_nothing(kernel, recorded):
    assert "You stopped it" in kernel.run(PAUSING, ["stop"]).error
    assert not kernel.run(PAUSING).error
    assert kernel.value("run.id") == recorded


def test_going_live_asks_before_a_download(kernel, tmp_path):
    kernel.script(WRONG, "a", RIGHT)
    cell = PAUSING.replace(" m ", " ")
    try:
        kernel.run(f"%config Reflexion.model = 'm'\n%env XDG_CACHE_HOME={tmp_path}")
        kernel.run(cell, [""])
        kernel.run("%config Reflexion.model = 'local:SmolLM2-360M'")
        answers = ["edit 1 NEW", "", "n"]
        assert "You stopped it" in kernel.run(cell, answers).error
        assert answers == []
        assert not (tmp_path / "reflexnb").exists()
    finally:
        kernel.run("%config Reflexion.model = None")


def test_a_replay_of_an_unsolved_run_asks_before_it_spends(kernel):
    kernel.script(WRONG, "a", RIGHT)
    cell = PAUSING.replace("--pause", "--pause --trials 1")
    kernel.run(cell)
    assert "No trial of 1" in kernel.run(cell, ["n"]).error
    assert kernel.value("len(m.requests)") == 1
    assert not kernel.run(cell, ["y", ""]).error


def test_resume_reopens_an_unsolved_run_paused(kernel):
    kernel.script(WRONG, "a", WRONG, "b", RIGHT)
    kernel.run(f"%%reflexion m --trials 2\n{CELL}")
    assert not kernel.run("%reflexion resume", ["MINE", ""]).error
    assert "MINE" in last_prompt(kernel)
    assert kernel.value("double(5)") == 10
    assert not kernel.run(f"%%reflexion m --trials 2\n{CELL}").error


@pytest.mark.parametrize(("trial", "kept"), [(1, 1), (2, 1)])
def test_fork_opens_a_trials_memory_and_replays_when_it_is_run_again(kernel, recorded, trial, kept):
    kernel.script(RIGHT)
    line = f"%reflexion fork {recorded} {trial} --out branch"
    assert not kernel.run(line, ["edit 1 BRANCH", ""]).error
    assert "BRANCH" in last_prompt(kernel)
    assert kernel.value("(len(branch.trials), branch.id != run.id)") == (kept + 1, True)
    assert not kernel.run(line).error
    assert kernel.value("branch.replayed")


def test_a_fork_of_a_first_trial_that_passed_pauses_before_it(kernel):
    kernel.script(RIGHT, RIGHT)
    kernel.run(PAUSING)
    assert not kernel.run(f"%reflexion fork {kernel.value('run.id')} 1", ["EARLY", ""]).error
    assert "EARLY" in last_prompt(kernel)


@pytest.mark.parametrize("line", ["resume {}", "fork {} 1"])
def test_with_nobody_there_a_resume_or_fork_line_pays_once(kernel, line):
    kernel.script(WRONG, *["a", WRONG] * 3)
    kernel.run(f"%%reflexion m --trials 1 --out run\n{CELL}")
    for _ in range(3):
        kernel.run(f"%reflexion {line.format(kernel.value('run.id'))}")
        assert kernel.value("len(m.requests)") == 3


def test_a_fork_with_another_hint_is_another_fork(kernel, recorded):
    kernel.script(RIGHT, RIGHT)
    for hint in ("ONE", "TWO"):
        kernel.run(f"%reflexion fork {recorded} 1 --remember {hint}")
        assert hint in last_prompt(kernel)


def test_resume_updates_the_cells_named_memory(kernel):
    kernel.script(WRONG, "LATER", RIGHT)
    kernel.run(f"%%reflexion m --trials 1 --memory notes\n{CELL}")
    assert not kernel.run("%reflexion resume").error
    assert kernel.value("list(map(str, notes))") == ["LATER"]


def test_an_edit_that_is_abandoned_does_not_cost_the_cell_its_solution(kernel, recorded):
    assert "You stopped it" in kernel.run(PAUSING, ["An idea.", "stop"]).error
    assert "An idea." in kernel.run("%reflexion show").saved["text/plain"]
    assert not kernel.run(PAUSING).error


def test_memory_over_its_limit_holds_the_run_and_keeps_what_was_typed(kernel):
    kernel.script(WRONG, "a", RIGHT)
    answers = ["x" * (MOST_CHARACTERS + 1), "", "edit 2 SHORT", ""]
    result = kernel.run(PAUSING, answers)
    assert (result.error, answers) == ("", [])
    assert "The run waits until you shorten it" in result.printed
    assert kernel.value("list(map(str, run.trials[1].memory))") == ["a", "SHORT"]
    assert kernel.value("len(reflexnb.load(run.id).memory.history[1].text)") > MOST_CHARACTERS


@pytest.mark.parametrize(
    ("cell", "seconds"), [("vscode-notebook-cell:/a.ipynb#W1", 30), ("1", 0.1)]
)
def test_vs_code_is_given_time_to_load_the_view(kernel, cell, seconds):
    result = kernel.run(
        f"get_ipython().parent_header['metadata']['cellId'] = {cell!r}\n"
        "print(reflexnb.notebook.live_output.LiveOutput(get_ipython()).patience)"
    )
    assert float(result.printed) == seconds
