"""Pickles notebook variables for the sandbox, leaving behind what must not go."""

import functools
import io
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from reflexnb.sandbox import databases, sizes
from reflexnb.sandbox.jobs import SandboxError
from reflexnb.sandbox.placeholders import Placeholder, cached_again, own_environment

_CACHED = type(functools.cache(len))
_REMEDY = "Read the data that you need into a plain variable first, or pass --sandbox off."


@dataclass(frozen=True, kw_only=True)
class Parcel:
    """One variable. It unpickles to its value and the globals of the functions inside it."""

    name: str
    data: bytes
    modules: frozenset[str]
    notes: tuple[str, ...]


def pack(
    name: str, value: object, targets: tuple[str, ...], mask: Callable[[bytes], bytes]
) -> Parcel:
    try:
        try:
            pickler = _Pickler(targets, careful=False)
            data = pickler.pickled(value)
        except Exception:
            pickler = _Pickler(targets, careful=True)
            data = pickler.pickled(value)
    except _TooLarge:
        raise SandboxError(sizes.refusal(name)) from None
    except Exception as error:
        raise SandboxError(
            f"`{name}` ({type(value).__name__}) cannot be copied into the sandbox: {error}. "
            + _REMEDY
        ) from None
    masked = mask(data)
    if masked != data:
        pickler.notes.append(f"`{name}` holds or uses a secret. The sandbox gets asterisks for it.")
    return Parcel(
        name=name, data=masked, modules=frozenset(pickler.modules), notes=tuple(pickler.notes)
    )


class _TooLarge(BaseException):
    """Not an Exception, so that it is not tried again more carefully."""


class _LimitedFile(io.BytesIO):
    def require_room(self, size: int) -> None:
        if self.tell() + size > sizes.MOST_BYTES:
            raise _TooLarge

    def write(self, data: Any) -> int:
        self.require_room(memoryview(data).nbytes)
        return super().write(data)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, targets: tuple[str, ...], careful: bool) -> None:
        self._file = _LimitedFile()
        super().__init__(self._file, protocol=5)
        self._targets, self._careful = targets, careful
        self._scopes: list[dict[str, Any]] = []
        self.modules: set[str] = set()
        self.notes: list[str] = []

    def pickled(self, value: object) -> bytes:
        self.dump((value, self._scopes))  # The list fills while the value is pickled.
        return self._file.getvalue()

    def reducer_override(self, value: Any) -> Any:
        self._file.require_room(sizes.evident_size(value))  # Reducing it may copy it whole.
        if value is os.environ:
            return own_environment, ()
        if kind := databases.kind_of(value):
            self.modules.add(kind)
            return databases.snapshot(value)
        if isinstance(value, _CACHED) and not _importable(value):
            return cached_again, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, io.IOBase) and not isinstance(value, io.StringIO | io.BytesIO):
            if value not in (sys.stdout, sys.stderr):
                raise TypeError("it is an open file")
            return getattr, (sys, "stdout")
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
        elif isinstance(value, type | FunctionType):
            self.modules.add(str(value.__module__))
        reduced = super().reducer_override(value)
        if isinstance(value, FunctionType) and reduced is not NotImplemented:
            _, (_, scope, *_), (_, slots), *_ = reduced
            slots["__globals__"] = self._travelling(value, slots["__globals__"])
            if set(self._targets) & _names_used(value.__code__):
                self._scopes.append(scope)
        return reduced

    def _travelling(self, function: FunctionType, used: dict[str, Any]) -> dict[str, Any]:
        """A helper leaves older targets behind; in the sandbox it is given the candidate's."""
        used = {name: value for name, value in used.items() if name not in self._targets}
        for name, value in used.items():
            if self._careful and not _travels(value):
                message = (
                    f"`{function.__name__}` uses `{name}` ({type(value).__name__}), which cannot "
                    f"be copied into the sandbox. {_REMEDY}"
                )
                used[name] = Placeholder(message)
                self.notes.append(message)
        return used


def _names_used(code: Any) -> set[str]:
    """The global and attribute names in a code object and in those nested inside it."""
    nested = (_names_used(constant) for constant in code.co_consts if hasattr(constant, "co_names"))
    return set(code.co_names).union(*nested)


def _importable(value: Any) -> bool:
    module = sys.modules.get(value.__module__) if value.__module__ != "__main__" else None
    return getattr(module, value.__name__, None) is value


def _travels(value: object) -> bool:
    if isinstance(value, FunctionType | type | _CACHED):
        return True  # Their own globals are looked at in their turn.
    try:
        _Pickler((), careful=False).pickled(value)
    except Exception:
        return False
    return True
