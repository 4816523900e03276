"""Gathers the checks that a solution passed: visible, hidden, and written during the run."""

import ast
import re
import warnings
from collections.abc import Mapping
from typing import Any

from reflexnb.core.records import Task
from reflexnb.core.state import RunState
from reflexnb.evaluators.tester import as_check
from reflexnb.reading.layout import split_cell
from reflexnb.reading.script import Script
from reflexnb.reading.source import DEFINITIONS, IMPORTS, Statement, statements_in
from reflexnb.reading.task import Reading, read_cell
from reflexnb.sandbox.jobs import RESULT

_FRACTION = re.compile(r"-?\d+\.\d+(e[-+]\d+)?")
_ONE_VALUE = re.compile(r"[^\[({\n][^\n]{0,200}")


def passed_checks(
    reading: Reading,
    state: RunState,
    variables: Mapping[str, Any],
    given: list[Statement],
    solution: list[Statement],
) -> Script:
    """With their set-up, apart from `given`. There is always one, since pytest fails with none."""
    start, task, best = state.start, reading.task, state.best
    assert best
    assert best.verdict
    statements, checks = list[Statement](), list[Statement]()
    if (task.checks or reading.hidden.labels) and not start.repair:
        known = {name: value for name, value in variables.items() if name not in task.targets}
        script = read_cell(split_cell(start.text, start.checks, targets=task.targets), known).script
        shared = {ast.dump(each.node) for each in given}
        statements = [each for each in script.statements if ast.dump(each.node) not in shared]
        checks = [each for each in script.checks if not _is_unused_example(each, state.plan.task)]
        statements = [x for x in statements if x in checks or x not in script.checks]
    passed = {check.check for check in best.verdict.checks if check.passed}
    written = [test.source for test in state.tests or () if test.source in passed]
    added = [as_check(each, "python", reading.visible.variables).program for each in written]
    added += _expected_result(state)
    if not (checks or added):
        added = [_runs_at_all(reading, solution)]
        if not start.repair:
            said = f"This run was judged by {state.plan.judge}, which the file cannot hold."
            warnings.warn(f"{said} Its one test shows only that the code runs.", stacklevel=4)
    for source in added:
        lines = statements_in(source)
        statements += lines
        checks += [each for each in lines if _can_fail(each)] or lines[-1:]
    return Script(statements, checks)


def _is_unused_example(check: Statement, task: Task) -> bool:
    """A benchmark's prompt can hold examples that are wrong, and so were not used as checks."""
    call = check.source.removeprefix("assert ").partition("\n")[0]
    return f">>> {call}" in task.text and not any(call in label for label in task.checks)


def _can_fail(statement: Statement) -> bool:
    is_import = isinstance(statement.node, IMPORTS)
    return not is_import and bool(re.search(r"\bassert|\braise", statement.source))


def _expected_result(state: RunState) -> list[str]:
    """Only reflexnb can compare as --expect does, so the test holds the result that matched."""
    best = state.best
    result = best.trajectory.result if best and best.trajectory else ""
    if not state.start.options.get("expect"):
        return []
    if _FRACTION.fullmatch(result):
        return [f"assert float({RESULT}) == pytest.approx({result})"]
    if _ONE_VALUE.fullmatch(result):
        return [f"assert {result!r} in (str({RESULT}), repr({RESULT}))"]
    return []


def _runs_at_all(reading: Reading, solution: list[Statement]) -> str:
    functions = {x for each in solution if isinstance(each.node, DEFINITIONS) for x in each.binds}
    made = [
        f"callable({name})" if name in functions else f"{name!r} in globals()"
        for name in reading.visible.job.targets
    ]
    return f"assert {' and '.join(made)}" if made else "pass  # Importing this file ran the code."
