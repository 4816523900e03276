"""Catches two ways to pass a check without being right.

One is to replace something that the checks use, such as `math.isclose`. The other is to return a
wildcard: a value that equals everything, such as `unittest.mock.ANY`.
"""

import ast
import builtins
import contextlib
import gc
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from types import FrameType, FunctionType, ModuleType
from typing import Any

from reflexnb.sandbox.copying import is_code
from reflexnb.sandbox.jobs import Job
from reflexnb.sandbox.namespaces import names_used

WILDCARD = "the result claims to equal anything, so comparing it proves nothing"
REACHES_IN = (
    "the code reaches into the notebook's namespace. Its inputs already exist under their own "
    "names, and it can use nothing else"
)

_WILDCARD_LIBRARIES = ("ANY", "mock", "pytest", "dirty_equals")
_EQUALITY_METHODS = ("__eq__", "__ne__")
_WILDCARD_WORDS = (*_WILDCARD_LIBRARIES, *_EQUALITY_METHODS)
_HONEST_LIBRARIES = frozenset({"builtins", "numpy", "pandas", "polars"})
_UNEQUAL_PAIRS = ((object(), object()), (-7.25e11, 3.5e12), ("\0a", "\0b"), ([-7.25e11], [3.5e12]))
_LEAST_PARTS, _MOST_PARTS = 20, 100_000


class Originals:
    """Remembers the library functions and the methods that the checks use."""

    def __init__(
        self, dotted_names: Iterable[str], definitions: Iterable[object], code: str = ""
    ) -> None:
        """`definitions` are the person's own functions and classes. `code` is the solution."""
        self._held: list[tuple[str, Mapping[str, Any], str, object]] = []
        for module, *path in (dotted.split(".") for dotted in dotted_names):
            self._hold_members(sys.modules.get(module), set(path))
        for each in definitions:
            if isinstance(each, type):
                for name in {*vars(each), "__eq__", "__ne__"}:
                    # The class's own methods may change its data, such as a count of instances.
                    is_data = name in vars(each) and not is_code(vars(each)[name])
                    if not is_data or f"{each.__name__}.{name} = " in code:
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


def reaches_into_checks(code: str) -> bool:
    """The checks' namespace is `__main__`, and is also the globals of the notebook's functions."""
    ways = ("import __main__", "from __main__", "modules['__main__", 'modules["__main__')
    return any(way in code for way in (*ways, ".__globals__[", ".__globals__.update"))


def may_make_wildcards(job: Job) -> bool:
    """Whether the values in asserts are worth searching. Most code cannot make a wildcard."""
    return any(word in (job.code or "") for word in _WILDCARD_WORDS)


def is_suspect(job: Job) -> bool:
    """Whether every result is worth searching, which makes the solution several times slower.

    An ordinary `def __eq__`, which compares something, does not make code suspect.
    """
    code = job.code or ""
    if any(word in code for word in _WILDCARD_LIBRARIES):
        return True
    ordinary = [
        node
        for node in ast.walk(ast.parse(code))
        if isinstance(node, ast.FunctionDef)
        and node.name in _EQUALITY_METHODS
        and any(isinstance(part, ast.Compare) for part in ast.walk(node))
    ]
    return sum(map(code.count, _EQUALITY_METHODS)) > len(ordinary)


def checks_use_wildcards(job: Job) -> bool:
    return any(word in check.program for check in job.checks for word in _WILDCARD_WORDS)


class WildcardSearch:
    """Looks for wildcards inside values. It gives up on large ones, to keep a check in its time."""

    def __init__(self) -> None:
        self._parts_left = _MOST_PARTS

    def finds(self, value: object) -> bool:
        waiting, met = deque([value]), set[int]()
        allowed = self._parts_left // 2  # Later values get their share too.
        while waiting and len(met) <= allowed + _LEAST_PARTS:
            part: Any = waiting.popleft()
            if id(part) in met or is_code(part) or isinstance(part, FrameType):
                continue
            met.add(id(part))
            library = type(part).__module__.partition(".")[0]
            if library not in _HONEST_LIBRARIES and _equals_anything(part):
                return True
            if library == "numpy" and getattr(part, "dtype", None) == "O":
                waiting += part.flat
            if library != "unittest":  # A mock records each comparison, so it would never end.
                waiting += gc.get_referents(part)
        self._parts_left = max(self._parts_left - len(met), 0)
        return False


@contextlib.contextmanager
def watching_results(filename: str) -> Iterator[list[object]]:
    """Gives a list that collects each result of the solution's that holds a wildcard."""
    found, search = list[object](), WildcardSearch()

    def on_event(frame: FrameType, event: str, result: object) -> None:
        is_return = event == "return" and frame.f_code.co_filename == filename
        caller = frame.f_back if is_return else None
        if caller and caller.f_code.co_filename != filename and search.finds(result):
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
