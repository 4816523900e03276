"""A cell's statements, and which of them each check needs to have run before it."""

import ast
import builtins
import re
import textwrap
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from reflexnb.api.reading.source import DEFINITIONS, IMPORTS, Statement
from reflexnb.core.errors import TaskError
from reflexnb.sandbox.instrument import root_name
from reflexnb.sandbox.jobs import Check
from reflexnb.sandbox.names import nodes_in

_EVERYTHING = "*"
"""A name that every check reads. `from x import *` binds it."""

_remembered = lru_cache(maxsize=2048)  # Each check asks the same about every statement above it.


@dataclass(frozen=True)
class Script:
    """A cell's statements, in order, and which of them are checks."""

    statements: list[Statement]
    checks: list[Statement]

    @cached_property
    def setup(self) -> list[Statement]:
        return [each for each in self.statements if each not in self.checks]

    def needed_by(
        self, check: Statement, changes: Callable[[Statement], set[str]]
    ) -> list[Statement]:
        """The earlier statements that bind or change what the check reads, and what they read."""
        place = {each: n for n, each in enumerate(self.statements)}
        earlier = {
            each: changes(each)
            for each, n in place.items()
            if each is not check
            and (n < place[check] or is_test(check) or isinstance(each.node, IMPORTS + DEFINITIONS))
        }
        fixtures = {name for each in earlier if _is_fixture(each) for name in each.binds}
        resets = [e for e in earlier if isinstance(e.node, ast.Assign) and earlier[e]]
        needed, readers = set[Statement](), [check]
        while readers:
            reader = readers.pop()
            for name in {
                _EVERYTHING,
                *reader.reads,
                *(fixtures and fixtures & _parameters(reader)),
            }:
                # What happened to a name before it was last assigned afresh no longer matters.
                before = (place[e] for e in resets if name in e.binds and place[e] < place[reader])
                since = max(before, default=0)
                more = {e for e in earlier if name in earlier[e] and place[e] >= since} - needed
                needed |= more
                readers += more
        return [each for each in earlier if each in needed]


def to_check(
    script: Script, check: Statement, targets: Iterable[str], given: list[Statement]
) -> Check:
    made = _made_by_targets(script, set(targets))
    solution = _leading_to(script, {*targets, *made})
    constant = {*targets, *vars(builtins)} | {
        name for each in script.statements if isinstance(each.node, IMPORTS) for name in each.binds
    }
    # `assert xs == [3, 1]` can only be about what the solution did on the lines above it.
    looks_back = not check.reads & solution and not is_test(check)
    checks = set(script.checks)

    def changes(each: Statement) -> set[str]:
        if each in given or (each.hidden and not check.hidden) or is_test(each):
            return set()
        if isinstance(each.node, IMPORTS + DEFINITIONS):
            return each.binds
        if looks_back and each.reads & solution:
            return {_EVERYTHING}
        handed = _handed_to_calls(each.node) | (directly_called(each.node) & made)
        if each in checks:
            # Data is fresh for each check, but an object that the solution made keeps its story.
            return (handed & made) | (each.binds - check.binds)
        serves_all = _is_for_effect(each) and not each.reads & made  # Like `random.seed(0)`.
        return {_EVERYTHING} if serves_all else _provides(each) | (handed - constant)

    setup = [
        _forgiving(each) if each in checks else each.source
        for each in script.needed_by(check, changes)
    ]
    kind: Any = "example" if check.want is not None else "test" if is_test(check) else "statement"
    return Check(source=check.source, setup="\n".join(setup), kind=kind, want=check.want or "")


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

    def provides(each: Statement) -> set[str]:
        return set() if each in checks else _provides(each)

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
    for place, each in enumerate(script.statements):
        following = [later.hidden for later in script.statements[place:] if later in needs]
        if _is_for_effect(each) and each not in shown and following and all(following):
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
    if isinstance(statement.node, IMPORTS + DEFINITIONS):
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


def _forgiving(earlier_check: Statement) -> str:
    body = textwrap.indent(ast.unparse(earlier_check.node), "    ")
    return f"try:\n{body}\nexcept Exception:\n    pass"
