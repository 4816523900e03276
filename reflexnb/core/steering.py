"""The person's side of a run: pausing, stopping and editing memory."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from reflexnb.core import commands as c
from reflexnb.core import events as e
from reflexnb.core.log import Log
from reflexnb.core.memory import Memory, write
from reflexnb.core.records import Reflection
from reflexnb.core.written import edited_tests, is_test_id

T = TypeVar("T")

_SECONDS_BETWEEN_DRAFTS = 1.0


class Halt(Exception):
    """Ends a run early and in good order."""

    def __init__(self, cause: e.Cause, reason: str) -> None:
        super().__init__(reason)
        self.cause, self.reason = cause, reason


class Steering:
    """Takes commands. Use it from the run's own event loop only."""

    def __init__(self, log: Log, memory: Memory) -> None:
        self.log, self.memory = log, memory
        self.pause_every_trial = False
        self.held = False
        self.person_present = False
        self.between_trials: Callable[[], Awaitable[None]] | None = None
        self._pauses = 0
        self._wants_verdict = False
        self._typing_in: set[str] = set()
        self._resumed: asyncio.Future[c.Resume] | None = None
        self._halt: Halt | None = None
        self._work: asyncio.Future[object] | None = None

    @property
    def will_pause(self) -> bool:
        return self.pause_every_trial or self.held

    def send(self, command: c.Command) -> None:
        if self.log.state.end:
            return
        match command:
            case c.Pause():
                self._hold()
            case c.Resume():
                self._resume(command)
            case c.Stop():
                self.halt(Halt("person", "You stopped it."))
            case c.Write(id=id_, text=text):
                self._hold()
                self._type(id_, text)
            case c.Delete(id=id_):
                self._hold()
                self.log.state.drafts[id_] = ""
                self.take_edits()
            case c.Pin(id=id_, pinned=pinned):
                self.take_edits()
                ids = [entry.id for entry in self.memory]
                if id_ in ids:
                    self.memory.pin(ids.index(id_), pinned)
                self.take_edits()

    async def pause(
        self,
        offer: tuple[Reflection, ...] | None = None,
        question: str = "",
        wants_verdict: bool = False,
    ) -> c.Resume:
        """Wait for Resume."""
        self._pauses += 1
        self._resumed = asyncio.get_running_loop().create_future()
        self._wants_verdict = wants_verdict
        paused = e.Paused(
            number=self._pauses, offer=offer, question=question, wants_verdict=wants_verdict
        )
        try:
            with self.log.clock_stopped():
                self.log.emit(paused)
                return await self._resumed
        finally:
            self._resumed = None
            self.take_edits()

    def take_edits(self) -> None:
        """Bring typing into memory, and record whatever a person has changed."""
        state = self.log.state
        if any(is_test_id(id_) for id_ in state.drafts):
            self.log.emit(e.TestsEdited(tests=edited_tests(state.tests or (), state.drafts)))
        for id_, text in state.drafts.items():
            write(self.memory, id_, text)
        if state.drafts or self.log.secrets.scrub(tuple(self.memory)) != state.memory:
            self.log.emit(e.MemoryEdited(memory=tuple(self.memory)))

    def halt(self, why: Halt) -> None:
        self._halt = self._halt or why
        if self._work:
            self._work.cancel()

    async def until_halted(self, work: Awaitable[T]) -> T:
        """Await `work`, which `halt` cuts short with its reason."""
        self._work = task = asyncio.ensure_future(work)  # type: ignore[assignment]
        if self._halt:
            asyncio.get_running_loop().call_soon(task.cancel)
        try:
            return await task
        except asyncio.CancelledError:
            if self._halt:
                raise self._halt from None
            raise

    def _type(self, id_: str, text: str) -> None:
        """Each key reaches us, but the log hears of a box only now and then."""
        drafts = self.log.state.drafts
        drafts[id_] = text

        def record() -> None:
            self._typing_in.discard(id_)
            if id_ in drafts:
                self.log.emit(e.Typed(id=id_, text=drafts[id_]))

        if id_ not in self._typing_in:
            self._typing_in.add(id_)
            asyncio.get_running_loop().call_later(_SECONDS_BETWEEN_DRAFTS, record)

    def _hold(self) -> None:
        if not self.held and (not self._resumed or self._wants_verdict):
            self.held = True
            self.log.emit(e.Held())

    def _resume(self, command: c.Resume) -> None:
        if self._resumed:
            if command.pause != self._pauses or self._resumed.done():
                return
            if self._wants_verdict == (command.passed is None):
                return
            self._resumed.set_result(command)
        elif command.pause is not None or not self.held:
            return
        self.held &= command.passed is not None  # A verdict does not release a hold.
        self.take_edits()
        self.log.emit(e.Resumed())
        if self.held:
            self.log.emit(e.Held())
