"""A solved run as ordinary Python, which the extension can insert with no kernel."""

import ast
from collections.abc import Mapping
from typing import Any

from reflexnb.core.state import RunState
from reflexnb.reading.layout import split_cell
from reflexnb.reading.older_versions import SUFFIX
from reflexnb.reading.script import is_test
from reflexnb.reading.source import Statement, literal
from reflexnb.reading.task import read_cell

_DOCTEST = """\
import doctest
_outcome = doctest.DebugRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(
    doctest.DocTestParser().get_doctest({!r}, globals(), "example", None, 0)
)"""


def solution_with_checks(state: RunState, variables: Mapping[str, Any]) -> str:
    """The set-up that the solution was given, the solution, and every check that it passed."""
    start, task, best = state.start, state.plan.task, state.best
    assert best
    assert best.trajectory
    assert best.verdict
    known = {name: value for name, value in variables.items() if name not in task.targets}
    script = read_cell(split_cell(start.text, start.checks, targets=task.targets), known).script
    given = [each for each in script.setup if each.want is None and each.source in task.text]
    disputed = {check.check for check in best.verdict.checks if check.disputed}
    written = [test.source for test in state.tests or () if test.source not in disputed]
    read = {name for each in script.statements for name in each.reads}
    read -= {name for each in script.statements for name in each.binds}
    older = [f"{name}{SUFFIX} = {name}" for name in task.targets if name + SUFFIX in read]
    parts = [
        [*older, *(each.source for each in given)],
        [best.trajectory.answer.strip("\n")],
        [_runnable(each) for each in script.statements if each not in given],
        ["# Tests written during the run", *written] if written else [],
    ]
    return "\n\n\n".join("\n".join(part) for part in parts if part)


def _runnable(statement: Statement) -> str:
    node = statement.node
    if statement.want:
        return runnable_example(statement)
    if not is_test(statement):
        return statement.source
    if isinstance(node, ast.FunctionDef) and not node.args.args and not node.decorator_list:
        return f"{statement.source}\n{node.name}()"
    return f"# This test runs only under pytest.\n{statement.source}"


def runnable_example(example: Statement) -> str:
    """The example as an assert if possible. One that prints or raises needs doctest."""
    wanted = literal(example.want or "")
    if wanted and isinstance(example.node, ast.Expr) and "print" not in example.reads:
        return ast.unparse(ast.Assert(ast.Compare(example.node.value, [ast.Eq()], [wanted]), None))
    return _DOCTEST.format(example.as_written)
