"""Chooses the actor, and what it acts with."""

from functools import partial
from typing import Any

from reflexnb.actors import extraction
from reflexnb.actors.answer import AnswerActor
from reflexnb.actors.code import CodeActor, ReadCode
from reflexnb.actors.own import OwnActor, StartingFrom
from reflexnb.actors.react import ReactActor
from reflexnb.actors.thoughts import ThoughtActor
from reflexnb.api.reading.describe import source_of
from reflexnb.api.wiring.bench import Bench
from reflexnb.core.errors import OptionError, did_you_mean
from reflexnb.core.protocols import Actor
from reflexnb.core.strategies import STRATEGIES
from reflexnb.core.tools import Toolbox
from reflexnb.environments.builtin import WORLDS, builtin_world
from reflexnb.environments.documents import Documents, Shelf
from reflexnb.environments.functions import as_tool, function_tools
from reflexnb.environments.world import world_toolbox

MAX_STEPS = 30
_PUBLISHED_STEPS_FOR_QUESTIONS = 6


def choose_actor(bench: Bench, documents: Documents | None, native_tools: bool) -> Actor:
    actor, start = _actor(bench, documents, native_tools), bench.options.start_from
    if start is None:
        return actor
    if bench.reading.task.kind == "world":
        raise OptionError("--start-from gives code or text, and a world takes actions. Remove it.")
    if not isinstance(start, str):
        if not (source := source_of(start)):
            raise OptionError(
                "--start-from: its source cannot be found. Pass the code as a string."
            )
        start = source
    if bench.reading.task.kind == "code" and bench.reading.task.language == "python":
        start = extraction.with_imports(start, bench.reading.imports)
    return StartingFrom(start, actor, bench.steering.log)


def _actor(bench: Bench, documents: Documents | None, native_tools: bool) -> Actor:
    options, task = bench.options, bench.reading.task
    acts = bool(options.tools or documents or options.env is not None)
    if options.actor and not isinstance(options.actor, str):
        if options.tools or documents:
            raise OptionError("Your own actor brings its own tools. Remove --tools and --docs.")
        return OwnActor(options.actor, bench.on_caller)
    if options.actor and (options.actor == "react") != acts:
        raise OptionError(
            "--actor react goes with --tools, --docs or --env, and they go with no other actor. "
            "Remove --actor to have it chosen."
        )
    read_code = _code_reader(bench) if task.kind == "code" else None
    if acts:
        toolbox, usual_steps = _toolbox(bench, documents)
        return ReactActor(
            ask=bench.ask("actor"),
            toolbox=toolbox,
            log=bench.steering.log,
            max_steps=options.max_steps or usual_steps,
            native=native_tools,
            in_world=task.kind == "world",
            read_code=read_code,
        )
    answerer: Actor
    if read_code:
        answerer = CodeActor(bench.ask("actor"), read_code, plans=options.actor == "cot")
    else:
        is_question = bool(options.expect) and options.actor != "direct"
        works_it_out = is_question or options.actor in ("cot", "tot")
        answerer = AnswerActor(bench.ask("actor"), works_it_out)
    if options.actor != "tot":
        return answerer
    return ThoughtActor(
        ask=bench.ask_in_our_words("actor"),
        answerer=answerer,
        log=bench.steering.log,
        breadth=options.breadth,
        depth=options.depth,
    )


def _code_reader(bench: Bench) -> ReadCode:
    reading = bench.reading
    targets = reading.task.targets
    if reading.task.language == "rust":
        return partial(extraction.extract_rust, targets=targets, uses=list(reading.imports))
    if reading.original_cell:
        return extraction.extract_cell
    return lambda reply: extraction.with_imports(
        extraction.extract_code(reply, targets, reading.stub), reading.imports
    )


def _toolbox(bench: Bench, documents: Documents | None) -> tuple[Toolbox, int]:
    """With the number of steps that is usual for it."""
    options = bench.options
    if options.env is not None:
        if options.tools or documents:
            raise OptionError("--env cannot be combined with --tools or --docs. Choose one.")
        world = _world(bench)
        return world_toolbox(world, bench.on_caller), getattr(world, "max_steps", MAX_STEPS)
    tools = function_tools(options.tools, bench.on_caller)
    steps = (
        _PUBLISHED_STEPS_FOR_QUESTIONS if STRATEGIES[options.strategy].as_published else MAX_STEPS
    )
    if not documents:
        return Toolbox(tools=tools), steps
    shelf = Shelf(documents)
    bench.closing.callback(shelf.close)
    for name, method in (("Search", shelf.search), ("Lookup", shelf.lookup)):
        if name.lower() in map(str.lower, tools):
            raise OptionError(f"--docs brings a tool called {name}. Rename your own function.")
        tools[name] = as_tool(name, method, bench.on_caller, repeatable=True)

    async def reset() -> str:
        shelf.reset()
        return ""

    return Toolbox(tools=tools, reset=reset), steps


def _world(bench: Bench) -> Any:
    spec = bench.options.env
    if not isinstance(spec, str):
        return spec
    if (world := builtin_world(spec)) is None:
        raise OptionError(
            f"--env: `{spec}` is no world.{did_you_mean(spec, WORLDS)} Give {', '.join(WORLDS)}, "
            "or a variable that holds an object with reset() and step(action)."
        )
    bench.closing.callback(getattr(world, "close", lambda: None))
    return world
