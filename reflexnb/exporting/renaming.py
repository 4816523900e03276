"""Renames globals, for code from separate namespaces that has to share one file."""

import ast
from collections.abc import Mapping

from reflexnb.reading.source import DEFINITIONS
from reflexnb.sandbox.names import parse_or_raise


def renamed(source: str, names: Mapping[str, str]) -> str:
    """If anything is renamed, comments are lost."""
    if not names:
        return source
    tree = parse_or_raise(source)
    _rename(tree, names)
    return ast.unparse(tree)


def _rename(node: ast.AST, names: Mapping[str, str], is_member: bool = False) -> None:
    """Parameters and a class's own members keep their names, since other code spells those."""
    match node:
        case ast.Name() if not (is_member and isinstance(node.ctx, ast.Store)):
            node.id = names.get(node.id, node.id)
        case ast.alias() if (bound := node.asname or node.name) in names:
            node.asname = names[bound]
        case ast.Global() | ast.Nonlocal():
            node.names = [names.get(name, name) for name in node.names]
    if isinstance(node, DEFINITIONS) and not is_member:
        node.name = names.get(node.name, node.name)
    inside = names
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
        parameters = {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
        inside = {old: new for old, new in names.items() if old not in parameters}
    in_class = isinstance(node, ast.ClassDef) or (is_member and not isinstance(node, DEFINITIONS))
    for child in ast.iter_child_nodes(node):
        _rename(child, names if isinstance(child, ast.arguments) else inside, in_class)
