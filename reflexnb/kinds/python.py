"""Python code: a function, class or value that is bound in the notebook once it passes."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

from reflexnb.actors import extraction
from reflexnb.core.protocols import Actor
from reflexnb.core.records import Reply
from reflexnb.core.secrets import Secrets
from reflexnb.core.state import RunState
from reflexnb.kinds.parts.actors import code_actor
from reflexnb.kinds.parts.binding import bind
from reflexnb.kinds.parts.evaluators import Evaluators, code_evaluators
from reflexnb.kinds.parts.kind import Delivery, Kind
from reflexnb.kinds.parts.plain_cell import solution_with_checks
from reflexnb.kinds.parts.session import Session
from reflexnb.reading.request import TaskRequest
from reflexnb.reading.task import read_request, seems_to_have_checks

_UNNAMED_CODE = re.compile(
    r"\b(write|implement|create|define)\b[^.\n]{0,30}?\b(function|class)\b", re.I
)


class PythonCode(Kind):
    @classmethod
    def recognise(cls, request: TaskRequest, secrets: Secrets) -> Self | None:
        """A task is code if it has a name to make, or asks for a function or a class."""
        if request.options.expect and not seems_to_have_checks(request):
            return None
        reading = read_request(request, secrets, request.options.target)
        if reading.task.targets:
            return cls(reading)
        if not (asked := _UNNAMED_CODE.search(request.text)):
            return None
        noun = asked[2].lower()
        name = "Solution" if noun == "class" else "solution"
        reading = read_request(request, secrets, (name,))
        note = f"The task names no {noun}, so it is `{name}`. --target gives another name."
        return cls(replace(reading, notes=(*reading.notes, note)))

    def actor(self, session: Session) -> Actor:
        return code_actor(session, self._code_in, prepare_start=self._with_imports)

    def evaluators(self, session: Session) -> Evaluators:
        return code_evaluators(session)

    def deliver(self, session: Session, answer: str) -> Delivery:
        if session.options.no_bind:
            return Delivery()
        return Delivery(variables=bind(answer, self.reading, session.log.state.id))

    @classmethod
    def plain_cell(cls, state: RunState, variables: Mapping[str, Any]) -> str:
        task = state.plan.task
        is_ours = task.targets and task.language == "python"
        return solution_with_checks(state, variables) if is_ours else ""

    def _code_in(self, reply: Reply) -> str:
        code = extraction.extract_code(reply, self.reading.task.targets, self.reading.stub)
        return self._with_imports(code)

    def _with_imports(self, code: str) -> str:
        return extraction.with_imports(code, self.reading.imports)
