"""Connects to an MCP server for one run, and offers its tools."""

import asyncio
import contextlib
import json
import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from typing import IO, Any

from reflexnb.core import libraries
from reflexnb.core.errors import ReflexionError
from reflexnb.core.extras import import_extra
from reflexnb.core.tools import Observation, OnCaller, Tool
from reflexnb.environments.described_tools import described_tool
from reflexnb.environments.mcp_commands import is_url, read_command

PATIENCE_SECONDS = 60.0
"""How long a server may take to start, and to answer each call."""

_MOST_PAGES = 1000
_STDERR_BYTES = 1000
_ON_STRAY_OUTPUT: ContextVar[Callable[[], None]] = ContextVar("on_stray_output")


class McpServer:
    """`source` is a command line, a URL, or a client of the person's. Nothing starts until `open`.

    A client that the person has already connected is used on their event loop, and left open.
    """

    def __init__(self, source: Any, on_caller: OnCaller, note: Callable[[str], None]) -> None:
        self._source, self._on_caller, self._note = source, on_caller, note
        self.name = f"The MCP server `{source}`" if isinstance(source, str) else "Your MCP server"
        self._command = read_command(source) if _is_command(source) else None
        self._client: Any = source if _is_connected(source) else None
        self._connection: asyncio.Task[None] | None = None
        self._stderr: IO[bytes] | None = None

    async def open(self) -> list[Tool]:
        import_extra("mcp.client.client", "mcp", "An MCP server")  # Version 1 lacks this module.
        self._mcp: Any = sys.modules["mcp"]
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                if not self._client:
                    await self._connect()
                listed = await self._ask(self._list_tools)
        except TimeoutError:
            raise self._error(f"did not list its tools within {PATIENCE_SECONDS:g} s") from None
        except ReflexionError:
            raise
        except Exception as error:
            verb = "started" if self._command else "reached"
            raise self._error(f"could not be {verb} ({_described(error)})", self._fix()) from None
        if not listed:
            raise self._error("has no tools")
        return [
            described_tool(x.name, x.description, x.input_schema, partial(self._call, x.name))
            for x in listed
        ]

    async def close(self) -> None:
        """End the connection. The SDK then ends a server that we started, by force if need be."""
        if self._connection:
            self._connection.cancel()
            await asyncio.gather(self._connection, return_exceptions=True)
        if self._stderr:
            self._stderr.close()

    async def _connect(self) -> None:
        connected = asyncio.Event()

        # The SDK must be entered and left in one task, and a trial's task may be cancelled.
        async def stay_connected() -> None:
            _ON_STRAY_OUTPUT.set(self._note_stray_output)
            logging.getLogger("mcp.client.stdio").addFilter(_is_worth_printing)
            async with self._new_client() as self._client:
                connected.set()
                await asyncio.Event().wait()

        self._connection = asyncio.create_task(stay_connected())
        waiting = asyncio.create_task(connected.wait())
        try:
            await asyncio.wait([self._connection, waiting], return_when=asyncio.FIRST_COMPLETED)
        finally:
            waiting.cancel()
        if self._connection.done():
            self._connection.result()

    def _note_stray_output(self) -> None:
        self._note(
            f"{self.name} printed something that is not an MCP message, and that was ignored. "
            "Have it print to stderr."
        )

    def _new_client(self) -> Any:
        mcp, server = self._mcp, getattr(self._source, "server", self._source)
        if command := self._command:
            # The SDK passes on only a few variables, such as PATH and HOME, and so no key.
            program, *arguments = command.words
            server = mcp.StdioServerParameters(
                command=program, args=arguments, env=command.environment()
            )
        if isinstance(server, mcp.StdioServerParameters):
            self._stderr = tempfile.TemporaryFile()  # noqa: SIM115
            server = mcp.stdio_client(server, errlog=self._stderr)
        if isinstance(self._source, str):
            return mcp.Client(server)
        return replace(self._source, server=server)  # A client can be entered only once.

    async def _ask(self, request: Callable[[], Awaitable[Any]]) -> Any:
        return await (request() if self._connection else await self._on_caller(request))

    async def _list_tools(self) -> list[Any]:
        session, tools, cursor = getattr(self._client, "session", self._client), [], None
        for _ in range(_MOST_PAGES):
            place = self._mcp.types.PaginatedRequestParams(cursor=cursor)
            page = await session.list_tools(params=place)
            tools += page.tools
            if not (cursor := page.next_cursor):
                return tools
        raise self._error(f"was still listing tools after {_MOST_PAGES:,} pages")

    async def _call(self, name: str, arguments: dict[str, Any]) -> Observation:
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                result = await self._ask(lambda: self._client.call_tool(name, arguments))
        except TimeoutError:
            return Observation(
                f"The server gave no answer within {PATIENCE_SECONDS:g} s. "
                "The call may or may not have taken effect."
            )
        except Exception as error:
            is_gone = self._connection and self._connection.done()
            if is_gone or isinstance(error, self._mcp.ConnectionClosedError):
                raise self._error(f"closed its connection, so {name} got no answer") from None
            return Observation(_described(error))
        return Observation(("Error: " if result.is_error else "") + _text_of(result))

    def _fix(self) -> str:
        """What to try for the usual mistakes in naming a server."""
        if not self._command:
            return "Check that it is running, and that its URL is whole: most end in /mcp."
        if shutil.which(program := self._command.words[0]):
            return ""
        if program.endswith(".py"):
            return f'Name the program too, as in --mcp "python {program}".'
        return "Give a program that is installed, or a URL that begins with http:// or https://."

    def _error(self, what: str, advice: str = "") -> ReflexionError:
        works = "the command works in a terminal" if self._command else "it is running"
        advice = advice or f"Check that {works}, and run the cell again."
        printed = ""
        if self._stderr:
            self._stderr.seek(max(0, self._stderr.seek(0, os.SEEK_END) - _STDERR_BYTES))
            printed = self._stderr.read().decode(errors="replace").strip()
        return ReflexionError(
            f"{self.name} {what}. {advice}" + (f" It last printed:\n{printed}" if printed else "")
        )


def _is_worth_printing(record: logging.LogRecord) -> bool:
    """The SDK logs a traceback for each line that a server prints. For our servers it is a note."""
    tell = _ON_STRAY_OUTPUT.get(None)
    if tell and record.exc_info and isinstance(record.exc_info[1], ValueError):
        tell()
        return False
    return True


def _is_command(source: object) -> bool:
    return isinstance(source, str) and not is_url(source)


def _is_connected(source: Any) -> bool:
    with contextlib.suppress(RuntimeError, AttributeError):
        return libraries.is_a(source, "mcp.ClientSession") or bool(source.session)
    return False


def _text_of(result: Any) -> str:
    texts = [
        getattr(getattr(block, "resource", block), "text", None)
        or getattr(block, "uri", None)
        or ("" if block.type == "text" else f"[{block.type} content, which is not shown]")
        for block in result.content
    ]
    if not texts and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return "\n".join(map(str, texts)) or "Done."


def _described(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return f"{type(error).__name__}: {error}"
