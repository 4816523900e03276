"""A new Python process that loads the variables, runs one job, and waits to be ended."""

import contextlib
import importlib
import json
import os
import pickle
import sys
from types import ModuleType
from typing import Any

from reflexnb.sandbox import processes, startup
from reflexnb.sandbox.variables import Unpacker, Variables
from reflexnb.sandbox.worker import Progress, work


def main() -> None:
    printer = os.dup(2)
    requests, channel = startup.take_pipes()
    try:
        _load_and_work(requests, channel, printer)
        # While this lives, the server can find the processes that the job has left running.
        os.read(requests, 1)
    finally:
        os._exit(0)


def _load_and_work(requests: int, channel: int, printer: int) -> None:
    """The server sends the path of each load's pickle, which gets a reply, and then the job."""
    startup.find_modules(_read(sys.argv[1]))
    processes.limit_files()
    processes.end_children_with_this_process()
    # The checks run as `__main__`, as in a notebook.
    sys.modules["__main__"] = as_main = ModuleType("__main__")
    variables = Variables(vars(as_main))
    unpacker = Unpacker(variables)
    with os.fdopen(requests, "rb", closefd=False) as incoming:
        while isinstance(request := pickle.load(incoming), str):
            os.write(channel, json.dumps(_load(unpacker, *_read(request))).encode() + b"\n")
    state, files = request
    for standard in (1, 2):
        os.dup2(printer, standard)
    sys.stdout, sys.stderr = (
        os.fdopen(n, "w", encoding="utf-8", errors="backslashreplace", newline="\n") for n in (1, 2)
    )
    files.enter()
    work(Progress(**state), variables, files, channel)


def _load(
    unpacker: Unpacker, modules: list[str], sent: list[tuple[str, bytes, bool, str]]
) -> dict[str, str]:
    for name in modules:
        with contextlib.suppress(Exception):  # The check that needs it will say so.
            importlib.import_module(name)
    return unpacker.unpack_all(
        (name, data, is_input, os.open(path, os.O_RDONLY) if path else None)
        for name, data, is_input, path in sent
    )


def _read(path: str) -> Any:
    with open(path, "rb") as file:
        return pickle.load(file)
