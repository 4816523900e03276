import json
import os
import signal
import threading
from collections import Counter
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

import reflexnb
from reflexnb import ReflexionError
from tests.support.experiments import Model, arms, column, pupil_on_a_server, questions
from tests.support.provider import Status, Stream
from tests.support.scripts import RIGHT, until

DOUBLE = {
    "task": "Write double(x).",
    "checks": "assert double(2) == 4",
    "hidden_checks": "assert double(31) == 62",
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    folder = str(tmp_path_factory.mktemp("dask"))
    with (
        LocalCluster(n_workers=2, local_directory=folder, **settings) as cluster,
        Client(cluster) as c,
    ):
        yield c


def test_a_killed_worker_costs_only_the_calls_that_it_was_making(client, provider):
    release, lock, held = threading.Event(), threading.Lock(), []

    def answer(body):
        with lock:
            if len(provider.requests) == 1:
                return Status(429, headers={"retry-after-ms": "1"})
            holds = len(provider.requests) > 16 and not release.is_set() and not held
            held.extend([json.dumps(body)] * holds)
        text = RIGHT if "double" in str(body) else pupil_on_a_server(body)
        return Stream(text, gate=release if holds else None)

    def kill_the_waiting_worker():
        try:
            until(lambda: held and len(provider.requests) > 30, 90)
            busy = until(only_call_in_flight, 90)
            killed.append(client.run(os.getpid)[busy])
            os.kill(killed[0], signal.SIGKILL)
            until(lambda: Counter(map(json.dumps, provider.requests))[held[0]] == 2, 90)
        finally:
            release.set()

    def only_call_in_flight():
        busy = [worker for worker, keys in client.processing().items() for _ in keys]
        others_done = len(list(home.rglob("ledger.jsonl"))) == 21 and finished() >= 40
        return others_done and len(busy) == 1 and busy[0]

    def finished():
        return sum(path.read_text().count('"outcome","run"') for path in home.rglob("ledger.jsonl"))

    provider.answer, killed, home = answer, [], Path.cwd()
    (killer := threading.Thread(target=kill_the_waiting_worker)).start()
    found = arms(
        [*questions(20), DOUBLE],
        model="compatible:x",
        strategies="one-attempt,reflexion",
        client=client,
    )
    killer.join()

    assert killed
    assert column(found, "solved") == {"one-attempt": 11, "reflexion": 21}
    assert column(found, "errors") == {"one-attempt": 0, "reflexion": 0}
    times = Counter(map(json.dumps, provider.requests[1:]))
    assert [body for body in times if times[body] > 1] == held


def test_models_and_checks_run_on_the_workers(client, monkeypatch):
    class Where:
        async def complete(self, request):
            return reflexnb.Reply(text=f"{RIGHT}\n{os.getpid()}")

    monkeypatch.delattr("reflexnb.sandbox.pool.Sandbox")  # In this process only.
    result = reflexnb.experiment([DOUBLE], model=Where(), strategies="retry", client=client)
    run = result.run(1, "retry")
    assert run.hidden.passed
    assert int(run.trials[0].trajectory.reply.split()[-1]) in client.run(os.getpid).values()


def test_a_model_that_cannot_travel_is_refused(client):
    model = Model()
    model.lock = threading.Lock()
    with pytest.raises(ReflexionError, match="cannot be sent to Dask's workers"):
        reflexnb.experiment(questions(1), model=model, client=client)
