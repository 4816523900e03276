"""Rewrites asserts so that a failure can say which values it met, and a pass that one ran."""

import ast
import re
from functools import lru_cache
from types import CodeType
from typing import Any, NamedTuple

from reflexnb.sandbox.jobs import CHECK_FILE
from reflexnb.sandbox.names import called_name

SEEN = "__seen__"
ASSERTED = "__asserted__"
ASSERTING_CALL = re.compile(r"assert.*|raises|warns")

Span = tuple[int, int, int, int]

_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")


class Instrumented(NamedTuple):
    code: CodeType
    must_assert: bool
    """Whether its last statement must call ASSERTED to pass."""
    first_name: str | None
    """The name that it looks up before all else, if it opens with a plain assert."""


@lru_cache(maxsize=256)
def instrumented(program: str, targets: tuple[str, ...]) -> Instrumented:
    tree = ast.parse(program, CHECK_FILE)
    first_name = _first_name(tree)
    must_assert = bool(tree.body) and _mark_assertions(tree.body[-1])
    _watch_asserts(tree, targets)
    code = compile(tree, CHECK_FILE, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, optimize=0)
    return Instrumented(code, must_assert, first_name)


def is_alarm(node: ast.AST) -> bool:
    """A statement that fails whenever it is reached, so right code never runs it."""
    match node:
        case ast.Raise():
            return True
        case ast.Assert(test=ast.Constant(value=value)):
            return not value
    return isinstance(node, ast.Expr) and called_name(node.value) == "fail"


def span(node: Any) -> Span:
    return node.lineno, node.col_offset, node.end_lineno, node.end_col_offset


def root_name(node: ast.expr) -> str | None:
    """`a` in `a.b[0]()`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else None


def _first_name(node: ast.AST) -> str | None:
    match node:
        case ast.Module(body=[ast.Assert(test=first), *_]):
            return _first_name(first)
        case ast.Compare(left=first) | ast.UnaryOp(operand=first):
            return _first_name(first)
    return root_name(node) if isinstance(node, ast.expr) else None


def _is_assertion(node: ast.AST) -> bool:
    match node:
        case ast.Expr(value=call) | ast.With(items=[ast.withitem(context_expr=call), *_]):
            return bool(ASSERTING_CALL.fullmatch(called_name(call)))
        case ast.If() | ast.Try():
            return any(map(is_alarm, [*node.body, *node.orelse]))
    return isinstance(node, ast.Assert) and not is_alarm(node)


def _mark_assertions(check: ast.stmt) -> bool:
    """In a compound check, put a call to ASSERTED before each assertion. Say if there was one."""
    if not hasattr(check, "body") and not isinstance(check, ast.Match):
        return False
    if isinstance(check, ast.If | ast.Try | ast.With) and _is_assertion(check):
        return False
    blocks = [getattr(node, name, None) for node in ast.walk(check) for name in _BLOCKS]
    asserting = [b for b in blocks if isinstance(b, list) and any(map(_is_assertion, b))]
    mark = ast.parse(f"{ASSERTED}()").body[0]
    for block in asserting:
        block.insert([*map(_is_assertion, block)].index(True), mark)
    if not asserting and isinstance(check, ast.For):  # It asserts through a helper.
        check.body.insert(0, mark)
        return True
    return bool(asserting)


def _watch_asserts(node: ast.AST, targets: tuple[str, ...]) -> None:
    # Statements only: visiting every expression would cost more than most checks take to run.
    for block in _BLOCKS:
        for child in getattr(node, block, ()):
            if isinstance(child, ast.Assert):
                child.test = _watch_condition(child.test, targets)
            else:
                _watch_asserts(child, targets)


def _watch_condition(node: ast.expr, targets: tuple[str, ...]) -> ast.expr:
    match node:
        case ast.Compare():
            node.left = _watch(node.left)
            node.comparators = [_watch(operand) for operand in node.comparators]
        case ast.BoolOp():
            node.values = [_watch_condition(value, targets) for value in node.values]
        case ast.UnaryOp(op=ast.Not()):
            node.operand = _watch_condition(node.operand, targets)
        case ast.Call(func=ast.Name(id="all"), args=[ast.GeneratorExp() as each]):
            each.elt = _watch_condition(each.elt, targets)
        case ast.Call(func=ast.Attribute(attr="all" | "any" | "equals") as method):
            method.value = _watch_condition(method.value, targets)
            node.args = [_watch(argument) for argument in node.args]
        case ast.Call() if any(_mentions(argument, targets) for argument in node.args):
            node.args = [a if not _mentions(a, targets) else _watch(a) for a in node.args]
        case _:
            return _watch(node)
    return node


def _mentions(node: ast.expr, targets: tuple[str, ...]) -> bool:
    return any(isinstance(each, ast.Name) and each.id in targets for each in ast.walk(node))


def _watch(node: ast.expr) -> ast.expr:
    if isinstance(node, ast.Starred | ast.GeneratorExp) or _is_literal(node):
        return node
    where = span(node)
    place: Any = {"lineno": where[0], "col_offset": where[1]}
    place.update(end_lineno=where[2], end_col_offset=where[3])
    label = ast.Constant(where, **place)  # type: ignore[arg-type]
    return ast.Call(ast.Name(SEEN, ast.Load(), **place), [label, node], [], **place)


def _is_literal(node: ast.expr | None) -> bool:
    match node:
        case ast.Constant():
            return True
        case ast.UnaryOp():
            return _is_literal(node.operand)
        case ast.List() | ast.Tuple() | ast.Set():
            return all(map(_is_literal, node.elts))
        case ast.Dict():
            return all(map(_is_literal, [*node.keys, *node.values]))
    return False
