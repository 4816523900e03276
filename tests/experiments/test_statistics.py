import itertools
import random
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflexnb.experiments.statistics import difference, holm, paired_p, rate


def wins(better, worse, same=0):
    return [Fraction(1)] * better + [Fraction(-1)] * worse + [Fraction(0)] * same


@pytest.mark.parametrize(
    ("solved", "tasks", "low", "high"), [(81, 263, 0.2553, 0.3662), (0, 20, 0, 0.1611)]
)
def test_wilsons_interval(solved, tasks, low, high):
    found = rate([(1, 1)] * solved + [(0, 1)] * (tasks - solved))
    assert (found.low, found.high) == pytest.approx((low, high), abs=1e-4)


def test_repeats_that_agree_add_no_confidence():
    once = rate([(1, 1)] * 5 + [(0, 1)] * 5)
    assert rate([(9, 9)] * 5 + [(0, 9)] * 5) == once
    assert rate([(4, 9)] * 5 + [(5, 9)] * 5).low > once.low


@given(st.lists(st.integers(-3, 3).map(lambda n: Fraction(n, 3)), min_size=1, max_size=8))
def test_p_is_the_share_of_sign_flips_as_extreme(by_task):
    flips = list(itertools.product(*((each, -each) for each in by_task)))
    extreme = sum(abs(sum(flip)) >= abs(sum(by_task)) for flip in flips)
    assert paired_p(by_task) == pytest.approx(extreme / len(flips))


def test_the_approximation_for_many_tasks_agrees_with_the_exact_test(monkeypatch):
    exact = paired_p(wins(330, 280))
    monkeypatch.setattr("reflexnb.experiments.statistics._MOST_EXACT_STEPS", 0)
    assert paired_p(wins(330, 280)) == pytest.approx(exact, rel=0.01)


def test_holm():
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_equal_arms_are_seldom_called_different_and_the_interval_holds_zero():
    dice, alarms, misses = random.Random(0), 0, 0
    for _ in range(400):
        chances = [dice.random() for _ in range(40)]
        by_task = [Fraction((dice.random() < p) - (dice.random() < p)) for p in chances]
        gap = difference(by_task)
        alarms += paired_p(by_task) < 0.05
        misses += not gap.low <= 0 <= gap.high
    assert 0 < alarms <= 20
    assert 0 < misses <= 28


def test_arms_that_always_agree_still_have_an_interval():
    gap = difference(wins(0, 0, same=10))
    assert gap.low < -0.2 < gap.value == 0 < 0.2 < gap.high
