"""Connections and relations that read more than the tables of their main database."""

import pickle
import sqlite3
from pathlib import Path

import duckdb
import pandas as pd
import pytest

from reflexnb import ReflexionError
from reflexnb.running.identity import KEYS
from reflexnb.running.released_keys import RELEASED_KEYS
from reflexnb.sandbox import databases
from tests.support.scripts import attempt, fenced, solve

SETUP = """
    create view from_csv as from 'sales.csv';
    copy from_csv to 'sales.parquet';
    create view "from ""parquet" as from 'sales*.parquet';
    create view a_view_of_a_view as select sum(n) as n from from_csv;
    create view over_a_variable as from frame;
    create temp table kept as select 5 as n, 'low'::enum('low', 'high') as level;
    create temp view over_kept as from kept;
    attach 'other.duckdb' as other;
    create table other.stock as select 6 as n;
    create view over_other as from other.stock;
    create schema archive;
    create view archive.old as from read_csv('sales.csv') where n > 3;
    create table own (n int primary key);
    create view joined as from own union all select n from from_csv;
    create temp macro twice(x) as 2 * x;
    create macro reread() as table from 'sales.csv';
    set variable least = 8;
"""
SOURCES = [
    *("from_csv", '"from ""parquet"', "a_view_of_a_view", "over_a_variable", "registered", "kept"),
    *("over_kept", "other.stock", "over_other", "archive.old", "shop.main.joined"),
    "(select twice(getvariable('least')), typeof(level) from kept)",
]


@pytest.fixture(autouse=True)
def sales():
    Path("sales.csv").write_text("city,n\nOslo,3\nLima,4\n")


@pytest.fixture
def con():
    with duckdb.connect() as connection:
        yield connection


def copy_of(connection):
    rebuild, arguments = pickle.loads(pickle.dumps(databases.snapshot(connection)))
    return rebuild(*arguments)


def key(value, keys=KEYS):
    return keys.of_cell("How many?", "", {}, {"db": value})


def test_a_copy_reads_all_that_the_connection_can_without_its_files():
    frame = pd.DataFrame({"n": [1, 2]})
    with duckdb.connect("shop.duckdb") as con:
        con.execute(SETUP)
        con.register("registered", frame)
        expected = {}
        for source in SOURCES:  # In a comprehension, DuckDB would not find `frame`.
            expected[source] = con.execute(f"from {source}").fetchall()
        rebuild, arguments = databases.snapshot(con)
        assert con.execute("select current_setting('python_scan_all_frames')").fetchone() == (
            False,
        )
    del frame
    for path in Path().glob("sales.*"):
        path.unlink()
    copy = copy_of(rebuild(*arguments))
    assert {source: copy.execute(f"from {source}").fetchall() for source in SOURCES} == expected
    copy.execute("insert into own values (10)")
    assert copy.execute("select sum(n) from joined").fetchone() == (17,)


@pytest.mark.parametrize("sandbox", ["auto", "off"])
def test_a_view_and_a_relation_over_a_csv_work_in_a_run(con, sandbox):
    con.execute("create view sales as from 'sales.csv'")
    variables = {"con": con, "rel": duckdb.sql("from 'sales.csv' where n > 3")}
    code = (
        "import duckdb\ntotal = con.execute('select sum(n) from sales').fetchone()[0]\n"
        "con.execute('drop view sales')\nbest = duckdb.sql('select city from rel')"
    )
    task = (
        "Compute `total` and `best` from {con} and {rel}.\n"
        "assert total == con.execute('select sum(n) from sales').fetchone()[0] == 7\n"
        "assert best.fetchall() == [('Lima',)]"
    )
    run = attempt(task, code, variables, sandbox=sandbox)
    assert run.solved, run.trials[0].verdict.feedback
    assert con.execute("select count(*) from sales").fetchone() == (2,)


def test_a_question_looks_at_a_view_and_leaves_its_inputs_unchanged(con):
    con.execute("create view sales as from 'sales.csv'; create table own as select 1")
    look = fenced("# look\nprint(con.sql('select max(city) from sales').fetchall())")
    code = fenced("con.sql('select sum(n) from sales').fetchall()[0][0] + len(rel.fetchall())")
    variables = {"con": con, "rel": con.sql("from 'sales.csv'")}
    task = "What is the total of n in {con}, plus the rows of {rel}?"
    run, prompts = solve(look, code, task=task, variables=variables, expect="9")
    assert run.value == 9
    assert "[('Oslo',)]" in prompts[1]
    assert "--update" not in run._repr_mimebundle_()["text/html"]


def test_a_broken_view_fails_only_when_it_is_read_and_says_why(con):
    con.execute("create view gone as from 'sales.csv'; create table fine as select 1")
    Path("sales.csv").unlink()
    copy = copy_of(con)
    assert copy.execute("from fine").fetchall() == [(1,)]
    with pytest.raises(duckdb.Error, match=r"No files found.*sales\.csv"):
        copy.execute("select count(*) from gone").fetchall()


def test_a_view_that_is_too_large_is_named(con, monkeypatch):
    con.execute("create view sales as from 'sales.csv'")
    monkeypatch.setattr("reflexnb.sandbox.sizes.MOST_DATABASE_BYTES", 200)
    with pytest.raises(ReflexionError, match=r"`db`.*the view sales.*would be over"):
        solve(task="Compute `total` from {db}.\nassert total == 7", variables={"db": con})


def test_a_key_changes_with_the_file_behind_a_view_and_not_otherwise(con):
    con.execute("create view sales as from 'sales.csv'; create table own as select 1")
    values = con, con.sql("from 'sales.csv'")
    before = list(map(key, values))
    assert list(map(key, values)) == before
    Path("sales.csv").write_text("city,n\nOslo,3\nLima,5\n")
    assert not set(map(key, values)) & set(before)


def test_release_0_1_0_has_the_same_key_for_a_view(con):
    con.execute("create view sales as from 'sales.csv'")
    con.register("registered", pd.DataFrame({"n": [1]}))
    con.execute("export database 'export' (format parquet)")  # That release digested these files.
    files = {path.name: path.read_bytes() for path in Path("export").iterdir()}
    assert key(con, RELEASED_KEYS) == key(files, RELEASED_KEYS)


def test_sqlite_keeps_its_attached_and_temporary_tables_and_its_foreign_keys():
    con = sqlite3.connect("shop.db")
    con.executescript("""
        pragma foreign_keys = on;
        create table city (name primary key); create table sale (city references city);
        attach 'other.db' as other; create table other.stock as select 6 as n;
        create temp table kept as select 5 as n;
        create temp view both_ as select n from kept union all select n from other.stock;
    """)
    copy, before = copy_of(copy_of(con)), key(con)
    assert copy.execute("select * from both_").fetchall() == [(5,), (6,)]
    with pytest.raises(sqlite3.IntegrityError):
        copy.execute("insert into sale values ('Oslo')")
    assert key(con, RELEASED_KEYS) == key(con.serialize(), RELEASED_KEYS)
    con.execute("update kept set n = 7")
    assert key(con) != before
    con.close()
    copy.close()
