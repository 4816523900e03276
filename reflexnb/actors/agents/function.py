"""A function `fn(task, memory)` as the agent. It may be async, and may yield its steps."""

import contextlib
import inspect
from collections.abc import AsyncGenerator, Callable, Generator
from dataclasses import replace
from typing import Any

from reflexnb.actors.agents.brief import Brief
from reflexnb.actors.agents.report import Report, as_text
from reflexnb.core import libraries
from reflexnb.core.errors import OptionError, ReflexionError
from reflexnb.core.protocols import object_name
from reflexnb.core.records import Message, Reply, Step, Trajectory, Usage
from reflexnb.core.threads import in_thread
from reflexnb.core.tools import OnCaller


def require_task_and_memory(function: Callable[..., Any]) -> None:
    try:
        inspect.signature(function).bind("", [])
    except (TypeError, ValueError):
        name = object_name(function)
        raise OptionError(
            f"--actor: `{name}` must take the task and the memory, as in "
            f"`def {name}(task: str, memory: list[str])`."
        ) from None


async def run_function(
    function: Callable[..., Any], brief: Brief, report: Report, on_caller: OnCaller
) -> str | Trajectory:
    name = object_name(function)
    report.asking(name, brief.instructions, [Message(role="user", content=brief.task)])
    if not (inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function)):
        report.count_as_unknown()
    yielded = _Yielded(name, report)

    # Off the kernel's thread, the view stays live and the function may call asyncio.run().
    def call() -> Any:
        result = function(brief.task, list(brief.memory))
        return yielded.follow(result) if inspect.isgenerator(result) else result

    result = await in_thread(call)
    if inspect.isasyncgen(result):
        result = yielded.follow_async(result)
    if inspect.isawaitable(result):
        result = await (await on_caller(lambda: result))
    if libraries.is_a(result, "pydantic.BaseModel"):
        result = as_text(result)
    if not isinstance(result, str | Trajectory):
        raise ReflexionError(
            f"The actor {name} returned {type(result).__name__}. Return text, or "
            "reflexnb.Trajectory(answer=…)."
        )
    text = result if isinstance(result, str) else result.reply or result.answer
    report.replied(name, Reply(text=str(text), usage=Usage()))
    return result


class _Yielded:
    """Reports each Step and Usage that a generator yields. Anything else is its answer."""

    def __init__(self, name: str, report: Report) -> None:
        self._name, self._report = name, report
        self._answer: object = None

    def follow(self, generator: Generator[object, Any, object]) -> object:
        with contextlib.closing(generator):
            while True:
                try:
                    self._take(next(generator))
                except StopIteration as end:
                    return self._answer if end.value is None else end.value

    async def follow_async(self, generator: AsyncGenerator[object, Any]) -> object:
        async with contextlib.aclosing(generator):
            async for item in generator:
                self._take(item)
        return self._answer

    def _take(self, item: object) -> None:
        if isinstance(item, Step):
            said = f"{item.thought}\nAction: {item.action}".strip()
            self._report.replied(self._name, Reply(text=said, usage=Usage()))
            self._report.observed(replace(item, action=str(item.action), thought=str(item.thought)))
        elif isinstance(item, Usage):
            self._report.spent(self._name, replace(item, calls=item.calls or 1))
        elif self._answer is None:
            self._answer = item
        else:
            raise ReflexionError(
                f"The actor {self._name} yielded a second answer. Yield any number of "
                "reflexnb.Step and reflexnb.Usage, and the whole answer once."
            )
