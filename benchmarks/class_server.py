"""The time that `reflexnb serve --roster` adds for 60 students at once, over calling the mock.

The mock waits a second before each reply, and then streams 50 pieces over another second. Every
student makes three calls in a row, and all begin together. The server is a process of its own,
with a slot for each student.
"""

import asyncio
import os
import time
from unittest.mock import patch

import httpx2
import psutil

from benchmarks.measure import Figure, interleaved
from tests.support.hosted_class import as_process, asking, bearer, keys, write_roster
from tests.support.provider import Provider, Stream

STUDENTS, CALLS, ROUNDS = 60, 3, 2
WAIT_SECONDS, PIECES, PIECE_SECONDS = 1.0, 50, 0.02
PROMPT = "word " * 400


def measure() -> list[Figure]:
    write_roster(STUDENTS)
    reply = Stream("word " * PIECES, piece_seconds=PIECE_SECONDS)
    limits = f"--quota={CALLS * (ROUNDS + 1)}", "--max-cost=100", f"--slots={STUDENTS}"
    with (
        Provider() as provider,
        patch.dict(os.environ, provider.environment, XDG_CONFIG_HOME="config"),
        as_process(*limits) as server,
    ):
        provider.answer = lambda body: time.sleep(WAIT_SECONDS) or reply
        before = _cpu_seconds(server.process.pid)
        through, direct = interleaved(
            lambda: asyncio.run(_whole_class(server.chat, "[DONE]")),
            lambda: asyncio.run(_whole_class(f"{provider.url}/v1/responses", "response.completed")),
            ROUNDS,
        )
        busy = (_cpu_seconds(server.process.pid) - before) / (STUDENTS * CALLS * (ROUNDS + 1))
    name = f"{STUDENTS} students through the server, against the mock alone"
    each_call = Figure("the server's CPU", busy * 1000, "ms", None, "no target", "for each call")
    return [Figure.ratio(name, through, direct, at_most=1.1), each_call]


def _cpu_seconds(pid: int) -> float:
    times = psutil.Process(pid).cpu_times()
    return float(times.user + times.system)


async def _whole_class(url: str, ending: str) -> None:
    async def student(key: str) -> None:
        async with httpx2.AsyncClient(timeout=60, verify=tls, trust_env=False) as client:
            for _ in range(CALLS):
                body = asking(PROMPT, stream=True)
                assert ending in (await client.post(url, json=body, headers=bearer(key))).text

    tls = httpx2.create_ssl_context()  # It is slow to make, so the clients share one.
    await asyncio.gather(*map(student, keys().values()))
