"""A first-come, first-served queue for a fixed number of slots. Each call can see its place."""

import asyncio
import contextlib
from collections.abc import Iterator


class SlotQueue:
    def __init__(self, slots: int) -> None:
        self.slots = slots
        self._calls: list[object] = []
        self._moved = asyncio.Event()

    @property
    def waiting(self) -> int:
        return max(0, len(self._calls) - self.slots)

    @contextlib.contextmanager
    def ticket(self) -> Iterator[object]:
        """Join the queue. The call keeps its place, and later its slot, until the block ends."""
        self._calls.append(ticket := object())
        try:
            yield ticket
        finally:
            self._calls.remove(ticket)
            self._moved.set()
            self._moved = asyncio.Event()

    def place(self, ticket: object) -> int:
        """The call's place in the queue: 1 if it is next, and 0 if it has a slot."""
        return max(0, self._calls.index(ticket) + 1 - self.slots)

    async def wait_for_slot(self, ticket: object) -> None:
        while self.place(ticket):
            await self._moved.wait()
