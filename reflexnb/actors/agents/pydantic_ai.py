"""A Pydantic AI agent as the agent."""

from dataclasses import replace
from typing import Any

import pydantic_ai

from reflexnb.actors.agents.brief import Brief
from reflexnb.actors.agents.report import GaveUp, Report, as_text, tool_call
from reflexnb.core.records import Message, Reply, Step, ToolCall, Usage


async def run(agent: Any, brief: Brief, report: Report) -> str:
    lessons = brief.instructions or None
    try:
        async with agent.iter(brief.message, instructions=lessons, infer_name=False) as steps:
            async for node in steps:
                if agent.is_model_request_node(node):
                    history = [*steps.all_messages(), node.request]
                    report.asking(_model_of(agent), _system(history, brief), _messages(history))
                elif agent.is_call_tools_node(node):
                    report.replied(_model_of(agent), _reply(node.model_response))
                    await _follow_tools(node, steps, report)
    except pydantic_ai.ModelAPIError:
        raise
    except (pydantic_ai.UsageLimitExceeded, pydantic_ai.UnexpectedModelBehavior) as error:
        raise GaveUp(f"{type(error).__name__}: {error}") from None
    report.spent_in_all(_usage(steps.usage, steps.usage.requests))
    return as_text(steps.result.output)


async def _follow_tools(node: Any, steps: Any, report: Report) -> None:
    actions: dict[str, str] = {}
    async with node.stream(steps.ctx) as events:
        async for event in events:
            if isinstance(event, pydantic_ai.FunctionToolCallEvent):
                actions[event.tool_call_id] = str(_call(event.part))
                report.began(actions[event.tool_call_id])
            elif isinstance(event, pydantic_ai.FunctionToolResultEvent):
                action = actions.get(event.tool_call_id, event.part.tool_name)
                report.observed(Step(action=action, observation=as_text(event.part.content)))


def _model_of(agent: Any) -> str:
    model = agent.model
    return f"{model.system}:{model.model_name}" if hasattr(model, "system") else str(model)


def _reply(response: Any) -> Reply:
    calls = tuple(map(_call, response.tool_calls))
    return Reply(text=response.text or "", calls=calls, usage=_usage(response.usage, 1))


def _call(part: Any) -> ToolCall:
    return tool_call(part.tool_name, part.args or "")


def _system(history: list[Any], brief: Brief) -> str:
    """The agent works out its own instructions during a request, so the first shows only ours."""
    parts = [part for message in history for part in message.parts]
    prompts = [part.content for part in parts if part.part_kind == "system-prompt"]
    given = [each.instructions for each in history if each.kind == "request" and each.instructions]
    return "\n\n".join([*prompts, *(given[-1:] or [brief.instructions])]).strip()


def _messages(history: list[Any]) -> list[Message]:
    messages = []
    for each in history:
        if each.kind == "response":
            reply = _reply(each)
            messages.append(Message(role="assistant", content=reply.text, calls=reply.calls))
            continue
        for part in each.parts:
            if part.part_kind != "system-prompt" and hasattr(part, "content"):
                said = Message(role="user", content=as_text(part.content))
                messages.append(replace(said, role="tool") if hasattr(part, "tool_name") else said)
    return messages


def _usage(usage: Any, calls: int) -> Usage:
    return Usage(
        calls=calls,
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cache_read_tokens,
        cache_write_tokens=usage.cache_write_tokens,
    )
