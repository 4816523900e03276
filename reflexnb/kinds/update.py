"""A change to variables or databases of the person's, asked for with --update."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from reflexnb.actors import analysis, extraction
from reflexnb.actors.mending import Mending
from reflexnb.core.errors import TaskError
from reflexnb.core.protocols import Actor
from reflexnb.core.records import Reply
from reflexnb.core.secrets import Secrets
from reflexnb.core.state import RunState
from reflexnb.evaluators import crashes, measure
from reflexnb.evaluators.change import BY_EXPRESSION, NO_CHANGE, MakesAChange, SeesChanges
from reflexnb.journal import updates
from reflexnb.journal.lines import Stored
from reflexnb.kinds.parts import applying, earlier_update
from reflexnb.kinds.parts.actors import chosen_actor
from reflexnb.kinds.parts.database_commit import require_writable
from reflexnb.kinds.parts.evaluators import (
    Evaluators,
    code_evaluators,
    new_checker,
    result_evaluators,
)
from reflexnb.kinds.parts.kind import Delivery, Kind
from reflexnb.kinds.parts.looks import ask_for_code
from reflexnb.kinds.parts.plain_cell import solution_with_checks
from reflexnb.kinds.parts.session import Session
from reflexnb.kinds.python import PythonCode
from reflexnb.reading.older_versions import SUFFIX
from reflexnb.reading.request import TaskRequest
from reflexnb.reading.update import read_update
from reflexnb.sandbox import databases
from reflexnb.sandbox.changes.fingerprints import fingerprint
from reflexnb.sandbox.copying import is_code
from reflexnb.sandbox.suite import Suite


@dataclass(frozen=True)
class Update(PythonCode):
    request: TaskRequest
    measure: Suite | None

    has_goal = has_own_evaluator = True

    @classmethod
    def recognise(cls, request: TaskRequest, secrets: Secrets) -> Self | None:
        if not request.options.update:
            return None
        reading, measure = read_update(request, secrets)
        return cls(reading, request, measure)

    def on_rerun(self, reopened: Stored | None) -> Kind:
        return earlier_update.if_made(self.reading, self.request, reopened) or self

    def require_deliverable(self) -> None:
        for name, value in self._old.items():
            if databases.kind_of(value):
                require_writable(name, value)

    def actor(self, session: Session) -> Actor:
        if all(map(is_code, self._old.values())):
            return super().actor(session)
        usual = analysis.AnalysisActor(
            ask=ask_for_code(session),
            read_code=self._cell_in,
            wanted=self._wanted(),
            plans=session.options.actor == "cot",
        )
        mending = Mending(usual, self._mends(session), session.log)
        return chosen_actor(session, mending, self._cell_in, self._with_imports)

    def evaluators(self, session: Session) -> Evaluators:
        checker, options = new_checker(session, also_tries=self.measure), session.options
        has_checks = bool(self.reading.task.checks)
        if self.measure:
            own = {measure.SOURCE: measure.Measure(checker, self.measure, not has_checks)}
            usual = code_evaluators(session, own)
        elif has_checks:
            usual = code_evaluators(session)
        else:
            runs = {crashes.SOURCE: crashes.RunsWithoutError(checker)}
            usual = result_evaluators(session, runs, checker)
        (name, first), *others = usual.by_name.items()
        may_reuse_code = options.start_from is None and isinstance(options.actor, str | None)
        change = MakesAChange(first=first, runner=checker, may_reuse_code=may_reuse_code)
        later = {name: SeesChanges(each, checker) for name, each in others}
        return replace(usual, by_name={name: change, **later})

    def deliver(self, session: Session, evaluators: Evaluators, answer: str) -> Delivery:
        assert evaluators.checks
        facts, old = evaluators.checks.facts_of(answer), self._old
        before = dict(zip(old, facts.fingerprint_before.split(), strict=True))
        checked = dict(zip(old, facts.fingerprint.split(), strict=True))
        made, changes = super().deliver(session, evaluators, answer), {}
        for name in (name for name in old if checked[name] != before[name]):
            value, connection = made.variables[name], databases.kind_of(old[name]) and old[name]
            after = fingerprint(value)
            if connection and after != checked[name]:
                raise TaskError(
                    f"The checked copy of `{name}` could not be carried out of the sandbox, so the "
                    "database is as it was. If it holds a secret, pass --sandbox off."
                )
            changes[name] = applying.Change(
                value=value, before=before[name], after=after, connection=connection
            )
        after_all = before | {name: change.after for name, change in changes.items()}
        run = session.log.state.id
        updates.remember(earlier_update.record(self.reading, self.request, run, before, after_all))
        apply = partial(applying.apply, changes) if changes else None
        return replace(made, variables={}, apply=apply)

    def why_unsolved(self, state: RunState) -> str:
        verdicts = [trial.verdict for trial in state.trials if trial.verdict]
        idle = [each for each in verdicts if each.feedback.startswith(NO_CHANGE)]
        if idle and all(check.passed for each in idle for check in each.checks):
            held = " Your checks hold already." * bool(idle[0].checks)
            hint = f" {len(idle)} changed nothing, so there may be nothing to change.{held}"
            return super().why_unsolved(state) + hint
        return super().why_unsolved(state)

    def standalone_code(self, state: RunState) -> str:
        if any(map(databases.kind_of, self._old.values())):
            raise TaskError(
                "A change to a database cannot be exported, since its checks need the database as "
                "it was before. The code is run.answer."
            )
        return _with_assignment(state)

    @classmethod
    def plain_cell(cls, state: RunState, variables: Mapping[str, Any]) -> str:
        """A connection has no `NAME_before` outside the sandbox, so its checks are left out."""
        names, best = state.start.options.get("update"), state.best
        if not (names and best and best.verdict and (answer := state.answer)):
            return ""
        cell, code = solution_with_checks(state, variables), _with_assignment(state)
        if connections := [name for name in names if databases.kind_of(variables.get(name))]:
            kept = [x for x in code.split("\n") if x.removesuffix(".close()") not in connections]
            return "\n".join([*kept, *(f"{name}.commit()" for name in connections)])
        cell = cell.replace(answer, code, 1)
        for name in names:  # The code may change the old value in place.
            copied = f"{name}{SUFFIX} = copy.deepcopy({name})\n"
            cell = cell.replace(f"{name}{SUFFIX} = {name}\n", copied, 1)
        return "import copy\n" * (f"{SUFFIX} = copy." in cell) + cell

    @property
    def _old(self) -> dict[str, Any]:
        return {name: self.request.variables[name] for name in self.reading.task.targets}

    def _wanted(self) -> analysis.Wanted:
        is_database = any(map(databases.kind_of, self._old.values()))
        return analysis.A_DATABASE_CHANGE if is_database else analysis.A_CHANGE

    def _cell_in(self, reply: Reply) -> str:
        inputs = self.reading.visible.job.inputs
        code = extraction.extract_analysis(reply, inputs, must_be_code=True, prefers_prose=False)
        return self._with_imports(code or "")


def _with_assignment(state: RunState) -> str:
    """The code that passed. If its last expression was taken as the new value, that is assigned."""
    answer, verdict = state.answer or "", state.best and state.best.verdict
    for name in state.plan.task.targets:
        if verdict and verdict.comparison.startswith(BY_EXPRESSION.format(name)):
            last = ast.parse(answer).body[-1]
            above = answer.split("\n")[: last.lineno - 1]
            return "\n".join([*above, f"{name} = {ast.unparse(last)}"])
    return answer
