import gc
import os
import resource
import threading
import time

import pytest

import reflexnb
from reflexnb import ReflexionError
from tests.support.experiments import Model, arms, pupil, pupil_on_a_server, questions
from tests.support.provider import Status


@pytest.mark.parametrize("concurrency", [1, 5])
def test_calls_at_once_reach_the_bound_and_never_pass_it(concurrency):
    model = Model(delay=0.03)
    arms(questions(4 * concurrency), model=model, concurrency=concurrency, trials=2)
    assert model.busiest == concurrency


def test_a_low_limit_on_open_files_is_raised():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(os.listdir("/dev/fd")) + 40, limits[1]))
    try:
        found = arms(questions(60), model=Model(delay=0.05), concurrency=40, trials=1)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert (found["retry"]["solved"], found["retry"]["errors"]) == (30, 0)


def test_the_garbage_collector_is_left_as_it_was_found():
    usual = gc.get_threshold()
    arms(questions(1), model=Model(), trials=1)
    with pytest.raises(ReflexionError):
        reflexnb.experiment(questions(1), model=Model(), limit=0)
    assert gc.get_threshold() == usual


def test_a_rate_limit_slows_it_down_and_fails_nothing(provider):
    seats, refused = threading.Semaphore(2), []

    def answer(body):
        if not seats.acquire(blocking=False):
            refused.append(body)
            return Status(429, kind="rate_limit_error")
        time.sleep(0.03)
        seats.release()
        return pupil_on_a_server(body)

    provider.answer = answer
    found = arms(questions(40), model="compatible:x", strategies="one-attempt", concurrency=16)
    assert (found["one-attempt"]["solved"], found["one-attempt"]["errors"]) == (20, 0)
    assert 0 < len(refused) < 50  # Without backing off there are hundreds.


def test_no_call_is_made_until_retry_after_has_passed(provider):
    times = []

    def answer(body):
        times.append(time.monotonic())
        refusal = Status(429, headers={"retry-after-ms": "80"})
        return (
            refusal if len(times) <= 6 else pupil_on_a_server(body)
        )  # More than a lone run bears.

    provider.answer = answer
    found = arms(questions(1), model="compatible:x", strategies="one-attempt")
    assert found["one-attempt"]["solved"] == 1
    assert times[-1] - times[0] >= 6 * 0.08


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (Status(401), "REFLEXNB_API_KEY"),
        (Status(429, "insufficient_quota"), "Add credit"),
        (Status(429, headers={"retry-after": "7200"}), "asks for 7200 s"),
    ],
)
def test_a_model_that_can_serve_no_task_stops_the_experiment(provider, status, message):
    provider.answer = lambda body: status
    with pytest.raises(ReflexionError, match=message):
        reflexnb.experiment(questions(200), model="compatible:x", strategies="retry", concurrency=2)
    assert len(provider.requests) < 10


def test_one_task_that_is_refused_stops_no_other(provider):
    provider.answer = lambda body: (
        Status(403) if "What is 1 +" in str(body) else pupil_on_a_server(body)
    )
    found = arms(questions(5), model="compatible:x", concurrency=1, trials=2)["reflexion"]
    assert (found["solved"], found["errors"]) == (4, 1)


def test_a_request_that_is_always_too_much_becomes_its_own_error(provider):
    provider.answer = lambda body: (
        Status(429) if "What is 1 +" in str(body) else pupil_on_a_server(body)
    )
    options = {"model": "compatible:x", "strategies": "one-attempt", "concurrency": 2}
    result = reflexnb.experiment(questions(80), **options)
    assert result.to_dict()["strategies"]["one-attempt"]["errors"] == 1
    assert "keeps refusing this one" in result.to_frame().error[0]


def test_one_budget_of_calls_holds_for_all_arms_and_sittings():
    model = Model(delay=0.005)
    for most in (7, 7, 15):
        result = reflexnb.experiment(questions(10), model=model, max_calls=most, concurrency=8)
        assert (result.status, len(model.requests)) == ("stopped", most)
        assert f"--max-calls {most} is used up" in str(result)
    found = result.to_dict()["strategies"]["retry"]
    assert found["unfinished"] == 10 - found["solved"] > 0

    result = reflexnb.experiment(questions(10), model=model, max_calls=35, concurrency=8)
    assert (result.status, len(model.requests)) == ("finished", 35)


def test_a_budget_of_money_allows_for_the_calls_in_flight():
    model = Model(delay=0.005)  # A call costs a cent, all of it for the reply.
    options = {"price": (0, 1000), "max_cost": 0.105, "concurrency": 32}
    result = reflexnb.experiment(questions(60), model=model, **options)
    assert result.usage.cost == pytest.approx(0.10)
    assert (len(model.requests), result.status) == (10, "stopped")
    assert model.busiest > 1


def test_a_budget_of_time_stops_it():
    result = reflexnb.experiment(questions(500), model=Model(pupil, delay=0.05), max_time=0.2)
    assert "--max-time 0.2 is used up" in result.reason
