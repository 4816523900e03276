"""Task files as spreadsheets, pandas and people write them."""

import datetime
import json
import zipfile
from pathlib import Path

import numpy
import openpyxl
import pandas
import pytest

import reflexnb
from reflexnb import ReflexionError, ScriptedModel
from reflexnb.cli.main import main
from reflexnb.experiments.tasks.sources import load_tasks

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

ROWS = [['"Hello" in French?', "Bonjour"], ["Bond's number?", "007"], ["2*3*4, or _x_?", "24"]]
FRAME = pandas.DataFrame(ROWS, columns=["task", "expect"])
CLEAN = [(task, (expect,)) for task, expect in ROWS]


def cases(tasks):
    return load_tasks(tasks, None, None, judged=False).cases


def read(tasks):
    return [(case.text, case.answers) for case in cases(tasks)]


def saved(text, name="t.csv"):
    Path(name).write_text(text, "utf-8")
    return name


def workbook(change=lambda sheet: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    change(sheet)
    book.save("t.xlsx")
    return "t.xlsx"


def one_cell(value, style="General"):
    def set_style(sheet):
        sheet["B2"].number_format = style

    return workbook(set_style, Quiz=[["task", "expect"], ["Q?", value]])


@pytest.mark.parametrize("orient", [None, "records", "index", "columns", "split", "table"])
def test_each_orient_of_pandas_json(orient):
    assert read(saved(FRAME.to_json(orient=orient), "t.json")) == CLEAN


def test_json_of_columns_or_of_rows_under_a_header():
    assert read(saved(json.dumps(FRAME.to_dict("list")), "t.json")) == CLEAN
    assert read(saved(json.dumps([["task", "expect"], *ROWS]), "t.json")) == CLEAN


def test_colour_codes_are_no_part_of_an_answer():
    assert read(saved("task,expect\nA?,\x1b[32mParis\x1b[0m\n")) == [("A?", ("Paris",))]


def test_the_index_that_pandas_writes_is_no_column():
    FRAME.to_csv("t.csv")
    FRAME.to_excel("t.xlsx")
    assert read("t.csv") == read("t.xlsx") == CLEAN


def test_a_tsv_with_no_quoting():
    rows = [*ROWS, ['"Tis the season', 'a 5" nail']]
    text = "\n".join("\t".join(row) for row in [["task", "expect"], *rows])
    assert read(saved(text, "t.tsv")) == [(task, (expect,)) for task, expect in rows]


@pytest.mark.parametrize("name", ["t.md", "t.txt", "t.csv"])
def test_a_markdown_table(name):
    body = "".join(f"| {task} | **{expect}** |\n" for task, expect in ROWS)
    text = f"# Quiz\n\nA task, or two:\n| **Task** | expect |\n|:--|--:|\n{body}\nThe end.\n"
    assert read(saved(text, name)) == CLEAN


def test_code_in_a_markdown_table():
    text = "task | checks\n--- | ---\nWrite `f`. | `assert f(1 \\| 2)`<br>`assert f(4)`\n"
    [case] = cases(saved(text, "t.md"))
    assert (case.text, case.checks) == ("Write `f`.", "assert f(1 | 2)\nassert f(4)")


def test_a_workbook_with_a_title_gaps_and_other_sheets():
    def merge_title(sheet):
        sheet.merge_cells("A1:C1")
        sheet["Z900000"].number_format = "0.00"

    rows = [
        ["My tasks"],
        [],
        [None, "Task", "Expect"],
        *(x for r in ROWS for x in ([None, *r], [])),
    ]
    path = workbook(merge_title, Notes=[["Task"], ["Mark these"]], Empty=[], Quiz=rows)
    with pytest.warns(UserWarning, match=r"only the sheet Quiz was read.*: Notes\."):
        assert read(path) == CLEAN


def test_tasks_on_two_sheets_are_refused_until_one_is_hidden():
    sheets = {"New": [["task", "expect"], *ROWS], "Old": [["task", "expect"], ["A?", 1]]}
    with pytest.raises(ReflexionError, match="several sheets: New, Old"):
        read(workbook(**sheets))
    assert read(workbook(lambda sheet: setattr(sheet, "sheet_state", "hidden"), **sheets)) == CLEAN


@pytest.mark.parametrize(
    ("value", "style", "text"),
    [
        (0, "General", "0"),
        (7.0, "0.00", "7"),
        (1.1 + 2.2, "General", "3.3"),
        (3.14159, "0.00", "3.14159"),
        (7, "000", "007"),
        (0.07, "0%", "7%"),
        (False, "General", "False"),
        (datetime.date(2024, 3, 1), "mm-dd-yy", "2024-03-01"),
        (datetime.time(9, 30), "h:mm", "09:30"),
        ("a_x000D_\nb", "@", "a\nb"),
    ],
)
def test_a_cell_of_a_workbook(value, style, text):
    assert read(one_cell(value, style)) == [("Q?", (text,))]


@pytest.mark.parametrize(
    ("value", "style", "message"),
    [
        ("=6*7", "General", "is a formula whose result is not stored"),
        ("#DIV/0!", "General", "holds the spreadsheet error #DIV/0!"),
        (datetime.date(2024, 1, 2), "d-mmm", "holds the date 2024-01-02.*1/2"),
    ],
)
def test_a_cell_with_no_usable_value_is_named(value, style, message):
    with pytest.raises(ReflexionError, match=f"t.xlsx, sheet Quiz, row 2: `expect` {message}"):
        read(one_cell(value, style))


def test_a_formula_gives_its_stored_result():
    with zipfile.ZipFile(one_cell("=6*7")) as old, zipfile.ZipFile("saved.xlsx", "w") as new:
        for name in old.namelist():
            part = old.read(name).replace(b"<v />", b"<v></v>").replace(b"<v/>", b"<v></v>")
            new.writestr(name, part.replace(b"<v></v>", b"<v>42</v>"))
    assert read("saved.xlsx") == [("Q?", ("42",))]


def test_a_bad_cell_in_an_unread_column_does_no_harm():
    with pytest.warns(UserWarning, match="not read.*`score`"):
        assert len(read(workbook(Q=[["task", "expect", "score"], ["Q?", 1, "=1/0"]]))) == 1


def test_a_merged_cell_is_not_taken_for_a_blank():
    rows = [["task", "checks", "hidden_checks"], *[["Write f.", "assert f", "assert f(1)"]] * 2]
    with pytest.raises(ReflexionError, match="row 3: `hidden_checks` is merged"):
        read(workbook(lambda sheet: sheet.merge_cells("C2:C3"), Quiz=rows))


@pytest.mark.parametrize("kind", [list, tuple, numpy.array])
def test_a_list_of_answers_that_pandas_wrote(kind):
    answers = kind(["Paris", "l'Isle, Paname"])
    pandas.DataFrame({"task": ["A?", "B?", "C?"], "expect": [answers] * 3}).to_csv("t.csv")
    model = ScriptedModel(["Answer: Paris", "Answer: l'Isle, Paname", "Answer: Rome"])
    with pytest.warns(UserWarning, match="line 2: .*each of its items passes"):
        result = reflexnb.experiment("t.csv", model=model, strategies="one-attempt")
    assert list(result.to_frame().solved) == [True, True, False]


def test_a_list_of_numbers_or_a_json_string_is_one_answer():
    with pytest.warns(UserWarning, match="only the whole list passes"):
        assert read(saved('task,expect\nSort.,"[1, 2]"')) == [("Sort.", ("[1, 2]",))]
    assert read([{"task": "Split.", "expect": "['a', 'b']"}]) == [("Split.", ("['a', 'b']",))]


@pytest.mark.parametrize("name", ["hidden_check", "Hidden Checks", "HiddenChecks", "hidden-check"])
def test_lists_of_checks_under_any_spelling(name):
    checks = ["assert f('a')", 'assert f("b")']
    pandas.DataFrame([{"task": "Write f.", "checks": [], name: checks}]).to_csv("t.csv")
    [case] = cases("t.csv")
    assert (case.checks, case.hidden_checks) == ("", "\n".join(checks))


@pytest.mark.parametrize(
    ("name", "hint"),
    [("hiden_checks", "hidden_checks=hiden_checks"), ("hidden tests", "is `hidden_checks`"),
     ("context", "that are read are task")],
)  # fmt: skip
def test_a_column_that_is_not_read_is_named(name, hint):
    with pytest.warns(UserWarning, match=f"t.csv: .*not read.*`{name}`.*{hint}"):
        cases(saved(f"task,checks,{name},blank\nWrite f.,assert f,assert f(1),\n"))


def test_the_command_prints_a_warning_as_one_line(capsys, recwarn):
    assert main(["experiment", saved("id,task,expect,notes\nsame,A?,1,x\nsame,B?,2,y\n")]) == 2
    assert "reflexnb: warning: t.csv: these columns are not read" in capsys.readouterr().err


@pytest.mark.parametrize("expect", ["B", "(b)", "Copper"])
@pytest.mark.parametrize("choices", [["tin", "copper"], "['tin' 'copper']"])
def test_choices_are_shown_with_letters(choices, expect):
    found = read([{"task": "Which is red?", "choices": choices, "expect": expect}])
    assert found == [("Which is red?\n(A) tin\n(B) copper", ("B", "copper"))]


def test_choices_that_are_numbers_stay_as_typed():
    found = read(saved('task,choices,expect\nCost?,"[1.50, 2.50]",2.50'))
    assert found == [("Cost?\n(A) 1.50\n(B) 2.50", ("B", "2.50"))]


def test_choices_that_the_task_lists_are_not_repeated():
    record = {"task": "Red: tin or copper?", "choices": ["tin", "copper"], "expect": "copper"}
    assert read([record]) == [("Red: tin or copper?", ("copper",))]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.csv", "task,choices,expect\nQ?,['a' 'b'],1\n", "line 2: .*from 0 or from 1"),
        ("t.md", "|task|expect|\n|-|-|\n|a|b|c|\n", r"line 3: .*more cells.*\\\|"),
        ("t.md", "|task|expect|\n|-|-|\n|a|b|\n\n|c|d|\n", "line 5: this row is not part"),
        ("t.md", "|task|expect|\n|-|\n|a|b|\n", "as many columns as the header"),
        ("t.md", "|Q|A|\n|-|-|\n|a|b|\n", "no column `task`.*Q, A"),
        ("t.json", '{"task": ["a", "b"], "expect": [1]}', "task has 2, expect has 1"),
        ("t.json", '{"Q": {"0": "a"}, "A": {"0": "b"}}', "no column `task`.*Q, A"),
        ("t.json", FRAME.to_json(orient="values"), 'orient="records"'),
        ("t.tsv", 'task\texpect\n"A\nB"?\t1\n', "line 2: .*quotes do not pair"),
    ],
)
def test_what_is_ambiguous_is_refused(name, text, message):
    with pytest.raises(ReflexionError, match=message):
        read(saved(text, name))
