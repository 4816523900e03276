"""Runs code that updates variables, and reports what it has done to them."""

import ast
from collections.abc import Mapping
from typing import Any

from reflexnb.sandbox import databases
from reflexnb.sandbox.changes import catalog
from reflexnb.sandbox.changes.description import describe_change, row_count, size_of
from reflexnb.sandbox.changes.fingerprints import fingerprint
from reflexnb.sandbox.instrument import root_name
from reflexnb.sandbox.jobs import BadUpdate, Job
from reflexnb.sandbox.showing import shorten

_PREVIEWS = ("head", "tail", "sample", "describe", "isna", "isnull", "null_count")
_LONGEST_DESCRIPTION = 6000


def execute(job: Job, namespace: dict[str, Any]) -> dict[str, Any]:
    """Run the code, and leave the new values in `namespace`. Returns fields of `Facts`.

    A last expression of the old value's type is the new value, unless the code has changed the
    variable already. Then it is only a look at the result, as `df.head()` is.
    """
    given = {name: namespace[name] for name in job.updates}
    before = {name: fingerprint(value) for name, value in given.items()}
    connections = [name for name in given if databases.kind_of(given[name])]
    statements = _KeepOpen(connections).visit(ast.parse(job.code or "", job.filename)).body
    last = statements.pop().value if statements and isinstance(statements[-1], ast.Expr) else None
    exec(compile(ast.Module(statements, []), job.filename, "exec", optimize=0), namespace)
    shown = last and eval(compile(ast.Expression(last), job.filename, "eval"), namespace)

    for name, value in given.items():
        _require_value(name, namespace, value)
    for name in connections:
        given[name].commit()
    after = {name: fingerprint(namespace[name]) for name in given}
    alike = [name for name in given if type(shown) is type(given[name]) and shown is not None]
    meant = [name for name in alike if len(alike) == 1 or (last and root_name(last) == name)]
    facts = {"fingerprint_before": " ".join(before.values())}
    if last and meant and not _is_preview(last, statements):
        name = meant[0]
        if name not in connections and after[name] == before[name]:
            namespace[name], after[name] = shown, fingerprint(shown)
            facts["set_by_expression"] = name
    return facts | {"fingerprint": " ".join(after.values())}


def compare(
    old: Mapping[str, Any], new: Mapping[str, Any], facts: Mapping[str, Any]
) -> dict[str, Any]:
    """More fields of `Facts`. `facts` are those that `execute` returned."""
    digests = zip(
        old, facts["fingerprint_before"].split(), facts["fingerprint"].split(), strict=True
    )
    changed = [name for name, before, after in digests if before != after]
    for name in old:
        if databases.kind_of(old[name]):
            _require_main_database_only(name, old[name], new[name])
    parts = [
        _described(name, old[name], new[name]) if name in changed else f"{name}: no change"
        for name in old
    ]
    return {
        "changes": shorten("\n".join(parts), _LONGEST_DESCRIPTION),
        "emptied": ", ".join(each for n in changed for each in _emptied(n, old[n], new[n])),
    }


class _KeepOpen(ast.NodeTransformer):
    """Removes `con.close()`, with which a model often ends. The connection is still needed."""

    def __init__(self, connections: list[str]) -> None:
        self._closings = {f"{name}.close()" for name in connections}

    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        return ast.copy_location(ast.Pass(), node) if ast.unparse(node) in self._closings else node


def _is_preview(last: ast.expr, above: list[ast.stmt]) -> bool:
    """`df.head()` only looks. So does `df.head(3)`, unless it is all that the code does."""
    match last:
        case ast.Call(func=ast.Attribute(attr=method), args=args, keywords=keywords):
            does_more = any(not isinstance(each, ast.Import | ast.ImportFrom) for each in above)
            return method in _PREVIEWS and (does_more or not (args or keywords))
    return False


def _require_value(name: str, namespace: dict[str, Any], old: Any) -> None:
    if name not in namespace:
        raise BadUpdate(f"The code deletes `{name}`. Leave the new value in it.")
    if databases.kind_of(old) and namespace[name] is not old:
        raise BadUpdate(f"The code replaces `{name}`. Use the connection that is already open.")
    if namespace[name] is None and old is not None:
        raise BadUpdate(
            f"The code sets `{name}` to None. A call that works in place, such as one with "
            "inplace=True, returns None, so do not assign its result."
        )


def _require_main_database_only(name: str, old: Any, new: Any) -> None:
    before, after = catalog.other_tables(old), catalog.other_tables(new)
    for path in before | after:
        is_scratch = path not in before and path.startswith(catalog.quoted("temp"))
        if before.get(path) != after.get(path) and not is_scratch:
            raise BadUpdate(
                f"The code changes {path}. Only the main database of `{name}` can be updated, "
                "and not a temporary table or an attached database."
            )


def _described(name: str, old: Any, new: Any) -> str:
    try:
        return describe_change(name, old, new)
    except Exception as error:  # The person's own types can fail in any way when compared.
        return f"{name}: changed, but comparing the values raised {type(error).__name__}"


def _emptied(name: str, old: Any, new: Any) -> list[str]:
    if not databases.kind_of(old):
        return [f"`{name}`"] if size_of(old) and size_of(new) == 0 else []
    before = catalog.entries(old)
    return [
        f"the table {table.name}"
        for key, table in catalog.entries(new).items()
        if table.rows and key in before and not row_count(new, table) and row_count(old, table)
    ]
