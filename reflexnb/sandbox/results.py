"""Runs code as a notebook cell, and finds its result.

The result is the last expression, else the variable `answer`, else a figure or a chart that the
code drew, else what it printed.
"""

import ast
import contextlib
import io
import re
import sys
from typing import Any, TextIO

from reflexnb.sandbox import databases, drawings, figures
from reflexnb.sandbox.copying import is_code
from reflexnb.sandbox.jobs import RESULT, Job
from reflexnb.sandbox.showing import shorten

_SHOW = "__show__"
_LONGEST_TEXT, _MOST_PRINTED = 3000, 1_000_000


def execute(job: Job, namespace: dict[str, Any]) -> dict[str, Any]:
    """Run the job's code, and put its result under RESULT. Returns fields of `Facts`."""
    open_before, printed = figures.open_figures(), _Tee(sys.stdout)
    earlier_answer = namespace.get(RESULT)  # An input may have that name.
    with contextlib.redirect_stdout(printed):
        last, shown = _run(job, namespace)
    answer = None if namespace.get(RESULT) is earlier_answer else namespace.get(RESULT)
    made = [namespace.get(name) for name in job.targets if name != RESULT]
    first = [answer, last] if job.prefers_answer else [last, answer]
    candidates = [*first, *reversed(shown), *made]
    usable = (_fetched(each) for each in candidates if not drawings.is_drawing_tool(each))
    result = next((each for each in usable if each is not None), None)

    drawn = drawings.new_figures(open_before)
    if result is None and drawn:
        result = drawn[0] if len(drawn) == 1 else drawn
    elif result is None:
        charts = [each for each in namespace.values() if drawings.is_chart(each)]
        result = charts[-1] if charts else None
    if is_printed := result is None:
        result = printed.getvalue().strip() or None
    is_input = any(namespace.get(name) is result for name in job.inputs)
    namespace[RESULT] = result
    facts = {**_about(result, drawn), "is_printed": is_printed, "result_is_input": is_input}
    facts["is_empty"] |= any(hasattr(each, "shape") and _is_empty(each) for each in made)
    return facts


def about_targets(targets: dict[str, Any]) -> dict[str, Any]:
    """Fields of `Facts` for code that was asked to make these. Functions have no result to show."""
    texts = {
        name: drawings.describe(value) if drawings.is_chart(value) else as_text(value)
        for name, value in targets.items()
        if not is_code(value)
    }
    lines = [text if len(targets) == 1 else f"{name}: {text}" for name, text in texts.items()]
    drawn = [each for each in drawings.new_figures(()) if id(each) not in map(id, targets.values())]
    lines += map(drawings.describe, drawn)
    return {"result": shorten("\n".join(filter(None, lines)), _LONGEST_TEXT)}


def as_text(value: Any) -> str:
    """A value as a person or a model would read it, with NumPy's scalars as plain numbers."""
    if value is None or isinstance(value, str):
        return shorten(value or "", _LONGEST_TEXT)
    if type(value).__module__.partition(".")[0] == "pandas" and hasattr(value, "iloc"):
        # A long table shows only its ends. A local model takes a minute to read 1,000 tokens.
        rows = "display.max_rows", 24, "display.min_rows", 4
        columns = "display.width", 200, "display.max_columns", 12, "display.max_colwidth", 30
        with sys.modules["pandas"].option_context(*rows, *columns):
            return shorten(repr(value), _LONGEST_TEXT)
    try:
        return shorten(repr(_plain(value)), _LONGEST_TEXT)
    except Exception:
        return f"a {type(value).__name__}"


def _run(job: Job, namespace: dict[str, Any]) -> tuple[object, list[object]]:
    """Returns the value of the last expression, and what the code tried to show."""
    tree, shown = ast.parse(job.code or "", job.filename), list[object]()
    namespace[_SHOW] = shown.append
    statements = _WithoutWindows().visit(tree).body
    last = statements.pop() if statements and isinstance(statements[-1], ast.Expr) else None
    exec(compile(ast.Module(statements, []), job.filename, "exec", optimize=0), namespace)
    value = None
    if isinstance(last, ast.Expr):
        value = eval(compile(ast.Expression(last.value), job.filename, "eval"), namespace)
    del namespace[_SHOW]
    return value, shown


def _about(result: object, drawn: list[Any]) -> dict[str, Any]:
    is_drawn = result is drawn or any(result is each for each in drawn)
    is_chart = drawings.is_chart(result) and not is_drawn
    descriptions = list(filter(None, map(drawings.describe, [*drawn, *[result] * is_chart])))
    text = "" if is_drawn or is_chart else as_text(result)
    return {
        "result": shorten("\n".join(filter(None, [text, *descriptions])), _LONGEST_TEXT),
        "sole_value": text and as_text(_sole_value(result)),
        "is_empty": not descriptions and (not text or _is_empty(result)),
        "has_figure": bool(descriptions),
    }


class _Tee(io.StringIO):
    def __init__(self, stream: TextIO) -> None:
        super().__init__()
        self._stream = stream

    def write(self, text: str) -> int:
        if self.tell() < _MOST_PRINTED:
            super().write(text)
        return self._stream.write(text)


class _WithoutWindows(ast.NodeTransformer):
    """`fig.show()` and `display(fig)` only note what they show, and `plt.close()` does nothing."""

    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        match node.value:
            case ast.Call(func=ast.Attribute(value=ast.Name(id="plt"), attr="close")):
                return ast.copy_location(ast.Pass(), node)
            case (
                ast.Call(func=ast.Attribute(value=shown, attr="show"))
                | ast.Call(func=ast.Name(id="display"), args=[shown])
            ):
                call = ast.Expr(ast.Call(ast.Name(_SHOW, ast.Load()), [shown], []))
                return ast.fix_missing_locations(ast.copy_location(call, node))
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.stmt:
        return node  # It may be bound and called in the notebook later.


def _fetched(value: Any) -> Any:
    """The rows of a query that has not been run yet. Other values are returned as they are."""
    match type(value).__name__:
        case "Cursor" if type(value).__module__ == "sqlite3":
            return value.fetchall() if value.description else None
        case "DuckDBPyRelation":
            return value.df()
        case "DuckDBPyConnection":
            has_rows = value.description and value.description[0][0] not in ("Count", "Success")
            return value.fetchall() if has_rows else None
        case "LazyFrame":
            return value.collect()
    return None if databases.kind_of(value) else value


def _plain(value: Any, depth: int = 3) -> Any:
    if type(value).__module__ == "numpy" and hasattr(value, "tolist") and value.size <= 200:
        return value if value.dtype.kind in "mM" else value.tolist()
    if depth and type(value) is dict and len(value) <= 200:
        return {_plain(key, 0): _plain(item, depth - 1) for key, item in value.items()}
    if depth and type(value) in (list, tuple, set) and len(value) <= 200:
        return type(value)(_plain(item, depth - 1) for item in value)
    return value


def _sole_value(value: Any) -> Any:
    """The one value in a table of one cell, or in the likes of `[(42,)]`."""
    if getattr(value, "shape", None) in ((1,), (1, 1)) and hasattr(value, "to_numpy"):
        return value.to_numpy().ravel()[0]
    value = _plain(value)
    while type(value) in (list, tuple) and len(value) == 1:
        value = value[0]
    return value


def _is_empty(value: Any) -> bool:
    if isinstance(shape := getattr(value, "shape", ()), tuple) and shape:
        is_small_pandas = hasattr(value, "isna") and value.size < 100_000
        return 0 in shape or (is_small_pandas and bool(value.isna().to_numpy().all()))
    if isinstance(value, str):
        return bool(re.fullmatch(r"\s*|[^\d\n]*\bnan\W*", value))  # As in "Mean: nan".
    if isinstance(value, list | tuple | dict | set):
        return not value
    return as_text(value) in ("nan", "<NA>", "NaT")
