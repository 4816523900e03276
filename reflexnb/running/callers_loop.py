"""Runs a person's coroutines on the event loop that their connections belong to.

An MCP client that was opened in a notebook works only on the notebook's event loop, and that loop
stands still while a cell runs. So the cell's thread turns the loop by hand while it waits, which
has the effect of a top-level `await`. asyncio has no public way to do that, so this relies on three
private names: a loop's `_ready` and `_run_once`, and `_leave_task` with its partner.

Where the caller has no loop, one loop serves every run. An HTTP client inside an agent can then
keep its connections from one run to the next.
"""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from functools import cache
from typing import Any

from reflexnb.core.tools import OnCaller

_LONGEST_TURN_SECONDS = 0.005


class CallersLoop:
    """Create it on the caller's thread. `wake` tells that thread that the loop has work."""

    def __init__(self, wake: Callable[[], Awaitable[object]]) -> None:
        running = asyncio._get_running_loop()
        self._loop: Any = running if isinstance(running, asyncio.BaseEventLoop) else None
        self._wake = wake
        self._unfinished: set[asyncio.Task[Any] | None] = set()

    @property
    def has_work(self) -> bool:
        return bool(self._loop and self._unfinished)

    async def run(self, awaitable: Awaitable[Any]) -> Any:
        """Await this from the run's own loop."""
        waiting = asyncio.current_task()

        async def work() -> Any:
            self._unfinished.add(task := asyncio.current_task())  # It may outlast `waiting`.
            try:
                return await awaitable
            except SystemExit:
                raise RuntimeError("it called exit()") from None
            finally:
                self._unfinished.discard(task)

        self._unfinished.add(waiting)
        result = asyncio.run_coroutine_threadsafe(work(), self._loop or _shared_loop())
        try:
            await self._wake()
            return await asyncio.wrap_future(result)
        finally:
            result.cancel()
            self._unfinished.discard(waiting)

    def turn(self) -> None:
        """Run the callbacks that are ready, from inside the callback that is running the cell."""
        loop, ready, cell = self._loop, self._loop._ready, asyncio.current_task(self._loop)
        length = len(ready)
        held = [each for each in ready.copy() if each.cancelled() or _is_in_use(each)]
        for each in held:
            ready.remove(each)
        alarm = loop.call_later(_LONGEST_TURN_SECONDS, int)
        if cell:
            asyncio._leave_task(loop, cell)
        try:
            loop._run_once()
        finally:
            if cell:
                asyncio._enter_task(loop, cell)
            alarm.cancel()
            ready.extendleft(each for each in reversed(held) if not each.cancelled())
            # The loop's own turn, which we are inside, has counted the callbacks that it will take.
            while len(ready) < length:
                loop.call_soon(int).cancel()


CALLERS_LOOP: ContextVar[CallersLoop | None] = ContextVar("callers_loop", default=None)
"""Unset under `asolve`, where the run is on the caller's loop already."""


def with_callers_loop(on_caller: OnCaller) -> OnCaller:
    """Like `on_caller`, but a coroutine that the function returns runs on the caller's loop."""

    async def call(function: Callable[[], Any]) -> Any:
        result, loop = await on_caller(function), CALLERS_LOOP.get()
        return loop.run(result) if loop and inspect.isawaitable(result) else result

    return call


def _is_in_use(handle: Any) -> bool:
    """Whether a callback shares its context with the running cell, as ipykernel's next cell does.

    A context cannot be entered twice, so such a callback must wait for the cell to end.
    """
    try:
        handle._context.run(int)
    except RuntimeError:
        return True
    return False


@cache
def _shared_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="reflexnb agents", daemon=True).start()
    return loop
