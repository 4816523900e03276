"""`reflexnb serve`: one model for a whole class."""

import argparse
import asyncio
import contextlib
import errno
import ipaddress
import shlex
import signal
import socket
import sys
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from reflexnb.cli.classroom import settings
from reflexnb.core.errors import ModelError, OptionError
from reflexnb.core.records import Progress
from reflexnb.models import choice
from reflexnb.models.hosted import HostedModel
from reflexnb.models.local import catalog
from reflexnb.models.local.offer import require_consent
from reflexnb.models.local.process import ServerProcess, require_extra
from reflexnb.models.local.selection import sources_that_fit
from reflexnb.models.providers import LOCAL, find_provider
from reflexnb.models.shared.calls import Backend
from reflexnb.models.shared.key import class_key, key_file
from reflexnb.models.shared.one_key import OneKey
from reflexnb.models.shared.slots import SlotQueue
from reflexnb.views.progress import PrintedProgress

if TYPE_CHECKING:  # It needs packages that other commands, such as `doctor`, must run without.
    from reflexnb.cli.classroom.classroom import Classroom

_MOST_SLOTS, _LOCAL_SLOTS, _HOSTED_SLOTS = 64, 4, 16

_Sources = tuple[catalog.Source, ...]


@dataclass(frozen=True)
class _Served:
    model_id: str
    backend: Backend
    failure: Callable[[], str | None] = lambda: None
    """Why the model has ended, if it has."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "model", nargs="?", default="local", metavar="MODEL",
        help="local, local:NAME, local:HUB_REPO or local:FILE.gguf; or with --roster a hosted "
        "model, as PROVIDER:ID (default: %(default)s)",
    )  # fmt: skip
    add(
        "--host", default="127.0.0.1", metavar="ADDRESS",
        help="0.0.0.0 lets other machines in, over plain HTTP (default: %(default)s)",
    )  # fmt: skip
    add("--port", type=int, default=8642, metavar="N", help="0 for any (default: %(default)s)")
    add(
        "--slots", type=int, metavar="N",
        help="replies written at once; other calls wait in a queue "
        f"(default: {_LOCAL_SLOTS}, or {_HOSTED_SLOTS} for a hosted model)",
    )  # fmt: skip
    add("--no-key", action="store_true", help="serve anyone who can reach the port")
    settings.add_arguments(parser)


def serve(arguments: argparse.Namespace) -> int:
    """Serve until interrupted. The students' settings go to stdout, and the rest to stderr."""
    is_local, slots = find_provider(arguments.model) is LOCAL, arguments.slots
    if slots is None:
        slots = _LOCAL_SLOTS if is_local else _HOSTED_SLOTS
    if not 1 <= slots <= _MOST_SLOTS:
        raise OptionError(f"--slots takes a number from 1 to {_MOST_SLOTS}.")
    limits = settings.class_settings(arguments, is_local)
    model = _local(arguments.model, slots) if is_local else _hosted(arguments.model, bool(limits))
    progress, classroom = PrintedProgress(sys.stderr), None
    with contextlib.ExitStack() as stack:
        # Bind and read the roster first, so that a mistake is reported before a long download.
        listening = stack.enter_context(_listen(arguments.host, arguments.port))
        if limits:
            from reflexnb.cli.classroom.classroom import Classroom

            classroom = stack.enter_context(contextlib.closing(Classroom(limits, progress)))
        key = "" if classroom or arguments.no_key else class_key()
        with contextlib.suppress(KeyboardInterrupt, asyncio.CancelledError):
            if isinstance(model, tuple):
                require_consent(model)
            asyncio.run(_serve(model, slots, listening, key, classroom, progress))
    return 0


def _local(name: str, slots: int) -> _Sources:
    sources = sources_that_fit(name.partition(":")[2], slots)
    require_extra()
    return sources


def _hosted(name: str, has_roster: bool) -> HostedModel:
    if not has_roster:
        examples = ", ".join(f"local:{source.label}" for source in catalog.BUILT_IN)
        raise OptionError(
            f"`{name}` is not a local model. Name {examples}, local:HUB_REPO or local:FILE.gguf. "
            "To share a hosted model, add --roster FILE --quota N."
        )
    model = choice.model(name)
    assert isinstance(model, HostedModel)
    if choice.parse_name(name)[0].needs_key:
        model.required_key()
    return model


def _listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise OptionError("--port takes a number from 0 to 65535.")
    if not host:  # It would bind every address, and may only be an unset shell variable.
        raise OptionError("--host is empty. Give an address of this machine, or 0.0.0.0 for all.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listening = socket.create_server((host, port), family=family, backlog=256)
    except (OSError, TypeError) as error:
        fixes: dict[object, str] = {
            errno.EADDRINUSE: f"Port {port} is in use. Stop what uses it, or give another --port.",
            errno.EACCES: f"Port {port} is not allowed. Give a --port above 1023.",
        }
        unknown = f"--host {host} is not an address of this machine. Give one, or 0.0.0.0 for all."
        raise OptionError(fixes.get(getattr(error, "errno", None), unknown)) from None
    listening.setblocking(False)
    return listening


async def _serve(
    model: _Sources | HostedModel,
    slots: int,
    listening: socket.socket,
    key: str,
    classroom: "Classroom | None",
    progress: Progress,
) -> None:
    from reflexnb.models.shared.gateway import Gateway

    task = asyncio.current_task()
    if task and sys.platform != "win32":
        for ending in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(ending, task.cancel)
    async with _started(model, slots, classroom, progress) as served:
        page = classroom.page(served.model_id, served.backend) if classroom else None
        queue = classroom.queue(slots) if classroom else SlotQueue(slots)
        access = page.access if page else OneKey(key)
        gateway = Gateway(
            model_id=served.model_id, access=access, queue=queue, backend=served.backend
        )
        server = gateway.server(page.routes if page else ())
        server.add_socket(listening)
        try:
            host, port = listening.getsockname()[:2]
            print(handout(host, port, served.model_id, "YOUR-KEY" if page else key), flush=True)
            progress.note(_reach(host))
            address = f"http://{_addresses(host)[0]}:{port}"
            progress.note(classroom.about_keys(address) if classroom else _about_key(key))
            progress.note(f"Serving, {slots} at a time. Ctrl-C stops it.")
            await _watch(served, queue, progress, page.access.roster.refresh if page else None)
        finally:
            server.stop()
            await server.close_all_connections()


@contextlib.asynccontextmanager
async def _started(
    model: _Sources | HostedModel, slots: int, classroom: "Classroom | None", progress: Progress
) -> AsyncIterator[_Served]:
    if isinstance(model, HostedModel):
        assert classroom
        backend = classroom.hosted(model)
        await model.prepare(progress)
        yield _Served(catalog.SHARED + model.name, backend)
        return
    from reflexnb.models.shared.llama import LlamaBackend, llama_client

    child = ServerProcess(model, slots)
    limits = {"max_completion_tokens": classroom.settings.max_tokens} if classroom else {}
    try:
        await child.until_ready(progress)
        async with llama_client(child.news["url"], child.key) as llama:
            model_id = catalog.SHARED + child.news["label"]
            yield _Served(model_id, LlamaBackend(llama, limits), lambda: child.news.get("error"))
    finally:
        child.stop()


async def _watch(
    served: _Served, queue: SlotQueue, progress: Progress, reread_roster: Callable[[], None] | None
) -> None:
    longest = 0
    while not (failure := served.failure()):
        if reread_roster:
            reread_roster()
        if queue.waiting > longest:
            longest = queue.waiting
            progress.note(f"The queue has grown to {longest}.")
        await asyncio.sleep(1)
    raise ModelError(failure)


def handout(host: str, port: int, model_id: str, key: str) -> str:
    """The settings that the teacher gives to students, as shell commands and as Python."""
    first, *others = _addresses(host)
    settings = {
        "REFLEXNB_BASE_URL": f"http://{first}:{port}/v1",
        **({"REFLEXNB_API_KEY": key} if key else {}),
        "REFLEXNB_MODEL": f"compatible:{model_id}",
    }
    lines = [
        "Students set these in the shell that starts Jupyter:\n",
        *(f"    export {name}={shlex.quote(value)}" for name, value in settings.items()),
        "\nOr they run this in a cell:\n\n    import os",
        *(f"    os.environ[{name!r}] = {value!r}" for name, value in settings.items()),
    ]
    if others:
        lines.append(f"\nIf they cannot reach {first}, this machine is also {', '.join(others)}.")
    return "\n".join(lines) + "\n"


def _addresses(host: str) -> list[str]:
    """The addresses that students can use. For 0.0.0.0, they are this machine's own."""
    if not ipaddress.ip_address(host).is_unspecified:
        return [f"[{host}]" if ":" in host else host]
    import psutil

    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = [
        ipaddress.ip_address(each.address)
        for name, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if name in up and each.family == family
    ]
    outward = [each for each in found if not (each.is_loopback or each.is_link_local)]
    return [shown for each in outward for shown in _addresses(str(each))] or ["localhost"]


def _reach(host: str) -> str:
    if ipaddress.ip_address(host).is_loopback:
        return "Only this machine can reach it. For others, add --host 0.0.0.0."
    return "It speaks plain HTTP: others on the network may read prompts, replies and keys."


def _about_key(key: str) -> str:
    if key:
        return f"The key is kept in {key_file()}. For a new one, delete that and start again."
    return "It asks for no key: whoever can reach it can use it."
