import csv
import re
import shutil
from pathlib import Path

import pytest

import reflexnb
from reflexnb import ReflexionError, ScriptedModel
from tests.support.experiments import LESSON, Model, arms, column, pupil, questions
from tests.support.scripts import HALF_RIGHT, RIGHT, WRONG, fenced

DOUBLE = {
    "task": "Write double(x).",
    "checks": "assert double(2) == 4",
    "hidden_checks": "assert double(31) == 62",
}


def test_arms_are_compared_on_the_same_first_attempts():
    model = Model()
    result = reflexnb.experiment(questions(16), model=model, trials=2, price=(1, 10))
    found = result.to_dict()
    by_arm = found["strategies"]

    assert column(by_arm, "solved") == {"one-attempt": 8, "retry": 8, "reflexion": 16}
    assert column(by_arm, "calls") == {"one-attempt": 16, "retry": 24, "reflexion": 32}
    assert column(by_arm, "oracle") == {"one-attempt": False, "retry": True, "reflexion": True}
    assert len(model.requests) == result.usage.calls == found["spent"]["calls"] == 16 + 8 + 16
    assert by_arm["reflexion"]["cost"] == pytest.approx(32 * 200e-6)
    assert [(p["solved"], p["calls"]) for p in by_arm["reflexion"]["by_trial"]] == [
        (8, 16),
        (16, 32),
    ]
    assert [(p["calls"], p["solved"]) for p in by_arm["reflexion"]["by_calls"]] == [
        (1, 8), (2, 8), (3, 16),
    ]  # fmt: skip
    assert by_arm["reflexion"]["by_tokens"][-2]["solved"] == 8
    assert [pair["within_noise"] for pair in found["comparisons"]] == [True, False, False]
    report = " ".join(str(result).split())
    assert "retry against one-attempt: the difference is within noise" in report
    assert "reflexion against retry: reflexion solves more. Better on 8 and worse on 0" in report
    assert "reflexion (oracle) 16 of 16" in report
    assert "reflexion: strategy reflexion · trials 2 · model pupil · memory_size 3" in report


def test_a_first_attempt_is_shared_only_where_the_request_is_identical():
    model, other = Model(), Model()  # They have one name, and are still two models.
    strategies = {
        "plain": {},
        "same": {"memory_size": 1},
        "hot": {"temperature": 1},
        "hinted": {"remember": LESSON},
        "other": {"model": other},
    }
    found = arms(questions(2), model=model, strategies=strategies, trials=1, concurrency=4)
    assert column(found, "solved") == {"plain": 1, "same": 1, "hot": 1, "hinted": 2, "other": 1}
    assert (len(model.requests), len(other.requests)) == (6, 2)
    assert found["hot"]["settings"]["temperature"] == 1


def test_repeats_are_separate_samples_and_a_seed_fixes_each():
    def seeds(seed, **options):
        model = Model()
        found = arms(
            questions(2), model=model, strategies="retry", trials=2, repeats=3, seed=seed, **options
        )
        assert (found["retry"]["solved"], found["retry"]["unsolved"]) == (3, 3)
        return [request.seed for request in model.requests]

    first = seeds(7)
    assert len(set(first)) == len(first) == 9
    assert seeds(7, fresh=True) == first
    assert not set(seeds(8)) & set(first)
    assert seeds(None) == [None] * 9


def test_with_a_seed_arms_share_every_identical_request():
    model = Model()
    found = arms(questions(2), model=model, strategies="reflexion,reflections-only", seed=1)
    assert column(found, "calls") == {"reflexion": 4, "reflections-only": 4}
    assert [request.role for request in model.requests].count("reflector") == 1


def test_hidden_checks_score_and_never_steer():
    model = ScriptedModel([WRONG, "A lesson.", HALF_RIGHT])
    result = reflexnb.experiment([DOUBLE], model=model, strategies="reflexion")
    found = result.to_dict()["strategies"]["reflexion"]
    assert (found["solved"], found["unsolved"], found["oracle"]) == (0, 1, False)
    assert len(model.requests) == 3  # It stopped when the visible check passed.
    assert "31" not in repr(model.requests)
    assert result.run(1, "reflexion").hidden.passed is False


@pytest.mark.skipif(not shutil.which("rustc"), reason="rustc is not on PATH")
def test_hidden_checks_in_rust_stay_hidden_after_a_blank_line():
    checks = {"checks": "assert_eq!(double(2), 4);"}
    checks["hidden_checks"] = "assert_eq!(double(0), 0);\n\nassert_eq!(double(31), 62);"
    model = ScriptedModel(["fn double(x: i64) -> i64 { x * x }"])
    found = arms([DOUBLE | checks], model=model, strategies="retry", lang="rust")
    assert found["retry"]["unsolved"] == 1
    assert "31" not in repr(model.requests)


def test_each_trial_is_scored_by_what_would_then_have_been_handed_in():
    """The written test is wrong. `paper` hands in its last attempt, and `reflexion` its best."""
    task = {"task": "Write double(x).", "hidden_checks": "assert double(31) == 62"}
    tests = fenced("assert double(0) == 0\nassert double(1) == 5")
    broken = fenced("def double(x):\n    return None")
    model = ScriptedModel([RIGHT, tests, "A lesson.", broken, "A lesson.", broken])
    found = arms([task], model=model, strategies="one-attempt,paper,reflexion", trials=2)
    curves = {arm: [point["solved"] for point in each["by_trial"]] for arm, each in found.items()}
    assert curves == {"one-attempt": [1], "paper": [1, 0], "reflexion": [1, 1]}
    assert column(found, "calls") == {"one-attempt": 1, "paper": 4, "reflexion": 4}


def test_with_no_usable_written_test_the_first_attempt_is_handed_in():
    task = {"task": "Write double(x).", "hidden_checks": "assert double(31) == 62"}
    found = arms([task], model=ScriptedModel(["I cannot.", RIGHT]), strategies="reflexion")
    assert (found["reflexion"]["solved"], found["reflexion"]["calls"]) == (1, 2)


def test_your_visible_checks_count_as_well_as_your_hidden_ones():
    only_hidden = fenced("def double(x):\n    return 62")
    found = arms([DOUBLE], model=ScriptedModel([only_hidden]), strategies="one-attempt")
    assert found["one-attempt"]["unsolved"] == 1


def test_an_error_is_no_failure_and_touches_no_other_task():
    def reply(text, is_reflector):
        if "What is 3" in text:
            raise SystemExit("boom")
        return pupil(text, is_reflector)

    tasks = [
        *questions(4),
        {"task": "Write double(x).", "checks": "assert 1 / 0 == double(2)"},
    ]
    result = reflexnb.experiment(tasks, model=Model(reply), strategies="one-attempt", concurrency=3)
    found = result.to_dict()["strategies"]["one-attempt"]
    assert (found["solved"], found["unsolved"], found["errors"]) == (1, 2, 2)
    assert found["rate"] == pytest.approx(1 / 3)
    assert "3, one-attempt: pupil raised SystemExit: boom" in str(result)
    assert "is broken" in result.to_frame().error[4]

    mended = Model()
    assert arms(tasks, model=mended, strategies="one-attempt")["one-attempt"]["solved"] == 2
    assert len(mended.requests) == 1


def test_a_candidate_that_exits_or_spoils_a_builtin_spoils_no_other_task():
    replies = [
        fenced("import os\nos._exit(0)"),
        fenced("import builtins\nbuiltins.abs = None\nopen('left', 'w')\ndouble = None"),
        fenced("import os\ndef double(x):\n    return abs(x) * 2 + len(os.listdir())"),
    ]
    result = reflexnb.experiment(
        [DOUBLE] * 3, model=ScriptedModel(replies), strategies="one-attempt"
    )
    assert list(result.to_frame().status) == ["unsolved", "unsolved", "solved"]


def test_a_stronger_model_serves_the_arms_that_can_use_it_at_its_own_price():
    weak, free = Model(lambda *_: "Answer: no"), ScriptedModel(["Answer: 1"])
    options = {"model": weak, "escalate": free, "price": (1, 10), "trials": 3}
    found = arms(questions(1), strategies="retry,tree,reflexion", **options)
    assert column(found, "solved") == {"retry": 0, "tree": 0, "reflexion": 1}
    assert found["reflexion"]["calls"] == 5
    assert found["reflexion"]["cost"] == pytest.approx(4 * 200e-6)


def test_an_arm_can_have_a_budget_for_each_run():
    strategies = {"capped": {"max_calls": 2}, "free": {}}
    found = arms(questions(2), model=Model(), strategies=strategies)
    assert column(found, "solved") == {"capped": 1, "free": 2}
    assert (found["capped"]["unsolved"], found["capped"]["calls"]) == (1, 3)


def test_tasks_see_variables_and_each_run_has_a_world_of_its_own():
    class Door:
        knocks = 0

        def reset(self):
            return "A door."

        def step(self, action):
            self.knocks += 1
            return "Open.", float(self.knocks == 1), True

    def reply(text, is_reflector):
        return fenced("total = sum(prices)") if "prices" in text else "Action: knock"

    tasks = [
        {"task": "Compute `total` from {prices}.", "checks": "assert total == 3"},
        {"task": "Get in.", "env": (door := Door())},
    ]
    options = {"model": Model(reply), "strategies": "one-attempt", "repeats": 2}
    assert arms(tasks, variables={"prices": [1, 2]}, **options)["one-attempt"]["solved"] == 4
    assert arms(tasks, variables={"prices": [1, 5]}, **options)["one-attempt"]["solved"] == 2
    assert door.knocks == 0


def test_exports_have_a_row_for_each_run_and_no_formula(tmp_path):
    answers = ["=HYPERLINK(1)", "-5", "@SUM(A1)", "+cmd|x", "Zoë"]
    tasks = [{"id": f"={n}+1", "task": f"Say {n}.", "expect": "-5"} for n in range(5)]
    model = ScriptedModel([f"Answer: {answer}" for answer in answers])
    result = reflexnb.experiment(tasks, model=model, strategies="one-attempt")
    frame = result.to_frame()
    assert list(frame.answer) == answers
    assert list(frame.solved) == [False, True, False, False, False]

    result.to_csv(tmp_path / "runs.csv")
    rows = list(csv.DictReader((tmp_path / "runs.csv").open(encoding="utf-8-sig")))
    assert [row["answer"] for row in rows] == [
        "'=HYPERLINK(1)",
        "-5",
        "'@SUM(A1)",
        "'+cmd|x",
        "Zoë",
    ]
    assert rows[0]["task"] == "'=0+1"
    with pytest.raises(ReflexionError, match="cannot be written"):
        result.to_csv(tmp_path / "nowhere" / "runs.csv")


def test_names_and_errors_stay_text_and_keys_stay_out(monkeypatch, tmp_path):
    monkeypatch.setenv("MY_API_KEY", key := "k3y-0123456789-abcdef")

    def reply(text, is_reflector):
        if "What is 1" in text:
            raise ValueError(f"<img src=x> {key}")
        return f"Answer: {key}"

    typed = {"task": "Write f().", "checks": 'assert f({"password": "hunter2-42"})'}
    result = reflexnb.experiment(
        [*questions(2), typed], model=Model(reply), strategies={"<b>": {}}, trials=1
    )
    page = result._repr_mimebundle_()["text/html"]
    assert "&lt;img src=x&gt; [secret]" in page
    assert "&lt;b&gt;" in page
    stored = "".join(path.read_text() for path in tmp_path.rglob("*.jsonl"))
    assert "Answer: [secret]" in stored
    assert key not in stored + page
    assert "hunter2" not in stored


def test_charts_hold_the_reports_numbers():
    result = reflexnb.experiment(questions(4), model=Model(), strategies="reflexion", trials=2)

    def points(chart):
        spec = chart.properties(width=300)._repr_mimebundle_()["application/vnd.vegalite.v5+json"]
        return spec.get("datasets", {}).get(spec["data"].get("name")) or spec["data"]["values"]

    assert [(p["x"], p["rate"]) for p in points(result.chart())] == [(1, 0.5), (2, 1)]
    assert [(p["x"], p["rate"]) for p in points(result.chart("tokens"))] == [(110, 0.5), (220, 1)]
    assert [p["result"] for p in points(result.run(2, "reflexion").chart())] == ["failed", "passed"]
    with pytest.raises(ReflexionError, match="price is unknown"):
        result.chart("cost")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strategies": "reflexon"}, "Did you mean reflexion"),
        ({"strategies": ["retry", "retry"]}, "Two arms"),
        ({"strategies": []}, "no strategy to run"),
        ({"strategies": [3]}, "names with options"),
        ({"strategies": {"a": {"seed": 1}}}, "whole experiment"),
        ({"strategies": {"a": {"trails": 1}}}, "Did you mean trials"),
        ({"repeats": 0}, "--repeats takes"),
        ({"limit": True}, "--limit takes"),
        ({"seed": "x"}, "--seed takes"),
        ({"memory": reflexnb.Memory()}, "depend on their order"),
        ({"evaluator": "human"}, "cannot ask you"),
        ({"max_cost": 1}, "price of pupil is unknown"),
        ({"write_tests": 2}, "Task 1: --write-tests is for code"),
        ({"pause": True}, "between_rounds"),
        ({"client": "localhost:8786"}, "Dask client"),
    ],
)
def test_bad_options_are_refused_before_any_call(options, message):
    model = Model()
    with pytest.raises(ReflexionError, match=message):
        reflexnb.experiment(questions(2), model=model, **options)
    assert not model.requests


@pytest.mark.parametrize(("tasks", "is_said"), [(4, False), (10, True), (16, False)])
def test_the_report_says_when_the_interval_and_the_test_disagree(tasks, is_said):
    result = reflexnb.experiment(questions(tasks), model=Model(), strategies="retry,reflexion")
    (pair,) = result.to_dict()["comparisons"]
    assert (pair["within_noise"] and pair["interval"][0] > 0) == is_said
    assert ("The interval says otherwise" in " ".join(str(result).split())) == is_said


@pytest.mark.parametrize(
    ("answer", "is_said"), [("It is 1.", True), ("It is 11.", False), ("1.5", False), ("1", False)]
)
def test_the_report_says_when_a_right_answer_lost_by_its_wording(answer, is_said):
    result = reflexnb.experiment(questions(1), model=Model(lambda *_: f"Answer: {answer}"))
    notes = " ".join(result.to_dict()["notes"])
    assert (f'so "{answer}" (task 1, one-attempt) counts as wrong' in notes) == is_said


def test_all_that_is_public_in_the_result_is_documented():
    manual = (Path(__file__).parents[2] / "docs/experiments.md").read_text(encoding="utf-8")
    result = reflexnb.experiment(questions(1), model=Model())
    public = {name for name in dir(result) if not name.startswith("_")}
    assert public == set(re.findall(r"`result\.(\w+)", manual))
    found = result.to_dict()
    fields = [*found, *found["strategies"]["retry"], *found["comparisons"][0], *result.to_frame()]
    assert [name for name in fields if not re.search(rf"[`.]{name}[`.]", manual)] == []
