"""Checks on large tables: the cost of one warm check, and of copying the table in."""

import pickle

import numpy as np
import pandas as pd

from benchmarks.measure import Figure, interleaved
from reflexnb.core.secrets import Secrets
from reflexnb.sandbox.client import Sandbox
from reflexnb.sandbox.jobs import Check, Job
from reflexnb.sandbox.packing import pack
from tests.support.scripts import fenced, solve

CODE = "summary = df.groupby('city').mean()"
CHECK = "assert summary.shape == (3, 9)"


class CountedFrame(pd.DataFrame):
    copies = 0

    def __reduce_ex__(self, protocol: int) -> object:
        CountedFrame.copies += 1
        return pd.DataFrame, (pd.DataFrame(self),)


def frame(rows: int) -> pd.DataFrame:
    chance = np.random.default_rng(0)
    numbers = pd.DataFrame(chance.random((rows, 9))).add_prefix("x")
    return numbers.assign(city=chance.choice(["Oslo", "Lima", "Pune"], rows))


def measure() -> list[Figure]:
    df = frame(100_000)
    job = Job(code=CODE, targets=("summary",), inputs=("df",), checks=(Check(source=CHECK),))
    with Sandbox() as sandbox:
        sandbox.load(pack({"df": df}, (), Secrets().mask_bytes), ["df"])

        def check() -> None:
            assert sandbox.run(job).outcomes[0].status == "passed"

        warm, direct = interleaved(check, lambda: exec(CODE, {"df": df}), rounds=21)

    big = CountedFrame(frame(2_000_000))

    def four_trials() -> None:
        CountedFrame.copies = 0
        replies = [fenced("summary = df.head()"), "A lesson."] * 3 + [fenced(CODE)]
        task = f"Compute summary from df.\n{CHECK}\nassert len(summary) == 3  # hidden"
        assert solve(*replies, task=task, variables={"df": big})[0].solved

    run, copy = interleaved(four_trials, lambda: pickle.loads(pickle.dumps(pd.DataFrame(big))), 1)
    copies = CountedFrame.copies
    basis = f"the run took {run:.1f} s, {run / copy:.1f} x one pickle round trip"
    return [
        Figure.milliseconds("warm groupby check, 100,000 rows", warm, direct, at_most=100),
        Figure("two million rows in a 4-trial run", copies, "copies", copies == 1, "= 1", basis),
    ]
