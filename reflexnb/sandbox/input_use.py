"""Finds code that ignores the person's data, by leaving it unused or by making up its own."""

import ast
import os
import re
from collections.abc import Collection

from reflexnb.sandbox.names import bound_names, free_names, parse


def made_up(
    code: str,
    tables: Collection[str],
    inputs: Collection[str],
    files: Collection[str],
    targets: Collection[str],
) -> str | None:
    """The first of `tables` that the code assigns from no input or file, and then relies on."""
    derived, own = set(inputs), set[str]()
    body = _body(code)
    for place, statement in enumerate(body):
        if _uses_variable(statement, derived) or _uses_file(statement, files):
            derived |= bound_names(statement) | (free_names(statement) & own)  # `parts.append(…)`
        elif isinstance(statement, ast.Assign | ast.AnnAssign | ast.With):
            for name in sorted(bound_names(statement) & set(tables)):
                if name in targets or any(_uses_variable(x, [name]) for x in body[place + 1 :]):
                    return name
            own |= bound_names(statement)
    return None


def builds_a_table(code: str) -> bool:
    return bool(re.search(r"\b(?:DataFrame|Series|read_\w+|load_dataset)\(", code))


def unused(code: str, inputs: Collection[str], files: Collection[str]) -> list[str]:
    """`inputs` are names, paths such as `data.train`, and files or patterns of files."""
    tree = parse(code) or ast.Module([], [])

    def is_used(name: str) -> bool:
        if name in files or "*" in name:
            return _uses_file(tree, [name.partition("*")[0], *files] if "*" in name else [name])
        return _uses_variable(tree, re.findall(r"\w+", name)[:1])

    return [name for name in inputs if not is_used(name)]


def _body(code: str) -> list[ast.stmt]:
    return tree.body if (tree := parse(code)) else []


def _uses_variable(node: ast.AST, names: Collection[str]) -> bool:
    """DuckDB finds a table by its variable's name, as in `select * from df`."""
    in_sql = re.findall(r"\b(?:from|join)\s+(\w+)\b(?!\.)", _strings(node), re.IGNORECASE)
    return bool({*free_names(node), *in_sql} & set(names))


def _uses_file(node: ast.AST, paths: Collection[str]) -> bool:
    return any(os.path.basename(path.rstrip("/")) in _strings(node) for path in paths)


def _strings(node: ast.AST) -> str:
    constants = (each.value for each in ast.walk(node) if isinstance(each, ast.Constant))
    return "\n".join(each for each in constants if isinstance(each, str))
