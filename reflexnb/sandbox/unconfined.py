"""`--sandbox off`: runs the same checks in this process, with no isolation and no time limit."""

import builtins
import contextlib
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any

from reflexnb.sandbox import figures, testcases
from reflexnb.sandbox.copying import References, deep_copy, is_code, referenced
from reflexnb.sandbox.execution import display, measure_in, runner_for
from reflexnb.sandbox.facts import Facts
from reflexnb.sandbox.jobs import PASSED, Job, Report, SandboxError
from reflexnb.sandbox.namespaces import (
    functions_in,
    importable,
    is_from_notebook,
    is_notebook_function,
    reachable,
)
from reflexnb.sandbox.output import Output, captured
from reflexnb.sandbox.solution import GIVEN_FILE, Solution
from reflexnb.sandbox.variables import Variables


class Unconfined:
    """Takes the place of a Sandbox. Its `run` is given the variables themselves."""

    def __init__(self) -> None:
        self._values: dict[str | None, bytes | str] = {}
        self._references = _NotMadeByTheJob()

    @property
    def references(self) -> list[Any]:
        """The objects that saved values refer to by index."""
        return self._references.objects

    def run(self, job: Job, variables: Mapping[str, Any]) -> Report:
        open_before = figures.open_figures()
        try:
            return self._run(job, variables, open_before)
        finally:  # Jupyter would show the figures of every trial beneath the cell.
            figures.close(figures.open_figures() - open_before)

    def _run(self, job: Job, variables: Mapping[str, Any], open_before: set[int]) -> Report:
        output = Output()
        with captured(output), _as_in_a_notebook(), _namespace(variables, job) as namespace:
            copies = {name: deep_copy(variables[name]) for name in job.inputs}
            own = [value for value in variables.values() if is_from_notebook(value)]
            solution = Solution(job, Variables(namespace, copies, definitions=own))
            with importable(solution.module):
                if isinstance(saved := self._values.get(job.code), bytes):
                    solution.restore(saved, self.references)
                elif (outcome := solution.run()) is not PASSED:
                    outcomes = [outcome for check in job.checks if check.reported]
                    return Report(outcomes=tuple(outcomes), output=str(output))
                elif job.keep_values and saved is None:
                    self._save(job, solution)
                runner = runner_for(job, namespace, solution)
                ran = [(check, runner.run(index)) for index, check in enumerate(job.checks)]
                facts = Facts.read(solution.facts | measure_in(namespace))
                drawn = figures.drawn(but_for=open_before)
        outcomes = [outcome for check, outcome in ran if check.reported]
        return Report(
            outcomes=tuple(outcomes), output=str(output), figures=tuple(drawn), facts=facts
        )

    def saved_values(self, code: str) -> bytes | None:
        if isinstance(saved := self._values.get(code), str):
            raise SandboxError(saved)
        return saved

    def forget_values(self, code: str) -> None:
        self._values.pop(code, None)

    def close(self) -> None:
        self._values.clear()

    def _save(self, job: Job, solution: Solution) -> None:
        self._references.filenames = job.filename, GIVEN_FILE
        self._references.module = solution.module
        try:
            self._values[job.code] = solution.save(self._references, files={})
        except Exception as error:
            self._values[job.code] = str(error) or repr(error)


class _NotMadeByTheJob(References):
    """Contains every function and class that exists outside the job, so that none is copied."""

    filenames: tuple[str, ...] = ()
    module: ModuleType | None = None

    def __contains__(self, value: object) -> bool:
        if not is_code(value) or value is referenced:
            return False
        if isinstance(value, type):
            return value.__module__ != getattr(self.module, "__name__", "")
        return not any(
            each.__code__.co_filename in self.filenames or each.__globals__ is vars(self.module)
            for each in functions_in(value)
        )


@contextlib.contextmanager
def _as_in_a_notebook() -> Iterator[None]:
    try:
        with _temporarily(vars(builtins), {"display": display}):
            yield
    finally:
        testcases.close_event_loop()


@contextlib.contextmanager
def _namespace(variables: Mapping[str, Any], job: Job) -> Iterator[dict[str, Any]]:
    """The namespace for the checks, which holds copies of the variables and no older targets.

    If the checks call functions of the notebook's, those must see the same names as the checks.
    Then the notebook's own namespace is used, and is put back as it was afterwards.
    """
    helpers = [f for v in variables.values() for f in functions_in(v) if is_notebook_function(f)]
    with contextlib.ExitStack() as stack:
        if helpers:
            namespace = helpers[0].__globals__
        else:
            stack.enter_context(importable(main := ModuleType("__main__")))
            namespace = vars(main)
        used = {name: namespace[name] for name in reachable(variables, namespace)} | {**variables}
        copied = {id(value): value for name, value in used.items() if name not in job.targets}
        copied = {key: deep_copy(value) for key, value in copied.items()}
        copies = {name: copied[id(v)] for name, v in used.items() if name not in job.targets}
        stack.enter_context(_temporarily(namespace, copies))
        for name in job.targets:
            namespace.pop(name, None)
        yield namespace


@contextlib.contextmanager
def _temporarily(namespace: dict[str, Any], values: Mapping[str, Any]) -> Iterator[None]:
    """Add values to a namespace, and afterwards undo that and every other change to its names."""
    before = dict(namespace)
    namespace.update(values)
    try:
        yield
    finally:
        for name in namespace.keys() - before.keys():
            del namespace[name]
        namespace.update(before)
