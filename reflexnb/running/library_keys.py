"""What counts in a run's key, of the objects that agent libraries make.

Every attribute counts, so that no edit is missed, except those that differ from one kernel to the
next or that using the object changes: connections, caches, locks and credentials.
"""

import contextlib
import inspect
import re
import sys
from functools import cached_property
from types import FunctionType
from typing import Any

from reflexnb.core import libraries

_AGENT_LIBRARY = re.compile(r"agents|pydantic_ai\w*|langgraph\w*|langchain\w*")
_CLIENT_LIBRARIES = ("openai", "anthropic", "httpx", "httpx2")
_NEVER_COUNTED = ("openai.SyncAPIResource", "openai.AsyncAPIResource", "pydantic.SecretStr")
_PLUMBING = ("asyncio", "anyio", "threading", "weakref", "pydantic_core", "logging", "mcp")
_LEFT_OUT = re.compile(
    r"checkpointer|_serialized|.*(api_key|_memo|cache[ds]?|_lock)|_tools_list|_entered_.*"
    r"|output_validators"  # Pydantic AI copies these from `_output_validators` when it first runs.
)
# Attributes that a library fills in for itself, at random or when the object is first used.
_MADE_UP = {
    "langchain_core.BaseMessage": "id",
    libraries.OPENAI_AGENT: "_function_approval_identity",
    libraries.PYDANTIC_AGENT: "_name",
}


def is_from_agent_library(definition: object) -> bool:
    """Whether a class or function is a library's. A person's own `agents.py` is not."""
    package = libraries.package_of(definition)
    path = getattr(sys.modules.get(package), "__path__", ())
    return bool(_AGENT_LIBRARY.fullmatch(package)) and "-packages" in str(path)


def library_content(value: Any) -> object | None:
    """What to digest in place of a library's object, or None if `value` is no such thing."""
    kind = type(value)
    if kind is FunctionType:
        return _wrapped_content(value) if is_installed(value) else None
    if libraries.is_pydantic_model(value):
        return _model_content(value)
    if isinstance(value, type):
        return None
    if connection := _connection_content(value):
        return connection
    if libraries.is_a(value, "pydantic.TypeAdapter"):
        return [value._type]
    if libraries.package_of(kind) in _CLIENT_LIBRARIES and hasattr(kind, "base_url"):
        return [str(value.base_url)]
    if libraries.package_of(kind) == "mcp" or libraries.is_a(value, *_NEVER_COUNTED):
        return []
    if any(map(is_from_agent_library, kind.__mro__)) and hasattr(value, "__dict__"):
        return kind, _without_plumbing(_attributes_of(value))
    return None


def is_installed(function: FunctionType) -> bool:
    has_module = function.__globals__.get("__spec__")
    return bool(has_module) and "-packages" in function.__code__.co_filename


def closure_of(function: FunctionType) -> dict[str, Any]:
    variables = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # It may not be set yet.
            variables[name] = cell.cell_contents
    return variables


def _wrapped_content(function: FunctionType) -> object | None:
    """An installed function may hold the person's: in its closure, or as what it decorates."""
    wrapped = getattr(function, "__wrapped__", None)
    if isinstance(wrapped, FunctionType) and not is_installed(wrapped):
        return [wrapped]
    if is_from_agent_library(function):
        return function.__qualname__, _without_plumbing(closure_of(function))
    return None


def _model_content(model: Any) -> object | None:
    """A Pydantic model's fields tell a model what to write, so they count as its methods do."""
    if "-packages" in str(getattr(sys.modules.get(model.__module__), "__file__", "")):
        return None
    methods = {
        name: function
        for name, member in vars(model).items()
        if isinstance(function := getattr(member, "__func__", member), FunctionType)
    }
    with contextlib.suppress(Exception):  # A field may have a type that JSON cannot describe.
        return model.model_json_schema(), methods
    return model.__name__, list(model.model_fields), methods


def _connection_content(value: Any) -> list[object] | None:
    """Each library's MCP client counts by its server's address, and not by the state it is in."""
    if libraries.is_a(value, "mcp.Client"):
        return [_address_of(value.server)]
    if libraries.is_a(value, "agents._MCPServerWithClientSession"):
        return [_address_of(value.params), value.tool_filter]
    if libraries.is_a(value, "pydantic_ai.MCPToolset"):
        address = _address_of(value.client.transport)
        return [address, value.process_tool_call, value.include_instructions] if address else None
    return None


def _address_of(server: Any) -> object:
    if libraries.is_a(server, "mcp.StdioServerParameters", "fastmcp.StdioTransport"):
        return server.command, server.args
    if isinstance(server, dict):
        return server.get("url")
    return server if isinstance(server, str) else getattr(server, "url", None)


def _attributes_of(value: object) -> dict[str, Any]:
    made_up = [name for kind, name in _MADE_UP.items() if libraries.is_a(value, kind)]
    return {
        name: attribute
        for name, attribute in vars(value).items()
        if not isinstance(inspect.getattr_static(type(value), name, None), cached_property)
        and name not in made_up
    }


def _without_plumbing(attributes: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in attributes.items()
        if not (_LEFT_OUT.fullmatch(name) or libraries.package_of(type(value)) in _PLUMBING)
    }
