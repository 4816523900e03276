"""A function of the task and the memory as the actor."""

import asyncio
import importlib.util
import os
import re
import signal
import sys
import threading
import time

import pytest

import reflexnb
from reflexnb import ReflexionError, ScriptedModel, Step, Trajectory, Usage
from reflexnb.core.errors import OptionError
from reflexnb.reading.request import with_objects
from tests.support.agents import LESSON, TASK, defined
from tests.support.scripts import HALF_RIGHT, RIGHT, solve
from tests.support.steering import STOP, Steered

LOOK = Step(action="price[tea]", observation="350")


def plain(task, memory):
    assert task == TASK
    return "3.5" if memory == [LESSON] else "350"


async def awaited(task, memory):
    await asyncio.sleep(0)
    return Trajectory(answer=plain(task, memory), steps=(LOOK,))


def with_its_own_loop(task, memory):
    return asyncio.run(awaited(task, memory))


def yielding(task, memory):
    yield Usage(input_tokens=100, output_tokens=10)
    yield LOOK
    return plain(task, memory)


async def yielding_later(task, memory):
    yield Usage(input_tokens=100, output_tokens=10)
    yield LOOK
    yield plain(task, memory)


class Released:
    async def act(self, assignment):
        return "3.5" if assignment.memory else "350"


def run_with(actor, **options):
    return solve(LESSON, task=TASK, expect="3.5", actor=actor, **options)[0]


@pytest.mark.parametrize("actor", [plain, awaited, with_its_own_loop, yielding, yielding_later])
def test_a_function_fails_is_reflected_on_and_passes(actor):
    async def in_a_notebook():
        return run_with(actor)

    for run in (run_with(actor), asyncio.run(in_a_notebook())):
        assert [each.trajectory.answer for each in run.trials] == ["350", "3.5"]
        assert run.trials[1].trajectory.steps == (() if actor is plain else (LOOK,))
        assert reflexnb.load(run.id).trials == run.trials


@pytest.mark.parametrize("actor", [plain, Released()])
def test_calls_that_are_not_reported_are_unknown_everywhere(actor):
    run = run_with(actor, price=(1, 1))
    assert (run.usage.uncounted, run.usage.cost) == (True, None)
    for shown in map(run._repr_mimebundle_().get, ("text/plain", "text/html")):
        assert "1 call + unknown" in shown
        assert not re.search(r"\$0(?!\.)|\b0 (calls|tokens)", shown)
    assert run.to_frame()[["calls", "tokens", "cost"]].isna().all(axis=None)
    options = {"model": ScriptedModel([LESSON]), "strategies": "retry,reflexion", "trials": 2}
    result = reflexnb.experiment([{"task": TASK, "expect": "3.5"}], actor=actor, **options)
    found = result.to_dict()
    for spent in (found["spent"], *found["strategies"].values()):
        assert (spent["calls"], spent["tokens"], spent["cost"]) == (None, None, None)
    assert result.to_frame()["calls"].isna().all()
    assert "1 call + unknown" in result._repr_mimebundle_()["text/plain"]


def test_reported_calls_are_counted_and_have_no_price_unless_one_is_given():
    spent = run_with(yielding).usage_by_role["actor"]
    assert spent == Usage(calls=2, input_tokens=200, output_tokens=20, cost=None)
    assert run_with(yielding, price=(1, 10)).usage_by_role["actor"].cost == pytest.approx(4e-4)


def test_the_budget_still_limits_our_own_calls():
    run = run_with(plain, price=(1e6, 1e6), max_cost=1)
    assert (run.status, run.usage.calls) == ("stopped", 0)
    assert "do not cover its own" in run._repr_mimebundle_()["text/plain"]


def test_a_function_writes_code_and_is_given_the_checks():
    def coder(task, memory):
        assert "assert double(2) == 4" in task
        return f"Here it is:\n{RIGHT if memory else HALF_RIGHT}"

    assert solve("Multiply.", actor=coder)[0].value(5) == 10


def test_a_function_replays_until_it_or_what_it_calls_is_edited():
    source = "def rate(): return 3.5\ndef agent(task, memory): return str(rate())"
    texts = source, source, source.replace("3.5", "7 / 2")
    runs = [run_with(defined(text)["agent"], replay=True) for text in texts]
    assert [run.replayed for run in runs] == [False, True, False]


@pytest.mark.parametrize("call", ["shop.rate()", "shop.Till().rate()"])
def test_an_edit_to_a_module_of_the_persons_starts_a_new_run(call, monkeypatch, tmp_path):
    def is_replayed(rate, version):
        path = tmp_path / f"shop{version}.py"
        source = "def rate(): return RATE\nclass Base:\n    def rate(self): return RATE\n"
        path.write_text(source.replace("RATE", rate) + "class Till(Base): pass")
        spec = importlib.util.spec_from_file_location("shop", path)
        monkeypatch.setitem(sys.modules, "shop", importlib.util.module_from_spec(spec))
        spec.loader.exec_module(sys.modules["shop"])
        agent = defined(f"import shop\ndef agent(task, memory): return str({call})")["agent"]
        return run_with(agent, replay=True).replayed

    assert [*map(is_replayed, ["3.5", "3.5", "7 / 2"], range(3))] == [False, True, False]


def test_an_edit_to_a_module_in_a_folder_starts_a_new_run(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "my_shop").mkdir()
    (tmp_path / "my_shop/till.py").write_text("RATE = 3.5")
    cell = defined("import my_shop.till\ndef agent(task, memory): return str(my_shop.till.RATE)")
    assert [run_with(cell["agent"], replay=True).replayed for _ in range(2)] == [False, True]
    cell["my_shop"].till.RATE = "3.50"
    assert not run_with(cell["agent"], replay=True).replayed


def test_a_module_with_billions_of_paths_through_it_is_read_to_its_end(monkeypatch, tmp_path):
    steps = (f"def step{n}(): return step{n + 1}() or step{n + 2}()" for n in range(60))
    (tmp_path / "maze.py").write_text("\n".join([*steps, "def step60(): return RATE\nRATE = 3.5"]))
    monkeypatch.syspath_prepend(tmp_path)
    cell = defined("import maze\ndef agent(task, memory): return str(maze.step0())")
    assert [run_with(cell["agent"], replay=True).replayed for _ in range(2)] == [False, True]
    cell["maze"].RATE = "3.50"
    assert not run_with(cell["agent"], replay=True).replayed


@pytest.mark.parametrize(
    ("member", "use"),
    [
        ("rate = RATE", "self.rate"),
        ("@staticmethod\n    def rate(): return RATE", "self.rate()"),
        ("@classmethod\n    def rate(cls): return RATE", "self.rate()"),
        ("@property\n    def rate(self): return RATE", "self.rate"),
        ("@functools.cache\n    def rate(self): return RATE", "self.rate()"),
    ],
)
def test_an_edit_to_an_agents_class_starts_a_new_run(member, use):
    call = f"def __call__(self, task, memory): return str({use})"
    source = f"import functools\nclass Clerk:\n    {member}\n    {call}"
    clerks = [defined(source.replace("RATE", x))["Clerk"]() for x in ("3.5", "3.5", "'3.50'")]
    assert [run_with(each, replay=True).replayed for each in clerks] == [False, True, False]


class Endless:
    def __init__(self):
        self.started, self.ended = threading.Event(), threading.Event()

    def __call__(self, task, memory):
        try:
            yield LOOK
            self.started.set()
            while True:
                time.sleep(0.01)
        finally:
            self.ended.set()


def test_a_step_is_shown_at_once_and_stop_ends_the_function():
    class StopsAtTheFirstStep(Steered):
        def listen(self, event):
            if event.type == "observed":
                self.send(STOP)

    actor = Endless()
    state = StopsAtTheFirstStep([], text=TASK, expect="3.5", actor=actor).state
    assert (state.status, state.episode.steps, state.usage.uncounted) == ("stopped", (LOOK,), True)
    assert actor.ended.wait(30)


def test_interrupt_ends_the_function():
    actor = Endless()
    interrupt = lambda: actor.started.wait(30) and os.kill(os.getpid(), signal.SIGINT)  # noqa: E731
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        run_with(actor)
    assert actor.ended.wait(30)


@pytest.mark.parametrize(
    ("actor", "error", "message"),
    [
        (lambda task: task, OptionError, "must take the task and the memory"),
        (lambda task, memory: None, ReflexionError, "returned NoneType. Return text"),
        (lambda task, memory: 1 / 0, ReflexionError, "actor <lambda> raised ZeroDivisionError"),
        (lambda task, memory: sys.exit(), ReflexionError, "it called exit"),
        (lambda task, memory: (word for word in "ab"), ReflexionError, "yielded a second answer"),
    ],
)
def test_a_faulty_function_is_named(actor, error, message):
    with pytest.raises(error, match=message):
        run_with(actor)


def test_a_function_named_like_a_built_in_actor_does_not_replace_it():
    assert with_objects({"actor": "code"}, {"code": plain}) == {"actor": "code"}
    assert with_objects({"actor": "mine"}, {"mine": plain}) == {"actor": plain}
