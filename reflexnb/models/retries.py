"""Retries a model call after a temporary failure, and limits how long a call may take."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from contextvars import ContextVar

from reflexnb.core.errors import ModelError
from reflexnb.core.records import Progress, Reply

ATTEMPTS = 4
FIRST_WAIT = 0.5
LONGEST_WAIT = 60.0
CALL_DEADLINE = 1800.0

caller_handles_rate_limits = ContextVar("caller_handles_rate_limits", default=False)
"""An experiment sets this to get RateLimited raised at once, and then slows all of its calls."""
_deadline: ContextVar[asyncio.Timeout] = ContextVar("deadline")


class ModelUnavailable(ModelError):
    """Every request to this model would fail, because its key, server or name is wrong."""


class Transient(Exception):
    """A temporary failure. `wait` is the delay in seconds that the server asked for, if any."""

    def __init__(self, reason: str, advice: str = "", wait: float | None = None) -> None:
        super().__init__(reason)
        self.advice = advice or "Run it again later; finished steps are kept."
        self.wait = wait


class RateLimited(Transient):
    pass


class Unreachable(Transient):
    pass


def incomplete_stream() -> Transient:
    return Transient("the stream ended before the reply did")


def restart_deadline() -> None:
    """Restart the current call's time limit, so that time spent in a queue does not count."""
    if not (deadline := _deadline.get()).expired():
        deadline.reschedule(asyncio.get_running_loop().time() + CALL_DEADLINE)


def backoff(failures: int) -> float:
    """The seconds to wait after this many failures in a row: doubling, with jitter."""
    return min(FIRST_WAIT * 2.0 ** min(failures - 1, 20), LONGEST_WAIT) * random.uniform(1, 1.25)


async def with_retries(
    name: str, call: Callable[[], Awaitable[Reply]], progress: Progress
) -> Reply:
    """Make the call up to ATTEMPTS times, and report each retry. `name` is the model's name."""
    attempt = 1
    while True:
        try:
            async with asyncio.timeout(CALL_DEADLINE) as deadline:
                _deadline.set(deadline)
                return await call()
        except TimeoutError:
            raise ModelError(
                f"{name} did not finish in {CALL_DEADLINE:g} s. Lower --max-tokens or --effort."
            ) from None
        except Transient as failure:
            if isinstance(failure, RateLimited) and caller_handles_rate_limits.get():
                raise
            advice = failure.advice
            wait = backoff(attempt) if failure.wait is None else failure.wait
            if attempt == ATTEMPTS:
                kind = ModelUnavailable if isinstance(failure, Unreachable) else ModelError
                raise kind(f"{name} failed {attempt} times: {failure}. {advice}") from None
            if wait > LONGEST_WAIT:
                raise ModelError(f"{name}: {failure}. It asks for {wait:.0f} s. {advice}") from None
            attempt += 1
            progress.retry(f"{name}: {failure}. Try {attempt} of {ATTEMPTS} in {wait:.1f} s.")
        await asyncio.sleep(wait)
