"""The person's side of a run: pausing, stopping and editing memory."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Literal, TypeVar

from reflexnb.core import commands as c
from reflexnb.core import events as e
from reflexnb.core.log import Log
from reflexnb.core.memory import Memory, arrange, write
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
        self.stepping = False
        self.wants_another_reflection = False
        self.chosen_parent: int | None = None
        self.person_present = False
        self.between_trials: Callable[[], Awaitable[None]] | None = None
        self.ablate: Callable[[c.Ablate], Awaitable[None]] | None = None
        self._ablation: asyncio.Future[None] | None = None
        self._paused = e.Paused(number=0)
        self._stepped_to = (0, "")
        self._typing_in: set[str] = set()
        self._resumed: asyncio.Future[c.Resume] | None = None
        self._halt: Halt | None = None
        self._work: asyncio.Future[object] | None = None

    @property
    def will_pause(self) -> bool:
        return self.pause_every_trial or self.held or self.stepping

    def send(self, command: c.Command) -> None:
        if self.log.state.end:
            return
        match command:
            case c.Pause():
                self._hold()
            case c.Resume():
                self._resume(command)
            case c.ReflectAgain(pause=pause) if self._can_reflect_again(pause):
                self.wants_another_reflection = True
                self._resume(c.Resume(pause=pause, step=self.stepping))
                self._hold()
            case c.Ablate(pause=pause) if self.ablate and self._can_ablate(pause):
                self._ablation = asyncio.ensure_future(self.ablate(command))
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
            case c.Arrange(entries=entries, dropped=dropped):
                self._hold()
                self.take_edits()
                arrange(self.memory, entries, dropped)
                self.take_edits()

    async def pause(
        self,
        offer: tuple[Reflection, ...] | None = None,
        question: str = "",
        wants_verdict: bool = False,
        before: Literal["", "evaluator", "reflector"] = "",
        parent: int | None = None,
    ) -> c.Resume:
        """Wait for Resume."""
        state = self.log.state
        branches = state.strategy.searches and state.between_trials and not question
        self._resumed = asyncio.get_running_loop().create_future()
        self._paused = e.Paused(
            number=self._paused.number + 1,
            offer=offer,
            question=question,
            wants_verdict=wants_verdict,
            before=before,
            parent=None if not branches else state.next_parent if parent is None else parent,
        )
        try:
            with self.log.clock_stopped():
                self.log.emit(self._paused)
                resume = await self._resumed
                if self._ablation:  # It may be using the run's world or tools.
                    await asyncio.shield(self._ablation)
                return resume
        finally:
            self._resumed, ablation, self._ablation = None, self._ablation, None
            if ablation and ablation.cancel():
                await asyncio.wait([ablation])  # It has yet to record what it spent.
            self.take_edits()

    async def step_to(self, role: Literal["evaluator", "reflector"]) -> None:
        """When stepping, wait before this role of the newest trial: once, however it is reached."""
        place = (len(self.log.state.trials), role)
        if self.stepping and place != self._stepped_to:
            self._stepped_to = place
            await self.pause(before=role)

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
        self.log.state.drafts[id_] = text

        def record() -> None:
            self._typing_in.discard(id_)
            if id_ in (drafts := self.log.state.drafts):
                self.log.emit(e.Typed(id=id_, text=drafts[id_]))

        if id_ not in self._typing_in:
            self._typing_in.add(id_)
            asyncio.get_running_loop().call_later(_SECONDS_BETWEEN_DRAFTS, record)

    @property
    def _open_pause(self) -> e.Paused | None:
        return self._paused if self._resumed and not self._resumed.done() else None

    def _is_idle_at(self, pause: int) -> bool:
        paused, is_busy = self._open_pause, self._ablation and not self._ablation.done()
        return bool(paused and paused.number == pause and not paused.wants_verdict and not is_busy)

    def _can_ablate(self, pause: int) -> bool:
        """Not before the evaluator, which would judge what the reruns left behind."""
        return self._is_idle_at(pause) and self._paused.before != "evaluator"

    def _can_reflect_again(self, pause: int) -> bool:
        state = self.log.state
        reflected = state.trials and state.trials[-1].reflection and state.strategy.remembers
        return bool(reflected and self._is_idle_at(pause) and not self._paused.question)

    def _hold(self) -> None:
        if not self.held and (not self._open_pause or self._paused.wants_verdict):
            self.held = True
            self.log.emit(e.Held(stepping=self.stepping))

    def _resume(self, command: c.Resume) -> None:
        paused, is_verdict = self._open_pause, command.passed is not None
        if command.pause != (paused.number if paused else None):
            return
        if paused and self._resumed:
            if paused.wants_verdict != is_verdict:
                return
            nodes = range(len(self.log.state.trials) + 1)
            if paused.parent is not None and command.parent in nodes:
                self.chosen_parent = command.parent
            self._resumed.set_result(command)
        elif not (self.held or self.stepping or command.step):
            return
        if not is_verdict:  # A verdict releases nothing.
            self.held, self.stepping = False, command.step
        self.take_edits()
        self.log.emit(e.Resumed())
        if self.held or self.stepping:
            self.log.emit(e.Held(stepping=self.stepping))
