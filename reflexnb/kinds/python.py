"""Python code: a function, class or value that is bound in the notebook once it passes."""

import ast
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Self

from reflexnb.actors import extraction
from reflexnb.actors.analysis import VARIABLES, AnalysisActor
from reflexnb.actors.code import ASKS_FOR_CODE, CodeActor, asks_for_values
from reflexnb.actors.mending import (
    Mend,
    Mending,
    add_imports,
    drop_builtin_imports,
    rename_definition,
    restore_stray_spaces,
    use_loaded_table,
)
from reflexnb.actors.renamed import use_new_names
from reflexnb.core.errors import TaskError
from reflexnb.core.protocols import Actor
from reflexnb.core.records import Reply
from reflexnb.core.secrets import Secrets
from reflexnb.core.state import RunState
from reflexnb.evaluators.checks import PassedValues
from reflexnb.kinds.parts.actors import chosen_actor
from reflexnb.kinds.parts.binding import bind
from reflexnb.kinds.parts.evaluators import Evaluators, code_evaluators
from reflexnb.kinds.parts.kind import Delivery, Kind
from reflexnb.kinds.parts.looks import ask_for_code
from reflexnb.kinds.parts.plain_cell import solution_with_checks
from reflexnb.kinds.parts.session import Session
from reflexnb.reading.imports import with_usual_imports
from reflexnb.reading.request import TaskRequest
from reflexnb.reading.task import read_request, seems_to_have_checks
from reflexnb.sandbox.names import bound_names, parse


class PythonCode(Kind):
    binds = reuses_code = True

    @classmethod
    def recognise(cls, request: TaskRequest, secrets: Secrets) -> Self | None:
        """A task is code if it has a name to make, or asks for a function or a class."""
        if request.options.expect and not seems_to_have_checks(request):
            return None
        reading = read_request(request, secrets, request.options.target)
        if reading.task.targets:
            return cls(with_usual_imports(reading, request) if reading.found.data else reading)
        if not (asked := ASKS_FOR_CODE.search(request.text)):
            if reading.has_hidden_lines:  # As a question, all of its text would go to the model.
                raise TaskError(
                    "A line is marked hidden, but it is not a check, and a question is sent whole. "
                    "Remove the line, or begin it with `assert`."
                )
            return None
        noun = asked[2].lower()
        name = "Solution" if noun == "class" else "solution"
        reading = read_request(request, secrets, (name,))
        note = f"The task names no {noun}, so it is `{name}`. --target gives another name."
        return cls(replace(reading, notes=(*reading.notes, note)))

    def actor(self, session: Session) -> Actor:
        ask, plans = ask_for_code(session), session.options.actor == "cot"
        usual: Actor = CodeActor(ask, self._code_in, plans)
        if self.reading.found.data and asks_for_values(self.reading.task):
            usual = AnalysisActor(ask=ask, read_code=self._code_in, wanted=VARIABLES, plans=plans)
        usual = Mending(usual, self._mends(session), session.log)
        return chosen_actor(session, usual, self._code_in, self._with_imports)

    def evaluators(self, session: Session) -> Evaluators:
        return code_evaluators(session)

    def deliver(self, session: Session, evaluators: Evaluators, answer: str) -> Delivery:
        passed = evaluators.checks.take_values() if evaluators.checks else PassedValues()
        return bind(replace(self.reading.visible.job, code=answer), self.reading.inputs, passed)

    @classmethod
    def plain_cell(cls, state: RunState, variables: Mapping[str, Any]) -> str:
        task = state.plan.task
        is_ours = task.targets and task.language == "python"
        return solution_with_checks(state, variables) if is_ours else ""

    def _mends(self, session: Session) -> list[Mend]:
        task, job = self.reading.task, self.reading.visible.job
        given = bound_names(parse(job.given) or ast.Module([], []))
        taken = {*job.inputs, *task.targets, *given, *self.reading.imports}
        mends: list[Mend] = []
        # Other models act on feedback that the table is loaded. These copy the line all the same.
        if session.models.remedies.copies_its_code and len(job.tables) == 1 and not job.files:
            mends.append(partial(use_loaded_table, table=job.tables[0], task_text=task.text))
        if not (job.finds_result or job.updates or asks_for_values(task)):
            mends.append(partial(rename_definition, targets=task.targets))
        elif columns := self._columns():  # A function may be meant for other tables.
            mends.append(partial(restore_stray_spaces, columns=columns))
        mends.append(partial(use_new_names, has_table=bool(job.tables)))
        return [*mends, drop_builtin_imports, partial(add_imports, taken=taken)]

    def _columns(self) -> set[str]:
        inputs = self.reading.inputs.values()
        tables = (each for each in inputs if type(each).__name__ == "DataFrame")
        return {name for table in tables for name in table.columns if isinstance(name, str)}

    def _code_in(self, reply: Reply) -> str:
        code = extraction.extract_code(reply, self.reading.task.targets, self.reading.stub)
        return self._with_imports(code)

    def _with_imports(self, code: str) -> str:
        return extraction.with_imports(code, self.reading.imports)
