"""A fair queue for a fixed number of slots. Each call can see its place."""

import asyncio
import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from reflexnb.models.shared.calls import Refusal


@dataclass(eq=False)
class Ticket:
    student: str
    has_slot: asyncio.Event = field(default_factory=asyncio.Event)


class SlotQueue:
    """Students take turns, one call each. A student's own calls keep their order of arrival."""

    def __init__(self, slots: int, most_calls_each: int | None = None) -> None:
        self.slots, self._most_calls_each = slots, most_calls_each
        self._running: list[Ticket] = []
        self._waiting: dict[str, list[Ticket]] = {}
        """Each student's calls. The student whose turn is next comes first."""

    @property
    def waiting(self) -> int:
        return sum(map(len, self._waiting.values()))

    @contextlib.contextmanager
    def ticket(self, student: str) -> Iterator[Ticket]:
        """Join the queue. The call keeps its place, and later its slot, until the block ends."""
        if (most := self._most_calls_each) and len(self.places_of(student)) >= most:
            too_many = f"Each student may have {most} calls open at once"
            raise Refusal(429, too_many, "rate_limit_error")  # An experiment then slows down.
        self._waiting.setdefault(student, []).append(ticket := Ticket(student))
        self._fill_slots()
        try:
            yield ticket
        finally:
            (self._running if ticket.has_slot.is_set() else self._waiting[student]).remove(ticket)
            self._waiting = {name: calls for name, calls in self._waiting.items() if calls}
            self._fill_slots()

    def place(self, ticket: Ticket) -> int:
        """The call's place in the queue: 1 if it is next, and 0 if it has a slot."""
        if ticket.has_slot.is_set():
            return 0
        turn = self._waiting[ticket.student].index(ticket)
        in_earlier_turns = sum(min(len(calls), turn) for calls in self._waiting.values())
        in_this_turn = [name for name, calls in self._waiting.items() if len(calls) > turn]
        return in_earlier_turns + in_this_turn.index(ticket.student) + 1

    def places_of(self, student: str) -> list[int]:
        running = [0 for ticket in self._running if ticket.student == student]
        return running + [self.place(ticket) for ticket in self._waiting.get(student, ())]

    def _fill_slots(self) -> None:
        while self._waiting and len(self._running) < self.slots:
            student = next(iter(self._waiting))
            ticket, *later = self._waiting.pop(student)
            if later:
                self._waiting[student] = later
            self._running.append(ticket)
            ticket.has_slot.set()
