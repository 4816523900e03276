"""Which names a piece of Python binds, and which it reads from outside."""

import ast
import symtable
import warnings
from collections.abc import Iterator
from functools import lru_cache

DEEPEST = 100
"""The deepest syntax tree that is accepted. Walking a much deeper one would overflow the stack."""

_TOO_DEEP = f"it is nested more than {DEEPEST} deep; break it into steps"
_SCOPES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_BINDERS = (*_SCOPES, ast.NamedExpr)


def parse(source: str) -> ast.Module | None:
    try:
        return parse_or_raise(source)
    except SyntaxError:
        return None


def parse_or_raise(source: str) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Prose and regular expressions have odd escapes.
        try:
            tree = ast.parse(source)
        except ValueError as error:
            raise SyntaxError(str(error)) from None
        except (RecursionError, MemoryError):
            raise SyntaxError(_TOO_DEEP) from None
    if len(source) > DEEPEST and _is_too_deep(tree):
        raise SyntaxError(_TOO_DEEP)
    return tree


def _is_too_deep(tree: ast.Module) -> bool:
    level: list[ast.AST] = [*tree.body]
    for _ in range(DEEPEST):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
        if not level:
            return False
    return True


@lru_cache(maxsize=256)
def nodes_in(node: ast.AST) -> tuple[ast.AST, ...]:
    """A cached `ast.walk`. Use it only on trees that will not be changed."""
    return tuple(ast.walk(node))


def bound_names(node: ast.AST) -> set[str]:
    """The names that the code binds at its top level."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return {node.name}
        case ast.Name():
            return {node.id} if isinstance(node.ctx, ast.Store) else set()
        case ast.alias():
            return {node.asname or node.name.partition(".")[0]}
        case ast.AnnAssign(value=None):
            return set()
        case _ if isinstance(node, (*_SCOPES, ast.Assert)):
            return {each.target.id for each in nodes_in(node) if isinstance(each, ast.NamedExpr)}
    own = getattr(node, "name", None)  # `except … as name`, and captures in `match`
    names = {own} if isinstance(own, str) else set()
    return names.union(*map(bound_names, ast.iter_child_nodes(node)))


def free_names(node: ast.AST) -> set[str]:
    """The globals that are read, at any depth."""
    if isinstance(node, ast.Assert) and not any(isinstance(n, _BINDERS) for n in nodes_in(node)):
        return {each.id for each in nodes_in(node) if isinstance(each, ast.Name)}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            table = symtable.symtable(_plainly_scoped(node), "<names>", "exec")
    except (SyntaxError, RecursionError):
        return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
    updated = bound_names(node) if isinstance(node, ast.AugAssign) else set()
    return set(_globals_read(table)) | updated


def called_name(node: ast.AST) -> str:
    """`f` for `f(…)` or `a.f(…)`, and an empty string for any other node."""
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
    return ""


def dotted_names(node: ast.AST) -> set[str]:
    """Chains such as `pd.testing.assert_frame_equal`, and their beginnings."""
    chains = (ast.unparse(each) for each in nodes_in(node) if isinstance(each, ast.Attribute))
    return {chain for chain in chains if chain.replace(".", "_").isidentifier()}


class _PlainScopes(ast.NodeTransformer):
    """Makes comprehensions into generators, as Python 3.12 gives only those a symbol table."""

    def visit(self, node: ast.AST) -> ast.AST:
        match self.generic_visit(node):
            case ast.ListComp(elt=item, generators=loops) | ast.SetComp(elt=item, generators=loops):
                return ast.GeneratorExp(item, loops)
            case ast.DictComp(key=key, value=value, generators=loops):
                return ast.GeneratorExp(ast.Tuple([key, value], ast.Load()), loops)
            case ast.Await(value=value):  # A notebook allows it outside a function.
                return value
        return node


def _plainly_scoped(node: ast.AST) -> str:
    source = ast.unparse(node)
    if " for " in source or "await " in source:
        return ast.unparse(_PlainScopes().visit(ast.parse(source)))
    return source


def _globals_read(table: symtable.SymbolTable) -> Iterator[str]:
    for symbol in table.get_symbols():
        if symbol.is_referenced() and (symbol.is_global() or table.get_type() == "module"):
            yield symbol.get_name()
    for child in table.get_children():
        yield from _globals_read(child)
