import datetime
import gzip
import json
import sqlite3
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest

from reflexnb.core.secrets import Secrets
from reflexnb.reading.describe import describe
from reflexnb.reading.describe_file import describe_file

COLUMNS = {
    "city": ["Oslo", "Lima", "Oslo"],
    "sold": ["5,350,380", "?", "12"],
    "age": [1.5, None, 3],
}
FACTS = ("'Oslo', 'Lima'", "numbers stored as text, like '5,350,380'", "also '?'", "1 null")


def text_of(value, prose=""):
    return describe(value, Secrets(), prose).text


def file_text(path, prose=""):
    return describe_file(path, Secrets(), prose, 1500).text


def filled(connection):
    connection.execute("create table sales (city text, sold text, age double)")
    connection.executemany(
        "insert into sales values (?, ?, ?)", list(zip(*COLUMNS.values(), strict=True))
    )
    connection.commit()
    return connection


@pytest.mark.parametrize(
    ("cells", "line"),
    [
        ([1, 2, 3, 4, 9], "1 to 9"),
        ([0, 1, 1], "0, 1"),
        ([1.5, None, None], "1.5; 2 null"),
        ([None, None], "all null"),
        (["b", "a", "a"], "'a', 'b'"),
        (["Oslo", "Oslo", "Oslo "], "'Oslo', 'Oslo '; note the stray spaces"),
        (["Oslo", "oslo", "Lima"], "3 distinct, like 'Oslo'; mixed case as in 'Oslo', 'oslo'"),
        ([1, "one", None], "mixed types: number like 1, str like 'one'; 1 null"),
        (["12", "$1,200.50", "n/a"], "numbers stored as text, like '$1,200.50', '12'; also 'n/a'"),
        (["01/02/2024", "25/02/2024"], "dates stored as text, like '25/02/2024'"),
        ([3, 4, 5, 6, -999], "-999 to 6; -999 may mean missing"),
        (pd.to_datetime(["2024-03-01", None, "2024-01-01"]), "2024-01-01 to 2024-03-01; 1 null"),
        (pd.array([True, None, False]), "False, True; 1 null"),
        ([[1, 2], [3]], "like [1, 2]"),
    ],
)
def test_a_column_is_summed_up(cells, line):
    assert text_of(pd.DataFrame({"x": cells})).splitlines()[1].partition("): ")[2] == line


@pytest.mark.parametrize(
    "make",
    [
        pd.DataFrame,
        pl.DataFrame,
        pl.LazyFrame,
        lambda columns: pd.DataFrame(columns).to_records(index=False),
        lambda _: filled(sqlite3.connect(":memory:")),
        lambda _: filled(duckdb.connect()),
    ],
    ids=["pandas", "polars", "lazy", "numpy", "sqlite", "duckdb"],
)
def test_every_library_tells_the_same_facts(make):
    text = text_of(make(COLUMNS))
    assert [fact for fact in FACTS if fact not in text] == []


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("t.csv", lambda frame, path: frame.write_csv(path)),
        ("t.CSV", lambda frame, path: frame.write_csv(path, separator=";", include_bom=True)),
        ("t.tsv", lambda frame, path: frame.write_csv(path, separator="\t")),
        ("t.csv.gz", lambda f, path: Path(path).write_bytes(gzip.compress(f.write_csv().encode()))),
        ("t.json", lambda frame, path: frame.write_json(path)),
        ("t.json", lambda frame, path: frame.write_ndjson(path)),
        ("t.jsonl", lambda frame, path: frame.write_ndjson(path)),
        ("t.parquet", lambda frame, path: frame.write_parquet(path)),
        ("t.feather", lambda frame, path: frame.write_ipc(path)),
        ("t.xlsx", lambda _, path: pd.DataFrame(COLUMNS).to_excel(path, index=False)),
        ("t.db", lambda _, path: filled(sqlite3.connect(path)).close()),
        ("t.db", lambda _, path: filled(duckdb.connect(path)).close()),
    ],
)
def test_every_format_tells_the_same_facts(name, write):
    write(pl.DataFrame(COLUMNS), name)
    before = Path(name).read_bytes()
    text = file_text(name)
    assert [fact for fact in FACTS if fact not in text] == []
    assert Path(name).read_bytes() == before


def test_a_csv_file_says_how_to_read_it():
    rows = "Ventes 2024\r\n\r\nville;année;prix\r\nOrléans;2024;1,5\r\nSète;2024;2,5\r\n;;\r\n"
    Path("t.csv").write_bytes(rows.encode("cp1252"))
    text = file_text("t.csv")
    facts = ("separator ';'", "'cp1252'", "header in line 3", "2 rows", "'année'", "like '1,5'")
    assert [fact for fact in facts if fact not in text] == []
    Path("t.csv").write_text("1,2\n3,4\n")
    assert "no header" in file_text("t.csv")
    Path("t.csv").write_text("city,n\nOslo,1\n  \nLima,2\nTotal,3\n")
    assert all(part in file_text("t.csv") for part in ("3 rows", "last row is a total"))


def test_only_the_beginning_of_a_big_file_is_read():
    Path("t.csv").write_text("n,word\n" + "1,early\n" * 100_000 + "2,late\n" * 100_000)
    text = file_text("t.csv")
    assert "the first" in text
    assert "late" not in text


@pytest.mark.parametrize("name", ["t.parquet", "t.xlsx", "t.json", "t.db", "t.npy", "t.csv.gz"])
def test_a_damaged_file_is_reported(name):
    Path(name).write_text("not what its name says, " * 10)
    assert "could not be read" in describe_file(name, Secrets(), "", 1500).left_out


def test_sheets_keys_and_arrays():
    with pd.ExcelWriter("t.xlsx") as book:
        for name in "abcdef":
            pd.DataFrame({f"in_{name}": [1]}).to_excel(book, sheet_name=f"{name}1", index=False)
    text = file_text("t.xlsx", "Sum sheet f1.")
    assert all(part in text for part in ("'e1', 'f1'", "'in_f'", "2 sheets left out"))
    Path("t.json").write_text(json.dumps({"rows": list(range(900)), "last": 1}))
    assert "keys ['rows', 'last']" in file_text("t.json")
    np.save("t.npy", np.array([[1, np.nan], [3, 4]]))
    assert all(part in file_text("t.npy") for part in ("(2, 2)", "1 NaN"))


def test_an_index_is_shown_only_if_it_means_something():
    frame = pd.DataFrame({"day": [datetime.date(2024, 1, 2)], "city": ["Oslo"], " n": [1]})
    assert "Index" not in text_of(frame)
    assert "Stray spaces are part of names such as ' n'" in text_of(frame)
    text = text_of(frame.set_index(["day", "city"]))
    assert all(part in text for part in ("Index 'day'", "Index 'city'", "2024-01-02, 'Oslo': 1"))


def test_a_long_table_is_sampled_the_same_way_each_time():
    frame = pd.DataFrame({"side": ["left", "right"] * 100_000, "n": [1, None] * 100_000})
    text = text_of(frame)
    assert all(part in text for part in ("sample of 10,000 rows", "'left'", "'right'", "% null"))
    assert text == text_of(frame.copy())


def test_a_wide_table_puts_the_columns_of_the_task_first():
    frame = pd.DataFrame(np.ones((3, 400))).add_prefix("gene_")
    text = text_of(frame, "What is the mean of Gene 321?")
    assert all(part in text for part in ("'gene_321' (float64): 1", "the last is 'gene_399'"))
    assert len(text) < 2000
    forty = text_of(pd.DataFrame(np.random.default_rng(0).random((9, 40))).add_prefix("gene_"))
    assert all(f"'gene_{n}'" in forty for n in range(40))


def test_a_query_that_would_take_long_is_not_run():
    ran = []
    query = pl.LazyFrame({"n": [1]}).map_batches(lambda frame: ran.append(1) or frame)
    assert "'n' (Int64)" in text_of(query)
    assert not ran


def test_a_database_shows_counts_keys_and_broken_views():
    connection = sqlite3.connect(":memory:")
    connection.row_factory = lambda cursor, row: {"row": row}
    connection.executescript(
        'create table "a b" (id integer primary key); create table c (a references "a b"(id));'
        "create view broken as select * from gone"
    )
    connection.executemany('insert into "a b" values (?)', [(n,) for n in range(2500)])
    facts = ("'a b' has 2,500 rows", "primary key", 'references "a b"', "'broken' cannot be read")
    assert [fact for fact in facts if fact not in text_of(connection)] == []


@pytest.mark.parametrize("column", ["password", "API Key", "passwordHash", "accessToken"])
def test_a_secret_column_is_never_shown(column):
    columns = {"user": ["ann", "bob"], column: ["hunter", "swordfish"]}
    pl.DataFrame(columns).write_csv("t.csv")
    frame, connection = pd.DataFrame(columns), sqlite3.connect(":memory:")
    frame.to_sql("users", connection)
    values = (frame, frame[column], frame.set_index(column), frame.iloc[0], [frame], connection)
    for text in (*map(text_of, values), text_of(pl.DataFrame(columns)), file_text("t.csv")):
        assert "hunter" not in text
        assert "swordfish" not in text


def test_real_tables_are_described_briefly(data):
    paths = sorted((data / "dabench" / "da-dev-tables").glob("*.csv"))
    found = {path.name: describe(pd.read_csv(path), Secrets()) for path in paths}
    assert all(len(each.text) < 1800 and not each.left_out for each in found.values())
    assert len(found["titanic.csv"].text) < 800
    assert "'Age' (float64): 0.42 to 80; 177 null" in found["titanic.csv"].text
    assert "'5,350,380'" in found["bitconnect_price.csv"].text
