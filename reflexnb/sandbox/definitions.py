"""Tells code that only defines things from code that computes something when it is run.

Running definitions again gives the same functions, so they need not be carried out of the
sandbox. A computed value must be, since a second run could give another.
"""

import ast
from collections.abc import Collection, Iterator

from reflexnb.sandbox.names import called_name, parse

# Given the same arguments, each of these makes the same thing every time.
_REPEATABLE_CALLS = frozenset({
    "Counter", "Decimal", "Field", "Fraction", "Lock", "OrderedDict", "RLock", "TypeVar", "auto",
    "compile", "count", "defaultdict", "deque", "dict", "field", "float", "frozenset", "getLogger",
    "maketrans", "namedtuple", "object", "set", "setrecursionlimit",
})  # fmt: skip
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_LOOPS = (ast.For, ast.While, ast.comprehension, ast.Starred)


def only_defines(code: str, inputs: Collection[str]) -> bool:
    if not (tree := parse(code)):
        return True  # It will not run at all.
    own = {node.name for node in tree.body if isinstance(node, _DEFINITIONS)}
    for node in _executed(tree):
        if isinstance(node, _LOOPS) or (isinstance(node, ast.Name) and node.id in inputs):
            return False
        if isinstance(node, ast.Call) and called_name(node) not in _REPEATABLE_CALLS - own:
            return False
        for decorator in getattr(node, "decorator_list", ()):
            if any(isinstance(each, ast.Name) and each.id in own for each in ast.walk(decorator)):
                return False
    return True


def _executed(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes that are evaluated when the code is run, and not later when it is called."""
    yield node
    parts: list[ast.AST | None]
    match node:
        case ast.FunctionDef(args=args) | ast.AsyncFunctionDef(args=args) | ast.Lambda(args=args):
            parts = [*args.defaults, *args.kw_defaults]
        case ast.ClassDef():
            parts = [*node.body]
        case ast.If() if ast.unparse(node.test) == "__name__ == '__main__'":
            parts = [*node.orelse]
        case _:
            parts = [*ast.iter_child_nodes(node)]
    for part in filter(None, parts):
        yield from _executed(part)
