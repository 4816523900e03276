"""Which of a task's inputs go into its stored key, today and in release 0.1.0."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import combinations
from types import ModuleType
from typing import Any

from reflexnb.core.errors import TaskError
from reflexnb.core.records import Task
from reflexnb.environments.mcp_commands import is_url, read_command
from reflexnb.reading import prose
from reflexnb.reading.describe import is_table
from reflexnb.reading.files import files_in
from reflexnb.reading.own_code import is_local_module
from reflexnb.reading.task import Reading

_LARGE_FILE = 2**24


def identifying_inputs(reading: Reading) -> dict[str, Any]:
    """With no checks to run again, only the inputs' content can show that they have changed.

    An update's inputs always count, so that its journal shows the change that was really made.
    A file counts by its content alone, so that the key is the same on another machine.
    So does an image, since the model is shown all of it.
    """
    images = {each.name: each.digest for each in reading.images if each.digest}
    if reading.task.checks and not reading.visible.job.updates:
        return images
    modules = [value.__file__ for value in reading.inputs.values() if is_local_module(value)]
    digests = [_digest_of(path) for path in (*reading.found.files.values(), *modules)]
    files = {f"file {n} {digest}": None for n, digest in enumerate(digests)}
    # A figure's own state changes each time that it is drawn, so only its picture counts.
    others = {name: value for name, value in reading.inputs.items() if name not in images}
    return {**others, **files, **images}


def identifying_server(server: str) -> object:
    """An MCP server counts by its address, or by its command and the scripts that that names."""
    if is_url(server):
        return server
    return server, [_digest_of(path) for path in read_command(server).scripts]


def inputs_of_released_run(
    stored: Task, reading: Reading, variables: Mapping[str, Any]
) -> Iterator[dict[str, Any]]:
    """Today's values of what that run counted as inputs. The journal may leave several choices."""
    names = [] if stored.checks else [each.name for each in stored.inputs]
    if stored.kind == "code":  # `{a.b}` was listed, but counted as `a`.
        names = [name for name in names if name.isidentifier()]
    try:
        inputs = {name: prose.follow(name, variables) for name in names}
    except TaskError:
        return
    # A Python task's modules counted, but were not listed.
    modules = [k for k, v in reading.inputs.items() if isinstance(v, ModuleType)]
    for count in range(1 if stored.checks else len(modules) + 1):
        for chosen in combinations(modules, count):
            yield inputs | {name: reading.inputs[name] for name in chosen}


def released_variables(reading: Reading) -> dict[str, Any]:
    """What release 0.1.0 counted for an experiment's task. It took fewer words for inputs."""
    found, suites = reading.found, (reading.visible, reading.hidden)
    used = {**reading.inputs, **reading.visible.variables, **reading.hidden.variables}
    sources = [step.source for suite in suites for step in suite.job.checks]
    read = set(re.findall(r"\w+", "\n".join([reading.visible.job.given, *sources])))
    read |= set(map(prose.root_of, prose.explicit_paths(reading.task.text)))

    def was_an_input(name: str, value: object) -> bool:
        is_named_module = isinstance(value, ModuleType) and reading.task.kind == "code"
        return name in read or is_table(value) or (name in found.explicit and not is_named_module)

    return {k: v for k, v in used.items() if k not in found.values or was_an_input(k, v)}


def _digest_of(path: str) -> str:
    if os.path.isdir(path):
        inside = [(name, _digest_of(os.path.join(path, name))) for name in files_in(path)]
        return hashlib.sha256(repr(inside).encode()).hexdigest()
    try:
        info = os.stat(path)
        if info.st_size < _LARGE_FILE:
            return _file_digest(path)
        return _remembered_digest(path, info.st_size, info.st_mtime_ns, info.st_ctime_ns)
    except OSError:
        return ""


def _file_digest(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache(maxsize=256)
def _remembered_digest(path: str, *version: int) -> str:
    """A large file is read once in a kernel, and again only when its size or times change."""
    return _file_digest(path)
