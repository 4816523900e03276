"""Replay, finding a cell's run, and how a run's cost grows with its length."""

import pickle
import shutil
import tracemalloc

import numpy as np
import pandas as pd

from benchmarks.measure import Figure, interleaved
from reflexnb import Run
from reflexnb.journal.branches import run_to_replay
from reflexnb.journal.store import Store
from tests.support.scripts import RIGHT, WRONG, solve


def script(trials: int) -> list[str]:
    return [reply for n in range(trials - 1) for reply in (WRONG, f"Lesson {n}.")] + [RIGHT]


def long_run(trials: int) -> Run:
    """A solved run of this many trials, with no sandbox, whose start-up would hide the growth."""
    run, _ = solve(*script(trials), trials=trials, sandbox="off")
    assert run.solved
    return run


def peak_bytes(trials: int) -> int:
    tracemalloc.start()
    long_run(trials)._repr_mimebundle_()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def store_of(count: int, run: Run) -> Store:
    store, journal = Store(), run._stored.path
    store.folder = store.folder.with_name(f"of-{count}")
    for key in [journal.parent.name, *map(str, range(count - 1))]:
        (store.folder / key).mkdir(parents=True)
        shutil.copy(journal, store.folder / key)
    return store


def table_question() -> Figure:
    """The whole replay is timed, against one pickling of the same table."""
    random, rows = np.random.default_rng(0), 400_000
    table = pd.DataFrame(random.random((rows, 5)), columns=list("abcde"))
    table["name"] = [f"name {n}" for n in random.integers(0, rows, rows)]
    options = {"task": "Describe df.", "variables": {"df": table}, "actor": "direct", "expect": "x"}
    solve("x", **options)

    def replayed() -> None:
        assert solve(replay=True, **options)[0].replayed

    times = interleaved(replayed, lambda: pickle.dumps(table), rounds=5)
    size = f"{len(pickle.dumps(table)) / 1e6:.0f} MB"
    return Figure.milliseconds(f"replay of a question about a table of {size}", *times, at_most=300)


def measure() -> list[Figure]:
    def replayed() -> None:
        assert solve(replay=True)[0].replayed

    run, _ = solve(*script(4))
    replay, live = interleaved(replayed, lambda: solve(*script(4)), rounds=9)

    def find(store: Store) -> None:
        assert run_to_replay(store.runs_of(run._state.start.key), None)

    many, few = store_of(10_000, run), store_of(100, run)
    finding = interleaved(lambda: find(many), lambda: find(few), rounds=51)
    lengths = interleaved(lambda: long_run(100), lambda: long_run(10), rounds=5)
    large, small = peak_bytes(100), peak_bytes(10)
    growth, sizes = large / small, f"{large // 1000} kB against {small // 1000} kB"
    return [
        Figure.milliseconds("replay of 4 trials, checks included", replay, live, at_most=300),
        Figure.ratio("finding a run among 10,000 / among 100", *finding, at_most=2),
        table_question(),
        Figure.ratio("time of 100 trials / of 10", *lengths, at_most=12),
        Figure("memory of 100 trials / of 10", growth, "x", growth <= 12, "<= 12", sizes),
    ]
