"""Times the product against a baseline, and compares the result with a target."""

import os
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.support.scripts import rows


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    met: bool | None
    """None for a figure that explains another, and has no target."""
    target: str
    basis: str

    @classmethod
    def ratio(cls, name: str, product: float, baseline: float, at_most: float) -> "Figure":
        value, basis = product / baseline, _both(product, baseline)
        return cls(name, value, "x", value <= at_most, f"<= {at_most:g}", basis)

    @classmethod
    def milliseconds(cls, name: str, seconds: float, baseline: float, at_most: float) -> "Figure":
        basis = f"{seconds / baseline:.2f} x the baseline's {baseline * 1000:.2f} ms"
        return cls(name, seconds * 1000, "ms", seconds * 1000 <= at_most, f"<= {at_most:g}", basis)

    def __str__(self) -> str:
        verdict = {True: "met", False: "MISSED", None: ""}[self.met]
        return (
            f"{verdict:6} {self.name}: {self.value:.2f} {self.unit} ({self.target}; {self.basis})"
        )


def public_data(name: str) -> list[Any]:
    return rows(Path(os.environ["REFLEXNB_TEST_DATA"], name))


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def interleaved(
    product: Callable[[], object], baseline: Callable[[], object], rounds: int
) -> tuple[float, float]:
    """Median seconds of each, taken in turns after one round of warming up."""
    pairs = [(seconds(product), seconds(baseline)) for _ in range(rounds + 1)][1:]
    return statistics.median(p for p, _ in pairs), statistics.median(b for _, b in pairs)


def _both(product: float, baseline: float) -> str:
    return f"{product * 1000:.2f} ms against {baseline * 1000:.2f} ms"
