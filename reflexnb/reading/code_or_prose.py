"""Decides whether text that parses as Python is meant as code, and whether that code is a stub."""

import ast
import re
from collections.abc import Sequence

from reflexnb.reading.mistakes import is_comparison
from reflexnb.reading.script import own_parameters
from reflexnb.reading.source import DEFINITIONS
from reflexnb.sandbox.names import free_names

_TODO = re.compile(r"#\s*TODO", re.IGNORECASE)


def is_code(node: ast.stmt, source: str) -> bool:
    """False for English that happens to parse, such as "Note: sorted" or "Return (a, b)"."""
    match node:
        case ast.Expr(value=ast.Call() | ast.Await(value=ast.Call())):
            return not re.match(r"\w+ \(", source)
        case ast.AnnAssign(target=ast.Name(id=name)):
            return node.value is not None and not name.istitle()
        case ast.Expr() | ast.Return() | ast.Raise() | ast.Pass() | ast.Break() | ast.Continue():
            return False
        case ast.If() | ast.For() | ast.While():
            return "AssertionError" in source or any(
                is_code(inner, "") or _would_check(inner, node) for inner in node.body + node.orelse
            )
    return True


def _would_check(inner: ast.stmt, block: ast.stmt) -> bool:
    """Whether a block's line is a check. The one-line "if x < 0: raise ValueError" is prose."""
    if isinstance(inner, ast.Raise):
        return isinstance(inner.exc, ast.Call) or inner.lineno > block.lineno
    return is_comparison(inner) and any(isinstance(each, ast.Call) for each in ast.walk(inner))


def is_stub(node: ast.stmt, source: str, cell: Sequence[str] = ()) -> bool:
    """Whether it is a definition whose body is left to be written. `cell` is the cell's lines."""
    if not isinstance(node, DEFINITIONS) or not _is_unwritten(node, bool(_TODO.search(source))):
        return False
    if isinstance(node, ast.ClassDef) or not node.name.startswith("test_"):
        return True
    # `def test_later(): pass` is an empty test. `def test_duplicate(nums): ...` is a stub.
    mentions = [line.strip() for line in cell if re.search(rf"\b{node.name}\b", line)]
    is_used = sum(line != f"{node.name}()" for line in mentions) > 1
    has_result = node.returns is not None and ast.unparse(node.returns) != "None"
    is_alone = "\n".join(cell).strip() == source.strip()
    return (
        bool(own_parameters(node) and not node.decorator_list) or is_used or has_result or is_alone
    )


def _is_unwritten(node: ast.stmt, has_todo: bool) -> bool:
    if isinstance(node, ast.ClassDef):
        is_test_class = "Test" in ast.unparse(node).partition(":")[0]
        parts = (
            p for p in node.body if not (is_test_class and getattr(p, "name", "")[:5] == "test_")
        )
        return any(_is_unwritten(part, has_todo) for part in parts)
    if not isinstance(node, DEFINITIONS):
        return False
    return all(
        isinstance(part, ast.Pass)
        or (isinstance(part, ast.Expr) and isinstance(part.value, ast.Constant))
        or (isinstance(part, ast.Raise) and "NotImplementedError" in ast.unparse(part))
        or (has_todo and isinstance(part, ast.Return) and not free_names(part))
        for part in node.body
    )
