"""Python code with a number to raise or lower. Every trial is used, and the best is bound."""

from dataclasses import dataclass, replace
from typing import Self

from reflexnb.core.secrets import Secrets
from reflexnb.evaluators import measure
from reflexnb.kinds.parts.evaluators import Evaluators, code_evaluators, new_checker
from reflexnb.kinds.parts.session import Session
from reflexnb.kinds.python import PythonCode
from reflexnb.reading.goal import read_goal
from reflexnb.reading.imports import with_usual_imports
from reflexnb.reading.request import TaskRequest
from reflexnb.sandbox.suite import Suite

_UNCHECKED = (
    "Only the measure judges these attempts, so a wrong one can win. Add an assert for anything "
    "that must stay true."
)


@dataclass(frozen=True)
class Goal(PythonCode):
    suite: Suite
    """Its last step evaluates the person's expression."""

    has_goal = True

    @classmethod
    def recognise(cls, request: TaskRequest, secrets: Secrets) -> Self | None:
        if not request.options.goal:
            return None
        reading, suite = read_goal(request, secrets)
        if request.options.minimize and not reading.task.checks:  # Doing nothing is fastest.
            reading = replace(reading, notes=(*reading.notes, _UNCHECKED))
        return cls(with_usual_imports(reading, request), suite)

    def evaluators(self, session: Session) -> Evaluators:
        checker = new_checker(session, also_tries=self.suite)
        is_first = not (self.reading.task.checks or session.options.write_tests)
        own = {measure.SOURCE: measure.Measure(checker, self.suite, is_first)}
        return code_evaluators(session, own)
