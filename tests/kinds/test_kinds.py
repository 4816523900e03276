"""What holds for every kind of task, and for every strategy."""

import shutil

import pytest

import reflexnb
from reflexnb import ReflexionError, ScriptedModel, Trajectory
from tests.support.scripts import CELL, HALF_RIGHT, RIGHT, TASK, WRONG, fenced, solve
from tests.support.worlds import Door

NEEDS_RUST = pytest.mark.skipif(not shutil.which("rustc"), reason="rustc is not on PATH")
HIDDEN = "assert double(4242) == 8484  # hidden"
HIDDEN_IN_RUST = "assert_eq!(double(4242), 8484); // hidden"
FAIL, PASS = "Reason: No.\nScore: 2\nVerdict: fail", "Reason: Yes.\nScore: 9\nVerdict: pass"


def code_word():
    """Today's word."""
    return "sesame"


# The options, the replies up to the first verdict, and those of a second trial that passes.
KINDS = {
    "code": ({"task": f"{CELL}\n{HIDDEN}"}, [WRONG], [RIGHT]),
    "written tests": ({"task": f"{TASK}\n{HIDDEN}"}, ["assert double(3) == 6", WRONG], [RIGHT]),
    "rust": (
        {"task": f"{TASK}\nassert_eq!(double(3), 6);\n{HIDDEN_IN_RUST}", "lang": "rust"},
        ["fn double(x: i32) -> i32 { x }"],
        ["```rust\nfn double(x: i32) -> i32 { x * 2 }\n```"],
    ),
    "question": ({"task": "How many?", "expect": 8484}, ["Answer: 3"], ["So.\nAnswer: 8,484"]),
    "judged": ({"task": "Greet me.", "judge": "Polite."}, ["Go.", FAIL], ["Hello.", PASS]),
    "tools": (
        {"task": "How many?", "tools": [code_word], "expect": 8484},
        ["Action: code_word[]", "Action: Finish[3]"],
        ["Action: Finish[8484]"],
    ),
    "documents": (
        {"task": "How many?", "docs": {"A": "Some text."}, "expect": 8484},
        ["Action: Search[text]", "Action: Finish[3]"],
        ["Action: Finish[8484]"],
    ),
    "world": ({"task": "", "env": Door()}, ["Action: give up"], ["knock", "> open"]),
}  # fmt: skip


@pytest.mark.parametrize(
    "kind", [pytest.param(k, marks=[NEEDS_RUST] * (k == "rust")) for k in KINDS]
)
def test_the_second_trial_reads_the_reflection_no_request_holds_the_answer_and_it_replays(kind):
    options, first, second = KINDS[kind]
    run, prompts = solve(*first, "THE LESSON.", *second, **options)
    assert [trial.verdict.passed for trial in run.trials] == [False, True]
    assert run.solved
    assert "THE LESSON." in prompts[len(first) + 1]
    assert not any(secret in "".join(prompts) for secret in ("8484", "8,484", "4242"))
    again, prompts = solve(**options, replay=True)
    assert (again.replayed, again.trials, prompts) == (True, run.trials, [])
    assert reflexnb.load(run.id).trials == run.trials
    assert "THE LESSON." in run._repr_mimebundle_()["text/html"]


@pytest.mark.parametrize(
    ("strategy", "lesson", "attempt"),
    [
        ("reflexion", True, True),
        ("paper", True, True),
        ("retry", False, False),
        ("last-attempt", False, True),
        ("reflections-only", True, False),
        ("self-refine", True, True),
    ],
)
def test_what_each_strategy_shows_and_that_memory_always_arrives(strategy, lesson, attempt):
    run, prompts = solve(
        HALF_RIGHT, *["LESSON"] * lesson, RIGHT, strategy=strategy, remember="MINE"
    )
    assert (run.solved, run.usage.calls) == (True, 2 + lesson)
    assert ["LESSON" in prompts[-1], "x + 2" in prompts[-1]] == [lesson, attempt]
    assert "MINE" in prompts[-1]
    assert run.memory == ["MINE", *["LESSON"] * (lesson and strategy != "self-refine")]
    assert solve(strategy=strategy, remember="MINE", replay=True)[0].replayed


def test_self_refine_is_one_growing_conversation():
    model = ScriptedModel([WRONG, "First.", HALF_RIGHT, "Second.", RIGHT])
    reflexnb.solve(CELL, model=model, strategy="self-refine")
    second, third = model.requests[2].messages, model.requests[4].messages
    assert third[: len(second)] == second
    assert (third[-2].content, "Second." in third[-1].content) == (HALF_RIGHT, True)


def test_paper_takes_the_published_settings():
    run, _ = solve(HALF_RIGHT, "a", WRONG, "b", WRONG, trials=3, strategy="paper")
    assert (run.memory, run.answer) == (["b"], "def double(x):\n    return x")
    searches = [f"Action: Search[{n}]" for n in range(6)]
    options = {"task": "Who?", "docs": ["Text."], "expect": "x", "strategy": "paper", "trials": 2}
    run, prompts = solve(*searches, "a", "Action: Finish[x]", **options)
    assert "all 6 steps" in run.trials[0].verdict.feedback
    assert ("Search[5]" in prompts[-1], run.memory.size) == (False, 3)


def test_a_persons_prompts_are_sent_as_written():
    prompts = {
        "actor": {
            "instructions": "Be {exact}.",
            "template": 'Q: {task} {"a": 1} $x\nNotes: {memory}\nA:',
            "examples": [("in", "out")],
        },
        "reflector": "Why did {attempt} give {feedback}?",
    }
    model = ScriptedModel([WRONG, "Use {task}.", RIGHT])
    assert reflexnb.solve(CELL, model=model, prompts=prompts).solved
    last = model.requests[2]
    assert last.system == "Be {exact}."
    assert [message.content for message in last.messages] == [
        "in",
        "out",
        'Q: Write double(x). {"a": 1} $x\nNotes: Use {task}.\nA:',
    ]
    assert model.requests[1].messages[-1].content.startswith("Why did def double(x):")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prompts": {"actor": "Do {task}"}}, r"no \{memory\}"),
        ({"prompts": {"acter": "{memory}"}}, "Did you mean actor"),
        ({"prompts": {"actor": {"examples": ["x"]}}}, "pairs"),
        ({"actor": "react"}, "goes with --tools"),
        ({"expect": "4"}, "for questions"),
        ({"env": "household"}, "checks would never run"),
        ({"task": "Go.", "env": "houshold"}, "Did you mean household"),
        ({"task": "Go.", "env": "shop", "tools": [code_word]}, "Choose one"),
        ({"task": "Who?", "tools": [lambda: 1]}, "`def`"),
        ({"task": "Who?", "docs": "nowhere"}, "not a variable, folder or file"),
        ({"task": "Who?", "write_tests": 3}, "for code"),
        ({"task": "Who?", "evaluator": "human"}, "nobody is watching"),
    ],
)
def test_options_that_cannot_work_are_refused_before_any_call(options, message):
    with pytest.raises(ReflexionError, match=message) as caught:
        solve(**options)
    assert caught.value.run is None


def test_start_from_makes_existing_code_trial_one():
    def double(x):
        return x + 2

    run, prompts = solve("A lesson.", RIGHT, start_from=double)
    assert (run.trials[0].verdict.score, run.usage.calls) == (0.5, 2)
    assert "return x + 2" in prompts[0]
    assert solve(start_from="double = lambda x: 2 * x")[0].solved


def test_a_persons_own_actor_and_reflector():
    class Actor:
        async def act(self, assignment):
            factor = str(assignment.memory[0]) if assignment.memory else "1"
            return Trajectory(answer=f"def double(x): return {factor} * x")

    class Reflector:
        async def reflect(self, failure):
            return "2" if "got 2" in failure.verdict.feedback else "0"

    run, prompts = solve(actor=Actor(), reflector=Reflector())
    assert (run.solved, len(run.trials), prompts) == (True, 2, [])


def test_a_request_for_unnamed_code_gets_a_name_and_tests():
    replies = "assert solution(2) == 4", fenced("def solution(x): return 2 * x")
    run, _ = solve(*replies, task="Write a function that doubles a number.")
    assert (run.solved, run.trials[0].verdict.source) == (True, "model-written tests")
