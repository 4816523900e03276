import pytest

from tests.support.scripts import RIGHT, solve

TASK = "Use 4, 9, 10 and 13, each once, to make 24."
SEARCH = [
    "Here are two:\n1. 4 + 9 = 13\n2. 10 - 4 = 6\n3. 13 * 9 = 117",
    "Impossible.",
    "I am not sure... maybe",
    "13 + 9 = 22\n13 - 9 = 4",
    "maybe",
    "sure",
    "6 * 4 = 24\nAnswer: (10 - 4) * (13 - 9)",
]
OPTIONS = {"task": TASK, "actor": "tot", "depth": 2, "evaluator": lambda text: eval(text) == 24}


def test_it_prunes_and_answers_from_the_best_path_with_memory_in_every_request():
    run, prompts = solve(*SEARCH, remember="MINE", **OPTIONS)
    assert run.solved
    assert [(step.action, step.observation) for step in run.trials[0].trajectory.steps] == [
        ("propose first steps", "1  4 + 9 = 13\n2  10 - 4 = 6"),
        ("rate 1", "impossible: pruned"),
        ("rate 2", "maybe"),
        ("propose after 2", "2.1  13 + 9 = 22\n2.2  13 - 9 = 4"),
        ("rate 2.1", "maybe"),
        ("rate 2.2", "sure"),
    ]
    assert prompts[-1].count("promising:\n10 - 4 = 6\n13 - 9 = 4") == 1
    assert all("MINE" in prompt for prompt in prompts)


@pytest.mark.parametrize("calls", range(1, len(SEARCH)))
def test_a_search_that_was_cut_off_asks_nothing_twice(calls):
    run, _ = solve(*SEARCH, max_calls=calls, **OPTIONS)
    assert run.resume(max_calls=99).solved
    assert (run.usage.calls, len(run.trials[0].trajectory.steps)) == (len(SEARCH), 6)


def test_with_everything_pruned_it_still_answers_and_code_is_read_as_code():
    run, prompts = solve("Add one.", "impossible", RIGHT, actor="tot", breadth=1)
    assert run.solved
    assert "promising" not in prompts[-1]
