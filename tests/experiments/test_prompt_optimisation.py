import asyncio
import re
import runpy
import shutil
from pathlib import Path

import pytest

from reflexnb import ReflexionError, Reply, ScriptedModel, Usage, optimize_prompt
from reflexnb.core.commands import Retry
from reflexnb.core.steering import Steering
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


@pytest.mark.parametrize("revision", ["a b", "d", ""])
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
        (TRAINING, {"grade": lambda reply, expected: 7}, "a score from 0 to 1"),
        (TRAINING, {"grade": lambda reply, expected: float("nan")}, "a score from 0 to 1"),
        (TRAINING, {"grade": lambda reply, expected: ("No.", 0)}, "a score and feedback"),
        (TRAINING, {"concurrency": 0}, "1 or more"),
        (TRAINING, {"held_out": HELD_OUT, "test_examples": HELD_OUT[:1]}, "help to choose"),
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


def words(letters, count, start=0):
    return [(f"{x}{n}", f"{x}{n}") for x in letters for n in range(start, start + count)]


def search(*revisions, training=None, original="a", **options):
    """A search with enough examples for minibatches. Returns the run, the model and the reviser."""
    reviser = ScriptedModel([reply for each in revisions for reply in ("A lesson.", each)])
    usual = {"model": Follower(), "held_out": words("abcd", 2, 100), "trials": len(revisions) + 1}
    options = usual | options
    run = optimize_prompt(
        original, training or words("abcd", 20), reflector_model=reviser, **options
    )
    return run, options["model"], reviser


def asked(model, prompt=None):
    return [x.messages[-1].content for x in model.requests if prompt in (None, x.system)]


@pytest.mark.parametrize(
    ("revision", "mended"),
    [
        ("Shout.", "Shout.\n\n{input}"),
        ("I made it louder.\n\n**The revised prompt is:**\n\nShout.", "Shout.\n\n{input}"),
        ("Shout {{input}}!", "Shout {input}!"),
        ("```text\nShout { Input }!\n```", "Shout {input}!"),
    ],
)
def test_a_revision_that_loses_its_placeholder_is_mended(revision, mended):
    run, _ = optimise(revision, original="Say {input}.", model=(model := Follower()))
    assert run.trials[1].trajectory.answer == mended
    assert asked(model)[5] == mended.replace("{input}", "ant")
    assert "put back" in run._repr_mimebundle_()["text/plain"]


def test_a_system_prompt_does_not_become_a_template():
    run, _ = optimise("a b c d e {input}")
    assert (run.answer, run.usage.calls) == ("c", 7)
    assert "must not hold {input}" in run.trials[1].verdict.feedback


@pytest.mark.parametrize("count", [3, 20])
def test_a_tie_on_the_held_out_examples_goes_to_the_better_prompt(count):
    training = words("abcdef", count) if count > 3 else words("abcd", count)
    run, _, _ = search("a b c e f", "a b", training=training, held_out=words("az", 4, 100))
    assert [x.verdict.score for x in run.trials[:2]] == [0.5, 0.5]
    assert run.answer == "a b c e f"


def test_a_revision_must_beat_its_parent_on_a_minibatch_before_more_is_spent():
    run, model, reviser = search("z", "a b c", "y")
    assert [len(asked(model, prompt)) for prompt in "zy"] == [6, 6]
    assert "not run on the held-out" in run.trials[1].verdict.checks[0].detail
    assert [x.parent for x in run.trials] == [None, 1, 1, 3]
    assert (run.answer, run.trials[2].verdict.score) == ("a b c", 0.75)
    calls = [(x.system, x.messages[-1].content) for x in model.requests]
    assert len(set(calls)) == len(calls)
    first, second = (set(re.findall(r"For '(\w\d+)'", x)) for x in asked(reviser)[1:4:2])
    assert first
    assert second
    assert first.isdisjoint(second)


def test_a_prompt_that_alone_gets_some_examples_right_is_still_revised():
    run, _ = optimise("c d", "e", *(f"z{n}" for n in range(12)))
    assert {x.parent for x in run.trials[3:]} == {2, 3}  # Trial 2 beats trial 1 on every example.


def test_graded_scores_rank_prompts_and_their_feedback_reaches_the_reviser():
    def grade(reply, expected):
        return 0.75 if reply.upper() == expected else (0.25, f"Mind {expected.lower()}s.")

    run, prompts = optimise("c d", grade=grade)
    assert [x.verdict.score for x in run.trials] == pytest.approx([1.25 / 3, 1.75 / 3])
    assert all("(score 0.25): Mind ants." in prompt for prompt in prompts)
    assert "Mind eels" not in str(prompts) + str(run._repr_mimebundle_())


def test_the_final_score_is_on_examples_that_chose_nothing():
    run, model, reviser = search("a b c")
    final, before = asked(model)[-20:], asked(model)[:-40]
    assert set(final).isdisjoint([*before, *re.findall(r"\w+", str(asked(reviser)))])
    assert run.hidden.score == sum(word[0] != "d" for word in final) / 20
    assert run.hidden.checks[1].detail == f"{sum(word[0] == 'a' for word in final)} of 20 right"
    again, model, _ = search("a b c")
    assert (again.replayed, again.hidden, model.requests) == (True, run.hidden, [])

    own, model, _ = search("a b c", test_examples=words("bd", 1, 200), concurrency=2)
    assert (own.hidden.score, len(model.requests)) == (0.5, 4)


class Slow(Follower):
    """Replies out of order, and counts how many calls it has at once."""

    now = most = 0

    async def complete(self, request):
        self.now += 1
        self.most = max(self.most, self.now)
        for _ in range(ord(request.messages[-1].content[0]) % 4 * 5 + 5):
            await asyncio.sleep(0)
        self.now -= 1
        reply = await super().complete(request)
        return Reply(text=reply.text, usage=Usage(input_tokens=1, cost=1.0))


@pytest.mark.parametrize("limit", [{"max_calls": 9}, {"max_cost": 9.5, "price": "1000000,0"}])
def test_concurrent_calls_keep_to_the_budget_and_change_no_result(limit):
    stopped, model, _ = search("a b c", model=Slow(), concurrency=4, **limit)
    assert (stopped.status, model.most) == ("stopped", 4)
    # A call's cost is estimated before it is made, so a limit on cost is kept to within one call.
    assert abs(len(model.requests) - 9) <= ("max_cost" in limit)
    run, _, _ = search("a b c", model=model, concurrency=4)
    alone, other, _ = search("a b c", model=Slow(), fresh=True)
    assert (model.most, other.most, len(model.requests)) == (4, 1, len(other.requests))
    assert [x.verdict for x in run.trials] == [x.verdict for x in alone.trials]


def test_a_new_grade_reuses_a_trial_s_replies_and_stores_those_that_it_adds():
    def prefers_wrong(reply, expected):
        return reply == "wrong"

    model = search("z")[1]
    run, _, _ = search("z", model=model, grade=prefers_wrong)
    assert (run.answer, len(set(asked(model, "a")))) == ("z", len(asked(model, "a")))
    assert search("z", grade=prefers_wrong)[1].requests == []


def test_a_released_run_with_many_examples_replays_free():
    shutil.copytree(Path(__file__).with_name("released_prompt_run"), ".reflexnb")
    run, model, _ = search("z", "a b", training=words("ab", 9), held_out=words("bc", 1, 100))
    assert (run.replayed, run.answer, model.requests) == (True, "a b", [])


def test_a_lambda_s_neighbours_on_its_line_are_not_read_for_the_key():
    class Watched(Follower):
        def __getstate__(self):
            read.append(self)

    read, model = [], Watched()
    globals_ = {"optimize_prompt": optimize_prompt, "model": model, "examples": TRAINING}
    Path("cell.py").write_text("optimize_prompt('a', examples, model=model, grade=lambda *_: True)")
    runpy.run_path("cell.py", globals_)
    assert (len(model.requests), read) == (2, [])


def test_retry_asks_again_for_every_call_that_hangs(monkeypatch):
    class Hanging(Follower):
        calls = 0

        async def complete(self, request):
            self.calls += 1
            if self.calls == 3:
                asyncio.get_running_loop().call_soon(steerings[0].send, Retry())
            if self.calls <= 3:
                await asyncio.Event().wait()
            return await super().complete(request)

    steerings, answer = [], Steering.until_answered
    monkeypatch.setattr(
        Steering, "until_answered", lambda self, call: steerings.append(self) or answer(self, call)
    )
    run, _ = optimise(model=(model := Hanging()), concurrency=3)
    assert (run.usage.calls, model.calls) == (5, 8)


def test_an_example_that_is_also_held_out_is_named_in_a_warning():
    both, model = ("ice", "cold"), ScriptedModel(["hot", "cold"])
    with pytest.warns(UserWarning, match="1 of `examples`, such as 'ice', cannot be used"):
        optimize_prompt("Hot?", [("fire", "hot"), both], held_out=[both], model=model, trials=1)


@pytest.mark.parametrize(
    ("reply", "expected", "options", "is_told"),
    [
        ("Label: top_up\n\nIt asks about topping up.", "top_up", {}, True),
        ("It is 5.", "5", {}, True),
        ("top_up_reverted", "top_up", {}, False),
        ("2.5 or -5 or 5,000", "5", {}, False),
        ("a guess", "A", {}, False),
        ("It is 5.", "5", {"grade": lambda reply, expected: False}, False),
    ],
)
def test_the_reviser_is_told_when_a_reply_fails_only_for_its_other_words(
    reply, expected, options, is_told
):
    reviser = ScriptedModel(["A lesson.", "Be brief."])
    optimize_prompt(
        "Answer.",
        [("one", expected)],
        held_out=[("two", expected)],
        model=ScriptedModel([reply] * 4),
        reflector_model=reviser,
        trials=2,
        **options,
    )
    told = ["The right answer is in 1 of" in x.messages[-1].content for x in reviser.requests]
    assert told == [is_told, is_told]


@pytest.mark.parametrize(
    ("original", "revision", "kept"),
    [
        ("Sort it. Say ANT, BEE or FLY.", "Say ANT.", "Say ANT, BEE or FLY.\n\nSay ANT."),
        ("Say:\n1. ANT\n2. BEE\n{input}", "Hm {input}", "1. ANT\n2. BEE\n\nHm {input}"),
        ("Say ANT or BEE.", "Say bee or ant, alone.", "Say bee or ant, alone."),
        ("Always say ANT.", "Shout it.", "Shout it."),
    ],
)
def test_a_list_of_the_answers_is_put_back_in_a_revision_that_lost_it(original, revision, kept):
    run, _ = optimise(revision, original=original)
    assert run.trials[1].trajectory.answer == kept
    assert ("list was put back" in run._repr_mimebundle_()["text/html"]) == (kept != revision)
