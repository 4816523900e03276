"""A server made with the MCP SDK. Give it a port for HTTP, or `pages` to list 300 tools."""

import os
import sys

import anyio
from mcp import types
from mcp.server import Server
from mcp.server.mcpserver import MCPServer
from mcp.server.stdio import stdio_server

shop = MCPServer("shop", log_level="ERROR")


@shop.tool(name="get-price")
def price(item: str, count: int = 1) -> int:
    """What some items cost, in cents."""
    return {"tea": 350}[item] * count


@shop.tool()
def variable(name: str) -> str:
    return os.environ.get(name, "unset")


@shop.tool()
async def hang() -> None:
    await anyio.Path("hanging").touch()
    await anyio.sleep_forever()


@shop.tool()
def die() -> None:
    print("Out of tea.", file=sys.stderr, flush=True)
    os._exit(1)


async def list_a_page(context, params):
    first = int((params and params.cursor) or 0)
    schema = {"type": "object"}
    tools = [types.Tool(name=f"tool{n}", input_schema=schema) for n in range(first, first + 50)]
    return types.ListToolsResult(tools=tools, next_cursor=str(first + 50) if first < 250 else None)


async def say_the_name(context, params):
    return types.CallToolResult(content=[types.TextContent(text=f"This is {params.name}.")])


async def serve_pages():
    server = Server("many", on_list_tools=list_a_page, on_call_tool=say_the_name)
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


if __name__ == "__main__":
    with open("started", "a") as file:
        print(os.getpid(), file=file)
    match sys.argv[1:]:
        case []:
            shop.run()
        case ["pages"]:
            anyio.run(serve_pages)
        case [port]:
            shop.run("streamable-http", host="127.0.0.1", port=int(port))
