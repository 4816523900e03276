"""Looks inside a person's agent, tools and models, for keys and for open connections."""

import asyncio
import contextlib
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from types import FunctionType, MethodType, ModuleType
from typing import Any

from reflexnb.core import libraries
from reflexnb.core.secrets import Secrets
from reflexnb.reading.options import Options
from reflexnb.running.library_keys import closure_of, is_installed
from reflexnb.sandbox.namespaces import names_used

_MOST_PARTS, _MOST_ITEMS = 20_000, 200

_Part = tuple[object, object]
"""A value, after the name that it goes under."""


class OwnObjects:
    def __init__(self, options: Options) -> None:
        models = options.model, options.reflector_model, options.judge_model, options.escalate
        roles = options.actor, options.evaluator, options.reflector, options.env, *options.tools
        self._options = options
        self._parts = list(islice(_parts_inside(roles), _MOST_PARTS))
        self._models = [each for each in models if libraries.is_chat_model(each)]

    def teach(self, secrets: Secrets) -> None:
        """Have their keys masked, since a provider's error may quote the key that it refused."""
        parts = [*self._parts, *islice(_parts_inside(self._models), _MOST_PARTS)]
        secrets.learn(part for part in parts if type(part[1]) is str)

    @property
    def need_callers_loop(self) -> bool:
        """Whether they are, or may come to be, tied to an event loop that outlasts the run."""
        options = self._options
        if options.has_agent or not all(map(callable, options.tools)):
            return True
        return any(_is_tied_to_a_loop(value) for _, value in self._parts)


def _is_tied_to_a_loop(value: Any) -> bool:
    if issubclass(type(value), asyncio.AbstractEventLoop):
        return bool(value.is_running())
    return libraries.is_a(value, *libraries.MCP_CLIENTS)


def _parts_inside(values: Iterable[object]) -> Iterator[_Part]:
    """The values and all that they lead to, nearest first, and each object only once."""
    waiting, seen = deque[_Part](enumerate(values)), dict[int, object]()
    while waiting:
        name, value = waiting.popleft()
        if type(value) is str:
            yield name, value
        elif value is not None and id(value) not in seen:
            seen[id(value)] = value  # Keeping it ensures that no other object gets its id.
            yield name, value
            with contextlib.suppress(AttributeError, TypeError, RuntimeError):
                waiting.extend(islice(_parts_of(value), _MOST_ITEMS))


def _parts_of(value: Any) -> Iterable[_Part]:
    kind = type(value)  # isinstance() would wake a lazy proxy.
    if issubclass(kind, type | ModuleType | asyncio.AbstractEventLoop):
        return ()
    if issubclass(kind, list | tuple):
        return enumerate(value)
    if issubclass(kind, dict):
        return dict.items(value)
    if kind is FunctionType:
        used = () if is_installed(value) else names_used(value.__code__) & value.__globals__.keys()
        return [*closure_of(value).items(), *((name, value.__globals__[name]) for name in used)]
    if kind is MethodType:
        return enumerate((value.__func__, value.__self__))
    if kind is partial:
        return enumerate((value.func, value.args, value.keywords))
    if libraries.is_a(value, "pydantic.SecretStr"):
        return [("secret", value.get_secret_value())]
    attributes: dict[str, object] = object.__getattribute__(value, "__dict__")
    methods = vars(kind).items() if kind.__module__ == "__main__" else ()
    return [*attributes.items(), *methods]
