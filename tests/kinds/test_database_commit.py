"""A change reaches a person's database whole or not at all."""

import sqlite3
from pathlib import Path

import duckdb
import pytest

from reflexnb.core.errors import TaskError
from reflexnb.kinds.parts import database_commit
from reflexnb.kinds.parts.database_commit import ChangedMeanwhile, commit, private_copy
from reflexnb.sandbox.changes.fingerprints import fingerprint

SHOP = """
create table item(id integer primary key, price integer check (price > 0));
create table sale(item integer references item(id));
create table note(text varchar);
create index by_price on item(price);
create view dear as select id from item where price > 15;
insert into item values (1, 10), (2, 20);
insert into sale values (1);
"""


def run(connection, script):
    getattr(connection, "executescript", connection.execute)(script)


def rows(connection, table="item"):
    return connection.execute(f"select * from {table} order by 1").fetchall()


def connect(where):
    connection = (duckdb if "duck" in where else sqlite3).connect(
        where if "." in where else ":memory:"
    )
    run(connection, "pragma journal_mode = wal;" * ("wal" in where) + SHOP)
    return connection


def changed(connection, script="insert into item values (3, 30)"):
    """The arguments of `commit` for a change."""
    new = private_copy(connection)
    expected = fingerprint(new)
    run(new, script)
    return "con", connection, expected, new


EVERY = pytest.mark.parametrize("where", ["sqlite", "a.db", "wal.db", "duck", "a.duckdb"])


@EVERY
def test_a_change_keeps_the_schema_and_can_be_taken_back(where):
    con = connect(where)
    *_, before, new = change = changed(con, "insert into item values (3, 30); drop table note")
    old = commit(*change)
    assert (rows(con, "dear"), rows(con, "sale")) == ([(2,), (3,)], [(1,)])
    assert fingerprint(private_copy(con)) == fingerprint(new)
    assert ("by_price",) in con.execute("select name from sqlite_master").fetchall()
    with pytest.raises(Exception, match="CHECK"):
        con.cursor().execute("insert into item values (4, 0)")
    if isinstance(con, sqlite3.Connection):
        con.rollback()
    commit("con", con, fingerprint(new), old)
    assert fingerprint(private_copy(con)) == before


@EVERY
def test_an_open_transaction_and_a_later_write_are_refused_and_kept(where):
    change = changed(con := connect(where))
    con.execute("begin")
    con.execute("insert into note values ('mine')")
    with pytest.raises(TaskError, match=r"transaction open.*con\.commit\(\)"):
        commit(*change)
    con.commit()
    with pytest.raises(ChangedMeanwhile):
        commit(*change)
    assert (len(rows(con)), rows(con, "note")) == (2, [("mine",)])


def test_a_read_only_database_is_refused():
    connect("a.db").close()
    connect("a.duckdb").close()
    for con in (
        sqlite3.connect("file:a.db?mode=ro", uri=True),
        duckdb.connect("a.duckdb", read_only=True),
    ):
        with pytest.raises(TaskError, match="read-only"):
            commit(*changed(con))


@pytest.mark.parametrize("where", ["a.db", "wal.db"])
def test_another_connection_s_last_moment_write_is_not_overwritten(where, monkeypatch):
    change, other = changed(con := connect(where)), sqlite3.connect(where)

    def then_write(value):
        run(other, "insert into note select zeroblob(9000)")
        return fingerprint(value)

    monkeypatch.setattr(database_commit, "fingerprint", then_write)
    with pytest.raises(ChangedMeanwhile):
        commit(*change)
    assert (len(rows(con)), len(rows(con, "note"))) == (2, 1)


def test_a_lock_or_an_unfinished_cursor_is_named():
    change, other = changed(con := connect("a.db")), sqlite3.connect("a.db")
    con.execute("pragma busy_timeout = 10")
    other.execute("begin immediate")
    with pytest.raises(TaskError, match="Let the other connection finish"):
        commit(*change)
    other.rollback()
    cursor = con.execute("select * from item")
    with pytest.raises(TaskError, match="A cursor still has rows"):
        commit(*change)
    cursor.close()
    commit(*change)
    assert len(rows(other)) == 3


def test_a_trigger_is_kept_and_fires_once():
    con = connect("sqlite")
    run(con, "create trigger t after insert on item begin insert into note values ('new'); end")
    commit(*changed(con))
    assert rows(con, "note") == [("new",)]
    con.execute("insert into item values (4, 40)")
    assert len(rows(con, "note")) == 2


def test_duckdb_keeps_sequences_generated_columns_schemas_and_comments():
    con = duckdb.connect()
    con.execute(
        "create schema s; create sequence ids; create type mood as enum ('sad', 'glad');"
        "create table s.t(id int default nextval('ids'), m mood, twice as (id * 2));"
        "insert into s.t(m) values ('sad'); comment on column s.t.m is 'it''s a mood'"
    )
    commit(*changed(con, "insert into s.t(m) values ('glad')"))
    con.execute("insert into s.t(m) values ('sad')")
    assert rows(con, "s.t") == [(1, "sad", 2), (2, "glad", 4), (3, "sad", 6)]
    comments = con.execute("select comment from duckdb_columns() where comment is not null")
    assert comments.fetchall() == [("it's a mood",)]


def test_a_duckdb_view_over_a_file_still_reads_the_file():
    con, prices = connect("duck"), Path("prices.csv")
    prices.write_text("a\n1\n")
    con.execute("create view listed as from 'prices.csv'")
    commit(*changed(con, "insert into item select 3, a from listed"))
    prices.write_text("a\n5\n")
    assert (rows(con)[-1], rows(con, "listed")) == ((3, 1), [(5,)])


def test_duckdb_rolls_back_if_a_statement_fails_midway():
    change = changed(con := connect("duck"), "delete from sale; create table extra(a int)")
    change[3].execute("create index taken on extra(a)")
    con.execute("create table taken_by(a int); create index taken on taken_by(a)")
    old = private_copy(con)
    old.execute("drop table taken_by")
    with pytest.raises(duckdb.Error, match="taken"):
        database_commit._commit_to_duckdb(con, old, change[3])
    assert rows(con, "sale") == [(1,)]
    assert len(con.execute("show databases").fetchall()) == 1
