"""Collects what code prints, within a limit."""

import contextlib
import io
from collections.abc import Awaitable, Callable, Generator, Iterator
from typing import Any

KEPT_BYTES = 2000
FLOOD_BYTES = 64 * 2**20


class Output(io.TextIOBase):
    """A replacement for sys.stdout that keeps only the beginning and the end of the output."""

    def __init__(self) -> None:
        self.size = 0
        self.figures: dict[str, None] = {}
        self._head = self._tail = b""

    def add(self, data: bytes) -> None:
        self.size += len(data)
        room = KEPT_BYTES // 2 - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[room:][-KEPT_BYTES:])[-KEPT_BYTES // 2 :]

    def write(self, text: str) -> int:
        self.add(text.encode(errors="replace"))
        return len(text)

    def __str__(self) -> str:
        missing = self.size - len(self._head) - len(self._tail)
        marker = f"\n[… {missing:,} bytes clipped …]\n".encode() if missing else b""
        return (self._head + marker + self._tail).decode(errors="replace").rstrip()


@contextlib.contextmanager
def captured(output: Output | None = None) -> Iterator[None]:
    sink: Any = output or Output()
    with contextlib.redirect_stdout(sink), contextlib.redirect_stderr(sink):
        yield


async def called(
    function: Callable[[], object], on_caller: Callable[[Callable[[], Any]], Awaitable[Any]]
) -> tuple[Any, str]:
    """The result of a person's function, plain or async, and what it printed."""
    output = Output()

    def call() -> object:
        with captured(output):
            return function()

    try:
        result = await on_caller(call)
        if isinstance(result, Awaitable):
            result = await _Capturing(result, output)
    except SystemExit:
        raise RuntimeError("it called exit()") from None
    return result, str(output)


class _Capturing:
    """Captures output only while this awaitable runs, and not while other tasks do."""

    def __init__(self, awaitable: Awaitable[Any], output: Output) -> None:
        self._steps, self._output = awaitable.__await__(), output

    def __await__(self) -> Generator[Any, Any, Any]:
        advance: Any = self._steps.send
        value: Any = None
        while True:
            try:
                with captured(self._output):
                    waiting_for = advance(value)
            except StopIteration as end:
                return end.value
            try:
                advance, value = self._steps.send, (yield waiting_for)
            except BaseException as error:
                advance, value = self._steps.throw, error
