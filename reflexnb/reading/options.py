"""Every option, declared once. The magic line, keywords, %config, help and docs derive from it."""

import math
import numbers
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

from reflexnb.core import libraries
from reflexnb.core.errors import OptionError, did_you_mean
from reflexnb.core.examples import Examples
from reflexnb.core.memory import DEFAULT_SIZE, Memory
from reflexnb.core.price import Price
from reflexnb.core.protocols import Actor, Evaluator, Model, Reflector
from reflexnb.core.strategies import STRATEGIES

EVERYDAY, JUDGING, ACTING = "Everyday", "Judging", "Acting"
MEMORY, MODELS = "Memory", "Models and money"


@dataclass(frozen=True)
class ValueType:
    """A type of option value. `read` converts a value, or raises ValueError or TypeError."""

    wanted: str
    read: Callable[[Any], Any]
    repeatable: bool = False


def _whole(least: int) -> ValueType:
    def read(value: Any) -> int:
        if isinstance(value, bool | float) or int(value) < least:
            raise ValueError
        return int(value)

    return ValueType(f"a whole number, {least} or more", read)


def _number(value: Any) -> float:
    number = float(value.removeprefix("$") if isinstance(value, str) else value)
    if not 0 <= number < math.inf or isinstance(value, bool):
        raise ValueError
    return number


def _positive(value: Any) -> float:
    if not _number(value):
        raise ValueError
    return _number(value)


def _one_of(*choices: str) -> ValueType:
    return ValueType(f"one of {', '.join(choices)}", lambda value: choices[choices.index(value)])


def _such_that(wanted: str, holds: Callable[[Any], object], repeatable: bool = False) -> ValueType:
    def read(value: Any) -> Any:
        if not holds(value):
            raise ValueError
        return value

    return ValueType(wanted, read, repeatable)


def _price(value: Any) -> Price:
    input_price, output_price = value.split(",") if isinstance(value, str) else value
    return Price(_number(input_price), _number(output_price))


def _answer(value: Any) -> str:
    if not isinstance(value, str | numbers.Number) or not str(value).strip():
        raise ValueError
    return str(value)


def _path(value: Any) -> str:
    if not (path := os.fsdecode(value)).strip() or "\0" in path:
        raise ValueError
    return path


def is_documents(value: object) -> bool:
    is_collection = isinstance(value, Mapping | list | tuple) or hasattr(type(value), "to_frame")
    return is_collection or isinstance(value, str | os.PathLike) or hasattr(type(value), "columns")


def is_world(value: object) -> bool:
    methods = (getattr(value, name, None) for name in ("reset", "step"))
    return not isinstance(value, type) and all(map(callable, methods))


def _is_model(value: object) -> bool:
    is_ours = isinstance(value, str | Model) and not isinstance(value, type)
    return is_ours or libraries.is_chat_model(value)


def _is_actor(value: object) -> bool:
    if isinstance(value, str):
        return value in ("direct", "code", "cot", "react", "tot")
    if libraries.is_a(value, *libraries.AGENTS, libraries.UNCOMPILED_GRAPH):
        return True
    return isinstance(value, Actor) or (callable(value) and not isinstance(value, type))


def _is_tool(value: object) -> bool:
    return callable(value) or libraries.is_a(value, *libraries.TOOLS, *libraries.MCP_CLIENTS)


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and value.isidentifier()


FLAG = _such_that("True or False", lambda value: isinstance(value, bool))
_NUMBER = ValueType("a number, 0 or more", _number)
_POSITIVE = ValueType("a number above 0", _positive)
_TEXT = _such_that("text", lambda value: isinstance(value, str))
_TEXTS = _such_that("some text", lambda value: isinstance(value, str) and value.strip(), True)
_COMMAND = _such_that("a command line", lambda value: isinstance(value, str) and value.strip())
_MODEL = _such_that("a model or its name", _is_model)
_ANSWERS = ValueType("an answer", _answer, repeatable=True)
_EVALUATOR = _such_that(
    "a function, an Evaluator, human or model",
    lambda v: (
        v in ("human", "model")
        if isinstance(v, str)
        else callable(v) or isinstance(v, Evaluator | Examples)
    ),
)
_ACTOR = _such_that("direct, code, cot, react, tot, a function, an agent or an Actor", _is_actor)
_REFLECTOR = _such_that("a Reflector", lambda value: isinstance(value, Reflector))
_TOOLS = _such_that("functions, other libraries' tools or MCP clients", _is_tool, repeatable=True)
_SERVERS = replace(_TEXTS, wanted="a command line or a URL")
_SCHEMA = _such_that("a Pydantic model", libraries.is_pydantic_model)
_DOCS = _such_that("a folder, a dict, a list or a DataFrame", is_documents)
_WORLD = _such_that("a world or its name", lambda v: isinstance(v, str) or is_world(v))
_PROMPTS = _such_that("a dict of prompts by role", lambda value: isinstance(value, Mapping))
_START = _such_that("text, a function or a class", lambda v: isinstance(v, str) or callable(v))
_MEMORY = _such_that("a reflexnb.Memory", lambda value: isinstance(value, Memory))
_EFFORT = _one_of("none", "minimal", "low", "medium", "high", "xhigh", "max")


@dataclass(frozen=True)
class Option:
    group: str
    metavar: str
    value_type: ValueType
    meaning: str
    shown_default: str = ""
    cell_only: bool = False
    configurable: bool = True
    identifies: bool = False
    """Whether the option is part of a run's key, so that changing it starts a new run."""
    name: str = ""

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    def read(self, value: Any) -> Any:
        several = self.value_type.repeatable and isinstance(value, list | tuple)
        values = tuple(self._read_one(each) for each in (value if several else [value]))
        return values if self.value_type.repeatable else values[0]

    def accepts(self, value: Any) -> bool:
        try:
            self._read_one(value)
        except OptionError:
            return False
        return True

    def _read_one(self, value: Any) -> Any:
        try:
            return self.value_type.read(value)
        except (ValueError, TypeError):
            shown = repr(value) if isinstance(value, str | int | float) else type(value).__name__
            words = self.value_type.wanted.removeprefix("one of ").replace(",", "").split()
            hint = did_you_mean(str(value), words, 0.75)
            raise OptionError(
                f"{self.flag} takes {self.value_type.wanted}, not {shown}.{hint}"
            ) from None


def _option(default: Any, *about: Any, **more: Any) -> Any:
    return field(default=default, metadata={"option": Option(*about, **more)})


def _per_task(default: Any, *about: Any) -> Any:
    """An option that belongs to one task, so that a default for all cells makes no sense."""
    return _option(default, *about, configurable=False, identifies=True)


def _flag(meaning: str) -> Any:
    return _option(False, EVERYDAY, "", FLAG, meaning, cell_only=True)


# fmt: off
@dataclass(frozen=True, kw_only=True)
class Options:
    model: str | Model | None = _option(
        None, EVERYDAY, "MODEL", _MODEL, "The actor's model", identifies=True)
    trials: int = _option(4, EVERYDAY, "N", _whole(1), "Most attempts")
    pause: bool = _flag("Wait after each failed trial; after the last, Resume grants one more")
    remember: tuple[str, ...] = _option(
        (), EVERYDAY, "TEXT", _TEXTS, "A reflection of your own to start with; repeatable",
        configurable=False, identifies=True)
    update: tuple[str, ...] = _per_task(
        (), EVERYDAY, "NAME", _such_that("a variable's name", _is_name, True),
        "A variable or database connection to change; repeatable")
    out: str | None = _option(
        None, EVERYDAY, "NAME", _such_that("a variable's name", _is_name),
        "Bind the Run, solved or not", cell_only=True)
    keep_going: bool = _flag("Raise no error when unsolved")
    no_bind: bool = _flag("Do not run the solution in the notebook")
    fresh: bool = _flag("Ignore stored runs")

    expect: tuple[str, ...] = _per_task(
        (), JUDGING, "TEXT", _ANSWERS, "The right answer, shown to no model; repeatable")
    judge: str | None = _per_task(None, JUDGING, "RUBRIC", _TEXT, "A model grades against this")
    evaluator: Any = _per_task(
        None, JUDGING, "NAME", _EVALUATOR,
        "Your function or evaluator; human asks you; model asks a model, in place of a reward")
    schema: Any = _per_task(
        None, JUDGING, "NAME", _SCHEMA, "A Pydantic model of which the answer must be an instance")
    maximize: str | None = _per_task(
        None, JUDGING, "EXPR", _TEXT, "Use every trial to raise this number, and bind the best")
    minimize: str | None = _per_task(None, JUDGING, "EXPR", _TEXT, "The same, to lower it")
    write_tests: int | None = _option(
        None, JUDGING, "N", _whole(0), "Tests that the model writes first",
        "6 without checks, else 0", configurable=False, identifies=True)
    lang: str = _per_task("python", JUDGING, "LANG", _one_of("python", "rust"), "python or rust")
    target: tuple[str, ...] = _option(
        (), JUDGING, "NAME", _such_that("a name", _is_name, True), "A name to make; repeatable",
        "found", configurable=False, identifies=True)
    check_timeout: float | None = _option(
        None, JUDGING, "S", _POSITIVE, "Seconds for one check", "10, more for large inputs",
        identifies=True)
    sandbox: str = _option(
        "auto", JUDGING, "MODE", _one_of("auto", "strict", "limits", "off"),
        "strict refuses to run without full isolation; limits does not ask where there is none; "
        "off runs code in the kernel",
        identifies=True)
    allow_read: tuple[str, ...] = _option(
        (), JUDGING, "PATH", ValueType("a path", os.fspath, True),
        "Another file or folder that checked code may read; repeatable", identifies=True)

    edit: tuple[str, ...] = _per_task(
        (), ACTING, "PATH", ValueType("a path", _path, True), "A file to change; repeatable")
    test: str | None = _per_task(
        None, ACTING, "COMMAND", _COMMAND, "A command that must pass before --edit writes")
    tools: tuple[Any, ...] = _per_task(
        (), ACTING, "A,B", _TOOLS, "Functions to call, or other libraries' tools")
    mcp: tuple[str, ...] = _per_task(
        (), ACTING, "SERVER", _SERVERS, "An MCP server's command line or URL; repeatable")
    docs: Any = _per_task(None, ACTING, "NAME_OR_PATH", _DOCS, "Documents to search, or wikipedia")
    env: Any = _per_task(
        None, ACTING, "NAME", _WORLD, "A world to act in: household, shop or your own")
    max_steps: int | None = _option(
        None, ACTING, "N", _whole(1), "Actions or looks in one trial", "30 actions, 10 looks",
        identifies=True)
    actor: Any = _per_task(
        None, ACTING, "NAME", _ACTOR, "direct, code, cot, react, tot, or your function or agent",
        "by task")
    reflector: Any = _per_task(None, ACTING, "NAME", _REFLECTOR, "Your object", "ours")
    prompts: Mapping[str, Any] | None = _option(
        None, ACTING, "NAME", _PROMPTS, "Your instructions, templates and examples, by role",
        "ours", identifies=True)
    start_from: Any = _per_task(None, ACTING, "NAME", _START, "Existing code or text as trial 1")
    strategy: str = _option(
        "reflexion", ACTING, "NAME", _one_of(*STRATEGIES), ", ".join(STRATEGIES), identifies=True)
    breadth: int = _option(
        2, ACTING, "N", _whole(1), "Branches from each node, for tree and tot", identifies=True)
    depth: int = _option(3, ACTING, "N", _whole(1), "Steps on a path, for tot", identifies=True)

    memory: Memory | None = _option(
        None, MEMORY, "NAME", _MEMORY, "Use and update this Memory; made if missing",
        configurable=False)
    memory_size: int | None = _option(
        None, MEMORY, "N", _whole(0), "Sliding window over unpinned reflections",
        str(DEFAULT_SIZE), identifies=True)
    recall: int = _option(
        0, MEMORY, "N", _whole(0), "Also bring in up to N reflections from earlier tasks", "0",
        identifies=True)

    reflector_model: str | Model | None = _option(
        None, MODELS, "MODEL", _MODEL, "The model that reflects", "the actor's", identifies=True)
    judge_model: str | Model | None = _option(
        None, MODELS, "MODEL", _MODEL, "The model that judges and writes tests", "the actor's",
        identifies=True)
    escalate: str | Model | None = _option(
        None, MODELS, "MODEL", _MODEL, "Takes over when the actor is stuck", identifies=True)
    base_url: str | None = _option(
        None, MODELS, "URL", _TEXT, "The server of a compatible or ollama model",
        "REFLEXNB_BASE_URL", identifies=True)
    temperature: float | None = _option(
        None, MODELS, "T", _NUMBER, "Sent where it is supported", "the model's", identifies=True)
    effort: str | None = _option(
        None, MODELS, "LEVEL", _EFFORT, "How hard the model thinks; sent where it is supported",
        "the model's", identifies=True)
    max_tokens: int | None = _option(
        None, MODELS, "N", _whole(1), "Longest reply", "the model's", identifies=True)
    max_cost: float | None = _option(None, MODELS, "USD", _POSITIVE, "Stop at this cost")
    max_calls: int | None = _option(None, MODELS, "N", _whole(0), "Stop after this many calls")
    max_time: float | None = _option(
        None, MODELS, "S", _POSITIVE, "Stop after this many seconds, pauses apart")
    price: Price | None = _option(
        None, MODELS, "IN,OUT", ValueType("two prices, as in 2,10", _price),
        "Dollars per million input and output tokens", "the published one")

    @property
    def has_tools(self) -> bool:
        return bool(self.tools or self.mcp)

    @property
    def has_own_actor(self) -> bool:
        return not isinstance(self.actor, str | None)

    @property
    def has_agent(self) -> bool:
        """Whether the person's own actor is a function or another library's agent."""
        return self.has_own_actor and not isinstance(self.actor, Actor)

    @property
    def goal(self) -> Literal["", "maximize", "minimize"]:
        return "maximize" if self.maximize else "minimize" if self.minimize else ""
# fmt: on


OPTIONS: dict[str, Option] = {
    each.name: replace(each.metadata["option"], name=each.name) for each in fields(Options)
}


def checked(given: Mapping[str, Any]) -> Options:
    for name in given:
        if name not in OPTIONS:
            raise OptionError(f"There is no option `{name}`.{did_you_mean(name, OPTIONS)}")
    return Options(**{n: OPTIONS[n].read(value) for n, value in given.items() if value is not None})


def shown_default(option: Option) -> str:
    default = getattr(Options, option.name)
    return option.shown_default or ("off" if default is False else str(default or ""))
