"""Runs a person's blocking code on a thread of its own, so that it can be stopped."""

import asyncio
import contextlib
import contextvars
import ctypes
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


async def in_thread(function: Callable[[], T]) -> T:
    """Like asyncio.to_thread, but cancelling it raises CancelledError inside `function` too.

    A function that is waiting in C, as for a server, gets the error when that wait ends. Nothing
    waits for it meanwhile: neither the run, nor Python's exit.
    """
    result: Future[T] = Future()

    def work() -> None:
        with contextlib.suppress(asyncio.CancelledError):
            if result.set_running_or_notify_cancel():
                try:
                    result.set_result(function())
                except SystemExit:
                    result.set_exception(RuntimeError("it called exit()"))
                except StopIteration:  # A future cannot hold this one.
                    result.set_exception(RuntimeError("it raised StopIteration"))
                except BaseException as error:
                    result.set_exception(error)

    thread = threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True)
    thread.start()
    try:
        return await asyncio.wrap_future(result)
    finally:
        if result.running():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(thread.ident or 0), ctypes.py_object(asyncio.CancelledError)
            )
