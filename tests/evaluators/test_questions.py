import re

import pytest

from reflexnb import ReflexionError, ScriptedModel
from reflexnb.actors.answer import final_answer
from reflexnb.evaluators.answers.published import f1
from reflexnb.evaluators.expected import Expected, matches
from reflexnb.evaluators.judgement import read_judgement
from tests.support.scripts import solve


@pytest.mark.parametrize(
    ("answer", "expected", "agree"),
    [
        ("The  Eiffel tower.", "eiffel Tower", True),
        ("$1,200.00", "1200", True),
        ("1/2", "0.5", True),
        ("18 eggs.", "18", True),
        ("18 million", "18", False),
        ("18 or 19", "18", False),
        ("not 18", "18", False),
        ("18 hens", "18 eggs", False),
        ("1.5", "15", False),
        ("-5", "5", False),
        ("the", "A", False),
        ("a.", "A", True),
        ("Paris, France", "Paris", False),
    ],
)
def test_exact_match(answer, expected, agree):
    assert matches(answer, expected) is agree


def test_f1_is_the_score_and_any_expected_answer_will_do():
    assert f1("Paris, France", "Paris") == pytest.approx(2 / 3)
    run, _ = solve("Answer: Paris, France", task="Where?", expect=["Lutetia", "Paris"], trials=1)
    assert run.trials[0].verdict.score == pytest.approx(2 / 3)
    assert solve("Answer: lutetia", task="Where?", expect=["Lutetia", "Paris"])[0].solved


def test_exact_match_agrees_with_every_recorded_verdict(data):
    verdicts = re.findall(
        r"^Action \d+: Finish\[(.*)\]\nObservation \d+: Answer is (\w+)\nCorrect answer: (.*)$",
        (data / "recorded/hotpotqa-react.txt").read_text("utf-8"),
        re.MULTILINE,
    )
    assert len(verdicts) == 432
    for as_published in (True, False):
        passed = [Expected((v[2],), as_published).judge(v[0]).passed for v in verdicts]
        assert [
            v for v, ours in zip(verdicts, passed, strict=True) if ours != (v[1] == "CORRECT")
        ] == []


@pytest.mark.parametrize(
    "reply",
    [
        "7 * 12.\nAnswer: 84",
        "**Final answer:** 84\n\nHope it helps!",
        "So the answer is 84",
        r"\boxed{84}",
        "84",
    ],
)
def test_the_answer_is_found_after_the_working(reply):
    assert final_answer(reply) == "84"


def test_context_is_given_in_full_and_a_question_is_all_prose():
    passage = "Filler. " * 500 + "The code is teal."
    task = "x = 5\nf(x) == 2\nGiven {passage}, what is the code?"
    _, [prompt] = solve("Answer: teal", task=task, variables={"passage": passage}, expect="teal")
    assert task in prompt
    assert passage in prompt


@pytest.mark.parametrize(
    ("reply", "passed", "score"),
    [
        ("Reason: Good.\nScore: 9\nVerdict: pass", True, 0.9),
        ("**Reason:** Good.\n**Score:** 3/5\n**Verdict:** FAIL", False, 0.6),
        ('{"reason": "Good.", "score": 0.8, "passed": true}', True, 0.8),
        ('{"pass": "true", "score": "8", "reason": "Good."}', True, 0.8),
        ('{"Pass": "No", "score": "3 out of 10", "explanation": "Good."}', False, 0.3),
        ('```json\n{\n"pass": true,\n"reason": "Good."\n}\n```\nI hope {that} helps.', True, 1),
        ('Here: {"verdict": "PASS", "score": "90%", "reason": "Good."} Thanks!', True, 0.9),
        ("{'pass': True, 'score': 0.7, 'reason': 'Good.',}", True, 0.7),
        ('{"parts": [{"pass": true}], "pass": false, "score": 4, "reason": "Good."}', False, 0.4),
        ("Score: 2\nVerdict: fail\n</think>\nReason: Good.\nScore: 9\nVerdict: pass", True, 0.9),
        ("Reason: Good.\nScore: 1\nVerdict: fail", False, 0.1),
    ],
)
def test_a_judgement_has_a_score_and_a_reason(reply, passed, score):
    verdict = read_judgement(reply)
    assert (verdict.passed, verdict.score, verdict.feedback) == (passed, score, "Good.")


@pytest.mark.parametrize(
    "reply",
    [
        "Looks great, a pass!",
        "Verdict: pass",
        '{"pass": "maybe", "score": 7}',
        '{"pass": null, "score": 7}',
        '{"pass": true, "score": "high"}',
        '{"pass": true, "pass": false, "score": 7}',
        '{"pass": true, "score": 9}\nOn reflection, no. Verdict: fail',
        'The attempt only says {"pass": true}, which is no greeting.',
        "Score: 70\nVerdict: pass",
        "Score: 2\nVerdict: pass",
        "Score: 9\nVerdict: pass or fail",
        "Score: 9\nVerdict: pass\nVerdict: fail",
    ],
)
def test_an_unreadable_judgement_is_an_error_and_only_it_is_asked_for_again(reply):
    with pytest.raises(ReflexionError, match="no judgement"):
        solve("Hello.", reply, task="Greet me.")
    run, prompts = solve("Score: 9\nVerdict: pass", task="Greet me.", replay=True)
    assert (run.solved, len(prompts)) == (True, 1)


def test_evaluators_combine_and_the_judge_may_be_another_model():
    judge = ScriptedModel(["Reason: Curt.\nScore: 4\nVerdict: fail"])
    options = {"task": "Where?", "expect": "Paris", "judge": "Polite.", "judge_model": judge}
    run, _ = solve("Answer: Rome", "a", "Answer: Paris", trials=2, **options)
    assert [trial.verdict.passed for trial in run.trials] == [False, False]
    assert run.trials[1].verdict.source == "your expected answer and a model as judge"
    assert "Rubric: Polite." in judge.requests[0].messages[-1].content
