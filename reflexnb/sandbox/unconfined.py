"""`--sandbox off`: the same checks in this process, with no isolation and no time limit."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from types import FunctionType
from typing import Any

from reflexnb.sandbox import databases
from reflexnb.sandbox.execution import (
    Variables,
    deep_copy,
    run_candidate,
    run_check,
    solution_module,
)
from reflexnb.sandbox.jobs import Job, Outcome, Report
from reflexnb.sandbox.output import Output, captured


def copies(variables: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Deep copies. What cannot be copied, such as a socket, is shared."""
    copied = {}
    for name in names:
        try:
            if databases.kind_of(variables[name]):
                rebuild, arguments = databases.snapshot(variables[name])
                copied[name] = rebuild(*arguments)
            else:
                copied[name] = deep_copy(variables[name])
        except Exception:
            copied[name] = variables[name]
    return copied


def run_here(job: Job, variables: Mapping[str, Any]) -> Report:
    outcomes, output = [], Output()
    scopes = [value.__globals__ for value in variables.values() if _is_notebook_function(value)]
    for check in job.checks:
        fresh = Variables(copies(variables, variables), copies(variables, job.inputs), scopes)
        with captured(output), _targets_lent(scopes, job.targets), solution_module({}) as own:
            namespace = run_candidate(job, fresh, own)
            if isinstance(namespace, Outcome):
                outcomes.append(namespace)
            else:
                outcomes.append(run_check(check, namespace, job))
    return Report(outcomes=tuple(outcomes), output=str(output))


def _is_notebook_function(value: object) -> bool:
    return isinstance(value, FunctionType) and value.__globals__.get("__spec__") is None


@contextlib.contextmanager
def _targets_lent(scopes: list[dict[str, Any]], targets: tuple[str, ...]) -> Iterator[None]:
    """Helpers must call the candidate, and afterwards an older target must be as it was."""
    older = [{name: scope.pop(name) for name in targets if name in scope} for scope in scopes]
    try:
        yield
    finally:
        for scope in scopes:
            for name in targets:
                scope.pop(name, None)
        for scope, values in zip(scopes, older, strict=True):
            scope.update(values)
