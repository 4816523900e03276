"""Of what parses as Python: whether it was meant as code, and whether it is left to be written."""

import ast
import re

from reflexnb.reading.doubts import is_comparison
from reflexnb.reading.source import DEFINITIONS
from reflexnb.sandbox.names import free_names

_TODO = re.compile(r"#\s*TODO", re.IGNORECASE)


def is_code(node: ast.stmt, source: str) -> bool:
    """A good deal of English parses: "Note: sorted", "pass", "Return (a, b)"."""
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
    """On one line and with no message, "if x < 0: raise ValueError" is a rule of the task."""
    if isinstance(inner, ast.Raise):
        return isinstance(inner.exc, ast.Call) or inner.lineno > block.lineno
    return is_comparison(inner) and any(isinstance(each, ast.Call) for each in ast.walk(inner))


def is_stub(node: ast.stmt, source: str) -> bool:
    return isinstance(node, DEFINITIONS) and _is_unwritten(node, bool(_TODO.search(source)))


def _is_unwritten(node: ast.stmt, has_todo: bool) -> bool:
    if isinstance(node, ast.ClassDef):
        return any(_is_unwritten(part, has_todo) for part in node.body)
    if not isinstance(node, DEFINITIONS) or node.name.startswith("test_"):
        return False
    return all(
        isinstance(part, ast.Pass)
        or (isinstance(part, ast.Expr) and isinstance(part.value, ast.Constant))
        or (isinstance(part, ast.Raise) and "NotImplementedError" in ast.unparse(part))
        or (has_todo and isinstance(part, ast.Return) and not free_names(part))
        for part in node.body
    )
