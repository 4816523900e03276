"""The person's variables, as a job sees them."""

import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from reflexnb.sandbox import arrays
from reflexnb.sandbox.copying import Reader, deep_copy
from reflexnb.sandbox.shared_file import MappedFile

NAMESPACE, UNPACKER = 0, 1
"""The indexes by which a packed variable refers to the checks' namespace and to the Unpacker."""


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
        self._reader = Reader(self._source, [variables.for_checks, self])
        self._file = MappedFile(None)
        self._recipes: dict[int, tuple[object, MappedFile | None, arrays.Recipe]] = {}
        """How to make a loaded object again, by its id. It is held so that the id stays its own."""

    def unpack(
        self, name: str, data: bytes, is_input: bool, descriptor: int | None, copies: bool = True
    ) -> None:
        """`descriptor` is that of the variable's shared file, if it has one.

        Without `copies`, the solution gets the same object as the checks.
        """
        variables, self._source.file = self._variables, io.BytesIO(data)
        self._file = MappedFile(descriptor)
        value, definitions, other_globals = self._reader.load()
        self._source.file.close()
        variables.for_checks[name] = value
        variables.definitions += definitions
        variables.other_globals += other_globals
        if is_input and not copies:
            variables.for_solution[name] = value
        elif is_input:
            files: dict[MappedFile, MappedFile] = {}
            variables.for_solution[name] = deep_copy(value, lambda x: self._make_again(x, files))

    def unpack_all(self, packed: Iterable[tuple[str, bytes, bool, int | None]]) -> dict[str, str]:
        """Returns the name of the first variable that cannot be loaded and why, or else nothing."""
        for variable in packed:
            try:
                self.unpack(*variable)
            except Exception as error:
                return {"unloadable": variable[0], "error": f"{type(error).__name__}: {error}"}
        return {}

    def from_file(self, rebuild: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        """The pickle calls this for each array that is in the shared file."""
        value = rebuild(self._file, *arguments)
        if arrays.is_view_of_file(rebuild):
            self._recipes[id(value)] = value, self._file, (rebuild, arguments)
        return value

    def from_snapshot(self, rebuild: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        """The pickle calls this for each database connection and relation."""
        value = rebuild(*arguments)
        self._recipes[id(value)] = value, None, (rebuild, arguments)
        return value

    def _make_again(self, value: object, files: dict[MappedFile, MappedFile]) -> object:
        """`files` gives the solution its own mapping of each file that the checks have mapped."""
        if id(value) not in self._recipes:
            return None
        _, file, (rebuild, arguments) = self._recipes[id(value)]
        if file is None:
            return rebuild(*arguments)
        return rebuild(files.setdefault(file, MappedFile(file.descriptor)), *arguments)


class _Source:
    """Lets one unpickler read from one file after another."""

    file: io.BytesIO

    def read(self, size: int) -> bytes:
        return self.file.read(size)

    def readinto(self, buffer: Any) -> int:
        return self.file.readinto(buffer)

    def readline(self) -> bytes:
        return self.file.readline()
