import gymnasium
import pytest

from reflexnb import ReflexionError
from reflexnb.environments.builtin import builtin_world
from tests.support.scripts import solve
from tests.support.worlds import Door


def play(world, *replies, **options):
    return solve(*replies, task="", env=world, **{"trials": 1, **options})[0]


def test_a_world_is_reset_for_each_trial_and_its_reward_is_the_score():
    run = play(Door(), "knock", "give up", "A lesson.", "open", "give up", trials=2)
    assert [trial.verdict.score for trial in run.trials] == [0.25, 0.25]
    assert run.trials[1].trajectory.steps[0].observation == "You open."


def test_the_step_limit_is_no_win_but_a_win_on_the_last_step_is():
    run = play(Door(), "wait", "knock", max_steps=2)
    assert (run.solved, run.trials[0].verdict.feedback) == (
        False,
        "It used all 2 steps without finishing.",
    )
    assert play(Door(), "knock", "open", max_steps=2).solved


def test_the_same_reply_more_than_three_times_running_ends_the_trial():
    assert play(Door(), *["knock"] * 3, "open").solved
    assert "Stuck: `knock`" in play(Door(), *["knock"] * 4).trials[0].verdict.feedback


def test_a_model_may_classify_in_place_of_the_reward():
    run, prompts = solve(
        "give up", "Score: 9\nVerdict: pass", task="Leave.", env=Door(), evaluator="model"
    )
    assert (run.solved, run.trials[0].verdict.source) == (True, "a model as judge")
    assert "Action: give up\nObservation: You leave." in prompts[1]


class Guess(gymnasium.Env):
    action_space = observation_space = gymnasium.spaces.Text(20)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.number = str(self.np_random.integers(10**6))
        return f"Say {self.number}", {}

    def step(self, action):
        return "Heard", 1.0, action == self.number, False, {}


def test_gymnasium_worlds_are_seeded_and_being_cut_short_is_no_win():
    limited = gymnasium.wrappers.TimeLimit(Guess(), 1)
    lost = play(limited, "wrong")
    assert not lost.solved
    assert play(limited, lost.trials[0].trajectory.opening.split()[1]).solved


def test_an_interrupted_trial_is_restored_and_that_is_said():
    door = Door()
    with pytest.raises(ReflexionError, match="script"):
        play(door, "knock")
    run = play(door, "open", replay=True)
    assert (run.solved, door.taken) == (True, ["knock", "knock", "open"])
    assert "actions were taken again" in run._repr_mimebundle_()["text/plain"]
    assert play(door, replay=True).replayed
    assert door.taken[3:] == ["knock", "open"]


@pytest.mark.parametrize("step", [lambda self, action: "only text", lambda self, action: 1 / 0])
def test_a_broken_world_is_an_error(step):
    with pytest.raises(ReflexionError, match=r"Broken\.step"):
        play(type("Broken", (Door,), {"step": step})(), "knock")


@pytest.mark.parametrize("name", ["household:easy", "household:heat,3", "shop:2"])
def test_the_built_in_worlds_can_be_won_by_name(name):
    plan = builtin_world(name).winning_plan()
    assert play(name, *(f"Action: {action}" for action in plan)).solved
