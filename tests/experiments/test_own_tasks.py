import csv
import gzip
import io
import json
from pathlib import Path

import pandas
import polars
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reflexnb
from reflexnb import ReflexionError, ScriptedModel
from reflexnb.experiments.tasks.sources import load_tasks
from tests.support.experiments import arms

CHECKS = 'assert add(1, 2) == 3\nassert add("a", "b") == "ab"'
RECORDS = [
    {"task": "Bond's number; in three digits?", "expect": "007", "checks": ""},
    {"task": 'What does a "café" cost, in €?', "expect": "1.50", "checks": ""},
    {"task": "Write add(a, b).", "expect": "", "checks": CHECKS},
]
CLEAN = [(r["task"], r["checks"], (r["expect"],) if r["expect"] else None) for r in RECORDS]


def read(tasks, columns=None):
    cases = load_tasks(tasks, None, columns, judged=False).cases
    return [(case.text, case.checks, case.options.get("expect")) for case in cases]


def saved(content, name="tasks.csv", encoding="utf-8"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return name


def sheet(separator=",", header=("task", "expect", "checks"), above=(), between=(), **style):
    rows = [row for record in RECORDS for row in (record.values(), *between)]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **style).writerows([*above, header, *rows])
    return text.getvalue()


SHEETS = {
    "plain": sheet(lineterminator="\n"),
    "semicolons": sheet(";"),
    "tabs": sheet("\t"),
    "declared": "sep=;\r\n" + sheet(";"),
    "all quoted": sheet(quoting=csv.QUOTE_ALL),
    "header case": sheet(header=(" Task", "EXPECT ", "Checks")),
    "title": sheet(";", above=[("My tasks, March", "", ""), (), ("Task",)]),
    "blank rows": sheet(between=[(), ("", " ", "")]),
    "empty columns": sheet(header=("task", "expect", "checks", "", "")),
    "fenced": f"```csv\n{sheet()}```\n",
    "no-break spaces": sheet().replace(" ", "\xa0"),
    "old Mac": sheet().replace("\r\n", "\r"),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_sheet_reads_the_same_however_it_was_saved(encoding):
    found = {name: read(saved(text, encoding=encoding)) for name, text in SHEETS.items()}
    assert found == dict.fromkeys(SHEETS, CLEAN)


def test_every_container_reads_the_same():
    lines = "\r\n\r\n".join(map(json.dumps, RECORDS))
    sources = [
        RECORDS,
        iter(RECORDS),
        pandas.DataFrame(RECORDS).replace("", None),
        polars.DataFrame(RECORDS),
        saved(json.dumps(RECORDS, indent=2).replace('"1.50"', "1.50"), "a.json", "utf-16"),
        saved(json.dumps({"name": "mine", "tasks": RECORDS}), "b.json"),
        saved(lines.replace('"task"', '"Task"').replace(': ""', ": null"), "c.jsonl", "utf-8-sig"),
        Path(saved(gzip.compress(lines.encode()), "d.jsonl.gz")),
        saved(lines, "no-suffix"),
        saved(f"// Mine\n{lines}\n# The end", "e.jsonl"),
    ]
    assert [read(source) for source in sources] == [CLEAN] * len(sources)


WORDS = st.text("ab1 ,;\t\"'|é\n", min_size=1).map(str.strip).filter(lambda t: "\n" not in t and t)


@given(st.lists(st.tuples(WORDS, WORDS), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_whatever_a_cell_holds_comes_back(rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("task", "expect"), *rows])
    assert read(saved(text.getvalue())) == [(task, "", (expect,)) for task, expect in rows]


def test_other_names_can_be_mapped():
    mapped = {"task": "question", "expect": "Right answer"}
    text = "Question;task;Right Answer\nWhy?;ignored;Because\n"
    assert read(saved(text), mapped) == [("Why?", "", ("Because",))]


def test_numbers_from_a_frame_lose_no_meaning():
    frame = pandas.DataFrame({"task": ["A?", "B?", None], "expect": [7, 0, None]})
    assert read(frame) == [("A?", "", ("7",)), ("B?", "", ("0",))]


def test_007_is_not_7_and_a_curly_apostrophe_is_an_apostrophe():
    tasks = saved("task,expect\nA?,007\nB?,007\nC?,7\nD?,O\u2019Neil\n")
    model = ScriptedModel(["Answer: 007", "Answer: 7", "Answer: 7.0", "Answer: O'Neil"])
    result = reflexnb.experiment(tasks, model=model, strategies="one-attempt")
    assert list(result.to_frame().solved) == [True, False, True, True]


def test_tasks_written_as_cells_need_no_columns():
    model = ScriptedModel(["def double(x): return 2 * x"])
    found = arms(["Write double(x).\nassert double(2) == 4"], model=model, strategies="retry")
    assert found["retry"]["solved"] == 1


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "task,expect\nA?,1\nB, or C?,2\n", "t.csv, line 3: there are more cells"),
        ("t.csv", 'Title\ntask,expect\n"A\nB",1\n"C?,2\nD?,3\n', "line 5: .* quotes do not pair"),
        ("t.csv", "task,expect\nA?,1\nB?\n", "line 3: `B.` has no expect"),
        ("t.csv", "task,expect\nA?,1\n,2\n", "line 3: there is no task"),
        ("t.csv", "task,expect,Expect\nA?,1,2\n", "two columns are called `Expect`"),
        ("t.csv", "question;answer\nA?;1\n", "`task`.*question, answer.*task=NAME,expect=NAME"),
        ("t.csv", "question,checks\nA?,assert f()\n", r"--columns task=NAME\."),
        ("t.csv", "task,expected\nA?,1\n", "no column `expect`.*Did you mean expected"),
        ("t.csv", "id,task,expect\nx,A?,1\nx,B?,2\n", "line 3: the id `x` is also .*line 2"),
        ("t.csv", "task,expect\nA?,#NAME?\n", "line 2: `expect` holds the spreadsheet error"),
        ("t.csv", "task,expect,checks\nA?,1,assert f()\n", "line 2: .*Keep one"),
        ("t.csv", "task,checks\nWrite f.,assert f(1)\nWrite g.,g(1) == 2\n", "line 3: .*assert"),
        ("t.csv", "task,expect\n", "no tasks in t.csv"),
        ("t.csv", "", "no tasks in t.csv"),
        ("t.xlsx", b"PK\x03\x04\x14\x00", "Save the sheet as CSV"),
        ("t.jsonl", '{"task": "A?", "expect": 1}\n\n{"task": "B?", "exp', "line 3: .*not valid"),
        ("t.jsonl", '{"task": "A?", "expect": 1, "expect": 2}', "line 1: .*`expect` twice"),
        ("t.json", '[\n{"task": "A", "expect": 1},\n{"task": "B", "expect": {}}]', "line 3.*dict"),
        ("t.json", "[[1, 2]]", "line 1: a task is text, or a record"),
        ("t.jsonl.gz", gzip.compress(b"{}" * 99, mtime=0)[:-9], "cut short"),
    ],
)  # fmt: skip
def test_what_is_ambiguous_is_refused_with_its_line_before_any_call(name, content, message):
    model = ScriptedModel(["Answer: 1"] * 9)
    with pytest.raises(ReflexionError, match=message):
        reflexnb.experiment(saved(content, name), model=model)
    assert not model.requests


@pytest.mark.parametrize(
    ("tasks", "columns", "message"),
    [
        ("humanevl", None, "Did you mean humaneval"),
        ("household:esy", None, "Did you mean easy"),
        ({"task": "A?"}, None, "a name, a path, a list or a DataFrame"),
        (RECORDS, {"question": "task"}, "Did you mean task=question"),
        (RECORDS, {"expect": "answer"}, "no column `answer`"),
    ],
)
def test_a_wrong_source_names_the_fix(tasks, columns, message):
    with pytest.raises(ReflexionError, match=message):
        read(tasks, columns)
