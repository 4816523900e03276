"""Applies the options that change any kind's actor: --actor, --tools, --docs and --start-from."""

from collections.abc import Callable

from reflexnb.actors.code import CodeActor, ReadCode
from reflexnb.actors.own import OwnActor, StartingFrom
from reflexnb.actors.react import ReactActor
from reflexnb.actors.thoughts import ThoughtActor
from reflexnb.core.errors import OptionError
from reflexnb.core.protocols import Actor
from reflexnb.core.records import Trajectory
from reflexnb.core.strategies import STRATEGIES
from reflexnb.core.tools import Toolbox
from reflexnb.environments.functions import as_tool, function_tools
from reflexnb.kinds.parts.looks import ask_for_code
from reflexnb.kinds.parts.searching import search_in
from reflexnb.kinds.parts.session import Session
from reflexnb.reading.describe import source_of

MAX_STEPS = 30
_PUBLISHED_STEPS_FOR_QUESTIONS = 6
_REACT_NEEDS_TOOLS = (
    "--actor react goes with --tools, --docs or --env, and no other built-in actor can use them. "
    "Remove --actor, and the right one is chosen."
)


def code_actor(
    session: Session, read_code: ReadCode, prepare_start: Callable[[str], str] = str
) -> Actor:
    """The actor for a kind whose attempts are code. `read_code` finds the code in a reply."""
    ask = ask_for_code(session, may_look=False)
    usual = CodeActor(ask, read_code, plans=session.options.actor == "cot")
    return chosen_actor(session, usual, read_code, prepare_start)


def chosen_actor(
    session: Session,
    usual: Actor,
    read_code: ReadCode | None = None,
    prepare_start: Callable[[str], str] = str,
) -> Actor:
    """The kind's `usual` actor, unless the options replace or wrap it.

    `prepare_start` turns what --start-from gave into an attempt.
    """
    actor = own_actor(session) or _built_in_actor(session, usual, read_code)
    if (start := session.options.start_from) is None:
        return actor
    source = start if isinstance(start, str) else source_of(start)
    if source is None:
        raise OptionError("--start-from: its source cannot be found. Pass the code as a string.")
    attempt = Trajectory(answer=prepare_start(source))
    return StartingFrom(attempt, "what --start-from gave", actor, session.log)


def own_actor(session: Session) -> Actor | None:
    """The person's own Actor, if --actor names one."""
    options = session.options
    if not options.actor or isinstance(options.actor, str):
        return None
    if options.tools or session.documents:
        raise OptionError("Your own actor brings its own tools. Remove --tools and --docs.")
    return OwnActor(options.actor, session.on_caller)


def react_actor(
    session: Session,
    toolbox: Toolbox,
    usual_steps: int,
    read_code: ReadCode | None = None,
    in_world: bool = False,
) -> Actor:
    if session.options.actor not in (None, "react"):
        raise OptionError(_REACT_NEEDS_TOOLS)
    return ReactActor(
        ask=session.ask("actor"),
        toolbox=toolbox,
        log=session.log,
        max_steps=session.options.max_steps or usual_steps,
        native=session.models.native_tools,
        in_world=in_world,
        read_code=read_code,
    )


def _built_in_actor(session: Session, usual: Actor, read_code: ReadCode | None) -> Actor:
    options = session.options
    if options.env is not None:
        raise OptionError("--env is for a goal in a world, and this task is not one. Remove it.")
    if options.tools or session.documents:
        as_published = STRATEGIES[options.strategy].as_published
        steps = _PUBLISHED_STEPS_FOR_QUESTIONS if as_published else MAX_STEPS
        return react_actor(session, _toolbox(session), steps, read_code)
    if options.actor == "react":
        raise OptionError(_REACT_NEEDS_TOOLS)
    if options.actor != "tot":
        return usual
    return ThoughtActor(
        ask=session.ask_unchanged("actor"),
        answerer=usual,
        log=session.log,
        breadth=options.breadth,
        depth=options.depth,
    )


def _toolbox(session: Session) -> Toolbox:
    tools = function_tools(session.options.tools, session.on_caller)
    if not session.documents:
        return Toolbox(tools=tools)
    index = search_in(session.documents, session.log, session.closing)
    for name, method in (("Search", index.search), ("Lookup", index.lookup)):
        if name.lower() in map(str.lower, tools):
            raise OptionError(f"--docs brings a tool called {name}. Rename your own function.")
        tools[name] = as_tool(name, method, session.on_caller, repeatable=True)

    async def reset() -> str:
        index.reset()
        return ""

    return Toolbox(tools=tools, reset=reset)
