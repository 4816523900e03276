"""Reads a task with `--update`, whose targets are inputs too."""

from collections.abc import Mapping
from dataclasses import replace
from types import ModuleType
from typing import Any

from reflexnb.core.errors import OptionError, did_you_mean
from reflexnb.core.records import Variable
from reflexnb.core.secrets import Secrets
from reflexnb.reading.describe import is_data
from reflexnb.reading.goal import read_goal
from reflexnb.reading.imports import with_usual_imports
from reflexnb.reading.inputs import as_variables, clipping_notes
from reflexnb.reading.limits import refuse_unusable
from reflexnb.reading.older_versions import SUFFIX, detached
from reflexnb.reading.request import TaskRequest
from reflexnb.reading.solution_inputs import descriptions
from reflexnb.reading.suggestions import NO_TABLE
from reflexnb.reading.task import Reading, read_request
from reflexnb.sandbox import databases
from reflexnb.sandbox.copying import is_code
from reflexnb.sandbox.namespaces import (
    functions_in,
    is_from_notebook,
    is_solution_module,
    names_used,
)
from reflexnb.sandbox.suite import Suite

_SECONDS = 30.0
_INSTEAD = {
    "edit": "It changes files. Use one cell for each.",
    "env": "A world keeps its own state. Remove one of them.",
    "no_bind": "To see a change without making it, call reflexnb.solve(…, update=…).",
    "target": "The updated names are the targets. Make other names in another cell.",
    "expect": "Write an assert on the new value.",
    "write_tests": "Write an assert on the new value, or let the judge read the change.",
}


def read_update(request: TaskRequest, secrets: Secrets) -> tuple[Reading, Suite | None]:
    """The task, and the suite that measures it if it has a goal."""
    _refuse_other_options(request)
    old = {name: _variable(name, request.variables) for name in request.options.update}
    refuse_unusable(old)
    told = descriptions(old, secrets, request.text)
    before = {name + SUFFIX: value for name, value in old.items()}
    request = replace(
        request,
        given={**request.given, "target": tuple(old)},
        variables={**request.variables, **before},
        made_before=(),
    )
    if request.options.goal:
        reading, measure = read_goal(request, secrets)
    else:
        reading, measure = read_request(request, secrets, tuple(old)), None

    own = {name: detached(v, name) if is_code(v) else v for name, v in old.items()}
    inputs = {**_used_by_functions(old), **reading.inputs, **own}
    # An object is copied into the sandbox once, under its first name. That must be the input's,
    # or a secret that was masked in it would go unnoticed, and the asterisks would be bound.
    for_checks = {name + SUFFIX: value for name, value in own.items()}

    def updating(suite: Suite) -> Suite:
        job = replace(
            suite.job,
            updates=tuple(old),
            inputs=tuple(inputs),
            tables=(*(name for name in old if is_data(old[name])), *suite.job.tables),
            timeout=max(suite.job.timeout, _SECONDS),
        )
        others = {k: v for k, v in suite.variables.items() if k not in inputs}
        return replace(suite, job=job, variables={**inputs, **others, **for_checks})

    task = replace(
        reading.task,
        inputs=(*as_variables(told), *reading.task.inputs),
        check_variables=tuple(
            _as_it_was(each.name) if each.name in before else each
            for each in reading.task.check_variables
        ),
    )
    reading = replace(
        reading,
        task=task,
        visible=updating(reading.visible),
        hidden=updating(reading.hidden),
        inputs=inputs,
        notes=(*(x for x in reading.notes if not x.startswith(NO_TABLE)), *clipping_notes(told)),
    )
    return with_usual_imports(reading, request), measure and updating(measure)


def _refuse_other_options(request: TaskRequest) -> None:
    for option, advice in _INSTEAD.items():
        if request.typed.get(option):
            raise OptionError(f"--{option.replace('_', '-')} does not go with --update. {advice}")
    if request.options.lang != "python":
        raise OptionError("--update changes a Python variable. Remove it, or remove --lang.")
    if request.repair:
        raise OptionError("--update does not go with `%reflexion fix`, which only offers a cell.")


def _variable(name: str, variables: Mapping[str, Any]) -> Any:
    if name not in variables:
        raise OptionError(
            f"--update: `{name}` is not defined.{did_you_mean(name, variables)} It takes a "
            "variable that exists. To make a new one, ask for it without --update."
        )
    if isinstance(value := variables[name], ModuleType):
        raise OptionError(
            f"--update: `{name}` is a module. To change its file, use --edit with the file's path."
        )
    if type(value).__name__ == "Cursor":
        raise OptionError(f"--update: `{name}` is a cursor. Name its connection instead.")
    if databases.kind_of(value) is None and type(value).__name__ in ("Engine", "Connection"):
        raise OptionError(
            f"--update: `{name}` is not a connection of sqlite3 or duckdb, the two that it serves."
        )
    return value


def _as_it_was(name: str) -> Variable:
    return Variable(name=name, description=f"{name.removesuffix(SUFFIX)} as it is before your code")


def _used_by_functions(old: Mapping[str, Any]) -> dict[str, Any]:
    """A new version of a function can use the globals that the old one does."""
    functions = [f for v in old.values() if is_code(v) for f in functions_in(v)]
    return {
        name: function.__globals__[name]
        for function in functions
        if is_from_notebook(function) or is_solution_module(function.__module__)
        for name in sorted(names_used(function.__code__) & function.__globals__.keys())
        if not isinstance(function.__globals__[name], ModuleType) and not name.startswith("__")
    }
