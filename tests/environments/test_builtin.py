import re

import pytest

from reflexnb.core.errors import OptionError
from reflexnb.environments.builtin import WORLDS, builtin_world
from reflexnb.environments.household import Household
from reflexnb.environments.household_layout import TASKS
from reflexnb.environments.shop import Shop


@pytest.mark.parametrize(
    ("spec", "world"),
    [
        ("household", Household()),
        ("household:", Household()),
        ("household:easy,3", Household(3, level="easy")),
        ("household:3,easy", Household(3, level="easy")),
        ("household:heat,7", Household(7, "heat")),
        ("household: 7, Heat, easy", Household(7, "heat", "easy")),
        *((f"household:{task}", Household(task=task)) for task in TASKS),
        ("shop", Shop()),
        ("shop:12", Shop(12)),
    ],
)
def test_words_come_in_any_order(spec, world):
    built = builtin_world(spec)
    assert (repr(built), built.reset()) == (repr(world), world.reset())


@pytest.mark.parametrize("spec", ["", "my_env", "shopping", "mine:easy", ":3"])
def test_another_name_is_not_ours(spec):
    assert builtin_world(spec) is None


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("household:esay", "Did you mean easy?"),
        ("household:3,cleen", "Did you mean clean?"),
        ("household:-1", "whole number"),
        ("household:heat,cool", "two tasks, heat and cool"),
        ("shop:1,2", "two seeds"),
        ("shop:easy", "as in shop:3."),
        ("alfworld", "alfworld:PATH"),
        ("alfworld:No,such:Game", "No,such:Game"),
    ],
)
def test_a_bad_word_gives_the_fix(spec, message):
    with pytest.raises(OptionError, match=re.escape(message)):
        builtin_world(spec)


def test_the_worlds_are_listed():
    assert WORLDS == ("household", "shop", "alfworld")
