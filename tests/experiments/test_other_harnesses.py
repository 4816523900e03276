"""Each record has the fields of its harness's own files. The questions in them are made up."""

import csv
import json
from pathlib import Path

import pandas as pd
import pytest

import reflexnb
from reflexnb import ReflexionError, ScriptedModel
from reflexnb.experiments.tasks.sources import load_tasks
from tests.support.scripts import fenced

pytestmark = pytest.mark.filterwarnings("ignore:.*columns are not read")


def saved(records, name="t.jsonl"):
    with open(name, "w", newline="", encoding="utf-8") as file:
        if name.endswith(".csv"):
            csv.writer(file).writerows([records[0], *(each.values() for each in records)])
        else:
            file.writelines(f"{json.dumps(each)}\n" for each in records)
    return name


def read(tasks, columns=None):
    return [(case.text, case.answers) for case in load_tasks(tasks, None, columns, False).cases]


def outcomes(tasks, replies, **options):
    model = ScriptedModel(replies)
    result = reflexnb.experiment(tasks, model=model, strategies="one-attempt", **options)
    return [each == "solved" for each in result.to_frame().status]


MMLU = [
    {"question": "What is 1 + 1?", "subject": "sums", "choices": ["3", "0", "2", "1"], "answer": 2},
    {"question": "What is 2 + 1?", "subject": "sums", "choices": ["3", "0", "2", "1"], "answer": 0},
]


@pytest.mark.parametrize("columns", [None, {"task": "question", "expect": "answer"}])
def test_mmlu_shows_its_choices_and_counts_them_from_zero(columns):
    listed = "\n(A) 3\n(B) 0\n(C) 2\n(D) 1"
    for tasks in (saved(MMLU), saved(MMLU, "t.csv"), pd.DataFrame(MMLU)):
        assert read(tasks, columns) == [
            (f"What is 1 + 1?{listed}", ("C", "2")),
            (f"What is 2 + 1?{listed}", ("A", "3")),
        ]
    assert outcomes(MMLU, ["Answer: (C) 2", "Answer: 0"], columns=columns) == [True, False]


def test_rows_that_only_resemble_mmlu():
    row = {"question": "Red?", "choices": ["tin", "copper"]}
    wanted = [("Red?\n(A) tin\n(B) copper", ("B", "copper"))]
    assert read([row | {"answer": "copper"}]) == wanted
    assert read([{"question": "Red?", "options": row["choices"], "answer": "B"}]) == wanted
    with pytest.warns(UserWarning, match="where 0 is the first choice"):
        assert read([row | {"answer": 1}]) == wanted
    with pytest.raises(ReflexionError, match="`answer` is 2, and its 2 `choices` count from 0"):
        read([row | {"answer": 2}])


@pytest.mark.parametrize(
    "row",
    [
        {"input": "A or B or O?", "choices": ["B", "A", "O"], "target": "A"},
        {"question": "A or B or O?", "options": ["B", "A", "O"], "answer": "A"},
        {"Question": "A\xa0or B or O?", "Choices": ["B", "A", "O"], "Answer": "0.0", "Subject": ""},
        {"Question": "A or B or O?", "A": "B", "B": "A", "C": "O", "D": "", "Answer": "a"},
    ],
)
def test_a_harnesss_letter_is_never_taken_for_a_choices_text(row):
    for tasks in (saved([row]), saved([row], "t.csv"), pd.DataFrame([row])):
        assert read(tasks) == [("A or B or O?\n(A) B\n(B) A\n(C) O", ("A",))]


def test_arcs_labels_become_letters():
    choices = {"text": ["tin", "copper"], "label": ["1", "2"]}
    tasks = saved([{"question": "Red?", "choices": choices, "answerKey": "2"}] * 2)
    assert read(tasks)[0] == ("Red?\n(A) tin\n(B) copper", ("B", "copper"))


def test_an_empty_choice_keeps_its_letter():
    with pytest.warns(UserWarning, match="Task 1: a choice is empty"):
        [(text, answers)] = read([MMLU[0] | {"choices": ["3", None, "2"]}])
    assert (text, answers) == ("What is 1 + 1?\n(A) 3\n(B) (empty)\n(C) 2", ("C", "2"))


def test_mmlus_original_files_are_told_which_header_to_add():
    Path("a.csv").write_text(rows := "Red?,tin,copper,zinc,lead,B\n")
    with pytest.raises(ReflexionError, match="add the first line question,A,B,C,D,answer"):
        read("a.csv")
    Path("a.csv").write_text(f"question,A,B,C,D,answer\n{rows}")
    assert read("a.csv")[0][1] == ("B", "copper")


def said(*turns):
    return [{"role": role, "content": content} for role, content in turns]


@pytest.mark.parametrize("column", ["ideal", "target"])
def test_a_list_of_messages_is_a_task(column):
    row = {
        "input": said(("System ", "Be brief."), ("user", "Capital?")),
        column: ["Paris", "paris"],
    }
    wanted = [("Be brief.\n\nCapital?", ("Paris", "paris"))]
    assert read(saved([row])) == read(saved([row]), {"task": "input", "expect": column}) == wanted
    parts = [{"type": "text", "text": "2 + 2?"}]
    talk = said(("user", "1 + 1?"), ("assistant", "2"), ("user", parts))
    assert read(saved([row, {"input": talk, column: 4}]))[1] == (
        "User: 1 + 1?\n\nAssistant: 2\n\nUser: 2 + 2?",
        ("4",),
    )
    parts.append({"type": "image", "image": "a.png"})
    with pytest.raises(ReflexionError, match="line 1: a message holds image"):
        read(saved([{"input": talk, column: 4}]))


def test_inspects_sheet_has_its_choices_in_one_cell():
    row = {"id": "q", "input": "Red?", "choices": "tin, copper", "target": "B"}
    assert read(saved([row], "t.csv")) == [("Red?\n(A) tin\n(B) copper", ("B", "copper"))]


ASSERTIONS = [
    ("icontains: paris", "It is Paris.", "Rome"),
    ("contains:Paris", "It is Paris.", "paris"),
    ("not-icontains: sorry", "Yes.", "Sorry."),
    ("contains-all: a, b", "b a", "a"),
    ('contains-any: "a, b", c', "a, b", "a"),
    ("icontains-any: a, b", "B", "c"),
    ("starts-with: Dear", "Dear you", "Oh Dear"),
    (r"regex: ^\d{4}$", "1931", "In 1931"),
    ("is-json", '{"a": 1}', "{a}"),
    ("contains-json", 'So: {"a": 1}.', "{a}"),
    ("python", "Answer: Python", "Answer: Rust"),
    ("Note: none", "Note: none", "Other"),
]


def test_promptfoos_common_assertions_are_run():
    rows = [{"query": f"Q{n}?", "__expected": x[0]} for n, x in enumerate(ASSERTIONS * 2)]
    replies = [each[1] for each in ASSERTIONS] + [each[2] for each in ASSERTIONS]
    count = len(ASSERTIONS)
    assert outcomes(saved(rows, "t.csv"), replies) == [True] * count + [False] * count


def test_every_promptfoo_column_counts_and_no_value_reaches_the_model():
    row = {"q": "City?", "__EXPECTED1": "icontains: paris", "__expected2": "llm-rubric: Polite."}
    model = ScriptedModel(["Rome.", "Paris.", "Reason: Curt.\nScore: 2\nVerdict: fail"])
    tasks, columns = saved([row | {"__suffix": "Be kind."}], "t.csv"), {"task": "q"}
    result = reflexnb.experiment(tasks, columns=columns, model=model, strategies="retry", trials=2)
    assert list(result.to_frame().solved) == [False]
    first, second, judged = (each.messages[-1].content for each in model.requests)
    assert first.startswith("City? Be kind.")
    assert "paris" not in second
    assert "Rubric: Polite." in judged


@pytest.mark.parametrize(
    ("row", "error"),
    [
        ({"__expected": "javascript: output.length < 9"}, "line 2: promptfoo's `javascript`"),
        ({"__expected": "similar(0.8): hello"}, "`similar` cannot be run"),
        ({"__expected": "file://check.py"}, "`file` cannot be run"),
        ({"__expected": "agent-rubric: Good."}, "`agent-rubric` cannot be run"),
        ({"__expected": "is-sql"}, "`is-sql` cannot be run"),
        ({"__expected": "regex: ("}, "cannot read that regex"),
        ({"__expected": ""}, "nothing could judge it"),
        ({"__expected": "a", "tone": "warm"}, "keeps its prompt elsewhere"),
    ],
)
def test_what_promptfoo_alone_can_do_is_named(row, error):
    with pytest.raises(ReflexionError, match=error):
        read(saved([{"q": "Hi?", **row}], "t.csv"))


HUMANEVAL_PLUS = {
    "prompt": 'def mean(xs):\n    """The mean, or 0."""\n',
    "entry_point": "mean",
    "canonical_solution": "    return sum(xs) / len(xs) if xs else 0.0\n",
    "test": "def check(candidate):\n    assert candidate([1, 3]) == 2\n",
    "contract": "",
    "base_input": [[[1, 3]]],
    "plus_input": [[[]], [[0.1, 0.2, 1e3]]],
    "atol": 0,
}
MBPP_PLUS = {
    "prompt": '"""\nWrite a function to count pairs.\nassert count([(1, 2)]) == {(1, 2): 1}\n"""\n',
    "entry_point": "count",
    "canonical_solution": "\ndef count(ps):\n  return {p: ps.count(p) for p in ps}\n",
    "assertion": "\nassert count([(1, 2)]) == {(1, 2): 1}\n",
    "base_input": [[[[1, 2]]]],
    "plus_input": [[[[1, 2], [1, 2]]]],
    "atol": 0,
}


def test_evalplus_scores_by_the_plus_inputs():
    records = [HUMANEVAL_PLUS] * 3 + [MBPP_PLUS] * 2
    tasks = saved([each | {"task_id": f"T/{n}"} for n, each in enumerate(records)])
    replies = [
        "def mean(xs):\n    return sum(xs) / len(xs)",
        "def mean(xs):\n    return sum(xs) / len(xs) if xs else 1.0",
        "def mean(xs):\n    n = len(xs) or 1\n    xs.append(1e-9)\n    return sum(xs) / n",
        "def count(ps):\n    return dict.fromkeys(ps, 1)",
        "import collections\ndef count(ps):\n    return dict(collections.Counter(ps))",
    ]
    assert outcomes(tasks, map(fenced, replies)) == [False, False, True, False, True]


OPENING = "import os\nfrom random import choice\nSIDES = ['heads', 'tails']\n"
SIGNATURE = "def task_func(path):\n"
BODY = "    open(path, 'w').write(choice(SIDES))\n    return os.path.getsize(path)"
BIGCODEBENCH = {
    "complete_prompt": f'{OPENING}{SIGNATURE}    """\n    >>> task_func("/")\n    5\n    """\n',
    "instruct_prompt": f"Toss a coin. Start with:\n```\n{OPENING}{SIGNATURE}```",
    "code_prompt": OPENING + SIGNATURE,
    "canonical_solution": BODY,
    "entry_point": "task_func",
    "test": """\
import unittest
from unittest.mock import patch
class TestCases(unittest.TestCase):
    def tearDown(self):
        os.remove("coin.txt")
    def test_size(self):
        self.assertEqual(task_func("coin.txt"), len(SIDES[0]))
    @patch(__name__ + ".choice", return_value="edge")
    def test_chance(self, _):
        self.assertEqual(task_func("coin.txt"), 4)
""",
}


@pytest.mark.parametrize("mode", ["", ":instruct"])
def test_bigcodebench_runs_its_unittest_classes_in_the_solutions_module(mode):
    tasks = saved([BIGCODEBENCH | {"task_id": f"BigCodeBench/{n}"} for n in range(3)])
    replies = [
        OPENING + SIGNATURE + BODY,
        SIGNATURE + BODY,
        SIGNATURE + BODY.replace("choice", "min"),
    ]
    assert outcomes(tasks + mode, map(fenced, replies)) == [True, True, False]


def test_unittest_classes_are_run_in_a_humaneval_record_too():
    record = {key: BIGCODEBENCH[key] for key in ("entry_point", "test")}
    tasks = [record | {"prompt": BIGCODEBENCH["complete_prompt"]}] * 3
    skips = "    import unittest\n    open(path, 'w').close()\n    raise unittest.SkipTest"
    replies = [SIGNATURE + BODY, SIGNATURE + "    return 5", SIGNATURE + skips]
    assert outcomes(tasks, map(fenced, replies)) == [True, False, False]


def test_a_package_that_bigcodebench_needs_is_named():
    with pytest.warns(UserWarning, match="not installed: no_such_package"):
        read([BIGCODEBENCH | {"test": "import no_such_package.part\n" + BIGCODEBENCH["test"]}])


def test_leading_zeros_count_only_in_a_sheet_of_your_own():
    rows = [{"ID": n, "Problem": f"Sum {n}?", "Answer": "025"} for n in range(3)]
    replies = ["Answer: 25", r"\boxed{025}", "Answer: 250"]
    assert outcomes(saved(rows, "t.csv"), replies) == [True, True, False]
    named = saved([{"question": "Sum?", "answer": "025"}], "aime2025.jsonl")
    assert outcomes(named, ["25"], columns={"task": "question", "expect": "answer"}) == [True]
    Path("own.csv").write_text("task,expect\nAgent?,007\nSum?,12\n")
    assert outcomes("own.csv", ["Answer: 7", "Answer: 12"]) == [False, True]
