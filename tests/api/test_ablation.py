import pytest

import reflexnb
from reflexnb import ReflexionError, Reply
from tests.support.scripts import CELL, RIGHT, WRONG


class NeedsTheHint:
    def __init__(self, printed=lambda: ""):
        self.printed, self.seen = printed, []

    async def complete(self, request):
        self.seen.append(self.printed())
        if request.role == "reflector":
            return Reply(text="HINT")
        return Reply(text=RIGHT if "HINT" in request.messages[-1].content else WRONG)


def test_it_states_the_cost_first_and_tells_a_hint_from_noise(capsys):
    model = NeedsTheHint(lambda: capsys.readouterr().out)
    run = reflexnb.solve(CELL, model=model, remember="NOISE")
    hint = run.ablate("HINT", repeats=2)
    assert "should take 4 calls" in model.seen[3]
    assert (hint.trial, hint.passed_with, hint.passed_without, hint.usage.calls) == (2, 2, 0, 4)
    noise = run.ablate(run.memory[0], repeats=2)
    assert (noise.passed_with, noise.passed_without, noise.usage.calls) == (2, 2, 2)

    again = reflexnb.load(run.id).ablate("HINT", repeats=2, model=model)
    assert (again.passed_with, again.usage.calls, len(model.seen)) == (2, 0, 9)
    replayed = reflexnb.solve(CELL, model=model, remember="NOISE", replay=True)
    assert (replayed.id, replayed.usage.calls) == (run.id, 3)


def test_bad_requests_cost_nothing():
    run = reflexnb.solve(CELL, model=(model := NeedsTheHint()))
    for arguments, error in [
        ({"max_calls": 5}, "over the budget"),
        ({"trial": 1}, "Trial 1 did not read"),
        ({"repeats": 0}, "1 or more"),
    ]:
        with pytest.raises(ReflexionError, match=error):
            run.ablate("HINT", **arguments)
    assert len(model.seen) == 3


def test_changed_data_is_refused():
    task = "Write double(x).\nassert double(2) == four"
    run = reflexnb.solve(task, model=(model := NeedsTheHint()), variables={"four": 4})
    with pytest.raises(ReflexionError, match="another verdict"):
        run.ablate("HINT", variables={"four": 2})
    assert len(model.seen) == 3
    again = run.ablate("HINT", variables={"four": 4}, repeats=1)
    assert (again.passed_with, again.passed_without) == (1, 0)


def test_other_settings_make_other_reruns_and_a_fork_shares_its_parents():
    run = reflexnb.solve(CELL, model=NeedsTheHint(), remember="NOISE")
    assert run.ablate("NOISE", trial=1, repeats=1).usage.calls == 2
    assert run.fork(1).ablate("NOISE", repeats=1).usage.calls == 0
    assert run.ablate("NOISE", trial=1, repeats=1, temperature=1).usage.calls == 2


def test_reruns_that_take_more_than_was_thought_stop_at_the_budget():
    def count() -> int:
        return len(model.requests)

    model = reflexnb.ScriptedModel(["Action: Finish[4]"] * 2 + ["Action: count[]"] * 30)
    run = reflexnb.solve("How many?", model=model, tools=[count], expect=4, remember="Mine.")
    with pytest.raises(ReflexionError, match="budget ran out"):
        run.ablate("Mine.", repeats=1, max_calls=3)
    assert len(model.requests) == 1 + 3
