"""`%%reflexion --update` in a kernel: applied once, replayed free, and taken back by undo."""

import pytest

from tests.support.kernel import Kernel
from tests.support.scripts import fenced
from tests.support.tables import ACCEPTED

LOAD = "import pandas as pd\ndf = pd.DataFrame({'fare': [1.0, 2.0]})"
DOUBLE = "%%reflexion m --update df --out run\nDouble the fares."
CHECK = "\nassert (df.fare == 2 * df_before.fare).all()"
RAISE = "%%reflexion m --update con\nDouble the prices.\nassert con is not con_before"
ADD = "%%reflexion m --update con\nAdd a row.\nassert con is not con_before"


def ok(kernel, cell):
    result = kernel.run(cell)
    assert not result.error, result.error
    return result.printed


def fares(kernel):
    return kernel.value("df.fare.tolist()")


def prices(kernel):
    return [price for (price,) in kernel.value("con.execute('select * from t').fetchall()")]


@pytest.mark.parametrize("check", ["", CHECK])
def test_a_rerun_changes_nothing_and_a_reload_replays(kernel, check):
    kernel.script(fenced("df['fare'] *= 2"), *[ACCEPTED] * (not check))
    ok(kernel, LOAD)
    for _ in range(2):
        assert "already" not in ok(kernel, DOUBLE + check)
        assert fares(kernel) == [2, 4]
        assert "`df` already has this change" in ok(kernel, DOUBLE + check)
        assert "already has" in ok(kernel, f"%reflexion resume {kernel.value('run.id')}")
        assert kernel.value("(run.solved, run.replayed, run.value is df)") == (True, True, True)
        assert fares(kernel) == [2, 4]
        ok(kernel, LOAD)
    ok(kernel, "df['fare'] = [5.0, 6.0]")
    ok(kernel, DOUBLE + check)
    assert fares(kernel) == [10, 12]
    assert "other checks" in kernel.run(DOUBLE + "\nassert len(df) == 3").error
    assert fares(kernel) == [10, 12]


def test_random_code_is_not_applied_twice_after_a_replay(kernel):
    kernel.script(fenced("import random\ndf['fare'] += random.random()"))
    cell = "%%reflexion m --update df\nAdd noise.\nassert (df.fare > df_before.fare).all()"
    for each in (LOAD, cell, LOAD, cell):
        ok(kernel, each)
    once = fares(kernel)
    assert "already has" in ok(kernel, cell)
    assert fares(kernel) == once


@pytest.mark.parametrize("code", ["xs.append(2)", "[*xs, 2]"])
def test_the_plain_cell_makes_the_same_change(kernel, code):
    kernel.script(fenced(code))
    ok(kernel, "xs = [1]")
    result = kernel.run("%%reflexion m --update xs\nAdd 2.\nassert xs == xs_before + [2]")
    ok(kernel, result.metadata["reflexnb"]["plain_cell"])
    assert kernel.value("xs") == [1, 2, 2]


def test_another_input_makes_it_another_change(kernel):
    kernel.script(fenced("xs += new"))
    cell = "%%reflexion m --update xs\nAppend `new` to xs.\nassert xs == xs_before + new"
    for each in ("xs, new = [1], [2]", cell, cell, "new = [3]", cell):
        ok(kernel, each)
    assert kernel.value("xs") == [1, 2, 3]


def test_undo_puts_back_the_same_object_unless_it_would_lose_a_change(kernel):
    kernel.script(fenced("df['fare'] *= 2"))
    ok(kernel, f"{LOAD}\noriginal = df")
    ok(kernel, DOUBLE + CHECK)
    ok(kernel, "df.loc[0, 'fare'] = 7")
    assert "has changed again" in kernel.run("%reflexion undo").error
    assert fares(kernel) == [7, 4]
    ok(kernel, "df.loc[0, 'fare'] = 2")
    assert ok(kernel, "%reflexion undo") == "Put `df` back as before the update.\n"
    assert (kernel.value("df is original"), fares(kernel)) == (True, [1, 2])
    assert "--no-bind does not go" in kernel.run(DOUBLE.replace("--out run", "--no-bind")).error


@pytest.mark.parametrize("library", ["sqlite3", "duckdb"])
def test_a_file_database_is_changed_once_even_by_a_new_kernel(library):
    connect = f"import {library}\ncon = {library}.connect('shop.db')"
    with Kernel() as kernel:
        ok(kernel, f"{connect}\ncon.execute('create table t as select 1 as price')")
        kernel.script(
            fenced("con.execute('update t set price = price * 2')"),
            fenced("con.execute('insert into t values (7)')"),
        )
        ok(kernel, "con.execute('begin')")
        assert "transaction open" in kernel.run(RAISE).error
        assert kernel.value("m.requests") == []
        for cell in ("con.commit()", RAISE, ADD, "%reflexion undo"):
            ok(kernel, cell)
        assert prices(kernel) == [2]
        ok(kernel, ADD)
    with Kernel() as kernel:
        kernel.script()
        ok(kernel, connect)
        assert "already has this change, and later updates" in ok(kernel, RAISE)
        assert "already has this change" in ok(kernel, ADD)
        assert prices(kernel) == [2, 7]
