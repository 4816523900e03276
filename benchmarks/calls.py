"""reflexnb's overhead for each model call: a whole run with its journal, minus the raw SDK."""

import asyncio
import os
import statistics
import time
from collections.abc import Callable, Coroutine
from dataclasses import replace
from typing import Any
from unittest.mock import patch

import openai

import reflexnb
from benchmarks.measure import Figure, seconds
from tests.support.provider import Provider

TRIALS, ROUNDS = 20, 30
CALLS = 2 * TRIALS - 1
REPLY = "word " * 50


def measure() -> list[Figure]:
    async def with_reflexnb() -> None:
        run = await reflexnb.asolve(
            "Name a city.", model="openai:gpt-6.2-sol", trials=TRIALS, evaluator=lambda _: False
        )
        assert run.usage.calls == CALLS

    async def with_sdk() -> None:
        async with openai.AsyncOpenAI() as client:
            for body in provider.requests[:CALLS]:
                async for _ in await client.responses.create(**body):
                    pass

    async def with_untyped_sdk() -> None:
        async with openai.AsyncOpenAI() as client:
            for body in provider.requests[:CALLS]:
                async with client.responses.with_streaming_response.create(**body) as response:
                    async for _ in await response.parse(to=openai.AsyncStream[object]):
                        pass

    with Provider() as provider, patch.dict(os.environ, provider.environment):
        provider.answer = lambda body: f"{time.monotonic()} {REPLY}"
        # Compare within short rounds, since a machine's speed drifts by more than the overhead.
        rounds = [
            [*map(_each_call, (with_reflexnb, with_sdk, with_untyped_sdk))]
            for _ in range(ROUNDS + 1)
        ][1:]

    def above(column: int, name: str) -> Figure:
        own = statistics.median(times[0] - times[column] for times in rounds)
        baseline = statistics.median(times[column] for times in rounds)
        return Figure.milliseconds(f"each call, above {name}", own, baseline, at_most=2)

    like_for_like = above(2, "the SDK giving plain JSON, as we ask it to")
    return [above(1, "the raw SDK"), replace(like_for_like, met=None, target="no target")]


def _each_call(calls: Callable[[], Coroutine[Any, Any, None]]) -> float:
    return seconds(lambda: asyncio.run(calls())) / CALLS
