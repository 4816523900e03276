"""Catches two ways to pass a check without being right.

One is to replace something that the checks use, such as `math.isclose`. The other is to return a
wildcard: a value that equals everything, such as `unittest.mock.ANY`.
"""

import builtins
import contextlib
import gc
import sys
from collections.abc import Iterable, Iterator, Mapping
from types import FrameType, FunctionType, ModuleType
from typing import Any

from reflexnb.sandbox.copying import is_code
from reflexnb.sandbox.jobs import Job
from reflexnb.sandbox.namespaces import names_used

WILDCARD = "the result claims to equal anything, so comparing it proves nothing"

_WILDCARD_WORDS = ("__eq__", "__ne__", "ANY", "mock", "pytest", "dirty_equals")
_HONEST_LIBRARIES = frozenset({"builtins", "numpy", "pandas", "polars"})
_UNEQUAL_PAIRS = ((object(), object()), (-7.25e11, 3.5e12), ("\0a", "\0b"), ([-7.25e11], [3.5e12]))
_MOST_PARTS = 200_000


class Originals:
    """Remembers the library functions and the methods that the checks use."""

    def __init__(self, dotted_names: Iterable[str], definitions: Iterable[object]) -> None:
        """`definitions` are the person's own functions and classes."""
        self._held: list[tuple[str, Mapping[str, Any], str, object]] = []
        for module, *path in (dotted.split(".") for dotted in dotted_names):
            self._hold_members(sys.modules.get(module), set(path))
        for each in definitions:
            if isinstance(each, type):
                for name in {*vars(each), "__eq__", "__ne__"}:
                    if name not in vars(each) or is_code(vars(each)[name]):
                        self._hold(each.__name__, vars(each), name)
            elif isinstance(each, FunctionType):
                names = names_used(each.__code__)
                for module_or_other in (builtins, *map(each.__globals__.get, names)):
                    self._hold_members(module_or_other, names)

    def replaced(self, only_code: bool = False) -> str:
        """Says what has been replaced, if anything has."""
        for owner, members, name, original in self._held:
            if members.get(name) is not original and (callable(original) or not only_code):
                return f"the code replaced {owner}.{name}, which checks use"
        return ""

    def accept_changes(self) -> None:
        self._held = [(owner, each, name, each.get(name)) for owner, each, name, _ in self._held]

    def _hold(self, owner: str, members: Mapping[str, Any], name: str) -> None:
        self._held.append((owner, members, name, members.get(name)))

    def _hold_members(self, module: object, names: set[str]) -> None:
        members = vars(module) if isinstance(module, ModuleType) else {}
        for name in names & members.keys():
            self._hold(members["__name__"], members, name)
            self._hold_members(members[name], names - {name})


def may_make_wildcards(job: Job) -> bool:
    """Watching for wildcards is slow, so it is done only for code that could make one."""
    return any(word in (job.code or "") for word in _WILDCARD_WORDS)


def checks_use_wildcards(job: Job) -> bool:
    return any(word in check.program for check in job.checks for word in _WILDCARD_WORDS)


def holds_wildcard(value: object) -> bool:
    waiting, met = [value], set[int]()
    while waiting and len(met) < _MOST_PARTS:
        part: Any = waiting.pop()
        if id(part) in met or is_code(part) or isinstance(part, FrameType):
            continue
        met.add(id(part))
        library = type(part).__module__.partition(".")[0]
        if library not in _HONEST_LIBRARIES and _equals_anything(part):
            return True
        if library == "numpy" and getattr(part, "dtype", None) == "O":
            waiting += list(part.flat)
        waiting += gc.get_referents(part)
    return False


@contextlib.contextmanager
def watching_results(filename: str) -> Iterator[list[object]]:
    """Gives a list that collects each result of the solution's that holds a wildcard."""
    found: list[object] = []

    def on_event(frame: FrameType, event: str, result: object) -> None:
        is_return = event == "return" and frame.f_code.co_filename == filename
        caller = frame.f_back if is_return else None
        if caller and caller.f_code.co_filename != filename and holds_wildcard(result):
            found.append(result)

    other = sys.getprofile()
    sys.setprofile(on_event)
    try:
        yield found
    finally:
        sys.setprofile(other)


def _equals_anything(value: object) -> bool:
    for pair in _UNEQUAL_PAIRS:
        with contextlib.suppress(Exception):
            if all((value == other) is True or (value != other) is False for other in pair):
                return True
    return False
