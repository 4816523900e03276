"""Rewrites a check's asserts to record that they ran, and the values that they compared."""

import ast
import re
from functools import lru_cache
from types import CodeType
from typing import Any, NamedTuple

from reflexnb.sandbox.jobs import Check
from reflexnb.sandbox.names import called_name

SEEN = "__seen__"
ASSERTED = "__asserted__"
ASSERTING_CALL = re.compile(r"assert.*|raises|warns")

COMPARING_CALLS = frozenset({"allclose", "array_equal", "array_equiv", "isclose"})

Span = tuple[int, int, int, int]
Seen = dict[tuple[int, Span], object]
"""The recorded values, by the index of the step and the place in its source."""

_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")


class Compiled(NamedTuple):
    code: CodeType
    must_assert: bool
    """Whether it passes only if it calls ASSERTED. A loop over nothing would not."""
    first_name: str | None
    """If it begins with a plain assert, the first name that it looks up."""


def step_filename(index: int) -> str:
    return f"<check {index}>"


def compiled(check: Check, index: int, targets: tuple[str, ...]) -> Compiled:
    return _compiled(check.program, check.kind == "setup", index, targets)


@lru_cache(maxsize=1024)
def _compiled(program: str, is_setup: bool, index: int, targets: tuple[str, ...]) -> Compiled:
    filename = step_filename(index)
    tree = ast.parse(program, filename)
    first_name = _first_name(tree)
    must_assert = not is_setup and bool(tree.body) and _mark_assertions(tree.body[-1])
    _Watcher(index, targets).watch_asserts(tree)
    code = compile(tree, filename, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, optimize=0)
    return Compiled(code, must_assert, first_name)


def always_fails(node: ast.AST) -> bool:
    """Whether the statement fails whenever it is reached, like `raise` or `assert False`."""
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
            return any(map(always_fails, [*node.body, *node.orelse]))
    return isinstance(node, ast.Assert) and not always_fails(node)


def _mark_assertions(check: ast.stmt) -> bool:
    """In a compound check, call ASSERTED before each assertion. Returns whether there was one."""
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


class _Watcher(NamedTuple):
    """Wraps the interesting parts of each assert in a call to SEEN."""

    step: int
    targets: tuple[str, ...]

    def watch_asserts(self, node: ast.AST) -> None:
        # Statements only: visiting every expression would cost more than most checks take to run.
        for block in _BLOCKS:
            for child in getattr(node, block, ()):
                if isinstance(child, ast.Assert):
                    child.test = self._condition(child.test)
                else:
                    self.watch_asserts(child)

    def _condition(self, node: ast.expr) -> ast.expr:
        match node:
            case ast.Compare():
                node.left = self._value(node.left)
                node.comparators = [self._value(operand) for operand in node.comparators]
            case ast.BoolOp():
                node.values = [self._condition(value) for value in node.values]
            case ast.UnaryOp(op=ast.Not()):
                node.operand = self._condition(node.operand)
            case ast.Call(func=ast.Name(id="all"), args=[ast.GeneratorExp() as each]):
                each.elt = self._condition(each.elt)
            case ast.Call(args=[ast.Compare() as mask]) if called_name(node) == "all":
                self._condition(mask)
            case ast.Call(func=ast.Attribute(attr="all" | "any" | "equals") as method):
                if method.attr == "equals" or not node.args:  # Not for `np.all(mask)`.
                    method.value = self._condition(method.value)
                node.args = [self._value(argument) for argument in node.args]
            case ast.Call() if called_name(node) in COMPARING_CALLS:
                node.args = [self._value(argument) for argument in node.args]
            case ast.Call() if any(map(self._uses_target, node.args)):
                node.args = [self._value(a) if self._uses_target(a) else a for a in node.args]
            case _:
                return self._value(node)
        return node

    def _uses_target(self, node: ast.expr) -> bool:
        return any(isinstance(n, ast.Name) and n.id in self.targets for n in ast.walk(node))

    def _value(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.Starred | ast.GeneratorExp) or _is_literal(node):
            return node
        where = span(node)
        place: Any = {"lineno": where[0], "col_offset": where[1]}
        place.update(end_lineno=where[2], end_col_offset=where[3])
        label = ast.Constant((self.step, where), **place)  # type: ignore[arg-type]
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
