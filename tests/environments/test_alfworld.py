import json
import os
import re
import subprocess
import sys
from contextlib import closing

import pytest

from reflexnb.core.errors import OptionError
from reflexnb.environments.alfworld import AlfWorld
from reflexnb.environments.builtin import builtin_world
from tests.support.scripts import solve

TASK_TYPES = (
    "pick_and_place_simple",
    "look_at_obj_in_light",
    "pick_clean_then_place_in_recep",
    "pick_heat_then_place_in_recep",
    "pick_cool_then_place_in_recep",
    "pick_two_obj_and_place",
)


def game_of(data, task_type):
    return min((data / "alfworld").glob(f"*/{task_type}-*/*/game.tw-pddl"))


def play(world, actions):
    return [world.reset(), *(world.step(action) for action in actions)]


@pytest.fixture
def world(data):
    with closing(AlfWorld(game_of(data, TASK_TYPES[0]))) as world:
        yield world


@pytest.mark.parametrize("package", ["textworld", "alfworld.agents.environment"])
def test_a_missing_package_gives_the_install_command(tmp_path, monkeypatch, package):
    (tmp_path / "game.tw-pddl").write_text('{"grammar": ""}')
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(OptionError, match=re.escape("pip install '.[alfworld]'")):
        AlfWorld(tmp_path)


def test_a_path_with_no_game_says_what_to_name():
    with pytest.raises(OptionError, match=r"no ALFWorld game at nowhere\. Name one game\.tw-pddl"):
        AlfWorld("nowhere")


def test_a_file_of_another_format_is_refused(tmp_path):
    (tmp_path / "game.json").write_text('{"grammar": ""}')
    with pytest.raises(OptionError, match="no ALFWorld game at"):
        AlfWorld(tmp_path / "game.json")


def test_a_folder_of_many_games_suggests_one(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "game.tw-pddl").touch()
    with pytest.raises(OptionError, match=re.escape(f"such as {tmp_path / 'a' / 'game.tw-pddl'}")):
        AlfWorld(tmp_path)


@pytest.mark.parametrize("content", [b"", b"\xff\x00\xfe", b"[]", b"{}", b'{"grammar": 1}'])
def test_a_file_that_is_no_game_is_refused(tmp_path, content):
    (tmp_path / "game.tw-pddl").write_bytes(content)
    with pytest.raises(OptionError, match="cannot be read as an ALFWorld game"):
        AlfWorld(tmp_path)


@pytest.mark.alfworld
@pytest.mark.parametrize("task_type", TASK_TYPES)
def test_the_planner_wins_and_reset_restores_the_start(data, task_type):
    with closing(AlfWorld(game_of(data, task_type))) as world:
        plan = world.winning_plan()
        opening, *steps = play(world, plan)
        assert "Your task is to:" in opening
        assert [step[1:] for step in steps] == [(0, False)] * (len(plan) - 1) + [(1, True)]
        assert len(plan) <= world.max_steps == 30
        assert world.step("look")[1:] == (0, True)
        assert play(world, plan) == [opening, *steps]


@pytest.mark.alfworld
def test_wandering_past_the_step_limit_earns_nothing(world):
    places = re.findall(r"a (\w+ \d+)", world.reset())
    actions = [f"{verb} {place}" for place in places for verb in ("go to", "open", "examine")]
    steps = play(world, actions)[1:]
    assert sum("Nothing happens" not in seen for seen, _, _ in steps) > world.max_steps
    assert {step[1:] for step in steps} == {(0, False)}


@pytest.mark.alfworld
def test_a_refusal_gives_the_format_or_the_rule(world):
    _, *nonsense, too_far = play(world, ["dance", "", "take", "\0 {x} #y#", "open drawer 1"])
    assert all("take THING from PLACE" in seen for seen, _, _ in nonsense)
    assert "You must be at that place" in too_far[0]


@pytest.mark.alfworld
@pytest.mark.parametrize("template", ["put {o} in/on {r}", "move {o} to {r}"])
def test_the_verbs_come_from_the_game_and_either_spelling_wins(data, tmp_path, template):
    game = json.loads(game_of(data, TASK_TYPES[0]).read_text())
    game["grammar"] = game["grammar"].replace("put {o} in/on {r}", template)
    (tmp_path / "game.tw-pddl").write_text(json.dumps(game))
    with closing(builtin_world(f"alfworld:{tmp_path}")) as world:
        assert template.format(o="THING", r="PLACE") in world.reset()
        assert world.example[-1][1] == template.format(o="banjo 1", r="bench 1")
        *fetch, put = world.winning_plan()
        thing, place = re.findall(r"\w+ \d+", put)
        for spelling in (f"Put the {thing} on the {place}.", f"move {thing} to {place}"):
            assert play(world, [*fetch, spelling])[-1][1:] == (1, True)


@pytest.mark.alfworld
def test_neither_planning_nor_closing_spoils_the_game(world):
    first, *rest = world.winning_plan()
    opening, _ = play(world, [first])
    world.winning_plan()
    assert [world.step(action) for action in rest][-1][1] == 1
    world.close()
    world.close()
    assert world.reset() == opening


@pytest.mark.alfworld
def test_the_program_keeps_its_arguments(world, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["mine"])
    play(world, world.winning_plan())
    assert sys.argv == ["mine"]


@pytest.mark.alfworld
def test_every_process_sees_the_same_episode(world):
    script = (
        "import sys\n"
        "from reflexnb.environments.alfworld import AlfWorld\n"
        "world = AlfWorld(sys.argv[1])\n"
        "print(world.reset(), [world.step(each) for each in sys.argv[2:]])"
    )
    tour = [f"go to {place}" for place in re.findall(r"a (\w+ \d+)", world.reset())]
    command = [sys.executable, "-c", script, world.path, *tour, *world.winning_plan()]
    first, second = (
        subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12"
    )
    assert first == second
    assert b"1.0, True" in first


@pytest.mark.alfworld
@pytest.mark.parametrize("task_type", TASK_TYPES)
def test_through_the_loop_the_plan_wins_and_the_step_limit_loses(data, task_type):
    with closing(AlfWorld(game := game_of(data, task_type))) as world:
        plan = world.winning_plan()
    options = {"task": "", "env": f"alfworld:{game}", "trials": 1}
    assert solve(*plan, **options)[0].solved
    cut_short, _ = solve(*plan, max_steps=len(plan) - 1, **options)
    assert (cut_short.solved, "steps" in cut_short.trials[0].verdict.feedback) == (False, True)
