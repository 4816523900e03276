"""Large arrays reach the sandbox through one shared file. These are just large enough for that."""

import gc
import os
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from reflexnb.core.secrets import Secrets
from reflexnb.running.identity import KEYS
from reflexnb.sandbox import sizes
from reflexnb.sandbox.client import Sandbox
from reflexnb.sandbox.jobs import Check, Job
from reflexnb.sandbox.packing import pack
from reflexnb.sandbox.sameness import is_same
from reflexnb.sandbox.variables import Unpacker, Variables
from tests.support.scripts import attempt

ROWS = 10_000
KEY = "sk-ant-" + "a1B2" * 8
GRID = np.arange(300_000.0).reshape(100, 60, 50)
ARRAYS = {
    "by rows": GRID,
    "by columns": np.asfortranarray(GRID),
    "strided": GRID[::-1, ::2].transpose(1, 0, 2),
    "repeated": np.broadcast_to(np.arange(5), (ROWS, 5)),
    "dates": np.arange(ROWS).astype("datetime64[s]"),
    "big-endian": np.arange(ROWS, dtype=">i4"),
    "records": np.array([(1, b"ab")] * ROWS, dtype=[("n", "i4"), ("name", "S3")]),
    "words": np.array(["é", "東京", ""] * ROWS),
    "one word": np.array("word"),
    "objects": np.array([["a", None], [1, 2.5]] * ROWS * 8, dtype=object).T,
}


def packed(**variables):
    return pack(variables, (), Secrets().mask_bytes)


def copies(value):
    """What the checks and the solution get, and the packed variable that they came from."""
    [variable], variables = packed(x=value), Variables({})
    Unpacker(variables).unpack("x", variable.data, True, variable.file.descriptor)
    return variables.for_checks["x"], variables.for_solution["x"], variable


def table(rows=ROWS):
    numbers = pd.DataFrame(np.random.default_rng(0).random((rows, 9))).add_prefix("x")
    return numbers.assign(city=["Oslo", "Lima"] * (rows // 2))


def peak_of(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("array", ARRAYS.values(), ids=ARRAYS)
def test_an_array_of_any_layout_arrives_as_it_was(array):
    for_checks, for_solution, variable = copies(array)
    for copy in (for_checks, for_solution):
        np.testing.assert_array_equal(copy, array, strict=True)
        assert copy.flags.writeable == array.flags.writeable
    assert len(variable.data) < 1000
    assert not np.shares_memory(for_checks, for_solution)


def test_tables_arrive_as_they_were():
    frame = table().assign(
        when=pd.date_range("2020", periods=ROWS, freq="h", tz="UTC"),
        kind=lambda df: df.city.astype("category"),
        count=pd.array([1, None] * (ROWS // 2), dtype="Int64"),
    )
    frame = frame.set_index(["city", "when"]).iloc[5:]
    for copy in copies(frame)[:2]:
        pd.testing.assert_frame_equal(copy, frame)
    columns = {"n": range(300_000), "gaps": [0.5, None] * 150_000, "city": ["a", "b"] * 150_000}
    frame = pl.DataFrame(columns).with_columns(kind=pl.col("city").cast(pl.Categorical))
    for each in (frame, frame.head(2), frame.head(0)):
        assert_frame_equal(copies(each)[1], each)


def test_a_lazy_query_over_a_file_brings_its_rows():
    Path("sales.csv").write_text("n\n3\n4\n")
    copy = copies(pl.scan_csv("sales.csv").filter(pl.col("n") > 3))[1]
    Path("sales.csv").unlink()
    assert copy.collect().rows() == [(4,)]


def test_lists_in_cells_are_not_shared_with_the_solution():
    for_checks, for_solution, _ = copies(pd.Series([[n] for n in range(ROWS)]))
    for_solution[0].append(1)
    assert for_checks[0] == [0]


def test_a_table_is_never_copied_on_the_heap_for_its_key_or_for_the_sandbox():
    frame = pd.DataFrame(np.ones((1_000_000, 4))).iloc[1:]
    for work in (lambda: KEYS.of(frame), lambda: KEYS.of(frame.to_numpy()), lambda: copies(frame)):
        assert peak_of(work) < sizes.evident_size(frame) / 5


def test_a_table_is_compared_with_its_copy_without_room_for_another():
    before, now, _ = copies(pd.DataFrame(np.full((2_000_000, 4), np.nan)))
    assert is_same(now, before)
    assert peak_of(lambda: is_same(now, before)) < sizes.evident_size(now) / 10


@pytest.mark.parametrize(("column", "value"), [("x8", 2.0), ("city", "Pune")])
def test_a_change_to_the_last_cell_of_an_input_is_noticed(column, value):
    before, now, _ = copies(table())
    assert is_same(now, before)
    now.loc[ROWS - 1, column] = value
    assert not is_same(now, before)


@pytest.mark.parametrize(("column", "value"), [("x8", 2.0), ("city", "Pune")])
def test_the_last_cell_of_a_large_table_counts_for_its_key(column, value):
    frame = table(140_000)
    before = KEYS.of(frame)
    assert KEYS.of(frame.copy()) == before
    frame.loc[139_999, column] = value
    assert KEYS.of(frame) != before


@pytest.mark.parametrize(
    "wrap",
    [pd.Series, np.array, lambda x: np.array(x, "S"), pl.Series, lambda x: pl.Series(x[-2:])],
    ids=["pandas", "characters", "bytes", "polars", "short polars"],
)
def test_a_secret_in_a_column_is_masked(wrap):
    copy, _, variable = copies(wrap(["ok"] * ROWS + [KEY]))
    assert variable.masked
    assert "ok" in str(list(copy)[-2])
    assert "*" * len(KEY) in str(list(copy)[-1])


def test_a_secret_that_spans_two_pieces_is_masked():
    padding = b" " * (2**20 - 30)
    copy = copies(np.frombuffer(padding + KEY.encode() + padding, "uint8"))[0]
    assert copy.tobytes().strip() == b"*" * len(KEY)


@pytest.mark.parametrize("sandbox", ["auto", "off"])
def test_the_solution_cannot_change_what_the_checks_or_the_person_have(sandbox):
    grid, df = np.ones(ROWS), table()
    code = "grid[:] = 0\ndf.loc[0, ['x0', 'city']] = 9, 'Pune'\ntotal = grid.sum() + df.x0[0]"
    task = (
        f"Compute `total` from grid and df.\nassert total == 9 and grid.sum() == {ROWS}\n"
        "assert df.x0[0] < 1 and df.city[0] == 'Oslo'\nassert later.all()  # hidden"
    )
    variables = {"grid": grid, "df": df, "later": np.ones(ROWS)}
    run = attempt(task, code, variables, sandbox=sandbox)
    assert run.solved, run.trials[0].verdict.feedback
    assert grid.all()
    assert df.equals(table())


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can seal a file")
def test_the_shared_file_is_sealed_and_is_freed_when_the_run_ends():
    def open_files():
        return [x for x in Path("/proc/self/fd").iterdir() if "memfd:reflexnb" in str(x.resolve())]

    [variable] = packed(grid=GRID)
    with pytest.raises(PermissionError):
        os.pwrite(variable.file.descriptor, b"x", 0)
    gc.collect()
    before = open_files()
    assert before
    gc.disable()
    try:
        assert attempt("Compute `n` from grid.\nassert n", "n = len(grid)", {"grid": GRID}).solved
        assert open_files() == before
    finally:
        gc.enable()


def test_a_lost_server_gets_its_arrays_again():
    check = Check(source="assert last == 299_999")
    job = Job(code="last = grid.max()", targets=("last",), inputs=("grid",), checks=(check,))
    with Sandbox() as sandbox:
        sandbox.load(packed(grid=GRID), ["grid"])
        sandbox._stop()
        assert sandbox.run(job).outcomes[0].status == "passed"


def test_a_containers_limit_counts_but_its_file_cache_does_not(monkeypatch, tmp_path):
    files = {"max": "1000\n", "current": "900\n", "stat": "anon 600\ninactive_file 300\n"}
    for name, text in files.items():
        (tmp_path / f"memory.{name}").write_text(text)
    monkeypatch.setattr(sizes, "_CGROUP", tmp_path)
    assert sizes.free_memory() == 400
    (tmp_path / "memory.max").write_text("max\n")
    assert sizes.free_memory() > 2**20
