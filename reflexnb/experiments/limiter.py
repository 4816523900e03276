"""Limits how many model calls an experiment makes at once, and keeps them within its budget."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable

from reflexnb.core.errors import ModelError
from reflexnb.core.protocols import model_name
from reflexnb.core.records import Reply, Usage
from reflexnb.core.steering import Halt
from reflexnb.models import retries
from reflexnb.models.budget import Budget
from reflexnb.models.dispatch import Call
from reflexnb.models.retries import ModelUnavailable, RateLimited

PATIENCE_SECONDS = 600.0
"""How long a model may rate-limit every call before the experiment gives up."""

_TIMES_PASSED_OVER = 15
"""How often one call may be rate-limited, while other calls succeed, before it fails."""


class CallLimiter:
    """A rate limit halves the number of calls allowed at once. Replies slowly raise it again."""

    def __init__(self, concurrency: int, budget: Budget) -> None:
        self.concurrency, self.budget, self.spent = concurrency, budget, Usage()
        self.allowed = float(concurrency)
        self.in_flight = 0
        self.closed = ""
        """The reason that no more calls may start. Empty while they may."""
        self._reserved = 0.0
        self._longest_reply: int | None = None
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._slowed_at = self._quiet_until = 0.0
        self._slowdowns = 0
        self._answered_at = time.monotonic()

    @property
    def is_slowed(self) -> bool:
        return self.allowed < self.concurrency or bool(self._slowdowns)

    def count_from(self, spent: Usage) -> None:
        """Count what the experiment spent before it was resumed, since the budget covers it all."""
        self.spent = spent
        self._longest_reply = spent.output_tokens // spent.calls if spent.calls else None

    def close(self, reason: str) -> None:
        """Start no more calls. Those in flight may finish, since they are charged for anyway."""
        self.closed = self.closed or reason
        self._wake(len(self._waiting))

    def require_budget(self) -> None:
        """Halt unless a call may start. It is for an agent's own calls, which are not paced."""
        if exceeded := self._exceeded_limit(0.0):
            self._close_at(exceeded)
        if self.closed:
            raise Halt("interrupt", self.closed)

    async def through(self, call: Call, send: Callable[[], Awaitable[Reply]]) -> Reply:
        """Send the call when there is room for it, and again after each rate limit."""
        asked_at, refused_at = time.monotonic(), set[int]()
        while True:
            likely = await self._enter(call)
            began, token = time.monotonic(), retries.caller_handles_rate_limits.set(True)
            try:
                reply = call.settle(await send())
                self._count(reply.usage)
                return reply
            except RateLimited as rate_limit:
                refused_at.add(self.spent.calls)
                if len(refused_at) > _TIMES_PASSED_OVER:  # It may exceed the limit by itself.
                    raise ModelError(
                        f"{model_name(call.model)} answers other requests and keeps refusing this "
                        f"one: {rate_limit}. Shorten the task, or raise the account's limit."
                    ) from None
                self._slow_down(call, rate_limit, began, asked_at)
            finally:
                retries.caller_handles_rate_limits.reset(token)
                self.in_flight -= 1
                self._reserved -= likely
                self._wake(int(self.allowed) - self.in_flight)

    async def _enter(self, call: Call) -> float:
        """Wait until the call may start. Reserve its likely cost, and return that amount."""
        must_queue, is_next = bool(self._waiting), False
        while not self.closed:
            likely = call.cost_with(self._longest_reply or 0) if self.budget.max_cost else 0.0
            exceeded = self._exceeded_limit(likely)
            if exceeded and not self.in_flight:
                self._close_at(exceeded)
            elif must_queue or exceeded or not self._has_room():
                await self._wait(first=is_next)
                must_queue, is_next = False, True
            else:
                self.in_flight += 1
                self._reserved += likely
                return likely
        raise Halt("interrupt", self.closed)

    def _close_at(self, limit: str) -> None:
        self.close(f"{limit} is used up. Raise it to carry on from here.")

    def _has_room(self) -> bool:
        # Until a reply has shown what one costs, --max-cost allows one call at a time.
        cost_is_unknown = self.budget.max_cost and self._longest_reply is None
        most = 1 if cost_is_unknown else int(self.allowed)
        return self.in_flight < most and time.monotonic() >= self._quiet_until

    def _exceeded_limit(self, likely: float) -> str:
        """The budget option that one more call would exceed, or an empty string."""
        calls, cost = self.budget.max_calls, self.budget.max_cost
        if calls is not None and self.spent.calls + self.in_flight >= calls:
            return f"--max-calls {calls}"
        if cost is not None and (self.spent.cost or 0) + self._reserved + likely >= cost:
            return f"--max-cost {cost:g}"
        return ""

    async def _wait(self, first: bool) -> None:
        loop = asyncio.get_running_loop()
        turn: asyncio.Future[None] = loop.create_future()
        (self._waiting.appendleft if first else self._waiting.append)(turn)
        if not self.in_flight:  # No reply is coming that would wake anyone.
            delay = max(0.0, self._quiet_until - time.monotonic())
            loop.call_later(delay, lambda: self._wake(int(self.allowed)))
        await turn

    def _wake(self, count: int) -> None:
        while count > 0 and self._waiting:
            if not (turn := self._waiting.popleft()).done():
                turn.set_result(None)
                count -= 1

    def _count(self, usage: Usage) -> None:
        self.spent += usage
        self._longest_reply = max(self._longest_reply or 0, usage.output_tokens)
        self.allowed = min(self.concurrency, self.allowed + 1 / self.allowed)
        self._slowdowns, self._answered_at = 0, time.monotonic()

    def _slow_down(
        self, call: Call, rate_limit: RateLimited, began: float, asked_at: float
    ) -> None:
        now = time.monotonic()
        if now + (rate_limit.wait or 0) - max(self._answered_at, asked_at) > PATIENCE_SECONDS:
            asks = f" It asks for {rate_limit.wait:.0f} s." if rate_limit.wait else ""
            raise ModelUnavailable(
                f"{model_name(call.model)}: {rate_limit}.{asks} "
                "Run it again later; nothing is lost."
            )
        wait = rate_limit.wait or 0.0
        if began >= self._slowed_at:  # Slow down once for a burst of rate limits.
            self.allowed, self._slowed_at = max(1.0, min(self.allowed, self.in_flight) / 2), now
            self._slowdowns += 1
            wait = wait or retries.backoff(self._slowdowns)
        self._quiet_until = max(self._quiet_until, now + wait)
