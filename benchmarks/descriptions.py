"""Describing a 2 GB frame to a model, against describing its first hundredth."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.measure import Figure, interleaved
from reflexnb.core.secrets import Secrets
from reflexnb.reading.describe import describe

ROWS = 25_000_000


def measure() -> list[Figure]:
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.random((ROWS, 9)), copy=False).add_prefix("x")
    prices = np.array([f"{n * 37:,}" for n in range(100_000)], dtype=object)
    frame["price"] = pd.Series(np.tile(prices, ROWS // len(prices)), dtype=object)
    whole, part = (partial(describe, each, Secrets()) for each in (frame, frame[: ROWS // 100]))
    assert "numbers stored as text" in whole().text
    return [Figure.milliseconds("describe a 2 GB frame", *interleaved(whole, part, 5), at_most=100)]
