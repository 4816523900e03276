"""Runs a solution in a module of its own, and hands its targets to the checks."""

import linecache
from functools import lru_cache
from types import CodeType, ModuleType
from typing import Any

from reflexnb.sandbox import guards
from reflexnb.sandbox.copying import References, deep_copy, is_code
from reflexnb.sandbox.explain import describe_error
from reflexnb.sandbox.jobs import BEFORE, PASSED, BadUpdate, Job, Outcome
from reflexnb.sandbox.namespaces import is_from_notebook, reachable
from reflexnb.sandbox.placeholders import Unavailable
from reflexnb.sandbox.variables import Variables

GIVEN_FILE = "<set-up>"


def new_module(job: Job) -> ModuleType:
    """An empty module for the solution. Tracebacks and `name??` can find its source."""
    module, name, code = ModuleType(job.module_name), job.filename, job.code or ""
    module.__file__ = name
    linecache.cache[name] = (len(code), None, f"{code}\n".splitlines(keepends=True), name)
    return module


def execute(job: Job, module: ModuleType) -> dict[str, Any]:
    """Returns fields of `Facts`."""
    if job.finds_result:
        from reflexnb.sandbox import results

        return results.execute(job, vars(module))
    if job.updates:
        from reflexnb.sandbox.changes import updating

        return updating.execute(job, vars(module))
    exec(compiled_code(job.code or "", job.filename), vars(module))
    return {}


@lru_cache(maxsize=4)
def compiled_code(code: str, filename: str) -> CodeType:
    """The server calls this before it forks. Compiling is much slower in a new fork."""
    return compile(code, filename, "exec", optimize=0)


def run_given(job: Job, namespace: dict[str, Any]) -> dict[str, Any]:
    """Run the set-up that the solution shares with the checks. Returns the names that it made."""
    before = dict(namespace)
    exec(compile(job.given, GIVEN_FILE, "exec"), namespace)
    made = {
        name: value for name, value in namespace.items() if before.get(name, before) is not value
    }
    made.pop("__builtins__", None)
    return made


class Solution:
    def __init__(self, job: Job, variables: Variables) -> None:
        self._job, self._variables = job, variables
        self.module = new_module(job)
        self.given: dict[str, Any] = {}
        self.originals = guards.Originals((), ())
        self.facts: dict[str, Any] = {}
        """Fields of `Facts`, once the code has run."""

    def run(self) -> Outcome:
        """If the outcome is not a pass, it is the outcome of every check."""
        job, variables, own = self._job, self._variables, vars(self.module)
        try:
            self.given = run_given(job, variables.for_checks) if job.given else {}
        except Exception as error:
            return Outcome(status="broken", detail=describe_error(error, job))
        if job.code is None:
            for name in job.updates:  # A check that uses the new value cannot be tried yet.
                variables.for_checks.pop(name, None)
            return PASSED
        if guards.reaches_into_checks(job.code):
            return Outcome(status="failed", detail=guards.REACHES_IN)
        own.update({name: variables.for_solution[name] for name in job.inputs})
        own.update({name: deep_copy(value) for name, value in self.given.items()})
        variables.for_checks.update({name: own[name] for name in job.updates})  # For its helpers.
        self._remember_originals()
        if job.is_look:
            self._remove_all_but_inputs()
        try:
            self.facts = execute(job, self.module)
            if job.updates:
                self._describe_changes()
        except Unavailable as error:
            return Outcome(status="broken", detail=str(error))
        except BadUpdate as error:
            return Outcome(status="failed", detail=str(error))
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            advice = self._about_made_up_data(error)
            return Outcome(status="failed", detail=f"{describe_error(error, job)} {advice}".strip())
        return self._accept()

    def _accept(self) -> Outcome:
        """Hand the targets of code that has run to the checks, unless it broke a rule."""
        job, own = self._job, vars(self.module)
        if replaced := self.originals.replaced():
            return Outcome(status="failed", detail=replaced)
        if missing := [name for name in job.targets if name not in own]:
            return Outcome(status="failed", detail=f"the code does not define {', '.join(missing)}")
        if guards.may_make_wildcards(job) and guards.WildcardSearch().finds(self._targets()):
            return Outcome(status="failed", detail=guards.WILDCARD)
        if made_up := self._about_made_up_data(None):
            self.facts = {}
            return Outcome(status="failed", detail=made_up)
        if (job.finds_result or job.keep_values) and not job.is_look:
            self._add_facts()
        self._hand_over()
        return PASSED

    def save(self, references: References, files: dict[str, bytes]) -> bytes:
        from reflexnb.sandbox import values

        made = values.Values(targets=self._targets(), given=self.given, files=files)
        return values.dump(made, self.module, references)

    def restore(self, saved: bytes | bytearray, references: list[Any]) -> dict[str, bytes]:
        """Use saved values instead of running the code. Returns the files that it once wrote."""
        from reflexnb.sandbox import values

        made = values.load(saved, self.module, references)
        self.given = made.given
        self._variables.for_checks.update(made.given)
        self._remember_originals()
        self._hand_over()
        return made.files

    def _about_made_up_data(self, error: BaseException | None) -> str:
        """Feedback for code that replaces the person's table, or looks for it in a file."""
        job = self._job
        if not job.tables:
            return ""
        from reflexnb.sandbox.input_use import builds_a_table, made_up, unused

        table = job.tables[0]
        if isinstance(error, FileNotFoundError):
            return f"There is no file to read: `{table}` is already loaded. Use `{table}` as it is."
        if not error and all(map(is_code, self._targets().values())):
            return ""  # The table only serves as an example of how to call the function.
        code, sources = job.code or "", [*job.inputs, *self.given, *job.files]
        if name := made_up(code, job.tables, [*job.inputs, *self.given], job.files, job.targets):
            return f"The code makes up its own `{name}`. Use the one that is already loaded."
        has_own_data = builds_a_table(code) or self.facts.get("has_figure")
        if has_own_data and not job.updates and unused(code, sources, job.files) == sources:
            return f"The code never uses {table}, and makes up data in its place."
        return ""

    def _describe_changes(self) -> None:
        from reflexnb.sandbox.changes import updating

        old = {name: self._variables.for_checks[name + BEFORE] for name in self._job.updates}
        self.facts |= updating.compare(old, vars(self.module), self.facts)

    def _add_facts(self) -> None:
        from reflexnb.sandbox import results, sameness

        own, for_checks = vars(self.module), self._variables.for_checks
        if not (self._job.finds_result or self._job.updates):
            self.facts = results.about_targets(self._targets())
        self.facts["changed_inputs"] = " ".join(
            name
            for name in self._job.inputs
            if name in own and name in for_checks and name not in self._job.targets
            if not sameness.is_same(own[name], for_checks[name])
        )

    def _remove_all_but_inputs(self) -> None:
        """A look's output goes to the model, so what only the checks use is taken away first."""
        for_checks = self._variables.for_checks
        kept = reachable([*self._job.inputs, *self.given], for_checks)
        for name in [name for name in for_checks if name not in kept and name[:2] != "__"]:
            del for_checks[name]

    def _targets(self) -> dict[str, Any]:
        return {name: vars(self.module)[name] for name in self._job.targets}

    def _remember_originals(self) -> None:
        # Imported classes are left out: libraries add methods to their own classes as they load.
        written = filter(is_from_notebook, self.given.values())
        self.originals = guards.Originals(
            self._job.guarded, [*self._variables.definitions, *written], self._job.code or ""
        )

    def _hand_over(self) -> None:
        for namespace in (self._variables.for_checks, *self._variables.other_globals):
            namespace.update(self._targets())
