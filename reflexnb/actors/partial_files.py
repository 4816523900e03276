"""Puts the definitions of a reply into a Python file, when the reply is not the whole file."""

import ast
import re
import textwrap
from collections.abc import Iterator

from reflexnb.core.patches import Misfit, split
from reflexnb.sandbox.names import bound_names, free_names, parse

ELISION = re.compile(
    r"^\s*(#|//|<!--|\.\.\.|…).*\b(rest of|unchanged|remains? the same|existing code|as before)",
    re.IGNORECASE | re.MULTILINE,
)
_ASKS_TO_REMOVE = re.compile(r"\b(remove|delete|drop|rename|inline|merge|move|replace)\b", re.I)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_IMPORTS = (ast.Import, ast.ImportFrom)

_Splice = tuple[int, int, list[str]]


def completed(old: str, reply: str, request: str) -> str:
    """The whole file. What the reply leaves out is kept, unless the request asks to remove it."""
    code = textwrap.dedent(reply)
    before, after = parse(old), parse(code)
    if not before or not before.body or not after:
        return reply
    missing = _names(before) - _names(after) - _imported(after)
    if _ASKS_TO_REMOVE.search(request) and not ELISION.search(code):
        named = set(re.findall(r"\w+", request))
        missing = {name for name in missing if not named.intersection(name.split("."))}
        if not missing and _names(before) - _names(after):
            return code
    if _is_whole_script(before, after, missing) and not ELISION.search(code):
        return code
    if not (missing or _lacks_the_rest(old, before, code, after)):
        return code
    if not _names(before):  # There are no definitions by which to place a part.
        return code
    lines = split(old)
    splices = list(_splices(before, after, split(code)))
    if not any(isinstance(each, _DEFINITIONS) for each in after.body) and not splices:
        raise Misfit("The reply held only some lines of the file. Send the whole file.")
    for start, end, new in sorted(splices, key=lambda splice: splice[:2])[::-1]:
        lines[start:end] = new
    return "".join(f"{line}\n" for line in lines)


def shared_names(old: str, reply: str) -> set[str]:
    """What both define, at any depth."""
    trees = parse(old), parse(textwrap.dedent(reply))
    first, second = (
        {node.name for node in ast.walk(tree) if isinstance(node, _DEFINITIONS)} if tree else set()
        for tree in trees
    )
    return first & second


def _has_script(tree: ast.Module) -> bool:
    """Whether it does more than import, define, and set constants."""
    others = (x for x in tree.body if not isinstance(x, _DEFINITIONS + _IMPORTS))
    return any(not isinstance(getattr(x, "value", None), ast.Constant) for x in others)


def _is_whole_script(before: ast.Module, after: ast.Module, missing: set[str]) -> bool:
    """A script that has been rewritten may well have lost some of its variables."""
    defined = {node.name for node in before.body if isinstance(node, _DEFINITIONS)}
    needed = (free_names(after) - bound_names(after)) & bound_names(before)
    lacks_code = defined & {name.partition(".")[0] for name in missing}
    return _has_script(before) and _has_script(after) and not (needed or lacks_code)


def _lacks_the_rest(old: str, before: ast.Module, code: str, after: ast.Module) -> bool:
    """Whether the reply lacks the file's heading, its script, or an import that it still needs."""

    def has_heading(text: str, tree: ast.Module) -> bool:
        return text.startswith("#") or bool(ast.get_docstring(tree))

    return bool(
        (free_names(after) - bound_names(after)) & _imported(before)
        or (has_heading(old, before) and not has_heading(code, after))
        or (_has_script(before) and not _has_script(after))
        or (ELISION.search(code) and not ELISION.search(old))
    )


def _splices(before: ast.Module, after: ast.Module, lines: list[str]) -> Iterator[_Splice]:
    known = {name: node for node in before.body for name in _defined(node)}
    imports = {ast.dump(node) for node in before.body if isinstance(node, _IMPORTS)}
    heading: list[ast.stmt] = [node for node in before.body if isinstance(node, _IMPORTS)]
    heading = heading or before.body[: bool(ast.get_docstring(before))]
    top = _span(heading[-1])[1] if heading else _span(before.body[0])[0]
    first_known = min((_span(node)[0] for node in known.values()), default=top)
    for node in after.body:
        source, name = _source(node, lines), next(iter(_defined(node)), "")
        if isinstance(node, _IMPORTS):
            yield from [(top, top, source)] if ast.dump(node) not in imports else []
        elif node is _main_block(after) and (main := _main_block(before)):
            yield *_span(main), source
        elif name in known:
            yield from _replacements(known[name], node, lines)
        elif method := _only_method(before, node):
            yield from _replacements(method, node, lines)
        elif name.isupper() or _is_used_by_definitions(name, after):
            yield first_known, first_known, [*source, "", ""]
        elif isinstance(node, _DEFINITIONS):
            end = max(_span(each)[1] for each in known.values())
            yield end, end, ["", "", *source]


def _replacements(old: ast.stmt, new: ast.stmt, lines: list[str]) -> Iterator[_Splice]:
    if isinstance(new, _DEFINITIONS) and all(map(_is_placeholder, new.body)):
        return
    if (
        isinstance(old, ast.ClassDef)
        and isinstance(new, ast.ClassDef)
        and _names(old) - _names(new)
    ):
        members, end = {n: node for node in old.body for n in _defined(node)}, _span(old)[1]
        for member in new.body:
            if (name := next(iter(_defined(member)), "")) in members:
                yield from _replacements(members[name], member, lines)
            elif name:
                yield end, end, ["", *_source(member, lines, old.body[0].col_offset)]
    else:
        yield *_span(old), _source(new, lines, old.col_offset)


def _is_used_by_definitions(name: str, tree: ast.Module) -> bool:
    definitions: list[ast.stmt] = [x for x in tree.body if isinstance(x, _DEFINITIONS)]
    return name in free_names(ast.Module(definitions, []))


def _main_block(tree: ast.Module) -> ast.stmt | None:
    tests = (node for node in tree.body if isinstance(node, ast.If))
    return next((node for node in tests if "__name__" in ast.unparse(node.test)), None)


def _is_placeholder(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _only_method(tree: ast.Module, function: ast.stmt) -> ast.stmt | None:
    classes = (node for node in tree.body if isinstance(node, ast.ClassDef))
    names = _defined(function) if isinstance(function, _DEFINITIONS) else set()
    found = [member for each in classes for member in each.body if _defined(member) & names]
    if len(found) > 1:
        raise Misfit(f"Several classes have `{names.pop()}`. Send it inside its class.")
    return found[0] if found else None


def _source(node: ast.stmt, lines: list[str], column: int = 0) -> list[str]:
    own = lines[slice(*_span(node))]
    if column == node.col_offset:
        return own
    return split(textwrap.indent(textwrap.dedent("\n".join(own)), " " * column))


def _span(node: ast.stmt) -> tuple[int, int]:
    first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
    return first - 1, node.end_lineno or first


def _defined(node: ast.stmt) -> set[str]:
    if isinstance(node, _DEFINITIONS):
        return {node.name}
    targets = getattr(node, "targets", []) if isinstance(node, ast.Assign) else []
    targets = [node.target] if isinstance(node, ast.AnnAssign) else targets
    return {target.id for target in targets if isinstance(target, ast.Name)}


def _names(tree: ast.Module | ast.ClassDef) -> set[str]:
    """What it defines. A class's members count too, as `Class.member`."""
    names = {name for node in tree.body for name in _defined(node)}
    classes = (node for node in tree.body if isinstance(node, ast.ClassDef))
    return names | {f"{each.name}.{name}" for each in classes for name in _names(each)}


def _imported(tree: ast.Module) -> set[str]:
    imports: list[ast.stmt] = [node for node in tree.body if isinstance(node, _IMPORTS)]
    return set(bound_names(ast.Module(imports, [])))
