"""Pickles notebook variables for the sandbox, leaving out secrets and what cannot be copied.

All the variables go through one pickler, so objects that they share in the notebook are shared in
the sandbox too. The notebook's functions get the checks' namespace as their globals. Large arrays
stay out of the pickle, and go into a shared file.
"""

import io
import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from reflexnb.sandbox import arrays, databases, duckdb_copy, sizes
from reflexnb.sandbox.copying import Reference, is_cached
from reflexnb.sandbox.jobs import SandboxError
from reflexnb.sandbox.namespaces import (
    is_importable,
    is_notebook_function,
    is_solution_module,
    names_used,
)
from reflexnb.sandbox.placeholders import Placeholder, cached_again, own_environment
from reflexnb.sandbox.shared_file import SharedFile
from reflexnb.sandbox.variables import NAMESPACE, UNPACKER, Unpacker

_REMEDY = "Read the data that you need into a plain variable first, or pass --sandbox off."


@dataclass(frozen=True, kw_only=True)
class PackedVariable:
    """One variable. It may refer to those packed before it, so they must be loaded in order."""

    name: str
    data: bytes
    """Unpickles to the value, its `definitions`, and other globals that need the targets."""
    file: SharedFile
    definitions: tuple[object, ...]
    """The functions and classes that were copied with it, because they cannot be imported."""
    modules: frozenset[str]
    notes: tuple[str, ...]
    masked: bool
    """Whether a secret in it was replaced by asterisks."""

    @property
    def size(self) -> int:
        return len(self.data) + self.file.size


def pack(
    variables: Mapping[str, object], targets: tuple[str, ...], mask: Callable[[bytes], bytes]
) -> list[PackedVariable]:
    try:
        return _Pickler(variables, targets, careful=False).pack_all(mask)
    except SandboxError as error:
        if isinstance(error.__context__, sizes.TooLarge):
            raise
    return _Pickler(variables, targets, careful=True).pack_all(mask)


class _Sink:
    """Lets one pickler write each variable to a file of its own."""

    file: sizes.LimitedFile

    def write(self, data: Any) -> int:
        return self.file.write(data)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """A careful one tests each global of each function, and replaces those that do not pickle."""

    def __init__(
        self, variables: Mapping[str, object], targets: tuple[str, ...], careful: bool
    ) -> None:
        self._sink = _Sink()
        super().__init__(self._sink, protocol=5)
        self._variables, self._targets, self._careful = variables, targets, careful
        self._in_namespace = dict(variables)

    def pack_all(self, mask: Callable[[bytes], bytes]) -> list[PackedVariable]:
        return [self._pack(name, value, mask) for name, value in self._variables.items()]

    def _pack(self, name: str, value: object, mask: Callable[[bytes], bytes]) -> PackedVariable:
        self._sink.file, self._file = sizes.LimitedFile(), SharedFile(mask)
        self._definitions: list[object] = []
        self._other_globals: list[dict[str, Any]] = []
        self._modules: set[str] = set()
        self._notes: list[str] = []
        try:
            self.dump((value, self._definitions, self._other_globals))  # The lists fill meanwhile.
        except (sizes.TooLarge, MemoryError):
            self._file.discard()
            raise SandboxError(sizes.refusal(name)) from None
        except Exception as error:
            self._file.discard()
            raise SandboxError(
                f"`{name}` ({type(value).__name__}) cannot be copied into the sandbox: {error}. "
                + _REMEDY
            ) from None
        data = self._file.mask(self._sink.file.getvalue())
        self._file.seal()
        if self._file.masked:
            self._notes.append(
                f"`{name}` holds or uses a secret. The sandbox gets asterisks for it."
            )
        return PackedVariable(
            name=name,
            data=data,
            file=self._file,
            definitions=tuple(self._definitions),
            modules=frozenset(each for each in self._modules if not is_solution_module(each)),
            notes=tuple(self._notes),
            masked=self._file.masked,
        )

    def reducer_override(self, value: Any) -> Any:
        if value is os.environ:
            return own_environment, ()
        if not sizes.fits(sizes.evident_size(value)):
            raise sizes.TooLarge  # Reducing it may copy it whole.
        if recipe := arrays.share(value, self._file):
            self._modules.add(type(value).__module__.partition(".")[0])
            return Unpacker.from_file, (Reference(UNPACKER), *recipe)
        if reduced := arrays.reduce_without_copying(value):
            return reduced
        if databases.is_relation(value):
            self._modules.add("duckdb")
            recipe = duckdb_copy.load_relation, (duckdb_copy.save_relation(value), True)
            return Unpacker.from_snapshot, (Reference(UNPACKER), *recipe)
        if kind := databases.kind_of(value):
            self._modules.add(kind)
            return Unpacker.from_snapshot, (Reference(UNPACKER), *databases.snapshot(value))
        if is_cached(value) and not is_importable(value):
            self._definitions.append(value)
            return cached_again, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, io.IOBase) and not isinstance(value, io.StringIO | io.BytesIO):
            if value not in (sys.stdout, sys.stderr):
                raise TypeError("it is an open file")
            return getattr, (sys, "stdout")
        if isinstance(value, ModuleType):
            self._modules.add(value.__name__)
        elif isinstance(value, type | FunctionType):
            self._modules.add(str(value.__module__))
        reduced = super().reducer_override(value)
        if reduced is NotImplemented or len(reduced) == 2:  # It can be imported, or is built in.
            return reduced
        self._definitions.append(value)
        return self._with_globals(value, reduced) if isinstance(value, FunctionType) else reduced

    def _with_globals(self, function: FunctionType, reduced: Any) -> Any:
        """Decide which globals a function has in the sandbox."""
        make, (code, scope, *arguments), (state, slots), *rest = reduced
        used: dict[str, Any] = slots["__globals__"]
        wanted = set(self._targets) & names_used(function.__code__)
        if is_notebook_function(function):  # It must call the new targets, and not older ones.
            used = {name: value for name, value in used.items() if name not in self._targets}
            if all(self._in_namespace.get(name, value) is value for name, value in used.items()):
                self._in_namespace |= used
                scope = Reference(NAMESPACE)
            elif wanted:  # solve() was given another value under one of its globals' names.
                self._other_globals.append(scope)
        elif wanted - set(used) and not is_solution_module(function.__globals__.get("__name__")):
            self._other_globals += [] if wanted & set(used) else [scope]
        slots["__globals__"] = {
            name: self._placeholder(function, name) if self._cannot_pickle(value) else value
            for name, value in used.items()
        }
        return make, (code, scope, *arguments), (state, slots), *rest

    def _cannot_pickle(self, value: object) -> bool:
        # The globals of functions and classes are tested when their own turn comes.
        is_definition = isinstance(value, FunctionType | type) or is_cached(value)
        if not self._careful or is_definition:
            return False
        try:
            _Pickler({"": value}, (), careful=False).pack_all(lambda data: data)
        except SandboxError as error:
            if isinstance(error.__context__, sizes.TooLarge):
                raise error.__context__ from None
            return True
        return False

    def _placeholder(self, function: FunctionType, name: str) -> Placeholder:
        message = (
            f"`{function.__name__}` uses `{name}` ({type(function.__globals__[name]).__name__}), "
            f"which cannot be copied into the sandbox. {_REMEDY}"
        )
        self._notes.append(message)
        return Placeholder(message)
