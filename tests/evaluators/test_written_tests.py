import pytest

from reflexnb import ReflexionError
from reflexnb.core.records import CheckResult
from reflexnb.evaluators import disputes
from tests.support.scripts import HALF_RIGHT, RIGHT, TASK, WRONG, fenced, solve

GOOD = ["assert double(2) == 4", "assert double(3) == 6", "assert double(0) == 0"]
BAD = ["assert double(5) == 11", "assert double(-1) == 2", "assert double(7) == 0"]
ALSO_RIGHT = fenced("def double(x):\n    return x + x")


def written(tests, *replies, task=TASK, **options):
    between = [each for reply in replies for each in (reply, "A lesson.")]
    return solve(fenced("\n".join(tests)), *between, task=task, trials=len(replies), **options)


def words(trial):
    return ["disputed" if c.disputed else c.passed for c in trial.verdict.checks]


def test_only_tests_that_parse_and_call_the_target_are_kept():
    reply = [
        "def double(x): return 0",
        "def test_a():",
        "    assert double(\n        2\n    ) == 4",
        "assert double(2)==4",
        "assert double(1) == ",
        "assert 1 == 1",
        "assert double(x) == 2",
        "assert (double(1) == 3, 'always true')",
        "1. `assert math.isclose(double(0.5), 1)`",
    ]
    run, prompts = written(reply, RIGHT)
    checks = run.trials[0].verdict.checks
    assert [check.check.split("(")[0] for check in checks] == [
        "assert double",
        "assert math.isclose",
    ]
    assert (run.solved, {check.author for check in checks}) == (True, {"model"})
    assert (
        "isclose" not in prompts[1]
    )  # The actor is a second opinion only if it has not seen them.
    assert "model-written" in run._repr_mimebundle_()["text/html"]
    assert (
        len(written(GOOD * 2 + BAD + ["assert double(9)"], RIGHT)[0].trials[0].verdict.checks) == 6
    )


def test_no_usable_test_is_an_error_and_a_rerun_asks_again():
    with pytest.raises(ReflexionError, match="no usable test"):
        solve("I cannot.", task=TASK)
    assert solve(GOOD[0], RIGHT, task=TASK, replay=True)[0].solved


def test_a_test_that_differing_candidates_fail_alike_is_disputed_and_stays_visible():
    run, _ = written([*GOOD, BAD[0]], RIGHT, ALSO_RIGHT)
    assert [words(trial) for trial in run.trials] == [[True, True, True, "disputed"]] * 2
    assert (run.solved, run.answer) == (True, "def double(x):\n    return x * 2")
    assert "disputed" in run._repr_mimebundle_()["text/html"]
    assert solve(task=TASK, replay=True)[0].replayed


def test_the_same_code_under_other_names_is_no_second_opinion():
    renamed = fenced('def double(n):\n    """Twice."""\n    return n * 2  # easy')
    assert not written([*GOOD, BAD[0]], RIGHT, renamed)[0].solved


def test_half_disputed_is_not_solved():
    run, _ = written(GOOD + BAD, RIGHT, ALSO_RIGHT)
    assert (run.solved, words(run.trials[1]).count("disputed")) == (False, 3)


def test_a_wrong_test_does_not_wreck_right_code_except_as_published():
    wrecked = fenced("def double(x):\n    return 2 * x + 1")
    assert "x * 2" in written([*GOOD, BAD[0]], RIGHT, wrecked)[0].answer
    assert "+ 1" in written([*GOOD, BAD[0]], RIGHT, wrecked, strategy="paper")[0].answer
    assert not written([*GOOD, BAD[0]], RIGHT, ALSO_RIGHT, strategy="paper")[0].solved


def test_the_persons_checks_outrank_any_number_of_written_ones():
    pleases_the_tests = fenced("def double(x):\n    return {5: 11, -1: 2, 7: 0}.get(x)")
    run, _ = written(BAD, pleases_the_tests, RIGHT, task=f"{TASK}\n{GOOD[1]}", write_tests=3)
    assert (run.solved, run.answer) == (False, "def double(x):\n    return x * 2")
    assert run.trials[0].verdict.source == "your checks and model-written tests"


def test_passing_written_tests_and_failing_hidden_ones_is_unsolved():
    run, _ = written(GOOD[:1], HALF_RIGHT, task=f"{TASK}\n{GOOD[1]}  # hidden")
    assert (run.trials[0].verdict.passed, run.solved) == (True, False)


def test_with_none_to_write_a_model_judges():
    run, _ = solve(
        WRONG, "Reason: No.\nScore: 0\nVerdict: fail", task=TASK, write_tests=0, trials=1
    )
    assert run.trials[0].verdict.source == "a model as judge"


@pytest.mark.parametrize(("author", "is_set_aside"), [("model", True), ("person", False)])
def test_a_broken_test_is_set_aside_only_if_a_model_wrote_it(author, is_set_aside):
    passing = [CheckResult(check=source, passed=True, author="model") for source in GOOD]
    detail = f"{disputes.UNUSABLE}NameError: name 'dubble' is not defined"
    broken = CheckResult(check="assert dubble(1) == 2", passed=False, detail=detail, author=author)
    verdict = disputes.weigh(("code", [*passing, broken]), [], may_dispute=True)
    assert (verdict.passed, verdict.checks[-1].disputed) == (is_set_aside, is_set_aside)
    assert ("dubble" in verdict.feedback) != is_set_aside
