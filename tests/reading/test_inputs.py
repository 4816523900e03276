import json
import os
import sqlite3
import sys
import threading
from pathlib import Path
from statistics import mean

import numpy as np
import pandas as pd
import polars as pl
import pytest

from reflexnb import ReflexionError
from reflexnb.core.secrets import Secrets
from reflexnb.reading.history import History
from reflexnb.reading.inputs import find_inputs
from reflexnb.reading.repair import read_repair
from reflexnb.reading.task import read_task
from tests.support.scripts import fenced, notebook, solve

FRAME = pd.DataFrame({"city": ["Oslo", "Lima"], "unit_price": [1, 2]})


def tidy(text):
    return text.strip()


class Money:
    pass


VARIABLES = {
    "df": FRAME, "lazy": pl.LazyFrame({"n": [1]}), "a": np.ones(2), "A": np.eye(2), "rate": 3,
    "tidy": tidy, "Money": Money, "mean": mean, "json": json, "DataFrame": pd.DataFrame,
    "config": {"name": "x", "other": "never sent"},
}  # fmt: skip


def find(prose, variables=VARIABLES, **settings):
    return find_inputs(prose, variables, Secrets(), **settings)


def told(found):
    return {each.name: each.description for each in found.described}


def read(text, **variables):
    return read_task(text, variables=variables, secrets=Secrets())


@pytest.fixture
def helpers(monkeypatch):
    Path("my_helpers.py").write_text("def triple(x):\n    return 3 * x\n")
    monkeypatch.syspath_prepend(os.getcwd())
    yield __import__("my_helpers")
    del sys.modules["my_helpers"]


@pytest.mark.parametrize(
    ("prose", "names"),
    [
        ("What is the mean rate in df, as json or a DataFrame?", ["df"]),
        ("Use `rate`, {json} and `mean(xs)`.", ["json", "rate", "mean"]),
        ("Count lazy, with tidy, as Money.", ["lazy", "tidy", "Money"]),
        ("A plot is a good start.", []),
        ("Sort a in place.", ["a"]),
        ("Multiply A elementwise by a.", ["A", "a"]),
        ("A is singular, or is it?", ["A"]),
        ("计算df的平均值", ["df"]),
        ("Return {} or {{rate}} or ${rate} or x.df", []),
    ],
)
def test_which_words_are_inputs(prose, names):
    assert list(find(prose).values) == names


def test_data_and_explicit_names_are_marked():
    Path("sales.csv").write_text("n\n1\n")
    variables = VARIABLES | {"con": sqlite3.connect(":memory:")}
    found = find("Join con, {df.city}, `rate` and sales.csv with tidy.", variables)
    assert found.data == ("df.city", "con", "sales.csv")
    assert found.explicit == {"df", "df.city", "rate"}
    assert list(find("Clean df with tidy.", exclude=["df"]).values) == ["tidy"]


def test_a_bare_word_for_a_closed_connection_does_not_stop_a_question():
    (con := sqlite3.connect(":memory:")).close()
    assert "closed database" in find("Name a pro and a con.", {"con": con}).notes[0]
    assert solve("A", task="Name a con.", variables={"con": con}, expect="A")[0].solved


def test_a_part_is_described_without_the_rest():
    found = find("Greet {config['name']}.")
    assert told(found) == {"config['name']": "a str: 'x'"}
    assert found.values == {"config": VARIABLES["config"]}


def test_an_array_that_was_taken_for_the_article_is_pointed_out():
    assert "write {a}" in find("Is a sorted?").notes[0]
    assert find("Write a function.").notes == ()
    task = read("Compute `total`, the sum of a squared.\nassert total == a @ a", a=np.ones(2)).task
    assert [each.name for each in task.inputs] == ["a"]


@pytest.mark.parametrize(
    ("prose", "paths"),
    [
        ("How long is df.csv?", ["df.csv"]),
        ("Sum last year df.csv, please.", ["last year df.csv"]),
        ("Read {data/q1.csv} and (./df.csv).", ["data/q1.csv", "./df.csv"]),
        ("读取df.csv中的数据", ["df.csv"]),
        ("Explain the Makefile.", ["Makefile"]),
        ("Clean the data, and split it on `.` or `/`.", []),
        ("Stack `data`.", ["data/"]),
        ("Stack data/*.csv.", ["data/q1.csv", "data/q2.csv"]),
        ("Read missing.csv.", []),
        ("Make some rows and save them as df.csv.", []),
    ],
)
def test_which_files_are_inputs(prose, paths):
    Path("data").mkdir()
    for path in ("df.csv", "last year df.csv", "data/q1.csv", "data/q2.csv", "Makefile"):
        Path(path).write_text("n\n1\n")
    assert find(prose, {}).files == {path: os.path.realpath(path) for path in paths}


def test_a_variable_is_not_named_by_a_files_name():
    Path("df.csv").write_text("n\n1\n")
    assert list(told(find("Read `df.csv`."))) == ["df.csv"]
    # With checks it is, because stored solutions that use it are judged again.
    assert list(read("Compute `n` from df.csv.\nassert n", df=FRAME).inputs) == ["df"]


def test_a_variable_that_holds_a_path_brings_its_file():
    Path("sales.csv").write_text("amount\n1\n")
    found = find("Sum {path}.", {"path": Path("sales.csv")})
    assert (list(found.files), found.data) == (["sales.csv"], ("path",))
    assert "'amount'" in told(found)["path"]


def test_files_that_hold_keys_are_never_inputs():
    Path("data").mkdir()
    for path in (".env", "credentials.json", "data/secrets.csv", "data/q1.csv"):
        Path(path).write_text("n\n1\n")
    Path("innocent.txt").symlink_to(".env")
    found = find("Read `.env`, credentials.json, innocent.txt and data/.")
    assert list(found.files) == ["data/"]
    assert "secrets" not in told(found)["data/"]
    assert sum("often hold keys" in note for note in found.notes) == 3


def test_a_local_module_is_shown_and_an_installed_one_is_named(helpers):
    found = told(find("Use `np` and helpers.triple.", {"helpers": helpers, "np": np}))
    assert found == {
        "np": "a module numpy",
        "helpers": "a module:\ndef triple(x):\n    return 3 * x",
    }
    assert "3 * x" in told(find("Use `my_helpers`.", {}))["my_helpers.py"]


def test_only_the_named_items_of_the_history_are_used():
    history = {"In": History(["", "x = 1", "y = 2"]), "Out": History({1: "one", 2: FRAME})}
    found = find("In short, explain {In[1]} and `Out[2]`, not {In}, `Out` or Out[1].", history)
    assert list(told(found)) == ["In[1]", "Out[2]"]
    assert found.values["In"] == {1: "x = 1"}
    assert list(found.values["Out"]) == [2]
    with pytest.raises(ReflexionError, match=r"There is no Out\[7\]"):
        find("Explain {Out[7]}.", history)


@pytest.mark.parametrize(
    ("value", "mark", "note"),
    [
        ("x" * 6000, "[… 4,500 characters clipped]", "first 1,500 of its 6,000 characters"),
        (list(range(500)), "19, ...]", "beginning of its 500 items"),
        (pd.DataFrame(np.ones((2, 900))), "more columns left out", "of its 900 columns"),
    ],
    ids=["text", "list", "table"],
)
def test_clipping_is_marked_for_the_model_and_the_person(value, mark, note):
    reading = read("Compute `n` from {value}.\nassert n", value=value)
    assert mark in reading.task.inputs[0].description
    assert note in reading.notes[0]


def test_a_question_gets_a_long_text_whole_and_is_told_of_a_longer_one():
    _, [sent] = solve("A.", task="Sum up {t}.", variables={"t": "word " * 1200}, expect="A")
    assert "word " * 1199 in sent
    found = find("Sum up {t}.", {"t": "x" * 30_000}, longest_text=20_000)
    assert "20,000 of its 30,000 characters" in found.notes[0]


def test_a_table_whose_columns_are_named_is_suggested_and_not_sent():
    found = find("What is the highest unit price?")
    assert found.described == ()
    assert "write {df}" in found.notes[0]
    assert find("What is the highest unit price in df?").notes == ()
    assert read("Write f(city).\nassert f(1)", df=FRAME).notes == ()


def test_a_solution_can_use_a_function_a_module_and_a_file(helpers):
    Path("n.csv").write_text("n\n7\n")
    variables = notebook("def inc(x):\n    return x + 1") | {"helpers": helpers}
    code = "total = inc(helpers.triple(int(open('n.csv').read().split()[1])))"
    task = "Compute `total` from n.csv with `helpers` and inc.\nassert total == 22"
    run, [sent] = solve(fenced(code), task=task, variables=variables, trials=1)
    assert run.solved
    assert all(part in sent for part in ("3 * x", "a CSV file", "inc"))


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        ("Write fast(x), like slow.\nassert fast(1) == slow(1)", "the checks use it"),
        (
            "Write fast(x), like slow.\nassert fast(1)\nassert fast(2) == slow(2)  # hidden",
            "use it",
        ),
        ("Write fast(x), like slow.\nassert check(fast(1))", "the checks use it"),
        ("Write fast(x) for peek.\nassert fast(1) == expected", "it uses `expected`"),
        ("Write fast(x), for report.\nassert fast(1)", "`fast`, which is to be made"),
        ("Write fast(x), as in Pool.\nassert fast(1)", "cannot be copied"),
    ],
)
def test_a_bare_word_hands_over_nothing_of_the_checks(cell, reason):
    source = (
        "expected = 1\ndef slow(x): return x\ndef check(y): return y == slow(1)\n"
        "def peek(): return expected\ndef report(): return fast(1)\nclass Pool: lock = lock"
    )
    reading = read(cell, **notebook(source, lock=threading.Lock()))
    assert (reading.task.targets, reading.inputs) == (("fast",), {})
    assert reason in reading.notes[0]


def test_the_function_to_be_rewritten_is_no_input():
    reading = read("Make tidy faster.\nassert tidy(' a') == 'a'", tidy=tidy)
    assert (reading.task.targets, reading.inputs, reading.notes) == (("tidy",), {}, ())


def test_a_repair_is_shown_the_file_that_the_cell_reads():
    Path("sales.csv").write_text("amount;city\n1;Oslo\n")
    cell = 'total = pd.read_csv("sales.csv")["amount"].sum()  # as for df\nf"{pd.nope}"'
    reading = read_repair(cell, "KeyError", {"pd": pd, "df": FRAME}, Secrets(), {})
    assert list(told(reading.found)) == ["pd", "sales.csv"]
    assert "separator ';'" in told(reading.found)["sales.csv"]


@pytest.mark.parametrize("named", ["notes/a.txt", "notes/", "notes/*.txt"])
def test_a_run_is_replayed_until_the_named_files_content_changes(named, tmp_path, monkeypatch):
    def calls():
        return len(solve("A.", task=f"Sum up {named}", expect="A", replay=True)[1])

    Path("here/notes").mkdir(parents=True)
    monkeypatch.chdir("here")
    Path("notes/a.txt").write_text("one")
    assert calls() == 1
    monkeypatch.chdir(Path.cwd().rename(tmp_path / "elsewhere"))
    os.utime("notes/a.txt", (0, 0))
    assert calls() == 0
    Path("notes/a.txt").write_text("two")
    os.utime("notes/a.txt", (0, 0))
    assert calls() == 1
