"""A cell's Python statements, and which of them each check depends on."""

import ast
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from reflexnb.core.errors import TaskError
from reflexnb.reading.source import DEFINITIONS, IMPORTS, Statement
from reflexnb.sandbox.instrument import root_name
from reflexnb.sandbox.names import nodes_in

EVERYTHING = "*"
"""A name that every check reads. `from x import *` binds it."""

DECLARATIONS = IMPORTS + DEFINITIONS

_cached = lru_cache(maxsize=2048)  # Every check asks about the statements above it.


@dataclass(frozen=True)
class Script:
    """A cell's statements, in order, and which of them are checks."""

    statements: list[Statement]
    checks: list[Statement]

    @cached_property
    def setup(self) -> list[Statement]:
        return [each for each in self.statements if each not in self.checks]

    @cached_property
    def definitions(self) -> list[Statement]:
        return [each for each in self.setup if isinstance(each.node, DEFINITIONS)]

    @cached_property
    def places(self) -> dict[Statement, int]:
        return {each: n for n, each in enumerate(self.statements)}

    def changes(self, by: Callable[[Statement], set[str]]) -> dict[Statement, set[str]]:
        """Maps each statement to the names that it changes, according to `by`."""
        return {each: names for each in self.statements if (names := by(each))}

    def needed_by(self, check: Statement, changes: Mapping[Statement, set[str]]) -> list[Statement]:
        """The earlier statements that bind or change what the check reads, and what they read."""
        place, sees_all = self.places, is_test(check)
        earlier = [
            each
            for each in changes
            if each is not check
            and (place[each] < place[check] or sees_all or isinstance(each.node, DECLARATIONS))
        ]
        changers: dict[str, list[Statement]] = defaultdict(list)
        resets: dict[str, list[int]] = defaultdict(list)
        for each in earlier:
            for name in changes[each]:
                changers[name].append(each)
            for name in each.binds if isinstance(each.node, ast.Assign) else ():
                resets[name].append(place[each])
        fixtures = {name for each in earlier if _is_fixture(each) for name in each.binds}
        needed, readers = set[Statement](), [check]
        while readers:
            reader = readers.pop()
            asked_for = fixtures and fixtures & _parameters(reader)
            for name in {EVERYTHING, *reader.reads, *asked_for}:
                # Changes to a name before its latest assignment no longer matter.
                before = bisect_left(resets[name], place[reader])
                since, untaken = resets[name][before - 1] if before else 0, changers[name]
                while untaken and place[untaken[-1]] >= since:
                    if (each := untaken.pop()) not in needed:
                        needed.add(each)
                        readers.append(each)
        return [each for each in earlier if each in needed]


@_cached
def is_test(statement: Statement) -> bool:
    node = statement.node
    if isinstance(node, ast.ClassDef):
        methods = (part.name for part in node.body if isinstance(part, DEFINITIONS))
        return "Test" in ast.unparse(node).split("\n")[0] and any(
            m.startswith("test") for m in methods
        )
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) or _is_fixture(statement):
        return False
    if not re.fullmatch(r"test(_\w*|\d*|[A-Z]\w*)", node.name):
        return False
    # `test_duplicate(nums)` takes data, returns an answer and asserts nothing. It is no test.
    returns = any(isinstance(each, ast.Return) and each.value for each in nodes_in(node))
    takes_data = bool(own_parameters(node)) and not node.decorator_list
    return not (takes_data and returns and not re.search("assert|raise", statement.source))


def own_parameters(function: ast.FunctionDef | ast.AsyncFunctionDef) -> set[str]:
    """Its parameters, apart from those that pytest would fill in."""
    names = {each.arg for each in ast.walk(function.args) if isinstance(each, ast.arg)}
    return names - {"self", "tmp_path", "capsys", "monkeypatch"}


def hidden_setup(script: Script) -> set[Statement]:
    """The set-up that only hidden checks use."""
    checks = set(script.checks)
    provides = script.changes(lambda each: set() if each in checks else names_changed(each))
    needs = {check: script.needed_by(check, provides) for check in script.checks}
    shown = {each for check in script.checks if not check.hidden for each in needs[check]}
    for each in shown:
        if each.hidden:
            raise TaskError(
                f"Line {each.line} is marked hidden, but a visible check uses it. Mark that check "
                "`# hidden` too."
            )
    hidden = {each for check in script.checks for each in needs[check]} - shown
    hidden |= {each for each in script.setup if each.hidden}
    following: set[bool] = set()
    for each in reversed(script.statements):
        following |= {each.hidden} if each in checks else set()
        if is_for_effect(each) and each not in shown and following == {True}:
            hidden.add(each)
    names = {name for each in hidden for name in each.binds}
    return hidden | {each for each in script.setup if each not in shown and each.reads & names}


@_cached
def directly_called(node: ast.AST) -> set[str]:
    calls = (each for each in nodes_in(node) if isinstance(each, ast.Call))
    return {call.func.id for call in calls if isinstance(call.func, ast.Name)}


def is_method_call(node: ast.AST) -> bool:
    match node:
        case ast.Expr(value=ast.Call(func=ast.Attribute())):
            return True
    return False


@_cached
def _is_fixture(statement: Statement) -> bool:
    return any("fixture" in ast.unparse(d) for d in getattr(statement.node, "decorator_list", ()))


def _parameters(statement: Statement) -> set[str]:
    return {each.arg for each in ast.walk(statement.node) if isinstance(each, ast.arg)}


def is_for_effect(statement: Statement) -> bool:
    return isinstance(statement.node, ast.Expr | ast.With)


@_cached
def names_changed(statement: Statement) -> set[str]:
    """The names that a statement binds, or changes as in `xs.append(1)` or `shuffle(xs)`."""
    if isinstance(statement.node, DECLARATIONS):
        return statement.binds
    changed = set(statement.binds)
    for node in ast.walk(statement.node):
        if is_method_call(node):
            changed.add(root_name(node.value) or "")  # type: ignore[attr-defined]
        elif isinstance(node, ast.Expr):
            changed |= names_passed(node)
        elif isinstance(node, ast.expr) and isinstance(
            getattr(node, "ctx", 0), ast.Store | ast.Del
        ):
            changed.add(root_name(node) or "")
    return changed


@_cached
def names_passed(node: ast.AST) -> set[str]:
    """The names whose values a call is given, and so might change."""
    handed = set()
    for call in (each for each in nodes_in(node) if isinstance(each, ast.Call)):
        receiver = [call.func] if isinstance(call.func, ast.Attribute) else []
        values = [*receiver, *call.args, *(keyword.value for keyword in call.keywords)]
        handed |= {root_name(value) or "" for value in values if not isinstance(value, ast.Call)}
    return handed - {""}
