"""An agent of the OpenAI Agents SDK as the agent."""

from dataclasses import replace
from typing import Any

import agents
from agents.models import get_default_model

from reflexnb.actors.agents.brief import Brief
from reflexnb.actors.agents.report import GaveUp, Report, as_text, tool_call
from reflexnb.core.records import Message, Reply, Step, Usage

_FAILED_TRIALS = (
    agents.MaxTurnsExceeded,
    agents.ModelBehaviorError,
    agents.ModelRefusalError,
    agents.OutputGuardrailTripwireTriggered,
)


async def run(agent: Any, brief: Brief, report: Report) -> str:
    def with_lessons(call: Any) -> Any:
        """This sees every model call, so an agent that is handed the task gets them too."""
        parts = filter(None, (call.model_data.instructions, brief.instructions))
        return replace(call.model_data, instructions="\n\n".join(parts) or None)

    config = agents.RunConfig(call_model_input_filter=with_lessons)
    try:
        result = await agents.Runner.run(
            agent, brief.message, hooks=_Hooks(report), run_config=config
        )
    except _FAILED_TRIALS as error:
        raise GaveUp(f"{type(error).__name__}: {error}") from None
    report.spent_in_all(_usage(result.context_wrapper.usage))
    if result.interruptions:
        raise RuntimeError("a tool of its needs approval, which nobody can give during a trial")
    return as_text(result.final_output)


class _Hooks(agents.RunHooks):  # type: ignore[misc]
    def __init__(self, report: Report) -> None:
        self._report = report

    async def on_llm_start(
        self, context: Any, agent: Any, system_prompt: str | None, input_items: list[Any]
    ) -> None:
        messages = filter(None, map(_message, input_items))
        self._report.asking(_model_of(agent), system_prompt or "", list(messages))

    async def on_llm_end(self, context: Any, agent: Any, response: Any) -> None:
        items = response.output
        reply = Reply(
            text="".join(agents.ItemHelpers.extract_text(item) or "" for item in items),
            calls=tuple(tool_call(x.name, x.arguments) for x in items if x.type == "function_call"),
            usage=replace(_usage(response.usage), calls=1),
        )
        self._report.replied(_model_of(agent), reply)
        for item in items:
            if item.type in ("web_search_call", "file_search_call", "code_interpreter_call"):
                action = str(tool_call(item.type.removesuffix("_call"), ""))
                self._report.observed(Step(action=action, observation="The provider ran it."))

    async def on_tool_start(self, context: Any, agent: Any, tool: Any) -> None:
        self._report.began(_action(context, tool))

    async def on_tool_end(self, context: Any, agent: Any, tool: Any, result: object) -> None:
        self._report.observed(Step(action=_action(context, tool), observation=as_text(result)))

    async def on_handoff(self, context: Any, from_agent: Any, to_agent: Any) -> None:
        action = str(tool_call("handoff", to_agent.name))
        self._report.observed(Step(action=action, observation=f"{to_agent.name} takes over."))


def _action(context: Any, tool: Any) -> str:
    return str(tool_call(tool.name, getattr(context, "tool_arguments", "")))


def _model_of(agent: Any) -> str:
    model = agent.model or get_default_model()
    name = model if isinstance(model, str) else getattr(model, "model", None)
    if not isinstance(name, str):
        return type(model).__name__
    provider, _, model_id = name.removeprefix("litellm/").rpartition("/")
    return f"{provider or 'openai'}:{model_id}"


def _message(item: dict[str, Any]) -> Message | None:
    match item:
        case {"type": "function_call", "name": name, "arguments": arguments}:
            return Message(role="assistant", content="", calls=(tool_call(name, arguments),))
        case {"type": "function_call_output", "output": output}:
            return Message(role="tool", content=as_text(output))
        case {"role": role, "content": content}:
            parts = [{"text": content}] if isinstance(content, str) else content
            text = "".join(part.get("text", "") for part in parts)
            return Message(role="assistant" if role == "assistant" else "user", content=text)
    return None


def _usage(usage: Any) -> Usage:
    return Usage(
        calls=usage.requests,
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.input_tokens_details.cached_tokens or 0,
    )
