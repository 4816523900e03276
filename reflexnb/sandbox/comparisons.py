"""Finds the two values that a failed check compared, so that their difference can be reported."""

import ast
import contextlib
import numbers
from collections.abc import Mapping, Sequence
from types import FrameType
from typing import Any

from reflexnb.sandbox.differences import (
    EASY_TO_READ,
    Difference,
    difference,
    false_rows,
    is_table,
    nearness,
)
from reflexnb.sandbox.instrument import COMPARING_CALLS, Span, span
from reflexnb.sandbox.names import called_name

_UNKNOWN = object()


def in_assert(test: ast.expr, seen: Mapping[Span, object], targets: Sequence[str]) -> Difference:
    """`seen` holds the parts of `test` that were evaluated, in the order of evaluation."""
    last = list(seen)[-1:]
    for node in ast.walk(test):
        operands = _operands(node)
        if not any(span(operand) in last for operand in operands):
            continue
        values = [_value(operand, seen) for operand in operands]
        if isinstance(node, ast.Compare):
            return _in_comparison(node, values, targets)
        if len(values) > 1:
            return _between(values[0], values[1], approximate="close" in called_name(node))
        if called_name(node) == "all" and is_table(values[0]):
            return false_rows(values[0])
    return Difference()


def in_library(frames: Sequence[FrameType]) -> Difference:
    """For a failure inside the likes of `assert_frame_equal(left, right)`."""
    for frame in frames:
        code = frame.f_code
        names = [name for name in code.co_varnames[: code.co_argcount] if name != "self"]
        compares = any(word in code.co_name.lower() for word in ("equal", "close"))
        if code.co_name.startswith("assert") and compares and "Not" not in code.co_name:
            with contextlib.suppress(KeyError, IndexError):
                return _between(frame.f_locals[names[0]], frame.f_locals[names[1]], True)
    return Difference()


def _operands(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.Compare():
            return [node.left, *node.comparators]
        case ast.Call(func=ast.Attribute(attr="equals" | "all", value=owner), args=args):
            return args if called_name(node) == "all" and args else [owner, *args]
        case ast.Call() if called_name(node) in {*COMPARING_CALLS, "all"}:
            return node.args
    return []


def _value(node: ast.expr, seen: Mapping[Span, object]) -> Any:
    with contextlib.suppress(ValueError, TypeError):
        return seen[span(node)] if span(node) in seen else ast.literal_eval(node)
    return _UNKNOWN


def _in_comparison(node: ast.Compare, values: list[Any], targets: Sequence[str]) -> Difference:
    operands = [node.left, *node.comparators]
    for at, operator in enumerate(node.ops):
        left, right = values[at : at + 2]
        if isinstance(operator, ast.Eq):
            return _between(left, right, approximate=False)
        if not (holds := _ORDERINGS.get(type(operator))):
            continue
        with contextlib.suppress(Exception):
            if is_table(left) or is_table(right):
                return false_rows(holds(left, right), left if is_table(left) else right)
            if isinstance(left, numbers.Number) and not holds(left, right):
                is_swapped = isinstance(operands[at], ast.Constant) or any(
                    getattr(each, "id", "") in targets for each in ast.walk(operands[at + 1])
                )
                return Difference("", nearness(*((right, left) if is_swapped else (left, right))))
    return Difference()


_ORDERINGS: dict[type, Any] = {
    ast.Lt: lambda a, b: a < b,
    ast.LtE: lambda a, b: a <= b,
    ast.Gt: lambda a, b: a > b,
    ast.GtE: lambda a, b: a >= b,
}


def _between(left: Any, right: Any, approximate: bool) -> Difference:
    if left is _UNKNOWN or right is _UNKNOWN:
        return Difference()
    if type(right).__name__.startswith("Approx"):  # pytest.approx
        right, approximate = right.expected, True
    found = difference(left, right, approximate)
    with contextlib.suppress(Exception):
        is_short = max(len(repr(left)), len(repr(right))) <= EASY_TO_READ
        if is_short and not (is_table(left) or is_table(right)):
            return found._replace(text="")
    return found
