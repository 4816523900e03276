import base64
import sqlite3

import duckdb
import pytest

from reflexnb import ReflexionError
from tests.support.scripts import attempt, fenced, solve

CELL = """Compute `total` from {db}.
assert total == 7
assert db.execute('select count(*) from sales').fetchone()[0] == 2"""
CODE = (
    "total = db.execute('select sum(n) from sales').fetchone()[0]\ndb.execute('drop table sales')"
)


def with_a_log():
    connection = sqlite3.connect("shop.db")
    connection.execute("pragma journal_mode=wal")
    return connection


@pytest.fixture(params=[lambda: sqlite3.connect(":memory:"), with_a_log, duckdb.connect])
def db(request):
    connection = request.param()
    connection.execute("create table sales(city text, n integer)")
    connection.execute("insert into sales values ('Oslo', 3), ('Lima', 4)")
    yield connection
    connection.close()


@pytest.mark.parametrize("sandbox", ["auto", "off"])
def test_a_connection_is_described_by_its_schema_and_travels_as_a_snapshot(db, sandbox):
    run, [prompt] = solve(fenced(CODE), task=CELL, variables={"db": db}, sandbox=sandbox)
    assert run.solved
    assert all(part in prompt.lower() for part in ("create table sales", "n integer", "oslo"))
    assert db.execute("select count(*) from sales").fetchone() == (2,)


def test_a_database_over_the_limit_is_refused_before_any_call(db, monkeypatch):
    monkeypatch.setattr("reflexnb.sandbox.sizes.MOST_DATABASE_BYTES", 2)
    with pytest.raises(ReflexionError, match=r"`db`.*snapshot would be over.*plain variable"):
        solve(task=CELL, variables={"db": db})


def test_a_figure_appears_once_in_its_trial():
    code = "import matplotlib.pyplot as plt\ndef draw():\n    return plt.plot([1, 2])"
    run = attempt("Write draw().\nassert draw()\nassert len(draw()) == 1", code, check_timeout=60)
    [figure] = run.trials[0].trajectory.figures
    assert base64.b64decode(figure).startswith(b"\x89PNG")
    assert f'src="data:image/png;base64,{figure}"' in run._repr_mimebundle_()["text/html"]
