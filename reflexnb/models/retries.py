"""Which failures are worth another try, and the bounded loop that makes it."""

import asyncio
import email.utils
import random
import time
from collections.abc import Awaitable, Callable, Mapping
from contextvars import ContextVar

from reflexnb.core.errors import ModelError
from reflexnb.core.records import Progress, Reply

ATTEMPTS = 4
FIRST_WAIT = 0.5
LONGEST_WAIT = 60.0
CALL_DEADLINE = 1800.0

paced = ContextVar("paced", default=False)
"""Set by a caller of many calls, who slows them all down and so must hear of rate limits."""
_deadline: ContextVar[asyncio.Timeout] = ContextVar("deadline")


class ModelUnavailable(ModelError):
    """The model would serve no other request either: its key, its server or its name is wrong."""


class Transient(Exception):
    """A failure that another try may not meet."""

    def __init__(self, reason: str, advice: str = "", wait: float | None = None) -> None:
        super().__init__(reason)
        self.advice, self.wait = advice, wait


class RateLimited(Transient):
    pass


class Unreachable(Transient):
    pass


def cut_short() -> Transient:
    return Transient("the stream ended before the reply did")


def asked_wait(headers: Mapping[str, str]) -> float | None:
    for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if header in headers:
            try:
                return max(0.0, float(headers[header]) * unit)
            except ValueError:
                date = email.utils.parsedate_tz(headers[header])
                return max(0.0, email.utils.mktime_tz(date) - time.time()) if date else None
    return None


def restart_deadline() -> None:
    """For a call that is standing in a queue, and so has not begun."""
    if not (deadline := _deadline.get()).expired():
        deadline.reschedule(asyncio.get_running_loop().time() + CALL_DEADLINE)


async def retried(name: str, call: Callable[[], Awaitable[Reply]], progress: Progress) -> Reply:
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
            if isinstance(failure, RateLimited) and paced.get():
                raise
            advice = failure.advice or "Run it again later; finished steps are kept."
            backoff = FIRST_WAIT * 2 ** (attempt - 1) * random.uniform(1, 1.25)
            wait = backoff if failure.wait is None else failure.wait
            if attempt == ATTEMPTS:
                kind = ModelUnavailable if isinstance(failure, Unreachable) else ModelError
                raise kind(f"{name} failed {attempt} times: {failure}. {advice}") from None
            if wait > LONGEST_WAIT:
                raise ModelError(f"{name}: {failure}. It asks for {wait:.0f} s. {advice}") from None
            attempt += 1
            progress.retry(f"{name}: {failure}. Try {attempt} of {ATTEMPTS} in {wait:.1f} s.")
        await asyncio.sleep(wait)
