from pathlib import Path

import openpyxl
import pytest

from reflexnb import ReflexionError
from reflexnb.cli.classroom.roster import Roster
from tests.support.hosted_class import ROSTER, keys, write_roster

KEYS = Path("class-keys.csv")


def read(path=ROSTER):
    told = []
    return Roster(path, told.append), told


@pytest.mark.parametrize(
    "data",
    [
        "name\nStudent 1\nE\u0301le\u0300ve 2\n".encode(),
        "Group B\r\n\r\nID; Name \r\n1;Student  1 \r\n;\r\n2;Élève 2\r\n".encode("utf-8-sig"),
        "NAME\temail\nStudent 1\ta\nÉlève 2\tb".encode("utf-16"),
        '[{"name": "Student 1"}, {"name": "Élève 2"}]'.encode(),
    ],
    ids=range(4),
)
def test_a_roster_as_people_save_it(data):
    ROSTER.write_bytes(data)
    roster, _ = read()
    assert list(keys()) == list(roster.names.values()) == ["Student 1", "Élève 2"]
    assert KEYS.stat().st_mode & 0o077 == 0


def test_a_workbook():
    book = openpyxl.Workbook()
    for row in (["Name", "Group"], ["Student 1", "B"], [1002, "B"]):
        book.active.append(row)
    book.save("class.xlsx")
    read(Path("class.xlsx"))
    assert list(keys()) == ["Student 1", "1002"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "lists no students"),
        ("name\n", "lists no students"),
        ("First,Last\nStudent,1\n", "needs a `name` column, but it begins with: First, Last"),
        ("name\nStudent 1\nstudent  1\n", "line 3: student 1 is there twice"),
        ("name,id\nStudent 1,1\n,2\n", "line 3 has no name"),
        ("name,Name\nStudent,1\n", "two `name` columns"),
        ("name\n1, Student\n", "Put double quotes"),
    ],
)
def test_a_bad_roster_names_the_fix_and_writes_no_keys(text, message):
    ROSTER.write_text(text)
    with pytest.raises(ReflexionError, match=message):
        read()
    assert not KEYS.exists()


def test_the_file_of_keys_is_not_taken_for_a_roster():
    write_roster(1)
    read()
    with pytest.raises(ReflexionError, match="Give the roster"):
        read(KEYS)


def test_a_name_is_never_a_formula_and_keeps_its_key():
    ROSTER.write_text("name\n=1+1\n@Student\n")
    read()
    first = keys()
    assert list(first) == ["'=1+1", "'@Student"]
    assert read()[0].student_with(first["'=1+1"]) == "=1+1"
    assert keys() == first


def test_edits_to_either_file_apply_at_once():
    write_roster(4)
    roster, _ = read()
    one, two, three, four = keys().values()
    KEYS.write_text(f"Name;Key;Sent\nSTUDENT 1;{one};yes\nStudent 2;;\nStudent 4;{four};\n")
    ROSTER.write_text("name\nStudent 1\nStudent 2\nStudent 3\nStudent 5\n")
    known = [roster.student_with(key) for key in (one, two, three, four, "")]
    assert known == ["student 1", None, None, None, None]
    assert [roster.student_with(keys()[f"Student {n}"]) for n in "35"] == ["student 3", "student 5"]
    assert f"{one},yes" in KEYS.read_text("utf-8")
    write_roster(4)  # A student who was removed by mistake has the same key again.
    assert roster.student_with(four) == "student 4"


@pytest.mark.parametrize("text", [None, "", "name,key\n", "name,key\nStudent 1,none\n"])
def test_a_keys_file_that_is_half_saved_or_broken_changes_nothing(text):
    write_roster(1)
    roster, told = read()
    [key] = keys().values()
    KEYS.unlink() if text is None else KEYS.write_text(text)
    assert roster.student_with(key) == "student 1"
    assert "stay as they were" in told[-1]
    with pytest.raises(ReflexionError):
        roster.set_key("student 1", has_key=False)
