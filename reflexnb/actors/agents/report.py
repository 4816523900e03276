"""Turns what an agent reports during one trial into the run's events."""

import asyncio
import json
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import replace
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Protocol

from reflexnb.core import events as e
from reflexnb.core.fitting import estimate_tokens
from reflexnb.core.log import Log
from reflexnb.core.prompts import clip
from reflexnb.core.records import UNCOUNTED, Message, Reply, Step, ToolCall, Usage
from reflexnb.core.tools import LONGEST_OBSERVATION

P = ParamSpec("P")
_Method = Callable[Concatenate["Report", P], None]


class Meter(Protocol):
    def allow_call(self) -> None: ...

    def count(self, model: str, usage: Usage) -> Usage: ...


class GaveUp(Exception):
    """The agent ended with no answer. That fails the trial, and the run goes on."""


def _from_any_thread(method: _Method[P]) -> _Method[P]:
    """Run the method on the run's own thread, and wait for it. After the trial, stop the caller."""

    @wraps(method)
    def call(report: "Report", /, *args: P.args, **kwargs: P.kwargs) -> None:
        done: Future[None] = Future()

        def run() -> None:
            if not report.is_closed:
                try:
                    method(report, *args, **kwargs)
                    done.set_result(None)
                except Exception as error:
                    report.ending = error
                    done.set_exception(error)

        if threading.get_ident() == report.thread:
            run()
        elif not report.is_closed:
            report.loop.call_soon_threadsafe(run)
        while not (done.done() or report.is_closed):
            wait([done], timeout=0.05)
        if not done.done():
            raise asyncio.CancelledError
        done.result()

    return call


class Report:
    def __init__(self, log: Log, meter: Meter, max_steps: int | None = None) -> None:
        self._log, self._meter, self._max_steps = log, meter, max_steps
        self.loop, self.thread = asyncio.get_running_loop(), threading.get_ident()
        self.is_closed = False
        self.ending: Exception | None = None
        """Why we stopped the agent, if we did. Its library may wrap or swallow that exception."""
        self._usage, self._steps, self._thought = Usage(), 0, ""
        self._prompt_tokens = 0

    @_from_any_thread
    def asking(self, model: str, system: str, messages: Sequence[Message]) -> None:
        """The agent is about to call a model. This raises if a limit has been reached."""
        self._require_steps_left(0)
        self._meter.allow_call()
        self._prompt_tokens = estimate_tokens(system + "".join(x.content for x in messages))
        messages = self._log.secrets.scrub(tuple(messages))
        repeats = self._log.state.repeated_messages("actor", messages)
        self._log.emit(
            e.ModelAsked(
                role="actor",
                model=model,
                system=system,
                messages=messages[repeats:],
                repeats=repeats,
            )
        )

    @_from_any_thread
    def replied(self, model: str, reply: Reply) -> None:
        usage = reply.usage
        self._thought = reply.text.strip() if reply.calls else ""
        if usage.calls and not usage.tokens:
            self._log.note(f"{model} reports no token counts, so these are estimates.")
            written = estimate_tokens(reply.text + "".join(map(str, reply.calls)))
            usage = replace(usage, input_tokens=self._prompt_tokens, output_tokens=written)
        self._record(model, replace(reply, usage=usage))

    @_from_any_thread
    def spent(self, who: str, usage: Usage) -> None:
        """Calls of which only the usage is known."""
        self._record(who, Reply(text="", usage=usage))

    @_from_any_thread
    def spent_in_all(self, total: Usage) -> None:
        """The library's own total, which includes the calls of any agent that served as a tool."""
        if total.calls > self._usage.calls:
            rest = Usage(
                calls=total.calls - self._usage.calls,
                input_tokens=max(total.input_tokens - self._usage.input_tokens, 0),
                output_tokens=max(total.output_tokens - self._usage.output_tokens, 0),
            )
            self.spent("an agent inside yours", rest)

    @_from_any_thread
    def began(self, action: str) -> None:
        self._log.emit(e.ActionBegun(action=action))

    @_from_any_thread
    def observed(self, step: Step) -> None:
        if not self._log.state.episode.turns:  # Every step follows a reply.
            self._record("", Reply(text="", usage=Usage()))
        observation = clip(str(step.observation), LONGEST_OBSERVATION) or "(nothing)"
        thought, self._thought = step.thought or self._thought, ""
        self._log.emit(e.Observed(step=replace(step, thought=thought, observation=observation)))
        self._steps += 1
        self._require_steps_left(1)

    def count_as_unknown(self) -> None:
        """If the agent has reported no call, record that it may have made any number."""
        if not (self._usage.calls or self._usage.uncounted):
            self.spent("", UNCOUNTED)

    def _require_steps_left(self, spare: int) -> None:
        if self._max_steps and self._steps >= self._max_steps + spare:
            raise GaveUp(f"It used all {self._max_steps} steps without finishing.")

    def _record(self, model: str, reply: Reply) -> None:
        reply = replace(reply, usage=self._meter.count(model, reply.usage))
        self._usage += reply.usage
        self._log.secrets.allow(reply.text if reply.usage.calls else "")
        self._log.emit(e.ModelReplied(role="actor", reply=reply, by_agent=True))


def tool_call(name: str, arguments: Any) -> ToolCall:
    return ToolCall(name=name, arguments=as_text(arguments))


def as_text(value: Any) -> str:
    """Text as it is, and anything else as JSON."""
    from pydantic_core import to_jsonable_python

    if isinstance(value, str):
        return value
    plain = to_jsonable_python(value, by_alias=True, serialize_unknown=True, bytes_mode="base64")
    return json.dumps(plain, ensure_ascii=False)
