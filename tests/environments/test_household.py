import os
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflexnb.core.errors import OptionError
from reflexnb.environments.household import Household
from reflexnb.environments.household_layout import LEVELS, ROOMS, TASKS, furnish, kind

SEEDS = range(100)
every_task = pytest.mark.parametrize("task", TASKS)
every_level = pytest.mark.parametrize("level", LEVELS)
worlds = st.builds(Household, st.integers(0, 999), st.sampled_from(TASKS), st.sampled_from(LEVELS))


def play(world, actions):
    world.reset()
    return [world.step(action) for action in actions]


def outcomes(world, actions):
    return [(reward, done) for _, reward, done in play(world, actions)]


def wins_at_the_last_step(world, actions):
    return outcomes(world, actions) == [(0, False)] * (len(actions) - 1) + [(1, True)]


def choices(observation):
    return observation.partition("\nChoose one:\n")[2].splitlines()


@every_task
@every_level
def test_the_plan_wins_in_time_and_neither_the_start_nor_a_prefix_does(task, level):
    for seed in SEEDS:
        world = Household(seed, task, level)
        assert outcomes(world, ["look"]) == [(0, False)], world
        assert wins_at_the_last_step(world, world.winning_plan()), world
        assert len(world.winning_plan()) <= world.max_steps == 30


@pytest.mark.parametrize("task", ["clean", "heat", "cool"])
@every_level
def test_skipping_the_treatment_does_not_win(task, level):
    for seed in SEEDS:
        world = Household(seed, task, level)
        steps = play(world, [each for each in world.winning_plan() if not each.startswith(task)])
        assert steps[-1][0].startswith("You put"), world
        assert {(reward, done) for _, reward, done in steps} == {(0, False)}, world


@every_task
def test_there_is_time_to_search_every_place_where_the_target_could_be(task):
    for seed in SEEDS:
        layout = furnish(seed, task, "normal")
        homes = next(room for room in ROOMS if room.name == layout.room).homes[layout.target]
        likely = [place for place in layout.places if kind(place) in homes]
        search = len(likely) + len(set(likely) & set(layout.closed))
        assert search + len(Household(seed, task).winning_plan()) <= Household.max_steps


def test_cooling_undoes_heating():
    world = Household(0, "heat")
    plan = world.winning_plan()
    after = next(place for place, each in enumerate(plan) if each.startswith("heat")) + 1
    cool = plan[after - 1].replace("heat", "cool").replace("microwave", "fridge")
    steps = play(world, [*plan[:after], "go to fridge 1", cool, *plan[after:]])
    assert "It is cold" in steps[after + 1][0]
    assert steps[-1][0].startswith("You put")
    assert steps[-1][1:] == (0, False)


def test_one_thing_put_down_twice_is_not_two():
    world = Household(0, "place-two", "easy")
    first = world.winning_plan()[:4]
    again = re.sub(r"put (.+) [io]n (.+)", r"take \1 from \2", first[-1])
    steps = play(world, [*first, again, first[-1]])
    assert steps[-1][0].startswith("You put")
    assert steps[-1][1:] == (0, False)


def test_the_lamp_wins_only_with_the_thing_in_hand_but_may_be_lit_first():
    world = Household(0, "examine", "easy")
    go, take, to_lamp, use = world.winning_plan()
    assert wins_at_the_last_step(world, [to_lamp, use, go, take, to_lamp])


def test_a_closed_place_hides_and_keeps_what_is_in_it():
    world = next(w for w in map(Household, SEEDS) if w.winning_plan()[1].startswith("open"))
    go, open_, take = world.winning_plan()[:3]
    thing = take.removeprefix("take ").partition(" from")[0]
    close = open_.replace("open", "close")
    seen = [step[0] for step in play(world, [go, take, open_, close, take, open_, take])]
    assert thing not in seen[0]
    assert thing in seen[2]
    assert "is closed. Open it first" in seen[1]
    assert seen[4] == seen[1]
    assert seen[6] == f"You take {thing}."


@pytest.mark.parametrize(
    "respell",
    [
        lambda action: f"  {action.upper()}.\n",
        lambda action: re.sub(r"(\w+ \d)", r"the \1", action),
        lambda action: re.sub(r"^put (.+) [io]n ", r"put \1 in/on ", action),
        lambda action: re.sub(r"^put (.+) [io]n ", r"move \1 to ", action),
        lambda action: re.sub(r" (\d)", r"\1", action),
    ],
    ids=["capitals", "articles", "in/on", "move", "no space"],
)
@every_task
def test_loose_spelling_is_understood(respell, task):
    world = Household(1, task)
    assert play(world, map(respell, world.winning_plan())) == play(world, world.winning_plan())


def test_numbers_may_be_left_out_where_there_is_one_of_a_kind():
    world = Household(0, "heat", "easy")
    assert wins_at_the_last_step(world, [each.replace(" 1", "") for each in world.winning_plan()])


@pytest.mark.parametrize(
    ("actions", "reason"),
    [
        (["dance"], "Commands: go to PLACE"),
        (["go to moon 1"], "no place called 'moon 1'. Places: cabinet 1"),
        (["open fridge 1"], "not at fridge 1. Go to it first"),
        (["take egg"], "Go to a place first"),
        (["go to table 1", "open table 1"], "does not open"),
        (["go to fridge 1", "close fridge 1"], "already closed"),
        (["go to fridge 1", "open fridge 1", "open fridge 1"], "already open"),
        (["go to table 1", "take banjo 1 from table 1"], "no 'banjo 1' on table 1"),
        (["go to table 1", "put egg 1 on table 1"], "do not hold 'egg 1'. You hold nothing"),
        (["use lamp 1"], "no lamp here"),
        (["use sink 1"], "Only a lamp"),
        (["examine egg 1"], "see no 'egg 1'"),
    ],
)
def test_a_refusal_says_why(actions, reason):
    assert reason in play(Household(0, "heat"), actions)[-1][0]


def test_you_hold_one_thing_and_only_the_right_place_treats_it():
    world = Household(0, "heat", "easy")
    go, take, _, heat, *_ = world.winning_plan()
    wrong_tool = heat.replace("microwave 1", go.removeprefix("go to "))
    seen = [step[0] for step in play(world, [go, take, take, wrong_tool, heat])]
    assert "only one thing" in seen[2]
    assert "Only a microwave can heat" in seen[3]
    assert "not at microwave 1" in seen[4]


@every_task
def test_an_easy_room_is_small_and_always_offers_the_next_winning_command(task):
    for seed in SEEDS:
        world = Household(seed, task, "easy")
        seen = world.reset()
        assert len(choices(seen)) == 3
        for action in world.winning_plan():
            assert action in choices(seen), world
            assert len(choices(seen)) <= 5
            assert len(seen) < 300
            assert "closed" not in seen
            assert "Goal: " in seen
            seen = world.step(action)[0]


def test_an_easy_room_lists_unvisited_places_first_and_putting_back_last():
    world = Household(0, level="easy")
    first, second, third = choices(world.reset())
    assert choices(play(world, [first, second])[-1][0])[-2:] == [third, first]
    assert choices(play(world, world.winning_plan()[:2])[-1][0])[-1].startswith("put")


@given(st.integers(0, 999), st.sampled_from(TASKS), st.lists(st.integers(0, 59), max_size=30))
def test_every_command_that_an_easy_room_offers_works(seed, task, picks):
    world = Household(seed, task, "easy")
    seen = world.reset()
    for pick in picks:
        seen, _, done = world.step(choices(seen)[pick % len(choices(seen))])
        assert re.match(r"You (are at|take|put|clean|heat|cool|turn on) ", seen)
        if done:
            break


@given(worlds, st.data())
def test_no_text_raises_and_reset_forgets_all_of_it(world, data):
    plan = world.winning_plan()
    start, fresh = world.reset(), play(world, plan)
    names = st.sampled_from([*re.findall(r"\w+ \d", " ".join(plan)), "lamp"]) | st.text()
    forms = ["open {}", "close {}", "take {}", "use {}", "examine {}", "put {} in {}", "look"]
    forms += ["take {} from {}", "heat {} with {}", "clean {} with {}", "go to {}", "inventory"]
    commands = st.builds(str.format, st.sampled_from(forms), names, names)
    actions = data.draw(st.lists(st.text() | st.sampled_from(plan) | commands, max_size=30))
    steps = play(world, actions)
    assert all(seen and reward in (0, 1) for seen, reward, _ in steps)
    assert play(world, actions) == steps
    assert (world.reset(), play(world, plan)) == (start, fresh)


def test_a_win_is_rewarded_once():
    world = Household()
    assert outcomes(world, [*world.winning_plan(), "look"])[-2:] == [(1, True), (0, True)]


def test_every_process_sees_the_same_episodes():
    script = (
        "from reflexnb.environments.household import Household\n"
        "for w in [Household(s, level=l) for s in range(24) for l in ('normal', 'easy')]:\n"
        "    print(w.reset(), [w.step(each) for each in w.winning_plan()])"
    )
    first, second = (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | hashing)
        for hashing in ({"PYTHONHASHSEED": "1"}, {"PYTHONHASHSEED": "2"})
    )
    assert first == second
    assert first.count(b"The chore is done") == 48


def test_the_opening_gives_the_goal_and_every_verb_that_is_needed():
    for world in map(Household, range(12)):
        assert "\nGoal: " in world.reset()
        assert all(f" {each.split()[0]} " in world.reset() for each in world.winning_plan())


def test_the_seed_picks_the_task_unless_the_level_is_easy():
    assert tuple(Household(seed).task for seed in range(6)) == TASKS
    assert repr(Household(3, level="easy")) == "Household(seed=3, task='place', level='easy')"


@every_level
def test_the_example_names_nothing_that_a_real_room_holds(level):
    named = set(re.findall(r"(\w+) \d", str(Household(level=level).example)))
    assert named
    assert not named & {name for room in ROOMS for name in (*room.places, *room.homes)}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": "heta"}, "Did you mean heat?"),
        ({"level": "hard"}, "Choose from normal, easy"),
        ({"seed": "3"}, "whole number"),
    ],
)
def test_a_bad_option_gives_the_fix(options, message):
    with pytest.raises(OptionError, match=re.escape(message)):
        Household(**options)
