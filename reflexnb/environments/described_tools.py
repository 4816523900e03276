"""Tools that come with a JSON schema in place of a signature, as MCP's and other libraries' do."""

import contextlib
import inspect
import json
import re
from collections.abc import Awaitable, Callable
from typing import Any

from reflexnb.core.records import ToolSpec
from reflexnb.core.tools import Observation, Tool
from reflexnb.environments.functions import read_arguments

_TYPES = {"string": str, "integer": int, "number": float, "boolean": bool, "array": list}
_LONGEST_NAME = 60  # Providers take 64 characters, and a number may be added.


def described_tool(
    name: str,
    description: str | None,
    schema: dict[str, Any],
    call: Callable[[dict[str, Any]], Awaitable[Observation]],
) -> Tool:
    """`call` gets the arguments by name, and validates them itself."""
    name = re.sub(r"\W|^(?=\d)", "_", name, flags=re.ASCII)[:_LONGEST_NAME]
    properties, required = schema.get("properties") or {}, schema.get("required") or ()
    shown = (_shown(key, about, key in required) for key, about in properties.items())
    usage = f"{name}[{', '.join(shown)}]"

    async def call_as_typed(typed: str) -> Observation:
        try:
            arguments = _named_arguments(typed, properties, required)
        except TypeError as error:
            return Observation(f"Bad arguments: {error}. Call it as {usage}.")
        return await call(arguments)

    spec = ToolSpec(
        name=name,
        description=description or name.replace("_", " "),
        parameters={**schema, "type": "object", "properties": properties},
    )
    return Tool(spec=spec, usage=usage, call=call_as_typed)


def _named_arguments(typed: str, properties: dict[str, Any], required: Any) -> dict[str, Any]:
    with contextlib.suppress(ValueError, RecursionError):
        named = json.loads(typed)
        is_sole_value = [_type_name(each) for each in properties.values()] == ["object"]
        if isinstance(named, dict) and (named.keys() <= properties.keys() or not is_sole_value):
            return named
    # A property's name need not be one that Python allows, so each parameter gets a number.
    empty, kind = inspect.Parameter.empty, inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = [
        inspect.Parameter(f"p{n}", kind, default=empty if key in required else None)
        for n, key in enumerate(properties)
    ]
    types = {key: _TYPES.get(_type_name(about), Any) for key, about in properties.items()}
    by_number = {f"p{n}": each for n, each in enumerate(types.values())}
    positional, named = read_arguments(typed, parameters, by_number)
    if len(positional) > len(properties):
        raise TypeError("too many arguments")
    given = dict(zip(properties, positional, strict=False)) | named
    return {
        key: str(value) if types.get(key) is str and isinstance(value, int | float) else value
        for key, value in given.items()
    }


def _type_name(about: object) -> str:
    name = about.get("type") if isinstance(about, dict) else None
    return name if isinstance(name, str) else ""


def _shown(key: str, about: object, is_required: bool) -> str:
    kind = _type_name(about)
    if isinstance(about, dict) and (choices := about.get("enum")):
        kind = " | ".join(map(json.dumps, choices))
    return (
        key
        + (f": {kind}" if kind not in ("", "string") else "")
        + " (optional)" * (not is_required)
    )
