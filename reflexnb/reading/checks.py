"""Decides which statements are checks, and which are set-up lines."""

import ast
import dis
from collections.abc import Mapping
from dataclasses import replace
from types import FunctionType
from typing import Any

from reflexnb.core.errors import TaskError
from reflexnb.reading.mistakes import is_comparison
from reflexnb.reading.script import Script, hidden_setup, is_method_call, is_test
from reflexnb.reading.source import DEFINITIONS, IMPORTS, Statement
from reflexnb.sandbox.instrument import ASSERTING_CALL, always_fails
from reflexnb.sandbox.names import called_name, nodes_in, parse_or_raise


def to_script(statements: list[Statement], variables: Mapping[str, Any]) -> Script:
    """Find the checks, and mark as hidden the set-up that only hidden checks use."""
    tests = {name for each in statements if is_test(each) for name in each.binds}
    kept = [_as_assert(each) for each in statements if not _calls_only(each, tests)]
    asserting = _asserting_helpers(statements, variables)
    script = Script(kept, checks := _checks_among(kept, asserting))
    _require_helpers_called(script, asserting)
    hidden = hidden_setup(script)
    marked = {each: replace(each, hidden=True) if each in hidden else each for each in kept}
    return Script(list(marked.values()), [marked[check] for check in checks])


def find_checks(statements: list[Statement], variables: Mapping[str, Any]) -> list[Statement]:
    return _checks_among(statements, _asserting_helpers(statements, variables))


def _checks_among(statements: list[Statement], asserting: set[str]) -> list[Statement]:
    bound, checks = set[str](), []
    for each in statements:
        if _is_check(each, asserting, bound):
            checks.append(each)
        elif not isinstance(each.node, IMPORTS + DEFINITIONS):
            bound |= each.binds
    return checks


def _is_check(statement: Statement, asserting: set[str], bound: set[str]) -> bool:
    if statement.want is not None:
        prints_nothing = isinstance(statement.node, ast.Expr) and not statement.reads & bound
        return bool(statement.want) or (prints_nothing and not is_method_call(statement.node))
    if isinstance(statement.node, DEFINITIONS):
        return is_test(statement)
    return _asserts(statement.node, asserting) or any(map(always_fails, ast.walk(statement.node)))


def _asserts(node: ast.AST, helpers: set[str]) -> bool:
    for each in nodes_in(node):
        match each:
            case ast.Assert() | ast.Name(id="AssertionError"):
                return True
            case ast.Call() if name := called_name(each):
                if name in {*helpers, "fail"} or ASSERTING_CALL.fullmatch(name):
                    return True
    return False


def _asserting_helpers(statements: list[Statement], variables: Mapping[str, Any]) -> set[str]:
    """The functions of the cell or the notebook that assert, so that calling one is a check."""
    called = {
        node.value.func.id
        for each in statements
        for node in nodes_in(each.node)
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


def _calls_only(statement: Statement, tests: set[str]) -> bool:
    """Whether it is a bare `test_it()`, which would run the check `def test_it` twice."""
    match statement.node:
        case ast.Expr(value=ast.Call(func=ast.Name(id=name), args=[])):
            return name in tests
    return False


def _as_assert(statement: Statement) -> Statement:
    """Turns an example such as `>>> f(1) == 2`, with no output beneath it, into an assert."""
    if statement.want == "" and is_comparison(statement.node):
        source = f"assert {statement.source}"
        return replace(statement, source=source, node=parse_or_raise(source).body[0], want=None)
    if statement.want == "" and _asserts(statement.node, set()):
        return replace(statement, want=None)
    return statement
