"""First come, first served, for a fixed number of slots."""

import asyncio
import contextlib
from collections.abc import Iterator


class Turns:
    def __init__(self, slots: int) -> None:
        self.slots = slots
        self._calls: list[object] = []
        self._moved = asyncio.Event()

    @property
    def waiting(self) -> int:
        return max(0, len(self._calls) - self.slots)

    @contextlib.contextmanager
    def ticket(self) -> Iterator[object]:
        """Holds a place in the queue, and later a slot, until the block is left."""
        self._calls.append(ticket := object())
        try:
            yield ticket
        finally:
            self._calls.remove(ticket)
            self._moved.set()
            self._moved = asyncio.Event()

    def place(self, ticket: object) -> int:
        """1 is next, and 0 has a slot."""
        return max(0, self._calls.index(ticket) + 1 - self.slots)

    async def until_called(self, ticket: object) -> None:
        while self.place(ticket):
            await self._moved.wait()
