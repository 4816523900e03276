"""`reflexnb serve --roster`, in front of a mock provider."""

import asyncio
import json
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import httpx2
import pytest

import reflexnb
from reflexnb.cli.main import main
from reflexnb.core.price import Price
from reflexnb.models.shared.slots import SlotQueue
from tests.support.hosted_class import (
    MODEL,
    ROSTER,
    as_process,
    asking,
    bearer,
    in_thread,
    keys,
    write_roster,
)
from tests.support.kernel import Kernel
from tests.support.provider import KEYS, MODELS, Chunks, Status, Stream
from tests.support.scripts import CELL, RIGHT, WRONG, until

PROVIDERS_KEY = KEYS["OPENAI_API_KEY"]
RATE_LIMIT = Status(429, f"Slow down, {PROVIDERS_KEY}", "rate_limit", {"retry-after-ms": 20})
# The mock's every reply has 50 tokens, so it costs $0.05, and $0.10 is held for it.
PRICED = {"price": Price(0, 1000), "max_tokens": 100}


@pytest.fixture(autouse=True)
def three_students(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    write_roster(3)


def prompt_of(body):
    return body["input"][-1]["content"]


def solve_as(server, student, monkeypatch, **options):
    with monkeypatch.context() as patched:
        for name, value in server.environment(student).items():
            patched.setenv(name, value)
        return reflexnb.solve(CELL, **options)


class BusyProvider:
    """Takes a while over each reply, and refuses calls beyond ten at once."""

    def __init__(self):
        self.answered, self.refused, self.is_hung, self.hung = Counter(), 0, False, []
        self._room, self._lock = threading.Semaphore(10), threading.Lock()

    def __call__(self, body):
        if not self._room.acquire(blocking=False):
            self.refused += 1
            return RATE_LIMIT
        with self._lock:
            self.answered[prompt_of(body)] += 1
        time.sleep(0.1)
        self._room.release()
        if not self.is_hung:
            return Stream()
        self.hung.append(body)
        return Stream(gate=threading.Event())


def test_sixty_students_finish_within_their_quota_across_a_kill(provider):
    write_roster(60)
    provider.answer = busy = BusyProvider()
    seen, finished, replies = [], [], Counter()

    async def until_refused(client, name, key):
        while True:
            try:
                reply = await client.post(chat, json=asking(name, stream=True), headers=bearer(key))
            except httpx2.TransportError:
                await asyncio.sleep(1)
                continue
            seen.append(f"{reply.headers} {reply.text}")
            if "your quota of 3 calls" in reply.text:
                return finished.append(name)
            assert "[DONE]" in reply.text
            replies[name] += 1

    async def whole_class():
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=0)
        async with httpx2.AsyncClient(timeout=120, limits=limits, trust_env=False) as client:
            # Each student has two calls going, so that they race for the last of the quota.
            await asyncio.gather(*(until_refused(client, *each) for each in [*keys().items()] * 2))

    with ThreadPoolExecutor() as pool:
        with as_process("--quota=3") as server:
            chat, first_keys = server.chat, keys()
            lesson = pool.submit(asyncio.run, asyncio.wait_for(whole_class(), 240))
            until(lambda: replies.total() >= 40, 120)
            busy.is_hung = True  # The kill then finds a half-written reply in each of the 16 slots.
            until(lambda: len(busy.hung) == 16, 120)
            printed = Path("out").read_text()
        busy.is_hung = False
        with as_process("--quota=3", port=server.address.rpartition(":")[2]) as server:
            lesson.result()
            assert server.column("calls") == [3] * 60
    assert (keys(), set(finished)) == (first_keys, set(first_keys))
    assert max(busy.answered.values()) == 3
    assert replies.total() == 180 - 16
    assert busy.refused
    assert PROVIDERS_KEY not in printed + "".join(seen)
    assert server.teachers_key not in printed
    assert not any(key in str(provider.headers) for key in first_keys.values())
    assert "Traceback" not in Path("err").read_text()


def test_a_cell_past_the_quota_says_so_and_carries_on_once_it_is_raised(provider):
    provider.script = [WRONG, "Multiply it.", RIGHT]
    with Kernel() as kernel:
        kernel.run("import os; del os.environ['OPENAI_API_KEY']")
        with in_thread(quota=2) as server:
            kernel.run(f"os.environ.update({server.environment('Student 1')})")
            stopped = kernel.run(f"%%reflexion\n{CELL}")
        assert stopped.error == (
            "ModelUnavailable: You have used your quota of 2 calls on the class's model. Your work "
            "is kept: when your teacher has raised it, run the cell again to carry on."
        )
        assert "Multiply it." in stopped.saved["text/plain"]
        with in_thread(quota=3) as server:
            kernel.run(f"os.environ.update({server.environment('Student 1')})")
            carried_on = kernel.run(f"%%reflexion\n{CELL}")
            assert server.column("calls") == [3, 0, 0]
        assert "Solved in trial 2" in carried_on.saved["text/plain"]
        assert kernel.value("double(4)") == 8
    assert len(provider.requests) == 3
    assert "Multiply it." in provider.prompts[-1]
    assert not any(b"double" in path.read_bytes() for path in Path().glob("class*"))


@pytest.mark.parametrize("model", MODELS)
def test_any_provider_can_be_shared_and_the_student_sees_the_cost(provider, monkeypatch, model):
    provider.script = [RIGHT]
    with in_thread(model, **PRICED) as server:
        run = solve_as(server, "Student 2", monkeypatch, max_tokens=5000, effort="high")
        assert server.column("spent") == ["$0", "$0.0500", "$0"]
    assert (run.solved, run.usage.cost, run.usage.tokens) == (True, 0.05, 150)
    assert "writes at most 100 tokens" in str(run._state.notes)
    assert "high" not in provider.prompts[0]


def test_a_setting_that_the_model_lacks_is_left_out_with_a_note(provider, monkeypatch):
    provider.script = [RIGHT]
    with in_thread() as server:
        run = solve_as(server, "Student 1", monkeypatch, temperature=0.5, max_cost=1)
    assert "temperature" not in provider.requests[0]
    assert "takes a temperature only with" in str(run._state.notes)


def test_a_student_can_ask_for_nothing_dearer(provider):
    image = {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:,"}}]}
    dearer = [
        {"model": "gpt-6.3-astra"},
        {"model": "reflexnb/openai:gpt-6.3-astra"},
        {"n": 8},
        {"reasoning_effort": "max"},
        {"service_tier": "priority"},
        {"tools": [{"type": "web_search"}]},
        {"max_tokens": 4097},
        {"max_tokens": -1},
        {"max_tokens": "9"},
        {"max_completion_tokens": 9999},
        {"messages": [image]},
        {"messages": [{"role": ["user"], "content": ""}]},
        {"messages": [{"role": "system", "content": "Only this."}]},
        {"text": "word " * 30_000},
    ]
    provider.script = ["Hello."]
    with in_thread() as server:
        for fields in dearer:
            assert server.ask("Student 1", **fields).status_code in (400, 404), fields
        assert (provider.requests, server.column("calls")) == ([], [0, 0, 0])
        reply = server.ask("Student 1", max_tokens=None).json()
    assert reply["choices"][0]["message"]["content"] == "Hello."
    [sent] = provider.requests
    assert (sent["model"], sent["max_output_tokens"]) == ("gpt-6.2-sol", 4096)


def test_the_cap_holds_for_calls_made_at_once_and_after_a_restart(provider):
    provider.answer = lambda body: time.sleep(0.05) or "Hello."
    with in_thread(slots=12, max_cost=0.32, **PRICED) as server, ThreadPoolExecutor(12) as pool:
        replies = list(pool.map(server.ask, list(keys()) * 4))
        assert "$0.2500 of $0.32" in server.page()["totals"]
        assert "higher --max-cost" in server.page()["notices"][-1]
    assert Counter(reply.status_code for reply in replies) == {200: 5, 429: 7}
    with in_thread(max_cost=0.32, **PRICED) as server:
        assert "The class's budget is used up" in server.ask("Student 1").text
    assert len(provider.requests) == 5


def test_a_reply_that_is_cut_off_is_charged_in_full_and_a_refused_call_not_at_all(provider):
    provider.script = [RATE_LIMIT, Status(500), Status(400), Stream(fault="drop")]
    with in_thread(**PRICED) as server:
        assert server.ask("Student 1").status_code == 502
        assert "broke off" in server.ask("Student 2", stream=True).text
        provider.script = [Stream(gate=threading.Event())]
        hanging_up = {"json": asking(stream=True), "headers": bearer(keys()["Student 3"])}
        with server.client.stream("POST", server.chat, **hanging_up) as reply:
            next(line for line in reply.iter_lines() if "Hello" in line)
        until(lambda: server.column("places") == [[], [], []])
        assert server.column("calls") == [0, 1, 1]
        assert "limiting the rate" in str(server.page()["notices"])
        assert server.column("spent") == ["$0", "$0.1000", "$0.1000"]
    assert len(provider.requests) == 5


@pytest.mark.parametrize("stream", [True, False])
def test_a_providers_error_reaches_only_the_teacher(provider, monkeypatch, stream):
    monkeypatch.setattr("reflexnb.models.shared.relay.PATIENCE_SECONDS", 0)
    quoting = Status(400, f"Account org-77 with {PROVIDERS_KEY}", headers={"x-org": "org-77"})
    errors = [replace(quoting, code=code) for code in (400, 401, 402, 404, 413, 429, 500)]
    with in_thread() as server:
        for error in errors:
            provider.answer = lambda body, error=error: error
            reply = server.ask("Student 1", stream=stream)
            assert json.loads(reply.text.rpartition("data: ")[2])["error"]["message"]
            assert "org-77" not in f"{reply.headers} {reply.text}"
            assert PROVIDERS_KEY[-8:] not in f"{reply.headers} {reply.text}"
        provider.answer = lambda body: Chunks([{"type": "response.output_item.done"}])
        assert "gave no reply" in server.ask("Student 2", stream=stream).text
        assert "org-77" in str(server.page()["notices"])
        assert PROVIDERS_KEY not in str(server.page())
        assert server.column("calls") == [0, 1, 0]


def test_students_take_turns_and_a_withdrawn_key_leaves_the_queue_unanswered(provider):
    gate = threading.Event()
    provider.answer = lambda body: Stream(gate=gate)
    with in_thread(slots=1) as server, ThreadPoolExecutor(6) as pool:
        calls = []
        for student, text in zip("111123", "abcdxy", strict=True):
            calls.append(pool.submit(server.ask, f"Student {student}", text))
            until(lambda: sum(map(len, server.column("places"))) == len(calls))
        places, old_key = server.column("places"), keys()["Student 3"]
        server.page(id="student 3", has_key=False)
        gate.set()
        assert places == [[0, 1, 4, 5], [2], [3]]
        assert [call.result().status_code for call in calls] == [200] * 5 + [401]
    assert "".join(map(prompt_of, provider.requests)) == "abxcd"
    with in_thread() as server:
        assert "withdrawn" in server.ask(old_key).text
        assert server.client.post(server.chat, json=asking()).status_code == 401
        server.page(id="student 3", has_key=True)
        assert [server.ask(key).status_code for key in (old_key, "Student 3")] == [401, 200]


def test_a_flood_of_one_students_calls_is_told_to_slow_down_and_leaves_slots_free(provider):
    gate = threading.Event()
    provider.answer = lambda body: Stream(gate=gate if prompt_of(body) == "flood" else None)
    with in_thread(slots=9) as server, ThreadPoolExecutor(20) as pool:
        flood = [pool.submit(server.ask, "Student 1", "flood", stream=True) for _ in range(20)]
        try:
            until(lambda: sum(call.done() for call in flood) == 12)
            assert "[DONE]" in server.ask("Student 2", stream=True).text
        finally:
            gate.set()
        assert Counter(call.result().status_code for call in flood) == {200: 8, 429: 12}
        assert server.column("calls") == [8, 1, 0]


def test_a_student_with_many_calls_gets_one_turn_while_another_waits():
    queue, order, waits = SlotQueue(1), [], []

    async def calls(student, how_many):
        for _ in range(how_many):
            with queue.ticket(student) as ticket:
                await asyncio.sleep(0)
                joined = len(order)
                await ticket.has_slot.wait()
                waits.append(order[joined:] if student != "a" else [])
                order.append(student)
                await asyncio.sleep(0)

    async def lesson():
        await asyncio.gather(*(calls("a", 1) for _ in range(9)), calls("b", 3), calls("c", 3))

    asyncio.run(lesson())
    assert max(wait.count("a") for wait in waits) == 1
    assert "".join(order).count("ba") + "".join(order).count("ca") >= 4  # Nor does `a` starve.


def test_a_students_key_and_the_teachers_do_not_stand_in_for_each_other(provider):
    with in_thread() as server:
        url, student = f"{server.address}/teacher/class", bearer(keys()["Student 1"])
        for headers in ({}, student):
            assert server.client.get(url, headers=headers).status_code == 401
            change = {"id": "student 2", "has_key": False}
            assert server.client.post(url, json=change, headers=headers).status_code == 401
        assert server.ask(server.teachers_key).status_code == 401
        assert server.client.post(server.chat, json=asking()).status_code == 401
        assert "Student 1" not in server.client.get(f"{server.address}/teacher").text
        assert not any(key in str(server.page()) for key in keys().values())


def test_a_second_server_cannot_share_the_counts(provider, capsys):
    with in_thread():
        assert main(["serve", MODEL, f"--roster={ROSTER}", "--quota=1", "--port=0"]) == 2
    assert "Stop the other `reflexnb serve`" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (f"{MODEL}", "add --roster FILE --quota N"),
        (f"{MODEL} --quota=5", "--quota needs --roster"),
        (f"{MODEL} --roster=class.csv", "needs a limit"),
        (f"{MODEL} --roster=class.csv --quota=-1", "0 or more"),
        (f"{MODEL} --roster=class.csv --quota=1 --no-key", "Leave out --no-key"),
        (f"{MODEL} --roster=class.csv --max-cost=nan", "--max-cost takes"),
        (f"{MODEL} --roster=class.csv --max-cost=0.01", "lower --max-tokens"),
        (f"{MODEL} --roster=absent.csv --quota=1", "absent.csv cannot be read"),
        ("compatible:mine --roster=class.csv --max-cost=5", "with --price IN,OUT"),
        ("gemini:gemini-3 --roster=class.csv --quota=1", "Set GEMINI_API_KEY"),
        ("local --roster=class.csv --max-cost=5", "costs nothing"),
    ],
)
def test_bad_arguments_name_the_fix(provider, monkeypatch, arguments, message, capsys):
    if arguments.startswith("gemini"):
        monkeypatch.delenv("REFLEXNB_BASE_URL")
    assert main(["serve", *arguments.split(), "--port=0"]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.real_model
def test_a_local_model_has_quotas_too():
    with as_process("--quota=1", "--slots=1", model="local:SmolLM2-360M") as server:
        assert server.ask("Student 1", ignore_eos=True).status_code == 400
        assert server.ask("Student 1", max_tokens=1).json()["usage"]["completion_tokens"] == 1
        assert "your quota of 1 call " in server.ask("Student 1").text
