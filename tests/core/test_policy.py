"""How a small model's calls are spent."""

import pandas as pd
import pytest

import reflexnb
from reflexnb import Memory, ScriptedModel
from reflexnb.models.profile import profile_of
from tests.support.scripts import RIGHT, TASK, WRONG, fenced
from tests.support.small_model import small_model, solve_small
from tests.support.steering import RESUME, Steered, write

CRASHES = fenced("def double(x):\n    return x[0]")


def shown(run):
    return " ".join(run._repr_mimebundle_()["text/plain"].split())


def test_a_crash_is_repaired_and_a_wrong_value_starts_afresh_with_no_reflection():
    run, requests = solve_small(CRASHES, WRONG, RIGHT)
    first, repair, fresh = requests
    assert run.solved
    assert all(words in repair.messages[-1].content for words in ("x[0]", "TypeError"))
    assert fresh.messages == first.messages
    assert (repair.temperature, fresh.temperature) == (None, 0.8)
    assert "was skipped. Trial 1 did not run to a result, so this one was shown" in shown(run)
    assert "Trial 2 ran, and failed its checks, so this one was not shown the" in shown(run)
    again, requests = solve_small(replay=True)
    assert (again.replayed, again.solved, len(requests)) == (True, True, 0)


def test_a_question_about_a_table_is_tried_afresh_with_the_errors_and_none_of_the_code():
    replies = map(fenced, ["df['fares'].max()", "fare.max()", "df.fare.max()"])
    table = {"df": pd.DataFrame({"fare": [1.0, 3.0]})}
    run, requests = solve_small(*replies, task="Top fare in df?", variables=table, expect="3")
    told = requests[2].messages[-1].content
    assert (run.solved, len(requests), requests[1].temperature) == (True, 3, None)
    assert all(words in told for words in ("The closest is 'fare'", "fare is a column"))
    assert ".max()" not in told
    assert "only the error was passed on, so this one was not shown the failed code" in shown(run)


def test_a_repair_that_crashes_alike_is_not_repaired_again():
    run, _ = solve_small(CRASHES, CRASHES, RIGHT)
    assert [trial.remedy.without_attempt for trial in run.trials[1:]] == [False, True]


@pytest.mark.parametrize(
    "options",
    [
        {"strategy": "paper"},
        {"between_trials": lambda run: None},
        {"memory": Memory()},
        {"remember": "Multiply."},
        {"task": f"{TASK} Name it `double`.", "evaluator": lambda code: "* 2" in code},
    ],
    ids=lambda options: [*options][-1],
)
def test_it_still_reflects_where_a_reflection_is_wanted(options):
    run, requests = solve_small(WRONG, "A lesson.", RIGHT, **options)
    assert [request.role for request in requests] == ["actor", "reflector", "actor"]
    assert (run.solved, run.trials[0].reflection.text) == (True, "A lesson.")


class SmallAndSteered(Steered):
    _profile = small_model()._profile


def test_a_replay_pauses_for_free_where_a_reflection_was_skipped_and_an_edit_brings_one():
    first = SmallAndSteered([WRONG, RIGHT], pause=False)
    assert (first.state.status, first.state.memory) == ("solved", ())
    free = SmallAndSteered([], RESUME)
    assert (free.paused_at, free.state.status, free.state.replayed) == ([(1, "")], "solved", True)
    edited = SmallAndSteered(["A lesson.", RIGHT], [write("mine", "Multiply."), RESUME], RESUME)
    assert edited.paused_at == [(1, ""), (1, "")]
    assert all(text in edited.prompts[-1] for text in ("A lesson.", "Multiply."))


def test_pause_during_a_trial_brings_a_reflection():
    run = SmallAndSteered([WRONG, "A lesson."], during={1: {"type": "pause"}}, pause=False)
    assert [entry.text for entry in run.state.memory] == ["A lesson."]


def test_a_reflector_model_is_used():
    run, _ = solve_small(WRONG, RIGHT, reflector_model=ScriptedModel(["A lesson."]))
    assert run.trials[0].reflection.text == "A lesson."


def test_retry_keeps_its_meaning():
    run, requests = solve_small(CRASHES, WRONG, RIGHT, strategy="retry")
    assert [trial.remedy for trial in run.trials] == [None] * 3
    assert requests[0] == requests[1] == requests[2]


def test_a_stronger_model_takes_over_a_stuck_run_and_reflects():
    stronger = ScriptedModel([CRASHES, "A lesson.", RIGHT])
    run, _ = solve_small(WRONG, WRONG, "Mine.", escalate=stronger)
    assert run.solved
    assert [request.role for request in stronger.requests] == ["actor", "reflector", "actor"]


def test_a_gguf_file_of_unknown_size_is_not_taken_to_be_small():
    assert not profile_of(reflexnb.model("local:mine.gguf")).reflects_poorly
