"""Rewrites code that ran as a cell, so that as a plain script it leaves its result in `answer`.

It follows the rules of `sandbox/results.py`, with the help of what the code gave in the run.
"""

import ast

from reflexnb.sandbox.jobs import RESULT, Job
from reflexnb.sandbox.names import bound_names, called_name

_PRINTED = f"""\
with contextlib.redirect_stdout(io.StringIO()) as printed:
    pass
{RESULT} = printed.getvalue().strip()"""


def with_result(code: str, job: Job, result: str) -> str:
    body = [node for node in ast.parse(code).body if not _only_ends_a_figure(node)]
    last = body[-1].value if isinstance(body[-1], ast.Expr) else None
    sets_answer = any(RESULT in bound_names(node) for node in body)
    made = [name for name in job.targets if name != RESULT]
    if sets_answer and (job.prefers_answer or not last or called_name(last) == "print"):
        return _source(code, body)
    if result.startswith("[Matplotlib figure"):
        return f"{_source(code, body)}\n\nimport matplotlib.pyplot as plt\n{RESULT} = plt.gcf()"
    if last and called_name(last) != "print":
        return f"{_source(code, body[:-1])}\n{RESULT} = {ast.unparse(_shown(last))}".lstrip("\n")
    if made or not any(called_name(node) == "print" for x in body for node in ast.walk(x)):
        [*_, name] = made[:1] or [name for node in body for name in bound_names(node)] or ["None"]
        return f"{_source(code, body)}\n{RESULT} = {name}"
    capturing = ast.parse(_PRINTED)
    assert isinstance(capturing.body[0], ast.With)
    capturing.body[0].body = body
    return ast.unparse(capturing)


def _only_ends_a_figure(node: ast.stmt) -> bool:
    return ast.unparse(node).startswith(("plt.show(", "plt.close("))


def _shown(expression: ast.expr) -> ast.expr:
    match expression:
        case (
            ast.Call(func=ast.Attribute(value=shown, attr="show"))
            | ast.Call(func=ast.Name(id="display"), args=[shown])
        ):
            return shown
    return expression


def _source(code: str, kept: list[ast.stmt]) -> str:
    """The code as it was written, if `kept` are its first statements and end with their line."""
    written = "\n".join(code.split("\n")[: kept[-1].end_lineno]) if kept else ""
    plain = ast.unparse(ast.Module(kept, []))
    return written if ast.unparse(ast.parse(written)) == plain else plain
