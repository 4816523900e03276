"""Runs a coroutine on a new thread, while the calling thread runs callbacks for it."""

import asyncio
import contextlib
import contextvars
import queue
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

from reflexnb.core.interrupt import short_interrupt
from reflexnb.running.callers_loop import CALLERS_LOOP, CallersLoop

T = TypeVar("T")

Tick = Callable[[], None] | None

_TICK_SECONDS = 0.005
_IDLE_SECONDS = 0.2  # On Windows, a wait with no timeout cannot be interrupted.


async def call_directly(function: Callable[[], Any]) -> Any:
    return function()


class LoopThread:
    """A thread with an event loop of its own, so that the caller may have one running."""

    def __init__(self) -> None:
        self._calls: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None]
        self._calls = queue.SimpleQueue()
        self._loop: asyncio.AbstractEventLoop | None = None

    async def on_caller(self, function: Callable[[], Any]) -> Any:
        """Run `function` on the calling thread: objects such as connections may be tied to it."""
        result: Future[Any] = Future()
        self._calls.put((function, result))
        return await asyncio.wrap_future(result)

    def soon(self, function: Callable[[], object]) -> None:
        """Call `function` on the run's loop. Safe from any thread, even after the run has ended."""
        if self._loop:
            with contextlib.suppress(RuntimeError):
                self._loop.call_soon_threadsafe(function)

    def cancel(self) -> None:
        """Cancel every task on the loop.

        Pass this as `interrupt` if the work has no gentler stop.
        """
        for task in asyncio.all_tasks(self._loop):
            task.cancel()

    @short_interrupt()
    def run(
        self,
        work: Coroutine[Any, Any, T],
        interrupt: Callable[[], object],
        tick: Tick = None,
        winds_down: bool = False,
    ) -> T:
        """On KeyboardInterrupt, call `interrupt` on the loop, wait for the end, and raise it.

        With `winds_down`, `on_caller` calls still run during that wait, until a second interrupt.
        """
        self._loop = loop = asyncio.new_event_loop()
        outcome: Future[T] = Future()

        def drive() -> None:
            try:
                with asyncio.Runner(loop_factory=lambda: loop) as runner:
                    outcome.set_result(runner.run(work))
            except BaseException as error:
                outcome.set_exception(error)
            finally:
                self._calls.put(None)

        # The copied context tells ipykernel which cell the thread's output belongs to.
        context = contextvars.copy_context()
        self._callers_loop = CallersLoop(wake=lambda: self.on_caller(int))
        context.run(CALLERS_LOOP.set, self._callers_loop)
        thread = threading.Thread(target=context.run, args=(drive,), name="reflexnb", daemon=True)
        try:
            thread.start()
            self._serve(tick)
        except BaseException as error:
            self.soon(interrupt)
            if winds_down and isinstance(error, KeyboardInterrupt):
                try:
                    self._serve(tick, until=outcome.done)
                finally:
                    self.soon(interrupt)
            raise
        finally:
            if thread.ident:
                thread.join()
        return outcome.result()

    def _serve(self, tick: Tick, until: Callable[[], bool] = lambda: False) -> None:
        while not until() and self._serve_one(tick):
            pass

    def _serve_one(self, tick: Tick) -> bool:
        patience = _TICK_SECONDS if tick else _IDLE_SECONDS
        if self._callers_loop.has_work:
            self._callers_loop.turn()
            patience = 0
        try:
            call = self._calls.get(timeout=patience)
        except queue.Empty:
            if tick:
                tick()
            return True
        if call is None:
            return False
        if tick:
            tick()
        function, result = call
        if result.set_running_or_notify_cancel():
            try:
                result.set_result(function())
            except (Exception, SystemExit) as error:
                result.set_exception(
                    error if isinstance(error, Exception) else RuntimeError("it exited")
                )
        return True
