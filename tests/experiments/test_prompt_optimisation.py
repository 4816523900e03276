import re

import pytest

from reflexnb import ReflexionError, Reply, ScriptedModel, optimize_prompt
from reflexnb.views.bundle import RUN_TYPE

TRAINING = [("ant", "ANT"), ("bee", "BEE")]
HELD_OUT = [("cod", "COD"), ("dab", "DAB"), ("eel", "EEL")]


class Follower:
    """Gets right the words that its prompt names."""

    def __init__(self):
        self.requests = []

    async def complete(self, request):
        self.requests.append(request)
        word = request.messages[-1].content
        return Reply(text=word if word[0] in request.system.split() else "wrong")


def optimise(*revisions, original="c", **options):
    reviser = ScriptedModel([reply for each in revisions for reply in ("A lesson.", each)])
    options = {"model": Follower(), "trials": len(revisions) + 1, **options}
    run = optimize_prompt(original, TRAINING, held_out=HELD_OUT, reflector_model=reviser, **options)
    return run, [request.messages[-1].content for request in reviser.requests]


def test_it_keeps_the_best_on_held_out_examples_which_no_reviser_sees():
    run, prompts = optimise("a c d", "a b c")
    assert [round(trial.verdict.score, 2) for trial in run.trials] == [0.33, 0.67, 0.33]
    assert (run.answer, repr(run)) == ("a c d", f"<Run {run.id}: Best in trial 2>")
    assert all(words in prompts[1] for words in ("'ANT' is right", "A lesson."))
    assert not re.search(r"\b(cod|dab|eel)\b", " ".join(prompts), re.IGNORECASE)


@pytest.mark.parametrize("revision", ["a b", "a b d", ""])
def test_the_original_stands_unless_a_revision_beats_it(revision):
    assert optimise(revision)[0].answer == "c"


def test_trial_one_is_called_the_persons_own_prompt():
    page = optimise("a b")[0]._repr_mimebundle_()["text/html"]
    assert "Trial 1 is your own prompt" in page


def test_the_person_edits_between_rounds():
    def edit(run):
        run.memory[0] = "MINE"

    run, prompts = optimise("a b c d e", between_trials=edit)
    assert run.solved
    assert "MINE" in prompts[1]


def test_it_resumes_in_the_middle_of_the_examples_and_then_replays():
    model = Follower()
    assert optimise("c d", model=model, max_calls=3)[0].status == "stopped"
    assert optimise("c d", model=model)[0].answer == "c d"
    assert optimise("c d", model=model)[0].replayed
    assert len(model.requests) == 10


def test_a_template_a_grade_and_a_split_of_sorted_examples():
    examples = {str(n): n for n in range(10)}
    model = ScriptedModel(["anything"] * 10)
    run = optimize_prompt("Say {input} {x}.", examples, model=model, grade=lambda reply, _: True)
    asked = [request.messages[-1].content for request in model.requests]
    assert sorted(asked) == [f"Say {n} {{x}}." for n in range(10)] != asked
    assert run.trials[0].verdict.checks[0].detail == "4 of 4 right"


@pytest.mark.parametrize(
    ("examples", "options", "error"),
    [
        (TRAINING[:1], {}, "another to hold out"),
        (["no answer", "none"], {}, "needs an expected reply"),
        (TRAINING, {"held_out": 1}, "between 0 and 1"),
        (TRAINING, {"expect": "x"}, "has no `expect`"),
        (TRAINING, {"grade": lambda reply, expected: None}, "Return True or False"),
    ],
)
def test_bad_input_says_what_to_do(examples, options, error):
    with pytest.raises(ReflexionError, match=error):
        optimize_prompt("p", examples, model=Follower(), **options)


def test_a_repeated_prompt_is_not_paid_for_and_the_saved_output_holds_no_held_out_example():
    run, _ = optimise("c", model=(model := Follower()))
    saved = run._repr_mimebundle_()
    assert (len(model.requests), "eel" in str(saved)) == (5, False)
    replies = [event["reply"] for event in saved[RUN_TYPE]["events"] if "reply" in event]
    assert sum(reply["usage"]["calls"] for reply in replies) == run.usage.calls == 7


def test_a_benchmarks_answer_is_one_answer_and_not_its_characters():
    rows = [{"question": f"What is {n} + 0?", "answer": f"#### {n}"} for n in (12, 34)]
    for replies, score in ((["1", "3"], 0), (["12", "34"], 1)):
        model = ScriptedModel(replies)
        run = optimize_prompt(
            "Add.", rows[:1], held_out=rows[1:], model=model, trials=1, fresh=True
        )
        assert run.trials[0].verdict.score == score
