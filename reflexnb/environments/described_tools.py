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
_DEEPEST_SHOWN = 3  # A schema may refer to itself.


def described_tool(
    name: str,
    description: str | None,
    schema: dict[str, Any],
    call: Callable[[dict[str, Any]], Awaitable[Observation]],
) -> Tool:
    """`call` gets the arguments by name, and validates them itself."""
    name = re.sub(r"\W|^(?=\d)", "_", name, flags=re.ASCII)[:_LONGEST_NAME]
    given, required = schema.get("properties") or {}, schema.get("required") or ()
    properties = {key: _resolved(about, schema) for key, about in given.items()}
    usage = f"{name}[{_shown_properties(schema, schema, _DEEPEST_SHOWN)}]"

    async def call_as_typed(typed: str) -> Observation:
        try:
            arguments = _named_arguments(typed, properties, required)
        except TypeError as error:
            return Observation(f"Bad arguments: {error}. Call it as {usage}.")
        return await call(arguments)

    spec = ToolSpec(
        name=name,
        description=description or name.replace("_", " "),
        parameters={**schema, "type": "object", "properties": given},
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


def _resolved(about: object, schema: dict[str, Any]) -> dict[str, Any]:
    """A property's schema, without its choice of null and with its `$ref` looked up."""
    if not isinstance(about, dict):
        return {}
    choices = about.get("anyOf") or ()
    if isinstance(about.get("type"), list):
        choices = [{**about, "type": name} for name in about["type"]]
    match [each for each in choices if isinstance(each, dict) and each.get("type") != "null"]:
        case [only]:
            about = only
    found = schema.get("$defs", {}).get(str(about.get("$ref")).removeprefix("#/$defs/"))
    return dict(found if isinstance(found, dict) else about)


def _type_name(about: dict[str, Any]) -> str:
    return name if isinstance(name := about.get("type"), str) else ""


def _shown_properties(about: dict[str, Any], schema: dict[str, Any], depth: int) -> str:
    shown = []
    for key, each in (about.get("properties") or {}).items():
        kind = _shown_type(each, schema, depth - 1)
        is_optional = key not in (about.get("required") or ())
        shown.append(key + f": {kind}" * (kind not in ("", "string")) + " (optional)" * is_optional)
    return ", ".join(shown)


def _shown_type(given: object, schema: dict[str, Any], depth: int) -> str:
    about = _resolved(given, schema)
    if choices := about.get("enum"):
        return " | ".join(map(json.dumps, choices))
    if depth and about.get("properties"):
        return f"{{{_shown_properties(about, schema, depth)}}}"
    if depth and (item := _shown_type(about.get("items"), schema, depth - 1)):
        return f"array of {item}"
    return _type_name(about)
