"""Intervals and a paired test. The task is the unit: its repeats are not independent evidence."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from statistics import NormalDist, fmean

ALPHA = 0.05

_Z = NormalDist().inv_cdf(1 - ALPHA / 2)
_MOST_EXACT_STEPS = 2_000_000


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def rate(tasks: Sequence[tuple[int, int]]) -> Estimate:
    """The success rate, from each task's (solved, runs), with Wilson's 95% interval.

    Repeats add to the sample only as far as they disagree (Korn and Graubard's effective size).
    """
    shares = [solved / runs for solved, runs in tasks]
    p, spread = fmean(shares), _variance(shares)
    n, most = float(len(tasks)), sum(runs for _, runs in tasks)
    if spread:
        n = min(n * p * (1 - p) / spread, most)
    centre = (p + _Z**2 / (2 * n)) / (1 + _Z**2 / n)
    half_width = _Z * math.sqrt(p * (1 - p) / n + _Z**2 / (4 * n * n)) / (1 + _Z**2 / n)
    return Estimate(p, max(0.0, min(p, centre - half_width)), min(1.0, max(p, centre + half_width)))


def difference(by_task: Sequence[Fraction]) -> Estimate:
    """The mean of paired differences, with Bonett and Price's 95% interval.

    One made-up win and one made-up loss keep it from shrinking to nothing where arms agree.
    """
    values = list(map(float, by_task))
    padded = [*values, 1.0, -1.0]
    centre, half_width = fmean(padded), _Z * math.sqrt(_variance(padded) / len(padded))
    return Estimate(fmean(values), max(-1.0, centre - half_width), min(1.0, centre + half_width))


def paired_p(by_task: Sequence[Fraction]) -> float:
    """The p-value of a paired sign-flip test. Without repeats, it is McNemar's exact test."""
    unit = math.lcm(*{each.denominator for each in by_task})
    sizes = Counter(int(abs(each) * unit) for each in by_task if each)
    observed, total = abs(int(sum(by_task) * unit)), sum(sizes.elements())
    if not observed:
        return 1.0
    if total * sizes.total() > _MOST_EXACT_STEPS:
        spread = math.sqrt(sum(size**2 for size in sizes.elements()))
        return math.erfc((observed - 1) / spread / math.sqrt(2))
    chances = [1.0]  # The probability of each possible sum of the positive differences.
    for size in sizes.elements():
        gap = [0.0] * size
        chances = [(a + b) / 2 for a, b in zip(chances + gap, gap + chances, strict=True)]
    return min(1.0, sum(p for up, p in enumerate(chances) if abs(2 * up - total) >= observed))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm-adjusted p-values, which keep the chance of any false finding within ALPHA."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, place in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min(1.0, p_values[place] * (len(p_values) - rank)))
        adjusted[place] = highest
    return adjusted


def _variance(values: Sequence[float]) -> float:
    mean = fmean(values)
    return fmean([(value - mean) ** 2 for value in values])
