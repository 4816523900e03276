"""Refuses checks that compare the new code with itself, since any code passes them.

In a cell that asks for a faster `slow`, `expected = slow(xs)` looks as if it calls the old version.
It runs after the solution, so it calls the new one.
"""

import ast
import builtins
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from reflexnb.core.errors import BrokenCheck
from reflexnb.reading.older_versions import SUFFIX
from reflexnb.reading.script import Script
from reflexnb.reading.source import Statement
from reflexnb.sandbox.instrument import root_name
from reflexnb.sandbox.names import called_name, nodes_in

_COMPARES = re.compile(r"(?!.*not).*(equal|close).*", re.IGNORECASE)


def refuse_self_comparisons(script: Script, target: str, has_older_version: bool) -> None:
    """A check that the new function is repeatable is allowed, as long as it is not the only one."""
    if target[:1].isupper():
        return  # Comparing two instances of a class tests its __eq__.
    if all(each.source.count(target) < 2 and not each.binds for each in script.statements):
        return  # No line calls it twice, and none stores a result.
    flow, found = _Flow(target), dict[Statement, bool]()
    for each in script.statements:
        flow.follow(each.node)
        if each in script.checks and (sides := flow.self_comparison(each.node)):
            found[each] = ast.dump(sides[0]) == ast.dump(sides[1]) and bool(flow.direct(sides[0]))
    proves_nothing = len(found) == len(script.checks)
    for check, is_deliberate in found.items():
        if proves_nothing or (has_older_version and not is_deliberate):
            fix = (
                f"Call the old one as `{target}{SUFFIX}`, as in `assert {target}(x) == "
                f"{target}{SUFFIX}(x)`. To check only that it is repeatable, put both calls in the "
                "assert, beside other checks."
                if has_older_version
                else "Add a check that gives the right value."
            )
            raise BrokenCheck(
                f"The check on line {check.line} compares the new `{target}` only with itself, so "
                f"any code would pass it. {fix}"
            )


class _Call(NamedTuple):
    node: ast.Call
    arguments: tuple[object, ...]
    """The names and constants in its arguments. Loop variables are all alike, whatever the name."""


class _Flow:
    """Follows the results of calls to the target from name to name, down the cell."""

    def __init__(self, target: str) -> None:
        self._aliases, self._results = {target}, dict[str | None, list[_Call]]()
        self._loop_variables: set[str] = set()

    def follow(self, statement: ast.AST) -> None:
        loops = [n for n in nodes_in(statement) if isinstance(n, ast.For | ast.comprehension)]
        for loop in loops:
            self._loop_variables |= _names(loop.target)
        for node in nodes_in(statement):
            match node:
                case ast.Assign(value=ast.Name(id=name)) if name in self._aliases:
                    self._aliases |= _names(node.targets[0])
                case ast.Assign():
                    self._assign(node.targets[0], node.value)
                case ast.For() | ast.comprehension():
                    self._assign(node.target, node.iter)
                case ast.Call(func=ast.Attribute(attr="append", value=owner), args=[item]):
                    self._assign(owner, item)
                case ast.Expr(value=ast.Call(func=ast.Name(id=name))) if not (
                    name in self._aliases or hasattr(builtins, name) or _COMPARES.fullmatch(name)
                ):
                    self._results.clear()  # It may change what the target returns next.

    def self_comparison(self, check: ast.AST) -> tuple[ast.expr, ast.expr] | None:
        for left, right in _compared(check):
            if self.direct(left) and self.direct(right):
                if _without_names(left, self._aliases) == _without_names(right, self._aliases):
                    return left, right
            elif not isinstance(left, ast.BinOp) and not isinstance(right, ast.BinOp):
                pairs = [(a, b) for a in self._calls(left) for b in self._calls(right)]
                if all(a.node is not b.node for a, b in pairs) and any(
                    a.arguments and a.arguments == b.arguments for a, b in pairs
                ):
                    return left, right
        return None

    def direct(self, node: ast.AST) -> list[_Call]:
        """The outermost calls to the target in an expression."""
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in self._aliases:
            parts = [p for a in (*node.args, *node.keywords) for p in self._parts(a)]
            return [_Call(node, tuple(parts))]
        return [call for child in ast.iter_child_nodes(node) for call in self.direct(child)]

    def _calls(self, node: ast.AST) -> list[_Call]:
        stored = (call for name in _names(node) for call in self._results.get(name, ()))
        return self.direct(node) or list(stored)

    def _parts(self, argument: ast.AST) -> Iterator[object]:
        for node in ast.walk(argument):
            if isinstance(node, ast.Constant):
                yield node.value
            elif isinstance(node, ast.operator | ast.unaryop):
                yield type(node)
            elif isinstance(node, ast.Name) and node.id not in ("list", "copy", "deepcopy"):
                yield None if node.id in self._loop_variables else node.id

    def _assign(self, place: ast.expr, value: ast.expr) -> None:
        values = getattr(value, "args" if called_name(value) == "zip" else "elts", ())
        if isinstance(place, ast.Tuple) and len(values) == len(place.elts):
            for pair in zip(place.elts, values, strict=True):
                self._assign(*pair)
        else:
            names: Collection[str | None] = (
                [root_name(place)] if root_name(place) else _names(place)
            )
            self._results |= dict.fromkeys(names, self._calls(value))


def _compared(check: ast.AST) -> Iterator[tuple[ast.expr, ast.expr]]:
    """Each pair of expressions that the check requires to be equal, or nearly so."""
    for node in nodes_in(check):
        match node:
            case (
                ast.Compare(left=left, ops=[ast.Eq(), *_], comparators=[right, *_])
                | ast.If(test=ast.Compare(left=left, ops=[ast.NotEq()], comparators=[right]))
                | ast.Call(func=ast.Attribute(attr="equals", value=left), args=[right])
                | ast.Assert(test=ast.Call(args=[left, right, *_]))
            ):
                yield left, right
            case ast.Call(args=[left, right, *_]) if _COMPARES.fullmatch(called_name(node)):
                yield left, right
            case ast.Call(args=[ast.BinOp(op=ast.Sub()) as gap]) if called_name(node) == "abs":
                yield gap.left, gap.right


def _names(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def _without_names(node: ast.expr, names: set[str]) -> str:
    return re.sub(rf"\b({'|'.join(names)})\(", "(", ast.unparse(node))
