"""A compiled LangGraph graph as the agent."""

from typing import Any
from uuid import UUID, uuid4

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import HumanMessage, SystemMessage, convert_to_messages
from langgraph.errors import GraphRecursionError

from reflexnb.actors.agents.brief import Brief
from reflexnb.actors.agents.report import GaveUp, Report, as_text, tool_call
from reflexnb.core.errors import ReflexionError
from reflexnb.core.langchain_messages import model_named_in, usage_of
from reflexnb.core.records import Message, Reply, Step, ToolCall

_WRAP_IT = "Wrap it in a function of (task, memory) that invokes it and returns the answer."


async def run(graph: Any, brief: Brief, report: Report) -> str:
    # Each trial starts afresh, and leaves no thread in the person's checkpointer.
    graph = graph.copy({"checkpointer": None})
    config = {"callbacks": [_Callbacks(report)], "configurable": {"thread_id": str(uuid4())}}
    try:
        state = await graph.ainvoke(_input(graph, brief), config)
    except GraphRecursionError:
        raise GaveUp("It reached the graph's recursion limit without finishing.") from None
    return _answer_in(state or {})


def _input(graph: Any, brief: Brief) -> dict[str, Any]:
    if {"task", "memory", "answer"} <= graph.channels.keys():
        return {"task": brief.task, "memory": list(brief.memory)}
    if "messages" not in graph.channels:
        raise ReflexionError(
            "--actor: the graph's state needs `messages`, or else `task`, `memory` and `answer`. "
            + _WRAP_IT
        )
    lessons = [SystemMessage(brief.instructions)] if brief.memory else []
    return {"messages": [*lessons, HumanMessage(brief.message)]}


def _answer_in(state: dict[str, Any]) -> str:
    if "__interrupt__" in state:
        raise ReflexionError(f"The graph called interrupt(), which nobody can answer. {_WRAP_IT}")
    for key in ("answer", "structured_response"):
        if state.get(key) is not None:
            return as_text(state[key])
    messages = convert_to_messages(state.get("messages", [])[-1:])
    if not messages or messages[0].type == "human":
        raise GaveUp("The graph ended with no reply.")
    return str(messages[0].text)


class _Callbacks(BaseCallbackHandler):  # type: ignore[misc]
    raise_error = run_inline = True

    def __init__(self, report: Report) -> None:
        self._report = report
        self._begun: dict[UUID, str] = {}
        """The name of each model call, and the action of each tool call, that is under way."""

    def on_chat_model_start(
        self, serialized: Any, messages: list[list[Any]], *, run_id: UUID, **about: Any
    ) -> None:
        self._begun[run_id] = model = model_named_in(about.get("metadata") or {})
        system = "\n\n".join(str(each.text) for each in messages[0] if each.type == "system")
        said = [_message(each) for each in messages[0] if each.type != "system"]
        self._report.asking(model, system, said)

    def on_llm_start(
        self, serialized: Any, prompts: list[str], *, run_id: UUID, **about: Any
    ) -> None:
        self.on_chat_model_start(serialized, [[HumanMessage(prompts[0])]], run_id=run_id, **about)

    def on_llm_end(self, response: Any, *, run_id: UUID, **_: Any) -> None:
        generation = response.generations[0][0]
        message = getattr(generation, "message", None)
        reply = Reply(text=str(generation.text), calls=_calls(message), usage=usage_of(message))
        self._report.replied(self._begun.pop(run_id), reply)

    def on_tool_start(self, serialized: Any, input_str: str, *, run_id: UUID, **about: Any) -> None:
        arguments = about.get("inputs")
        call = tool_call(serialized["name"], input_str if arguments is None else arguments)
        self._begun[run_id] = str(call)
        self._report.began(str(call))

    def on_tool_end(self, output: Any, *, run_id: UUID, **_: Any) -> None:
        seen = as_text(getattr(output, "content", output))
        self._report.observed(Step(action=self._begun.pop(run_id), observation=seen))

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        self.on_tool_end(f"{type(error).__name__}: {error}", run_id=run_id)


def _message(message: Any) -> Message:
    role: Any = {"ai": "assistant", "AIMessageChunk": "assistant", "tool": "tool"}.get(message.type)
    return Message(role=role or "user", content=str(message.text), calls=_calls(message))


def _calls(message: Any) -> tuple[ToolCall, ...]:
    return tuple(tool_call(x["name"], x["args"]) for x in getattr(message, "tool_calls", ()))
