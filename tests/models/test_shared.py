"""A class's calls through the gateway. tests/cli/test_serve.py has the real model behind it."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

import reflexnb
from reflexnb import ReflexionError
from reflexnb.core.records import Message, Progress, Request
from reflexnb.models.choice import default_model
from tests.support.classroom import KEY, MODEL_ID, Classroom
from tests.support.provider import Status, Stream
from tests.support.scripts import CELL, RIGHT, WRONG, until

AUTHORISED = {"Authorization": f"Bearer {KEY}"}


@pytest.fixture
def room(provider, monkeypatch):
    monkeypatch.setattr("reflexnb.models.shared.gateway.HEARTBEAT_SECONDS", 0.02)
    with Classroom(provider) as room:
        for name, value in room.environment.items():
            monkeypatch.setenv(name, value)
        yield room


class Student(Progress):
    def __init__(self, name):
        self.statuses, self.pieces, self.retries = [], [], []
        self.text, self.retry = self.pieces.append, self.retries.append
        request = Request(messages=(Message(role="user", content=name),), progress=self)
        self.call = asyncio.create_task(reflexnb.model(default_model()[0]).complete(request))

    def status(self, message, fraction=None):
        self.statuses.append(message)

    async def is_number(self, place):
        await soon(lambda: self.statuses and f"number {place} in" in self.statuses[-1])
        return self


async def soon(condition):
    await asyncio.to_thread(until, condition, 60)


def served(provider):
    return [body["messages"][-1]["content"] for body in provider.requests]


def test_a_student_who_names_no_model_gets_the_small_models_defaults(room, provider):
    provider.script = [WRONG, "A lesson.", WRONG, "Another.", RIGHT]
    run = reflexnb.solve(CELL, max_cost=1)
    assert (run.solved, run.usage.cost) == (True, 0)
    settings = [(body["temperature"], body["max_tokens"]) for body in provider.requests]
    assert settings[:2] == [(0.3, 768), (0.3, 120)]
    assert run.trials[-1].remedy.without_attempt
    assert KEY not in str(provider.headers)


@pytest.mark.parametrize(("label", "tokens"), [("Qwen2.5-Coder-1.5B", 8192), ("mine", 4096)])
def test_prompts_are_fitted_to_one_slot(room, label, tokens):
    assert reflexnb.model(f"compatible:reflexnb/{label}").context_tokens == tokens


def test_calls_are_served_in_order_and_one_that_leaves_frees_its_place_or_slot(room, provider):
    provider.script = [Stream(gate=threading.Event()), "For c.", "For d."]

    async def lesson():
        a = Student("a")
        await soon(lambda: a.pieces)
        b = await Student("b").is_number(1)
        c = await Student("c").is_number(2)
        d = await Student("d").is_number(3)
        b.call.cancel()
        await c.is_number(1), await d.is_number(2)
        a.call.cancel()
        assert [(await each.call).text for each in (c, d)] == ["For c.", "For d."]
        assert any("Your turn" in status for status in c.statuses)
        assert not any("queue" in status for status in a.statuses)

    asyncio.run(lesson())
    assert served(provider) == ["a", "c", "d"]


def test_a_long_queue_is_neither_a_stall_nor_part_of_the_calls_time(room, provider, monkeypatch):
    provider.script = [Stream(gate=(gate := threading.Event())), "Worth the wait."]

    async def lesson():
        first = Student("a")
        await soon(lambda: first.pieces)
        monkeypatch.setattr("reflexnb.models.hosted.SILENCE_SECONDS", 3)
        monkeypatch.setattr("reflexnb.models.retries.CALL_DEADLINE", 3)
        second = await Student("b").is_number(1)
        await asyncio.sleep(3.5)
        gate.set()
        assert ((await second.call).text, second.retries) == ("Worth the wait.", [])
        await first.call

    asyncio.run(lesson())


def test_solve_prints_its_place_in_the_queue_once(room, provider, capsys):
    provider.script = [Stream(RIGHT, gate=(gate := threading.Event())), RIGHT]
    printed = []

    def is_told():
        printed.append(capsys.readouterr().err)
        return "number 1 in the queue" in "".join(printed)

    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(reflexnb.solve, CELL) for _ in range(2)]
        try:
            until(is_told, 60)
        finally:
            gate.set()
        assert all(run.result().solved for run in runs)
    assert ("".join(printed) + capsys.readouterr().err).count("in the queue") == 1


def test_the_models_refusal_reaches_the_student_and_frees_the_slot(room, provider):
    provider.script = [Status(400, "Bad field", "invalid_request_error"), RIGHT]
    with pytest.raises(ReflexionError, match="rejected the request: Bad field"):
        reflexnb.solve(CELL)
    assert reflexnb.solve(CELL).solved


def test_a_reply_that_the_model_drops_is_asked_for_again(room, provider):
    provider.script = [Stream(WRONG, fault="drop"), RIGHT]
    assert reflexnb.solve(CELL, trials=1).solved


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("REFLEXNB_API_KEY", "", "Set REFLEXNB_API_KEY to the key that `reflexnb serve` printed"),
        ("REFLEXNB_API_KEY", "yesterdays", "Set REFLEXNB_API_KEY"),
        ("REFLEXNB_MODEL", "compatible:reflexnb/other", f"now has compatible:{MODEL_ID}"),
        ("REFLEXNB_BASE_URL", "{}/chat", "base URL ends in /v1"),
    ],
)
def test_a_wrong_setting_names_the_fix(room, provider, monkeypatch, variable, value, message):
    monkeypatch.setenv(variable, value.format(room.url))
    with pytest.raises(ReflexionError, match=message):
        reflexnb.solve(CELL)
    assert not provider.requests


def test_with_only_the_url_set_the_reason_names_what_is_missing(room, monkeypatch):
    for name in ("REFLEXNB_MODEL", "ANTHROPIC_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.delenv(name)
    name, reason = default_model()
    assert name == "local"
    assert "REFLEXNB_MODEL" in reason


@pytest.mark.parametrize("body", [b"", b"[]", b"\xff", b"[" * 5000], ids=range(4))
def test_what_is_no_request_never_reaches_the_model(room, provider, body):
    reply = httpx2.post(f"{room.url}/chat/completions", content=body, headers=AUTHORISED)
    assert (reply.status_code, provider.requests) == (400, [])
