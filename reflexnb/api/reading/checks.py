"""Tells checks from set-up lines, and gives each check the set-up that it needs."""

import ast
import builtins
import dis
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from types import FunctionType
from typing import Any

from reflexnb.api.reading.doubts import is_comparison
from reflexnb.api.reading.source import Statement
from reflexnb.core.errors import TaskError
from reflexnb.sandbox.instrument import root_name
from reflexnb.sandbox.jobs import Check

IMPORTS = (ast.Import, ast.ImportFrom)
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)

_ASSERTING_CALL = re.compile(r"assert.*|raises|warns|fail")


@dataclass(frozen=True)
class Script:
    """A cell's statements, in order, and which of them are checks."""

    statements: list[Statement]
    checks: list[Statement]

    @property
    def setup(self) -> list[Statement]:
        return [each for each in self.statements if each not in self.checks]

    def needed_by(
        self, check: Statement, changes: Callable[[Statement], set[str]]
    ) -> list[Statement]:
        """The earlier statements that bind or change what the check reads, and what they read."""
        place, names = self.statements.index(check), set(check.reads)
        earlier = [
            each
            for n, each in enumerate(self.statements)
            if each is not check
            and (n < place or is_test(check) or isinstance(each.node, IMPORTS + DEFINITIONS))
        ]
        needed: set[Statement] = set()
        while more := [e for e in earlier if e not in needed and changes(e) & names]:
            needed.update(more)
            names.update(*(each.reads for each in more))
        return [each for each in earlier if each in needed]


def sort_out(statements: list[Statement], variables: Mapping[str, Any]) -> Script:
    """Find the checks, and mark as hidden the set-up that only hidden checks use."""
    asserting = _asserting_helpers(statements, variables)
    tests = {name for each in statements if is_test(each) for name in each.binds}
    kept = [_as_assert(each) for each in statements if not _calls_only(each, tests)]
    bound: set[str] = set()
    checks = []
    for each in kept:
        if _is_check(each, asserting, bound):
            checks.append(each)
        elif not isinstance(each.node, IMPORTS + DEFINITIONS):
            bound |= each.binds
    script = Script(kept, checks)
    _require_helpers_called(script, asserting)
    hidden = _hidden_setup(script)
    marked = {each: replace(each, hidden=True) if each in hidden else each for each in kept}
    return Script(list(marked.values()), [marked[check] for check in checks])


def to_check(
    script: Script, check: Statement, targets: Iterable[str], given: list[Statement]
) -> Check:
    made = _made_by_targets(script, set(targets))
    constant = {*targets, *vars(builtins)} | {
        name for each in script.statements if isinstance(each.node, IMPORTS) for name in each.binds
    }

    def changes(each: Statement) -> set[str]:
        if each in given or (each.hidden and not check.hidden):
            return set()
        if each in script.checks:
            # Data is fresh for each check, but an object that the solution made keeps its story.
            return set() if is_test(each) else _handed_to_calls(each.node) & made
        if isinstance(each.node, IMPORTS + DEFINITIONS):
            return each.binds or check.reads  # `from x import *`
        handed = _handed_to_calls(each.node) - constant
        return _provides(each) | handed | _effects(each, check, made)

    setup = [
        _forgiving(each) if each in script.checks else each.source
        for each in script.needed_by(check, changes)
    ]
    kind: Any = "example" if check.want is not None else "test" if is_test(check) else "statement"
    return Check(source=check.source, setup="\n".join(setup), kind=kind, want=check.want or "")


def is_test(statement: Statement) -> bool:
    node = statement.node
    if isinstance(node, ast.ClassDef):
        methods = (part.name for part in node.body if isinstance(part, DEFINITIONS))
        return "Test" in ast.unparse(node).split("\n")[0] and any(
            m.startswith("test") for m in methods
        )
    return isinstance(node, DEFINITIONS) and bool(
        re.fullmatch(r"test(_\w*|\d*|[A-Z]\w*)", node.name)
    )


def _is_check(statement: Statement, asserting: set[str], bound: set[str]) -> bool:
    if statement.want is not None:
        prints_nothing = isinstance(statement.node, ast.Expr) and not statement.reads & bound
        return bool(statement.want) or (prints_nothing and not _is_method_call(statement.node))
    if isinstance(statement.node, DEFINITIONS):
        return is_test(statement)
    return _asserts(statement.node, asserting)


def _asserts(node: ast.AST, helpers: set[str]) -> bool:
    for each in ast.walk(node):
        match each:
            case ast.Assert() | ast.Name(id="AssertionError"):
                return True
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
                if name in helpers or _ASSERTING_CALL.fullmatch(name):
                    return True
    return False


def _asserting_helpers(statements: list[Statement], variables: Mapping[str, Any]) -> set[str]:
    """Functions, in the cell or the notebook, a call to which is a check."""
    called = {
        node.value.func.id
        for each in statements
        for node in ast.walk(each.node)
        if isinstance(node, ast.Expr)
        and isinstance(node.value, ast.Call)
        and isinstance(node.value.func, ast.Name)
    }
    helpers = {name for name in called if _has_assert(variables.get(name))}
    for each in statements * 2:  # Twice, for a helper that calls a later one.
        if isinstance(each.node, ast.FunctionDef) and _asserts(each.node, helpers):
            returns = any(isinstance(n, ast.Return) and n.value for n in ast.walk(each.node))
            helpers |= each.binds if each.binds & called or not returns else set()
    return helpers


def _has_assert(function: object) -> bool:
    return isinstance(function, FunctionType) and any(
        "assertionerror" in f"{step.opname}{step.argrepr}".lower().replace("_", "")
        for step in dis.get_instructions(function)
    )


def _require_helpers_called(script: Script, asserting: set[str]) -> None:
    read = {name for each in script.statements for name in each.reads}
    for each in script.setup:
        if uncalled := each.binds & asserting - read:
            raise TaskError(
                f"Line {each.line}: `{min(uncalled)}` has asserts, but nothing calls it. Call it, "
                "or give it a name that begins with test_."
            )


def _hidden_setup(script: Script) -> set[Statement]:
    def provides(each: Statement) -> set[str]:
        return set() if each in script.checks else _provides(each)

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
    names = {name for each in hidden for name in each.binds}
    return hidden | {each for each in script.setup if each not in shown and each.reads & names}


def _provides(statement: Statement) -> set[str]:
    """What a statement binds, or plainly exists to change."""
    if isinstance(statement.node, IMPORTS + DEFINITIONS):
        return statement.binds
    changed = set(statement.binds)
    for node in ast.walk(statement.node):
        if _is_method_call(node):
            changed.add(root_name(node.value) or "")  # type: ignore[attr-defined]
        elif isinstance(node, ast.Expr):
            changed |= _handed_to_calls(node)
        elif isinstance(node, ast.expr) and isinstance(
            getattr(node, "ctx", 0), ast.Store | ast.Del
        ):
            changed.add(root_name(node) or "")
    return changed


def _effects(statement: Statement, check: Statement, made: set[str]) -> set[str]:
    """A statement that is there for its effect, such as `random.seed(0)`, serves every check."""
    for_effect = isinstance(statement.node, ast.Expr | ast.With)
    return check.reads if for_effect and not statement.reads & made else set()


def _handed_to_calls(node: ast.AST) -> set[str]:
    handed = set()
    for call in (each for each in ast.walk(node) if isinstance(each, ast.Call)):
        receiver = [call.func] if isinstance(call.func, ast.Attribute) else []
        values = [*receiver, *call.args, *(keyword.value for keyword in call.keywords)]
        handed |= {root_name(value) or "" for value in values if not isinstance(value, ast.Call)}
    return handed - {""}


def _made_by_targets(script: Script, targets: set[str]) -> set[str]:
    made: set[str] = set()
    for each in script.setup:
        if each.reads & (targets | made) and not isinstance(each.node, DEFINITIONS):
            made |= each.binds
    return made


def _forgiving(earlier_check: Statement) -> str:
    body = textwrap.indent(ast.unparse(earlier_check.node), "    ")
    return f"try:\n{body}\nexcept Exception:\n    pass"


def _is_method_call(node: ast.AST) -> bool:
    match node:
        case ast.Expr(value=ast.Call(func=ast.Attribute())):
            return True
    return False


def _calls_only(statement: Statement, tests: set[str]) -> bool:
    """`test_it()` under `def test_it` would run the same check twice."""
    match statement.node:
        case ast.Expr(value=ast.Call(func=ast.Name(id=name), args=[])):
            return name in tests
    return False


def _as_assert(statement: Statement) -> Statement:
    """`>>> f(1) == 2` with nothing beneath it can only mean that it is true."""
    if statement.want == "" and is_comparison(statement.node):
        source = f"assert {statement.source}"
        return replace(statement, source=source, node=ast.parse(source).body[0], want=None)
    if statement.want == "" and _asserts(statement.node, set()):
        return replace(statement, want=None)
    return statement
