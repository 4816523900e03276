"""Where there is no isolation, a live run asks once, and a replay never does."""

import builtins
import contextlib
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import reflexnb
from reflexnb.cli.course import TOUR, copy_course
from reflexnb.core import consent
from tests.support.scripts import CELL, CHECKS, RIGHT, TASK, solve
from tests.support.steering import RESUME, Steered

AS_ON_WINDOWS = "from reflexnb.sandbox import levels as _levels; _levels.FORKS = False"


@pytest.fixture
def person(monkeypatch):
    """Set `answer` to what they type. `asked` collects the questions."""

    class Person:
        answer, asked = "y", []

    monkeypatch.setattr(consent, "someone_can_answer", lambda: True)
    monkeypatch.setattr(builtins, "input", lambda text: Person.asked.append(text) or Person.answer)
    return Person


def test_with_nobody_there_the_option_is_named_before_any_call():
    model = reflexnb.ScriptedModel([RIGHT])
    with pytest.raises(reflexnb.ReflexionError, match=r"Nobody is there.*--sandbox limits"):
        reflexnb.solve(CELL, model=model)
    with pytest.raises(reflexnb.ReflexionError, match="--sandbox limits"):
        reflexnb.solve(TASK, model=model)  # The model would write the tests first.
    with pytest.raises(reflexnb.ReflexionError, match="--sandbox strict"):
        reflexnb.solve(CELL, model=model, sandbox="strict")
    assert not model.requests


def test_an_actor_of_your_own_is_asked_about_too():
    class Own:
        async def act(self, _):
            return RIGHT

    with pytest.raises(reflexnb.ReflexionError, match="--sandbox limits"):
        solve(actor=Own())


def test_a_run_with_no_code_or_with_the_sandbox_off_does_not_ask():
    assert solve("Paris", task="What is the capital of France?", expect="Paris")[0].solved
    assert solve(RIGHT, sandbox="off")[0].solved


def test_a_no_is_asked_again_and_a_yes_lasts(person):
    person.answer = ""
    with pytest.raises(reflexnb.ReflexionError, match="you did not allow it"):
        solve(RIGHT)
    person.answer = "y"
    assert solve(RIGHT)[0].solved
    assert solve(RIGHT)[0].solved
    assert len(person.asked) == 2
    assert "could read or change your files" in person.asked[0]


@pytest.mark.parametrize("answer", ["y", "n"])
def test_an_experiment_asks_once(person, answer):
    person.answer, model = answer, reflexnb.ScriptedModel([RIGHT] * 4)
    tasks = [{"task": f"{TASK} Number {n}.", "checks": CHECKS} for n in range(4)]
    refusal = pytest.raises(reflexnb.ReflexionError, match="you did not allow it")
    with refusal if answer == "n" else contextlib.nullcontext():
        reflexnb.experiment(tasks, model=model, strategies=["reflexion"], concurrency=4)
    assert (len(person.asked), len(model.requests)) == (1, 4 if answer == "y" else 0)


def test_a_view_asks_in_a_pause():
    run = Steered([RIGHT], RESUME)
    assert run.state.status == "solved"
    assert ["cannot isolate" in pause.question for pause in run.pauses] == [True]


def test_the_tour_replays_with_no_question_and_shows_this_machines_level():
    copy_course(folder := Path("course"))
    tour = nbformat.read(folder / TOUR, 4)
    tour.cells.insert(0, nbformat.v4.new_code_cell(AS_ON_WINDOWS))
    ran = NotebookClient(tour).execute(cwd=folder)
    outputs = [output for cell in ran.cells for output in cell.get("outputs", ())]
    shown = "".join(output.get("text") or output.data["text/plain"] for output in outputs)
    assert "Solved in trial 2" in shown
    assert "not isolated (limits only)" in shown
    assert "bubblewrap)" not in shown
