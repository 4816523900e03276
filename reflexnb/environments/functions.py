"""A notebook's plain functions as tools, described by their signatures and docstrings."""

import ast
import contextlib
import inspect
import json
import re
import typing
from collections.abc import Callable
from typing import Any

from reflexnb.core.errors import OptionError, ToolUnavailable
from reflexnb.core.records import ToolSpec
from reflexnb.core.tools import Observation, OnCaller, Tool
from reflexnb.sandbox.names import parse
from reflexnb.sandbox.output import called

_Parameter = inspect.Parameter


def function_tool(function: Callable[..., Any], on_caller: OnCaller) -> Tool:
    name = getattr(getattr(function, "func", function), "__name__", type(function).__name__)
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        raise OptionError(f"--tools: `{name}` cannot be a tool's name. Define it with `def`.")
    return as_tool(name, function, on_caller)


async def observe(call: Callable[[], object], on_caller: OnCaller) -> Observation:
    """Make a tool call. An exception is an observation too, from which the model may recover."""
    try:
        result, output = await called(call, on_caller)
        return Observation("Done." if result is None else str(result), output=output)
    except ToolUnavailable:
        raise
    except Exception as error:
        return Observation(f"{type(error).__name__}: {error}")


def as_tool(
    name: str, function: Callable[..., Any], on_caller: OnCaller, repeatable: bool = False
) -> Tool:
    import pydantic

    try:
        signature = inspect.signature(function)
    except ValueError:
        raise OptionError(f"--tools: `{name}` has no signature. Wrap it in a `def`.") from None
    variadic = (_Parameter.VAR_POSITIONAL, _Parameter.VAR_KEYWORD)
    parameters = [each for each in signature.parameters.values() if each.kind not in variadic]
    types = {each.name: _type_of(function, each) for each in parameters}
    checkers = {key: pydantic.TypeAdapter(kind) for key, kind in types.items()}
    usage = f"{name}[{', '.join(_shown(each, types[each.name]) for each in parameters)}]"

    async def call(typed: str) -> Observation:
        try:
            positional, named = read_arguments(typed, parameters, types)
            bound = signature.bind(*positional, **named)
            for key in checkers.keys() & bound.arguments.keys():
                value = bound.arguments[key]
                value = (
                    str(value) if types[key] is str and isinstance(value, int | float) else value
                )
                bound.arguments[key] = checkers[key].validate_python(value)
        except pydantic.ValidationError as error:
            return Observation(f"Bad arguments: {error.errors()[0]['msg']}. Call it as {usage}.")
        except TypeError as error:
            return Observation(f"Bad arguments: {error}. Call it as {usage}.")
        return await observe(lambda: function(*bound.args, **bound.kwargs), on_caller)

    fields: Any = {
        f"p{n}": (
            types[each.name],
            pydantic.Field(... if each.default is each.empty else None, alias=each.name),
        )
        for n, each in enumerate(parameters)
    }
    schema = pydantic.create_model(name, **fields).model_json_schema()
    for each in schema["properties"].values():
        each.pop("default", None)  # A real default may be a secret, or not JSON.
    description = inspect.getdoc(getattr(function, "func", function)) or name.replace("_", " ")
    spec = ToolSpec(name=name, description=description, parameters=schema)
    return Tool(spec=spec, usage=usage, call=call, repeatable=repeatable)


def _type_of(function: Callable[..., Any], parameter: _Parameter) -> Any:
    """The parameter's annotation, or Any if JSON Schema cannot express it."""
    import pydantic

    kind = parameter.annotation
    try:
        kind = typing.get_type_hints(function)[parameter.name] if isinstance(kind, str) else kind
        pydantic.TypeAdapter(kind).json_schema()
    except Exception:
        return Any
    return kind


def _shown(parameter: _Parameter, kind: Any) -> str:
    annotation = "" if kind in (Any, str) else f": {inspect.formatannotation(kind)}"
    return (
        parameter.name
        + annotation
        + (" (optional)" if parameter.default is not parameter.empty else "")
    )


def read_arguments(
    typed: str, parameters: list[_Parameter], types: dict[str, Any]
) -> tuple[list[Any], dict[str, Any]]:
    """Read the arguments that a model typed: as JSON, as Python syntax or as bare words."""
    if not typed.strip():
        return [], {}
    with contextlib.suppress(ValueError, RecursionError):
        named = json.loads(typed)
        is_sole_value = len(parameters) == 1 and types[parameters[0].name] is not str
        if isinstance(named, dict) and (named.keys() <= types.keys() or not is_sole_value):
            only = [p.name for p in parameters if p.kind is p.POSITIONAL_ONLY and p.name in named]
            return [named.pop(name) for name in only], named
    wants_text = bool(parameters) and types[parameters[0].name] is str
    match (parse(f"f({typed})") or ast.Module([], [])).body:
        case [ast.Expr(value=ast.Call(func=ast.Name(), args=values, keywords=keywords))]:
            with contextlib.suppress(ValueError, TypeError):
                positional = [ast.literal_eval(value) for value in values]
                named = {str(each.arg): ast.literal_eval(each.value) for each in keywords}
                bare_number = wants_text and positional and not isinstance(positional[0], str)
                if len(positional) <= len(parameters) and not bare_number:
                    return positional, named
    required = sum(each.default is each.empty for each in parameters)
    if required <= 1:
        return [typed.strip()], {}
    return [_literal(piece.strip()) for piece in typed.split(",", len(parameters) - 1)], {}


def _literal(word: str) -> Any:
    try:
        return ast.literal_eval(word)
    except (ValueError, SyntaxError, TypeError):
        return word
