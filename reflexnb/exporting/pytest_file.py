"""A solved run as one Python file: what it took from the notebook, the solution and the checks."""

import ast
import os
import pickle
import sys
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from reflexnb.core.errors import OptionError
from reflexnb.core.secrets import MASK, Secrets
from reflexnb.core.state import RunState
from reflexnb.exporting import support
from reflexnb.exporting.checks_as_tests import as_tests
from reflexnb.exporting.notebook_names import NotebookNames
from reflexnb.exporting.passed_checks import passed_checks
from reflexnb.exporting.renaming import renamed
from reflexnb.kinds.parts.kind import Kind
from reflexnb.kinds.registry import recognise
from reflexnb.reading.own_code import is_definition, is_local_module
from reflexnb.reading.request import TaskRequest
from reflexnb.reading.script import Script, is_test, names_changed
from reflexnb.reading.source import DEFINITIONS, IMPORTS, Statement, statements_in
from reflexnb.reading.task import Reading
from reflexnb.sandbox.jobs import BEFORE
from reflexnb.views import summary

NOT_EXPORTED = ("evaluator", "reflector", "prompts", "start_from")
"""A loaded run is exported without the objects that these options named."""

_INSTEAD = "Export the run as .html, .ipynb or .jsonl."


def require_python_solution(state: RunState) -> None:
    """The refusals that need only the journal."""
    task, best = state.plan.task, state.best
    if state.status != "solved" or not (best and best.trajectory):
        raise OptionError(f"This run is not solved, so it has no solution to export. {_INSTEAD}")
    if state.start.options.get("edit"):
        raise OptionError(f"This run's solution is already in the files that it edited. {_INSTEAD}")
    if task.language != "python" or not (task.is_code or best.trajectory.is_code):
        raise OptionError(f"This run's answer is not Python code. {_INSTEAD}")


def pytest_files(
    path: Path, state: RunState, request: TaskRequest, kind: Kind | None
) -> dict[Path, bytes]:
    """The file, and another beside it if there is data that cannot be written as code.

    `kind` is the task as the run read it. Without it, the request is read again.
    """
    variables, secrets = request.variables, Secrets(os.environ, request.variables)
    secrets.learn_from(request.as_typed)
    kind = kind or recognise(request, secrets).on_rerun(None)
    if kind.done_by:
        raise OptionError(
            "This update was made earlier, and its checks need the old value. Make that again, run "
            "the cell, and then export it."
        )
    reading, job = kind.reading, kind.reading.visible.job
    code = kind.standalone_code(state)
    try:
        given, solution = statements_in(job.given), statements_in(code)
    except SyntaxError as error:
        raise OptionError(f"The solution is not plain Python ({error.msg}). {_INSTEAD}") from None
    script = passed_checks(reading, state, variables, given, solution)
    notebook = NotebookNames(variables, job.targets, secrets)
    _add_inputs(notebook, reading, variables, [*given, *script.statements], solution)
    code = _apart_from_checks(code, solution, [*given, *script.statements], notebook, job.targets)
    tests, set_up = as_tests(script, {*notebook.values, *job.targets, *_bound(given)})

    data_path = path.with_name(f"{path.stem}_inputs.pickle")
    old = [f"{x}{BEFORE} = deepcopy({x})" for x in job.updates if x in notebook.data]
    fresh = _data_to_refresh(reading, script, notebook, [*given, *set_up], solution)
    sections = {
        "From the notebook": [*notebook.definitions, *old],
        "Set-up": [job.given],
        "The solution": [code],
        "The checks": [support.fresh_data(fresh), *tests],
    }
    body = [_section(title, blocks) for title, blocks in sections.items() if any(blocks)]
    body += _not_tests("\n".join(body), script)
    needs = [*reading.hidden.job.files, *job.files, *_local_modules(notebook)]
    data_name = data_path.name if notebook.pickles else ""
    text = support.assembled(
        _header(path, state, needs, data_name), notebook.imports, body, data_name
    )
    if (masked := secrets.mask(text)) != text or MASK in text or notebook.has_masked_data:
        warnings.warn(
            f"{path} has a mask in place of a secret, which its tests may need.", stacklevel=3
        )
    if "." in path.stem or path.stem in sys.stdlib_module_names:
        why = "has a second dot" if "." in path.stem else "is that of one of Python's own modules"
        warnings.warn(f"pytest cannot import {path}, as its name {why}. Rename it.", stacklevel=3)
    files = {data_path: pickle.dumps(notebook.pickles)} if notebook.pickles else {}
    return {**files, path: masked.encode(errors="replace")}


def _add_inputs(
    notebook: NotebookNames,
    reading: Reading,
    variables: Mapping[str, Any],
    checks: list[Statement],
    solution: list[Statement],
) -> None:
    """Only what is used. A test that was written during the run can use any variable."""
    job, used = reading.visible.job, {**reading.hidden.variables, **reading.visible.variables}
    at_once = _read(each for each in solution if not isinstance(each.node, DEFINITIONS))
    updated = [x for x in job.updates if x in at_once or not is_definition(used[x])]
    copied = {x + BEFORE for x in updated if not is_definition(used[x])}
    for_checks = _read_before_set(checks) - copied
    for_solution = _read_before_set(solution) & {*job.inputs}
    for name in sorted((for_checks | for_solution) - {*job.targets}) + updated:
        if name in used or name in variables:
            notebook.add(name, used[name] if name in used else variables[name])
        elif name in sys.stdlib_module_names or name == "pytest":
            notebook.imports.append(f"import {name}")


def _apart_from_checks(
    code: str,
    solution: list[Statement],
    checks: list[Statement],
    notebook: NotebookNames,
    targets: Iterable[str],
) -> str:
    """In the run, the solution had its own globals and its own copy of each input. Keep that so."""
    theirs = {*_read(checks), *_bound(checks), *notebook.used_by_definitions} - {*targets}
    imports = {ast.unparse(x.node) for x in checks if isinstance(x.node, IMPORTS)}
    imports |= {*notebook.imports}
    data = notebook.data | _bound(x for x in checks if isinstance(x.node, ast.Assign))
    own = _bound(each for each in solution if ast.unparse(each.node) not in imports)
    own |= data & {name for each in solution for name in names_changed(each)}
    names = {name: f"{name}_" for name in sorted(own & theirs)}
    inputs = _read_before_set(solution) & {*notebook.values, *_bound(checks)}
    copies = [f"{new} = deepcopy({old})" for old, new in names.items() if old in inputs & data]
    return "\n".join([*copies, renamed(code, names).strip("\n")])


def _data_to_refresh(
    reading: Reading,
    script: Script,
    notebook: NotebookNames,
    set_up: list[Statement],
    solution: list[Statement],
) -> list[str]:
    """The data of which each check got its own copy. What is meant to be changed is left out."""
    job = reading.visible.job
    if len(script.checks) < 2 or not _bound(x for x in solution if _is_def(x)) & {*job.targets}:
        return []
    assigned = [x for x in set_up if isinstance(x.node, ast.Assign) and not _is_constant(x.node)]
    data = {x for x in notebook.data if not isinstance(notebook.values[x], str | int | float)}
    lasting = {x for step in (*job.checks, *reading.hidden.job.checks) for x in step.lasting}
    lasting |= {name for each in script.setup if each not in set_up for name in names_changed(each)}
    lasting |= _read(solution) | _bound(script.checks)
    if _read(solution) & (notebook.values.keys() - notebook.data):  # A helper may keep a log.
        lasting |= notebook.used_by_definitions
    return sorted((data | _bound(assigned)) & _read(script.checks) - lasting)


def _header(path: Path, state: RunState, needs: list[str], data_name: str) -> str:
    lines = [f"Exported from reflexnb run {state.id}: {summary.outcome(state)}.", ""]
    lines += [*state.plan.task.text.strip().splitlines(), ""]
    lines.append(f"Judged in the run by: {state.plan.judge}.")
    lines.append(f"To test it: python -m pytest {path.name}")
    if needs:
        lines.append(
            f"Do that in the folder that has {', '.join(map(repr, dict.fromkeys(needs)))}."
        )
    if data_name:
        lines.append(f"Keep {data_name} beside this file.")
    return "\n".join(f"# {line}".rstrip() for line in lines)


def _section(title: str, blocks: list[str]) -> str:
    """Lines that stand alone are kept together, and anything longer is set apart."""
    text, last = f"# {title}", ""
    for block in filter(None, blocks):
        gap = "\n\n" if not last else "\n\n\n" if "\n" in block + last else "\n"
        text, last = text + gap + block, block
    return text


def _not_tests(source: str, script: Script) -> list[str]:
    """pytest would take a function such as `test_duplicate(nums)` for a test."""
    tests = _bound(filter(is_test, script.checks))
    names = _bound(each for each in statements_in(source) if _is_def(each)) - tests
    wrong = (x for x in sorted(names) if x.startswith(("test", "Test")))
    return [f"{name}.__test__ = False" for name in wrong if not name.startswith("test_check_")]


def _local_modules(notebook: NotebookNames) -> list[str]:
    names = [line.split()[1] for line in notebook.imports]
    return [name for name in names if is_local_module(sys.modules.get(name))]


def _is_def(statement: Statement) -> bool:
    return isinstance(statement.node, DEFINITIONS)


def _is_constant(assignment: ast.Assign) -> bool:
    return isinstance(assignment.value, ast.Constant | ast.Lambda)


def _read(statements: Iterable[Statement]) -> set[str]:
    return {name for each in statements for name in each.reads}


def _bound(statements: Iterable[Statement]) -> set[str]:
    return {name for each in statements for name in each.binds}


def _read_before_set(statements: list[Statement]) -> set[str]:
    """The names that come from outside. A function's body is read only once all lines have run."""
    outside, bound = _read(statements) - _bound(statements), set[str]()
    for each in statements:
        if isinstance(each.node, ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Expr):
            outside |= each.reads - bound
        elif not _is_def(each):
            outside |= each.reads - bound - each.binds
        bound |= each.binds
    return outside
