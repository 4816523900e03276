"""What `--tools` names, as tools: functions, and the tools of LangChain and of two agent SDKs."""

import json
from collections.abc import Callable, Iterable
from typing import Any

from reflexnb.core import libraries
from reflexnb.core.errors import OptionError
from reflexnb.core.tools import Observation, OnCaller, Tool
from reflexnb.environments.described_tools import described_tool
from reflexnb.environments.functions import function_tool, observe


def own_tools(given: Iterable[Any], on_caller: OnCaller) -> dict[str, Tool]:
    tools: dict[str, Tool] = {}
    for each in given:
        tool = _tool_from(each, on_caller)
        name = tool.spec.name
        if name in tools or name.lower() == "finish":
            raise OptionError(f"--tools: the name `{name}` is taken. Rename that function.")
        tools[name] = tool
    return tools


def _tool_from(given: Any, on_caller: OnCaller) -> Tool:
    if libraries.is_a(given, libraries.LANGCHAIN_TOOL):
        schema, invoke = _from_langchain(given)
    elif libraries.is_a(given, libraries.OPENAI_TOOL):
        schema, invoke = _from_openai(given)
    elif libraries.is_a(given, libraries.PYDANTIC_TOOL):
        return _from_pydantic_ai(given, on_caller)
    else:
        return function_tool(given, on_caller)
    return _described(given, schema, invoke, on_caller)


def _described(
    tool: Any, schema: dict[str, Any], invoke: Callable[[dict[str, Any]], Any], on_caller: OnCaller
) -> Tool:
    async def call(arguments: dict[str, Any]) -> Observation:
        return await observe(lambda: invoke(arguments), on_caller)

    return described_tool(tool.name, tool.description, schema, call)


def _from_langchain(tool: Any) -> tuple[dict[str, Any], Callable[[dict[str, Any]], Any]]:
    from langchain_core.utils.function_calling import convert_to_openai_function

    # A plain function runs on the caller's thread, as it would without LangChain.
    is_plain = getattr(tool, "func", None) is not None
    schema = convert_to_openai_function(tool)["parameters"]
    return schema, tool.invoke if is_plain else tool.ainvoke


def _from_openai(tool: Any) -> tuple[dict[str, Any], Callable[[dict[str, Any]], Any]]:
    from agents.tool import invoke_function_tool
    from agents.tool_context import ToolContext

    if tool.needs_approval or tool.tool_input_guardrails or tool.tool_output_guardrails:
        raise _needs_its_agent(tool, "approval or guardrails")

    def invoke(arguments: dict[str, Any]) -> Any:
        text = json.dumps(arguments)
        context = ToolContext(None, tool_name=tool.name, tool_call_id="1", tool_arguments=text)
        return invoke_function_tool(function_tool=tool, context=context, arguments=text)

    # The SDK's strict schemas call every parameter required, even one with a default.
    schema = tool.params_json_schema
    required = [k for k in schema.get("required", ()) if "default" not in schema["properties"][k]]
    return {**schema, "required": required}, invoke


def _from_pydantic_ai(tool: Any, on_caller: OnCaller) -> Tool:
    if tool.takes_ctx or tool.requires_approval or tool.args_validator:
        raise _needs_its_agent(tool, "a RunContext or approval")
    about = tool.function_schema

    def invoke(arguments: dict[str, Any]) -> Any:
        return about.call(about.validator.validate_python(arguments), None)

    return _described(tool, about.json_schema, invoke, on_caller)


def _needs_its_agent(tool: Any, what: str) -> OptionError:
    return OptionError(
        f"--tools: `{tool.name}` uses {what}, which only its own agent provides. "
        "Give that agent as --actor."
    )
