"""Adds the tools of MCP servers to an actor's, when it first acts. So a replay starts no server."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

from reflexnb.actors.moves import FINISH
from reflexnb.actors.react import ReactActor
from reflexnb.core import events as e
from reflexnb.core.protocols import Assignment
from reflexnb.core.records import Trajectory
from reflexnb.core.tools import Tool
from reflexnb.environments.mcp_servers import McpServer

_MOST_NATIVE_TOOLS = 127  # OpenAI takes 128, and Finish is one.


@dataclass
class WithMcpTools:
    actor: ReactActor
    unopened: Sequence[McpServer]

    async def act(self, assignment: Assignment) -> Trajectory:
        if self.unopened:
            await self._open()
        return await self.actor.act(assignment)

    async def _open(self) -> None:
        actor, tools = self.actor, dict(self.actor.toolbox.tools)
        for server in self.unopened:
            actor.log.emit(e.Waiting(message="Connecting to an MCP server"))
            for tool in await server.open():
                self._add(tool, tools)
        are_too_many = len(tools) > _MOST_NATIVE_TOOLS
        if are_too_many:
            actor.log.note(
                f"There are {len(tools):,} tools, more than some providers accept. All are listed "
                "in the text of each prompt, which makes it long."
            )
        toolbox = replace(actor.toolbox, tools=tools)
        self.actor = replace(actor, toolbox=toolbox, native=actor.native and not are_too_many)
        self.unopened = ()

    def _add(self, tool: Tool, tools: dict[str, Tool]) -> None:
        """The person cannot rename a server's tool, so one whose name is taken gets a number."""
        name, taken = tool.spec.name, {each.lower() for each in (*tools, FINISH)}
        if name.lower() in taken:
            free = next(x for x in (f"{name}_{n}" for n in count(2)) if x.lower() not in taken)
            self.actor.log.note(f"The name {name} is taken, so an MCP server's tool is {free}.")
            usage = free + tool.usage.removeprefix(name)
            tool = replace(tool, spec=replace(tool.spec, name=free), usage=usage)
        tools[tool.spec.name] = tool
