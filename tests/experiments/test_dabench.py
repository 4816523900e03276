import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reflexnb
from reflexnb import ReflexionError, ScriptedModel
from reflexnb.experiments.tasks.dabench_grading import matches_labels
from reflexnb.experiments.tasks.sources import load_tasks
from tests.support.scripts import fenced

MEAN = {
    "id": 1,
    "question": "Calculate the mean weight of the parcels.",
    "constraints": "Use every row.",
    "format": '@mean_weight[value] where "value" is rounded to two decimal places.',
    "file_name": "parcels.csv",
}
HEAVIEST = MEAN | {
    "id": 2,
    "question": "Which town got the heaviest parcel, and what is the total weight?",
    "format": '{\n@town[name]\n@total[kg]\nwhere "kg" has 1 decimal place.',
}
LABELS = [
    {"id": 1, "common_answers": [["mean_weight", "47.37"]]},
    {"id": 2, "common_answers": [["total", "142.1"], ["town", "Leeds"]]},
]
RIGHT = [
    fenced("df.weight.mean()"),
    fenced("answer = {'town': df.town[df.weight.idxmax()], 'total': df.weight.sum()}"),
]


def publish(questions=(MEAN, HEAVIEST), labels=LABELS):
    Path("da/da-dev-tables").mkdir(parents=True, exist_ok=True)
    Path("da/da-dev-tables/parcels.csv").write_text("town,weight\nYork,2\nLeeds,99.11\nBath,41\n")
    for name, records in {"questions": questions, "labels": labels}.items():
        Path(f"da/da-dev-{name}.jsonl").write_text("\n".join(map(json.dumps, records)))


def cases(tasks):
    return load_tasks(tasks, None, None, judged=False).cases


def solved(model, tasks="da", **options):
    options = {"strategies": "one-attempt", **options}
    frame = reflexnb.experiment(tasks, model=model, **options).to_frame()
    assert not frame.error.any()
    return list(frame.solved)


def test_right_code_is_solved_and_replays_free():
    publish()
    assert solved(ScriptedModel(RIGHT)) == [True, True]
    silent = ScriptedModel([])
    assert (solved(silent), silent.requests) == ([True, True], [])


def test_wrong_code_is_not_solved():
    publish()
    wrong = [RIGHT[0].replace("mean", "median"), RIGHT[1].replace("idxmax", "idxmin")]
    assert solved(ScriptedModel(wrong)) == [False, False]


def test_one_question_about_two_tables_is_stored_twice():
    labels = [LABELS[0], LABELS[0] | {"id": 3}]
    publish([MEAN, MEAN | {"id": 3, "file_name": "other.csv"}], labels)
    Path("da/da-dev-tables/other.csv").write_text("weight\n47.37\n")
    assert solved(ScriptedModel([RIGHT[0]] * 2)) == [True, True]
    Path("da/da-dev-tables/other.csv").write_text("weight\n5\n")
    model = ScriptedModel(RIGHT[:1])
    assert (solved(model), len(model.requests)) == ([True, False], 1)


def test_tasks_are_listed_without_their_tables_and_a_missing_one_is_named():
    publish([MEAN, HEAVIEST | {"file_name": "gone.csv"}])
    assert [case.id for case in cases("da/da-dev-questions.jsonl")] == ["DABench/1", "DABench/2"]
    assert solved(ScriptedModel(RIGHT), "da:numbers") == [True]
    with pytest.raises(ReflexionError, match=r"line 2: its table .*gone.csv cannot be read: No su"):
        solved(ScriptedModel([]))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"labels": LABELS[:1]}, "line 2: question 2 has no label in da-dev-labels.jsonl"),
        ({"labels": [{"id": 1, "common_answers": "47.37"}]}, "line 1: `common_answers` must"),
        ({"labels": [LABELS[1] | {"id": 1}]}, "`total`, which its `format` does not ask for"),
        ({"questions": [MEAN | {"file_name": None}]}, "line 1: .* has no `file_name`"),
    ],
)
def test_a_bad_record_is_named(changes, message):
    publish(**changes)
    with pytest.raises(ReflexionError, match=message):
        cases("da")


def test_what_is_missing_or_misspelt_is_named():
    publish()
    Path("da/da-dev-labels.jsonl").unlink()
    for tasks, message in {
        "dabench": "read from a folder. Clone",
        "da:number": "Did you mean numbers",
        "da": "da-dev-labels.jsonl is missing",
    }.items():
        with pytest.raises(ReflexionError, match=message):
            cases(tasks)


@pytest.mark.parametrize(
    ("label", "places", "right", "wrong"),
    [
        ("34.65", [2], [34.6512, np.float32(34.65), "34.650", "@x[34.65]"], [34.7, 34.66, None]),
        ("34.65", [2], [{"x": 34.65}, pd.Series([34.65]), np.array([34.65])], [(34.65, 0.1)]),
        ("2.6", [2], [2.6, 2.604], [2.64, -2.6, float("nan"), float("inf"), "about 2.6"]),
        ("0.0102", [2, 4], [0.01024], [0.01, 0.0103]),
        ("3.98", [], [3.9812], [4]),
        ("1", [], [1, 1.0, np.int64(1)], [1.2, True, pd.DataFrame({"x": [1, 1]})]),
        ("364", [0], [364.4], [364.6]),
        ("False", [], [False, np.False_, "False"], [True, 0, "no"]),
        ('"Not Normal"', [], ["Not Normal"], ["Normal", "not normal"]),
        ("Kuwait, Iran", [], [["Kuwait", "Iran"], "Kuwait, Iran"], [["Kuwait"], "Iran, Kuwait"]),
        ("", [], [[], ""], [["Iran"], None]),
        ("{'a': 5.9, 'b': 1}", [2], [{"b": 1, "a": 5.901}], [{"a": 5.9}, {"a": 5.94, "b": 1}]),
    ],
)
def test_a_result_is_compared_with_its_label(label, places, right, wrong):
    verdicts = [matches_labels(result, {"x": label}, places) for result in [*right, *wrong]]
    assert verdicts == [True] * len(right) + [False] * len(wrong)


def test_every_labelled_answer_must_be_right_and_the_others_are_not_graded():
    labels = {"mean": "1.5", "sd": "0.5", "median": None}
    assert matches_labels(pd.Series({"sd": 0.5, "mean": 1.5}), labels, [])
    assert matches_labels(str({"sd": np.float64(0.5), "mean": 1.5, "ok": np.True_}), labels, [])
    for wrong in (
        "{'mean': 1.5, 'sd': 5}",
        "{mean",
        {"mean": 1.5},
        {"mean": 0.5, "sd": 1.5},
        (1.5, 0.5, 2),
        1.5,
    ):
        assert not matches_labels(wrong, labels, [])


def test_the_published_questions_are_read(data):
    assert len(cases(data / "dabench")) == 121
    assert len(cases(f"{data / 'dabench'}:numbers")) == 42
    model = ScriptedModel([fenced("df.Fare.mean()")])
    assert solved(model, data / "dabench", limit=1) == [True]


def test_labels_reach_no_model_and_cause_no_retry():
    publish([MEAN])
    accepts = "Reason: It fits.\nScore: 10\nVerdict: pass"
    replies = [fenced("df.wieght.mean()"), "I misspelt it.", fenced("df.weight.median()"), accepts]
    model = ScriptedModel(replies)
    assert solved(model, strategies="reflexion", trials=3) == [False]
    assert [request.role for request in model.requests] == ["actor", "reflector", "actor", "judge"]
    assert "47.37" not in repr(model.requests)
    assert "matches_labels" not in repr(model.requests)
