"""Applies the options that change any kind's actor: --actor, its tools, and --start-from."""

from collections.abc import Callable
from itertools import filterfalse

from reflexnb.actors.agents.actor import AgentActor
from reflexnb.actors.agents.function import require_task_and_memory
from reflexnb.actors.code import CodeActor, ReadCode
from reflexnb.actors.own import OwnActor, StartingFrom
from reflexnb.actors.react import ReactActor
from reflexnb.actors.thoughts import ThoughtActor
from reflexnb.core import libraries
from reflexnb.core.errors import OptionError
from reflexnb.core.protocols import Actor
from reflexnb.core.records import Trajectory
from reflexnb.core.strategies import STRATEGIES
from reflexnb.core.tools import Toolbox
from reflexnb.environments.functions import as_tool
from reflexnb.environments.library_tools import own_tools
from reflexnb.environments.mcp_servers import McpServer
from reflexnb.kinds.parts.looks import ask_for_code
from reflexnb.kinds.parts.mcp_tools import WithMcpTools
from reflexnb.kinds.parts.searching import search_in
from reflexnb.kinds.parts.session import Session
from reflexnb.models.agent_meter import AgentMeter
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
    actor = own_actor(session, read_code) or _built_in_actor(session, usual, read_code)
    if (start := session.options.start_from) is None:
        return actor
    source = start if isinstance(start, str) else source_of(start)
    if source is None:
        raise OptionError("--start-from: its source cannot be found. Pass the code as a string.")
    attempt = Trajectory(answer=prepare_start(source))
    return StartingFrom(attempt, "what --start-from gave", actor, session.log)


def own_actor(session: Session, read_code: ReadCode | None = None) -> Actor | None:
    """The person's own function, agent or Actor, if --actor names one."""
    options, log = session.options, session.log
    if not options.has_own_actor:
        return None
    if options.has_tools or session.documents:
        raise OptionError("Your own actor brings its own tools. Remove --tools, --mcp and --docs.")
    meter = AgentMeter(
        log=log, budget=session.budget, price=options.price, dispatcher=session.dispatcher
    )
    if not options.has_agent:
        return OwnActor(options.actor, session.on_caller, log, meter)
    if libraries.is_a(options.actor, libraries.UNCOMPILED_GRAPH):
        raise OptionError("--actor: this graph is not compiled. Give what its compile() returns.")
    if not libraries.is_a(options.actor, *libraries.AGENTS):
        require_task_and_memory(options.actor)
    return AgentActor(
        agent=options.actor,
        log=log,
        meter=meter,
        on_caller=session.on_caller,
        max_steps=options.max_steps,
        read_code=read_code,
    )


def react_actor(
    session: Session,
    toolbox: Toolbox,
    usual_steps: int,
    read_code: ReadCode | None = None,
    in_world: bool = False,
) -> ReactActor:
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
    if options.has_tools or session.documents:
        as_published = STRATEGIES[options.strategy].as_published
        steps = _PUBLISHED_STEPS_FOR_QUESTIONS if as_published else MAX_STEPS
        actor = react_actor(session, _toolbox(session), steps, read_code)
        return WithMcpTools(actor, servers) if (servers := _mcp_servers(session)) else actor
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


def _mcp_servers(session: Session) -> list[McpServer]:
    sources = (*filter(_is_mcp_client, session.options.tools), *session.options.mcp)
    servers = [McpServer(each, session.on_caller, session.log.note) for each in sources]
    for server in servers:
        session.servers.push_async_callback(server.close)
    return servers


def _is_mcp_client(tool: object) -> bool:
    return libraries.is_a(tool, *libraries.MCP_CLIENTS)


def _toolbox(session: Session) -> Toolbox:
    tools = own_tools(filterfalse(_is_mcp_client, session.options.tools), session.on_caller)
    if not session.documents:
        return Toolbox(tools=tools)
    index = search_in(session.documents, session.log, session.closing)
    for name, method in (("Search", index.search), ("Lookup", index.lookup)):
        if name.lower() in map(str.lower, tools):
            raise OptionError(f"--docs brings a tool called {name}. Rename your own function.")
        tools[name] = as_tool(name, method, session.on_callers_thread, repeatable=True)

    async def reset() -> str:
        index.reset()
        return ""

    return Toolbox(tools=tools, reset=reset)
