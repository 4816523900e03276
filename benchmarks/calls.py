"""Our own time for each model call: all of a run, journal included, less the raw SDK's."""

import asyncio
import os
import time
from unittest.mock import patch

import openai

import reflexnb
from benchmarks.measure import Figure, interleaved
from tests.support.provider import Provider

TRIALS = 100
REPLY = "word " * 50


def measure() -> list[Figure]:
    calls = 2 * TRIALS - 1

    async def ours() -> None:
        run = await reflexnb.asolve(
            "Name a city.", model="openai:gpt-6.2-sol", trials=TRIALS, evaluator=lambda _: False
        )
        assert run.usage.calls == calls

    async def raw() -> None:
        bodies = provider.requests[:calls]
        async with openai.AsyncOpenAI() as client:
            for body in bodies:
                async for _ in await client.responses.create(**body):
                    pass

    with Provider() as provider, patch.dict(os.environ, provider.environment):
        provider.answer = lambda body: f"{time.monotonic()} {REPLY}"
        product, baseline = interleaved(lambda: asyncio.run(ours()), lambda: asyncio.run(raw()), 7)
    own = (product - baseline) / calls
    return [Figure.milliseconds("our own time for each call", own, baseline / calls, at_most=2)]
