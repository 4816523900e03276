"""Mends names that a model remembers from an older version of a library than the installed one."""

import ast
import importlib.metadata
import re
from collections.abc import Iterator

from reflexnb.actors.mending import Mended, with_replaced
from reflexnb.sandbox.names import called_name, parse

_NUMPY_NAMES = {
    "Inf": "{numpy}.inf",
    "NaN": "{numpy}.nan",
    "float": "float",
    "float_": "{numpy}.float64",
    "int": "int",
    "product": "{numpy}.prod",
}
"""What to write in place of each name that NumPy 2 lacks."""
_FILLS = {"ffill": "ffill", "pad": "ffill", "bfill": "bfill", "backfill": "bfill"}


def use_new_names(code: str, tree: ast.Module, has_table: bool) -> Mended:
    """A method is taken for one of pandas only if the task has a table or the code names pandas."""
    uses_pandas = has_table or bool(re.search(r"\b(?:pd|pandas)\b", code))
    done: list[str] = []
    while found := next(_outdated(tree, uses_pandas), None):
        node, text, change = found
        code = with_replaced(code, node, text)
        if not (changed := parse(code)):  # Before Python 3.12, quotes can clash in an f-string.
            return None
        tree = changed
        done.append(change)
    if not done:
        return None
    return code, f"changed {' and '.join(dict.fromkeys(done))}, as the installed version requires"


def _outdated(tree: ast.Module, uses_pandas: bool) -> Iterator[tuple[ast.expr, str, str]]:
    """Each expression that would fail, the text to put in its place, and the change in words."""
    own = {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(value=ast.Name(id="np" | "numpy" as numpy), attr=old):
                if old in _NUMPY_NAMES and _version("numpy") >= (2,):
                    new = _NUMPY_NAMES[old].format(numpy=numpy)
                    yield node, new, f"`{numpy}.{old}` to `{new}`"
            case ast.Call() if (old := called_name(node)) not in own:
                if call := _new_call(node, old, uses_pandas):
                    yield node, *call


def _new_call(call: ast.Call, old: str, uses_pandas: bool) -> tuple[str, str] | None:
    given = {x.arg: x.value.value for x in call.keywords if isinstance(x.value, ast.Constant)}
    if old == "mean_squared_error" and given.get("squared") is False:
        if _version("scikit-learn") >= (1, 6):
            new = "root_mean_squared_error"
            return _rewritten(call, new, "squared"), f"`squared=False` to `{new}`"
    elif old == "OneHotEncoder" and "sparse" in given and _version("scikit-learn") >= (1, 4):
        call.keywords.append(ast.keyword("sparse_output", ast.Constant(given["sparse"])))
        return _rewritten(call, old, "sparse"), "`sparse` to `sparse_output`"
    elif uses_pandas and isinstance(call.func, ast.Attribute):
        if old == "iteritems" and not call.args and _version("pandas") >= (2,):
            return _rewritten(call, "items"), "`iteritems` to `items`"
        if old == "applymap" and _version("pandas") >= (3,):
            return _rewritten(call, "map"), "`applymap` to `map`"
        fill = _FILLS.get(str(given.get("method")))
        if old == "fillna" and fill and not call.args and _version("pandas") >= (3,):
            return _rewritten(call, fill, "method"), f"`fillna(method=…)` to `{fill}`"
    return None


def _rewritten(call: ast.Call, name: str, without: str = "") -> str:
    """The same call to a function of another name."""
    function: ast.expr = ast.Name(name)
    if isinstance(call.func, ast.Attribute):
        function = ast.Attribute(call.func.value, name)
    return ast.unparse(
        ast.Call(function, call.args, [x for x in call.keywords if x.arg != without])
    )


def _version(package: str) -> tuple[int, ...]:
    """Its major and minor version. Empty if it is not installed."""
    try:
        return tuple(map(int, re.findall(r"\d+", importlib.metadata.version(package))[:2]))
    except importlib.metadata.PackageNotFoundError:
        return ()
