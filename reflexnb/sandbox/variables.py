"""The person's variables, as a job sees them."""

import io
from dataclasses import dataclass, field
from typing import Any

from reflexnb.sandbox.copying import Reader, deep_copy


@dataclass
class Variables:
    for_checks: dict[str, Any]
    """The namespace that the checks run in. It is also the globals of the notebook's functions."""
    for_solution: dict[str, Any] = field(default_factory=dict)
    """The solution's own copies of its inputs, so it cannot change what checks compare with."""
    definitions: list[Any] = field(default_factory=list)
    """The person's own functions and classes."""
    other_globals: list[dict[str, Any]] = field(default_factory=list)
    """The globals of any other functions that call the targets."""


class Unpacker:
    """Loads the pickles that `packing.pack` made, in order."""

    def __init__(self, variables: Variables) -> None:
        self._variables, self._source = variables, _Source()
        self._reader = Reader(self._source, [variables.for_checks])

    def unpack(self, name: str, data: bytes, is_input: bool) -> None:
        variables, self._source.file = self._variables, io.BytesIO(data)
        value, definitions, other_globals = self._reader.load()
        self._source.file.close()
        variables.for_checks[name] = value
        variables.definitions += definitions
        variables.other_globals += other_globals
        if is_input:
            variables.for_solution[name] = deep_copy(value)


class _Source:
    """Lets one unpickler read from one file after another."""

    file: io.BytesIO

    def read(self, size: int) -> bytes:
        return self.file.read(size)

    def readinto(self, buffer: Any) -> int:
        return self.file.readinto(buffer)

    def readline(self) -> bytes:
        return self.file.readline()
