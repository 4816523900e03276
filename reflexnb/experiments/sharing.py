"""Sends a run's model calls, and shares identical ones between the arms.

Where arms make an identical request for a first attempt, it is made once. With a seed, identical
later requests are shared too, since the same seed asks for the same reply.
"""

import asyncio
import hashlib
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

from reflexnb.core import events as e
from reflexnb.core.protocols import Model
from reflexnb.core.records import Progress, Reply, Request, Role, Usage
from reflexnb.experiments.arms import Arm
from reflexnb.experiments.ledger import Ledger
from reflexnb.experiments.limiter import CallLimiter
from reflexnb.experiments.workers import Workers
from reflexnb.models.dispatch import Call, Dispatcher

_LONGEST_YIELD_SECONDS = 0.05


@dataclass(kw_only=True)
class SharedCalls:
    """What the arms have in common on one repeat of one task."""

    ledger: Ledger
    limiter: CallLimiter
    workers: Workers
    seed: str | None
    asking: dict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))


class SharingDispatcher(Dispatcher):
    def __init__(self, shared: SharedCalls, arm: Arm, run: str) -> None:
        self._shared, self._arm, self._run = shared, arm, run
        self._discarded: Counter[Role] = Counter()
        self._waited = 0.0

    def on_event(self, event: e.Event) -> None:
        if isinstance(event, e.ReplyDiscarded):
            self._discarded[event.role] += 1

    async def prepare(self, model: Model, progress: Progress) -> None:
        await self._shared.workers.prepare(model, progress)

    async def send(self, call: Call) -> Reply:
        shared, request = self._shared, call.request
        is_first = call.trial <= 1 and request.role != "reflector"
        # A request that follows an unusable reply needs its own key and seed.
        again = [times] if (times := self._discarded[request.role]) else []
        if shared.seed is not None:
            # The arm is left out, so that arms differ by their prompts and not by their luck.
            place = shared.seed, call.trial, request.role, len(request.messages), *again
            request = replace(request, seed=int(_digest(*place), 16) % 2**31)
        elif not is_first:
            # A retry may repeat the first request word for word, and must get a reply of its own.
            return await self._pay_for(call, request)
        key = _digest(self._arm.label_of(call.model), call.request if is_first else request, *again)
        async with shared.asking[key]:
            if key not in shared.ledger.replies:
                shared.ledger.share(key, await self._pay_for(call, request))
        return call.settle(shared.ledger.replies[key])

    async def yield_to_other_runs(self) -> None:
        """Let other runs send their requests before this one starts CPU work."""
        limiter, waited, self._waited = self._shared.limiter, self._waited, 0.0
        if waited and limiter.concurrency > 1 and not limiter.closed:
            await asyncio.sleep(min(waited / 10, _LONGEST_YIELD_SECONDS))

    def allow_agent_call(self) -> None:
        self._shared.limiter.require_budget()

    def count_agent_call(self, usage: Usage) -> None:
        self._shared.limiter.spent += usage
        self._shared.ledger.pay(self._run, usage)

    async def _pay_for(self, call: Call, request: Request) -> Reply:
        shared, began = self._shared, time.monotonic()
        reply = await shared.limiter.through(
            call, lambda: shared.workers.complete(call.model, request)
        )
        shared.ledger.pay(self._run, reply.usage)
        self._waited = time.monotonic() - began
        return reply


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="replace")).hexdigest()[:24]
