"""Runs a job's set-up lines and checks in this process. The caller provides any isolation.

They run once each, in order and in one namespace, as they would in a notebook cell. So the
solution's state lasts from one check to the next. Unlike in a cell, a failed check does not stop
the later ones, and what a check does to the person's data is undone.
"""

import ast
import builtins
import contextlib
import re
from collections.abc import Callable
from typing import Any

from reflexnb.sandbox import figures, guards, testcases
from reflexnb.sandbox.explain import explain
from reflexnb.sandbox.fresh_data import FreshData
from reflexnb.sandbox.instrument import ASSERTED, SEEN, Seen, compiled, step_filename
from reflexnb.sandbox.jobs import MEASURE, PASSED, Check, Job, Outcome
from reflexnb.sandbox.namespaces import functions_in, names_used, reachable
from reflexnb.sandbox.solution import Solution

_PATCHES = r"\.\w+ = |patch|setattr|reload"


def display(*values: object, **_: object) -> None:
    """Stands in for IPython's `display`, which is a built-in in a notebook."""
    for value in values:
        print(repr(value))


def measure_in(namespace: dict[str, Any]) -> dict[str, object]:
    """Fields of `Facts`, if the last step set the measure."""
    return {"measure": repr(namespace.pop(MEASURE))} if MEASURE in namespace else {}


def runner_for(job: Job, namespace: dict[str, Any], solution: Solution) -> "CheckRunner":
    return (CheckRunner if job.code is not None else DryRunner)(job, namespace, solution)


class CheckRunner:
    """Call `run` or `skip` once for each step, in order."""

    def __init__(self, job: Job, namespace: dict[str, Any], solution: Solution) -> None:
        self._job, self._namespace, self._solution = job, namespace, solution
        self._data = FreshData(namespace)
        self._failed_setup: dict[int, Outcome] = {}
        self._searches_asserts = guards.may_make_wildcards(job)
        self._searches_results = self._searches_asserts and guards.is_suspect(job)
        self._figures_of_checks: set[int] = set()

    def run(self, index: int) -> Outcome:
        check = self._job.checks[index]
        for needed in check.needs:
            if needed in self._failed_setup:
                return self.skip(index, self._failed_setup[needed])
        if check.uses_solution:  # Otherwise it would draw on top of the last check's figure.
            figures.close(self._figures_of_checks)
            self._figures_of_checks.clear()
        open_before = figures.open_figures()
        self._data.save(self._data_names(index, check))
        if self._searches_results:
            with guards.watching_results(self._job.filename) as wildcards:
                outcome = self._execute(index, check)
            if wildcards:
                outcome = Outcome(status="failed", detail=guards.WILDCARD)
        else:
            outcome = self._execute(index, check)
        self._data.restore()
        if check.kind != "setup":
            self._figures_of_checks |= figures.open_figures() - open_before
        if replaced := self._solution.originals.replaced(only_code=True):
            if re.search(_PATCHES, check.program):  # The person's own code may patch a library.
                self._solution.originals.accept_changes()
            else:
                outcome = Outcome(status="failed", detail=replaced)
        return outcome if outcome is PASSED else self.skip(index, outcome)

    def skip(self, index: int, outcome: Outcome) -> Outcome:
        """Record a step as failed, without running it."""
        if self._job.checks[index].kind == "setup":
            self._failed_setup[index] = outcome
        return outcome

    def _data_names(self, index: int, check: Check) -> set[str]:
        """The person's data that a step can reach, and must leave as it found it."""
        if check.kind == "setup" or index == len(self._job.checks) - 1:
            return set()
        names: set[str] = set()
        with contextlib.suppress(SyntaxError):  # Executing it will report that.
            names |= names_used(compiled(check, index, self._job.targets).code)
            if check.kind == "test":  # It reaches data through its fixtures too.
                for at in (n for n in check.needs if "fixture" in self._job.checks[n].source):
                    names |= names_used(compiled(self._job.checks[at], at, self._job.targets).code)
            if check.kind == "example":
                names |= names_used(compile(check.source, "", "exec"))
        # What the solution's own helpers keep, such as a log of calls, is part of its state.
        shared = (*self._job.inputs, *self._solution.given)
        helpers = [name for name in shared if functions_in(self._namespace.get(name))]
        lasting = reachable([*self._job.targets, *check.lasting, *helpers], self._namespace)
        return reachable(names, self._namespace) - lasting

    def _execute(self, index: int, check: Check) -> Outcome:
        namespace, seen, asserted = self._namespace, Seen(), set[bool]()
        namespace.update({SEEN: self._recorder(seen), ASSERTED: lambda: asserted.add(True)})
        try:
            code, must_assert, _ = compiled(check, index, self._job.targets)
            testcases.awaited(eval(code, namespace))
            if check.kind == "example":
                return testcases.run_example(check, step_filename(index), namespace)
            if check.kind == "test":
                name = getattr(ast.parse(check.source).body[0], "name", "")
                testcases.run_test(namespace[name], namespace)
            if must_assert and not asserted:
                return Outcome(status="failed", detail="no assertion ran, so nothing was checked")
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            return explain(error, self._job, index, seen)
        return PASSED

    def _recorder(self, seen: Seen) -> Callable[[Any, object], object]:
        # A check may use a wildcard of its own, such as `{"id": ANY}`.
        looks = self._searches_asserts and not guards.checks_use_wildcards(self._job)
        search = guards.WildcardSearch()

        def record(where: Any, value: object) -> object:
            seen.pop(where, None)  # The order of the dict is the order of evaluation.
            seen[where] = value
            if looks and search.finds(value):
                raise AssertionError(guards.WILDCARD)
            return value

        return record


class _ReachedTarget(BaseException):
    pass


class _BuiltinsWithoutTargets(dict[str, Any]):
    """Python looks here last, so this sees each use of a target that does not exist yet."""

    targets: tuple[str, ...] = ()
    reached = False

    def __missing__(self, name: str) -> Any:
        if name not in self.targets:
            raise KeyError(name)
        self.reached = True
        raise _ReachedTarget


class DryRunner(CheckRunner):
    """Runs the checks with no solution. One that fails before it uses a target is broken."""

    def __init__(self, job: Job, namespace: dict[str, Any], solution: Solution) -> None:
        super().__init__(job, namespace, solution)
        kept = {name: value for name, value in vars(builtins).items() if name not in job.targets}
        namespace["__builtins__"] = self._builtins = _BuiltinsWithoutTargets(kept)
        self._builtins.targets = job.targets
        self._unfinished: set[int] = set()

    def run(self, index: int) -> Outcome:
        check, targets = self._job.checks[index], self._job.targets
        looks_at_effects = self._unfinished and not check.uses_solution and check.kind != "setup"
        if looks_at_effects or self._unfinished.intersection(check.needs):
            self._unfinished.add(index)
            return PASSED
        self._builtins.reached = False
        outcome = super().run(index)
        if outcome is PASSED and not self._builtins.reached:
            return PASSED
        in_helper = any(f"name '{name}' is not defined" in outcome.detail for name in targets)
        uses_target = any(name in check.setup + check.source for name in targets)
        # It may be the solution's job to write that file, unless the file is what it is given.
        awaits_file = "FileNotFoundError" in outcome.detail and not uses_target
        if self._builtins.reached or in_helper or (awaits_file and not self._feeds_target(index)):
            self._unfinished.add(index)
            return PASSED
        return self.skip(index, Outcome(status="broken", detail=outcome.detail))

    def _feeds_target(self, index: int) -> bool:
        readers = (check for check in self._job.checks if index in check.needs)
        return any(name in check.source for check in readers for name in self._job.targets)


def has_nothing_to_try(job: Job) -> bool:
    """Whether a dry run is pointless, because every step begins by using a target."""
    if job.code is not None or job.given or job.compiler:
        return False
    try:
        steps = [compiled(check, index, job.targets) for index, check in enumerate(job.checks)]
    except SyntaxError:
        return False
    return all(step.first_name in job.targets for step in steps)
