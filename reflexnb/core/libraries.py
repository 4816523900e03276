"""Recognises the objects of other agent libraries, without importing those libraries."""

from typing import Any

GRAPH = "langgraph.Pregel"
UNCOMPILED_GRAPH = "langgraph.StateGraph"
OPENAI_AGENT = "agents.Agent"
PYDANTIC_AGENT = "pydantic_ai.AbstractAgent"
AGENTS = (GRAPH, OPENAI_AGENT, PYDANTIC_AGENT)

LANGCHAIN_TOOL = "langchain_core.BaseTool"
OPENAI_TOOL = "agents.FunctionTool"
PYDANTIC_TOOL = "pydantic_ai.Tool"
TOOLS = (LANGCHAIN_TOOL, OPENAI_TOOL, PYDANTIC_TOOL)

MCP_CLIENTS = ("mcp.Client", "mcp.ClientSession")


def is_a(value: object, *classes: str) -> bool:
    """Like isinstance. Each class is named by its top-level package and its own name."""
    return any(f"{package_of(each)}.{each.__name__}" in classes for each in type(value).__mro__)


def package_of(definition: object) -> str:
    """The top-level package in which a class or a function was defined."""
    return str(getattr(definition, "__module__", "")).partition(".")[0]


def is_chat_model(value: Any) -> bool:
    """Whether this is a LangChain chat model, or what its `bind` or `with_retry` returned."""
    if is_a(value, "langchain_core.RunnableBindingBase"):
        return is_chat_model(value.bound)
    return is_a(value, "langchain_core.BaseChatModel")


def is_pydantic_model(value: object) -> bool:
    return is_a(value, "pydantic.ModelMetaclass")
