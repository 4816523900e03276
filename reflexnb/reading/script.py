"""A cell's statements, and which of them each check needs to have run before it."""

import ast
import builtins
import re
import textwrap
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any

from reflexnb.core.errors import TaskError
from reflexnb.reading.source import DEFINITIONS, IMPORTS, Statement
from reflexnb.sandbox.instrument import root_name
from reflexnb.sandbox.jobs import Check
from reflexnb.sandbox.names import nodes_in

_EVERYTHING = "*"
"""A name that every check reads. `from x import *` binds it."""

_DECLARATIONS = IMPORTS + DEFINITIONS

_remembered = lru_cache(maxsize=2048)  # Each check asks the same about every statement above it.


@dataclass(frozen=True)
class Script:
    """A cell's statements, in order, and which of them are checks."""

    statements: list[Statement]
    checks: list[Statement]

    @cached_property
    def setup(self) -> list[Statement]:
        return [each for each in self.statements if each not in self.checks]

    @cached_property
    def _places(self) -> dict[Statement, int]:
        return {each: n for n, each in enumerate(self.statements)}

    def changes(self, by: Callable[[Statement], set[str]]) -> dict[Statement, set[str]]:
        """The statements that change anything, with the names that they change."""
        return {each: names for each in self.statements if (names := by(each))}

    def needed_by(self, check: Statement, changes: Mapping[Statement, set[str]]) -> list[Statement]:
        """The earlier statements that bind or change what the check reads, and what they read."""
        place, sees_all = self._places, is_test(check)
        earlier = [
            each
            for each in changes
            if each is not check
            and (place[each] < place[check] or sees_all or isinstance(each.node, _DECLARATIONS))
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
            for name in {_EVERYTHING, *reader.reads, *asked_for}:
                # What happened to a name before it was last assigned afresh no longer matters.
                before = bisect_left(resets[name], place[reader])
                since, untaken = resets[name][before - 1] if before else 0, changers[name]
                while untaken and place[untaken[-1]] >= since:
                    if (each := untaken.pop()) not in needed:
                        needed.add(each)
                        readers.append(each)
        return [each for each in earlier if each in needed]


def to_checks(
    script: Script, chosen: Iterable[Statement], targets: Iterable[str], given: list[Statement]
) -> tuple[Check, ...]:
    made = _made_by_targets(script, set(targets))
    solution = _leading_to(script, {*targets, *made})
    constant = {*targets, *vars(builtins)} | {
        name for each in script.statements if isinstance(each.node, IMPORTS) for name in each.binds
    }
    checks = set(script.checks)

    @cache  # Most checks of a cell are alike in these three.
    def changes(hidden: bool, looks_back: bool, own: frozenset[str]) -> dict[Statement, set[str]]:
        def by(each: Statement) -> set[str]:
            if each in given or (each.hidden and not hidden) or is_test(each):
                return set()
            if isinstance(each.node, _DECLARATIONS):
                return each.binds
            if looks_back and each.reads & solution:
                return {_EVERYTHING}
            handed = _handed_to_calls(each.node) | (directly_called(each.node) & made)
            if each in checks:
                # Data is fresh for each check, but what the solution made keeps its story.
                return (handed & made) | (each.binds - own)
            serves_all = _is_for_effect(each) and not each.reads & made  # Like `random.seed(0)`.
            return {_EVERYTHING} if serves_all else _provides(each) | (handed - constant)

        return script.changes(by)

    def to_check(check: Statement) -> Check:
        # `assert xs == [3, 1]` can only be about what the solution did on the lines above it.
        looks_back = not check.reads & solution and not is_test(check)
        needed = script.needed_by(check, changes(check.hidden, looks_back, frozenset(check.binds)))
        setup = "\n".join(_forgiving(each) if each in checks else each.source for each in needed)
        kind: Any = (
            "example" if check.want is not None else "test" if is_test(check) else "statement"
        )
        return Check(source=check.source, setup=setup, kind=kind, want=check.want or "")

    return tuple(map(to_check, chosen))


@_remembered
def is_test(statement: Statement) -> bool:
    node = statement.node
    if isinstance(node, ast.ClassDef):
        methods = (part.name for part in node.body if isinstance(part, DEFINITIONS))
        return "Test" in ast.unparse(node).split("\n")[0] and any(
            m.startswith("test") for m in methods
        )
    if not isinstance(node, DEFINITIONS) or _is_fixture(statement):
        return False
    return bool(re.fullmatch(r"test(_\w*|\d*|[A-Z]\w*)", node.name))


def hidden_setup(script: Script) -> set[Statement]:
    """The set-up that only hidden checks use."""
    checks = set(script.checks)
    provides = script.changes(lambda each: set() if each in checks else _provides(each))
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
        if _is_for_effect(each) and each not in shown and following == {True}:
            hidden.add(each)
    names = {name for each in hidden for name in each.binds}
    return hidden | {each for each in script.setup if each not in shown and each.reads & names}


@_remembered
def directly_called(node: ast.AST) -> set[str]:
    calls = (each for each in nodes_in(node) if isinstance(each, ast.Call))
    return {call.func.id for call in calls if isinstance(call.func, ast.Name)}


def is_method_call(node: ast.AST) -> bool:
    match node:
        case ast.Expr(value=ast.Call(func=ast.Attribute())):
            return True
    return False


@_remembered
def _is_fixture(statement: Statement) -> bool:
    return any("fixture" in ast.unparse(d) for d in getattr(statement.node, "decorator_list", ()))


def _parameters(statement: Statement) -> set[str]:
    return {each.arg for each in ast.walk(statement.node) if isinstance(each, ast.arg)}


def _is_for_effect(statement: Statement) -> bool:
    return isinstance(statement.node, ast.Expr | ast.With)


@_remembered
def _provides(statement: Statement) -> set[str]:
    """What a statement binds, or plainly exists to change."""
    if isinstance(statement.node, _DECLARATIONS):
        return statement.binds
    changed = set(statement.binds)
    for node in ast.walk(statement.node):
        if is_method_call(node):
            changed.add(root_name(node.value) or "")  # type: ignore[attr-defined]
        elif isinstance(node, ast.Expr):
            changed |= _handed_to_calls(node)
        elif isinstance(node, ast.expr) and isinstance(
            getattr(node, "ctx", 0), ast.Store | ast.Del
        ):
            changed.add(root_name(node) or "")
    return changed


@_remembered
def _handed_to_calls(node: ast.AST) -> set[str]:
    handed = set()
    for call in (each for each in nodes_in(node) if isinstance(each, ast.Call)):
        receiver = [call.func] if isinstance(call.func, ast.Attribute) else []
        values = [*receiver, *call.args, *(keyword.value for keyword in call.keywords)]
        handed |= {root_name(value) or "" for value in values if not isinstance(value, ast.Call)}
    return handed - {""}


def _made_by_targets(script: Script, targets: set[str]) -> set[str]:
    made: set[str] = set()
    for each in script.setup:
        decorators = {root_name(d) for d in getattr(each.node, "decorator_list", ())}
        used = decorators if isinstance(each.node, DEFINITIONS) else each.reads
        if not (targets | made).isdisjoint(used):
            made |= each.binds
    return made


def _leading_to(script: Script, names: set[str]) -> set[str]:
    """The names, and the cell's helpers that use them."""
    for each in script.setup * 2:  # Twice, for a helper that calls a later one.
        if isinstance(each.node, DEFINITIONS) and each.reads & names:
            names = names | each.binds
    return names


@_remembered
def _forgiving(earlier_check: Statement) -> str:
    body = textwrap.indent(ast.unparse(earlier_check.node), "    ")
    return f"try:\n{body}\nexcept Exception:\n    pass"
