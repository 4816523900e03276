"""A question about data, or a request for a figure. It is answered by code that runs."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from reflexnb.actors import analysis, extraction
from reflexnb.actors.answer import AnswerActor
from reflexnb.actors.mending import Mending, show_last_value
from reflexnb.core.protocols import Actor, Assignment, Evaluator
from reflexnb.core.records import Reply, Trajectory
from reflexnb.core.secrets import Secrets
from reflexnb.core.state import RunState
from reflexnb.evaluators import crashes, expected
from reflexnb.evaluators.checks import CheckEvaluator
from reflexnb.evaluators.computed import ComputedResult, ExpectedResult
from reflexnb.kinds.parts.actors import chosen_actor
from reflexnb.kinds.parts.cell_result import with_result
from reflexnb.kinds.parts.evaluators import Evaluators, has_sandbox, new_checker, result_evaluators
from reflexnb.kinds.parts.kind import Delivery
from reflexnb.kinds.parts.looks import ask_for_code
from reflexnb.kinds.parts.session import Session
from reflexnb.kinds.python import PythonCode
from reflexnb.reading import intent
from reflexnb.reading.analysis import read_analysis
from reflexnb.reading.imports import with_usual_imports
from reflexnb.reading.layout import split_cell
from reflexnb.reading.options import Options
from reflexnb.reading.request import TaskRequest
from reflexnb.reading.task import Reading, read_cell, read_request, seems_to_have_checks
from reflexnb.sandbox.jobs import RESULT
from reflexnb.sandbox.suite import Suite

_SECONDS = 30.0


@dataclass(frozen=True)
class Analysis(PythonCode):
    """The task is of kind "code" if only code will do, and "text" if prose may answer it too."""

    wants_figure: bool = False

    @classmethod
    def recognise(cls, request: TaskRequest, secrets: Secrets) -> Self | None:
        options, text = request.options, secrets.scrub(request.text).strip()
        is_forced = options.actor == "code"
        if not text or not _may_be_analysis(options):
            return None
        if not is_forced and (options.start_from is not None or intent.asks_for_sql(text)):
            return None
        reading = read_analysis(text, request, secrets)
        has_data = bool(reading.found.data)
        wants_figure = intent.asks_for_figure(text, has_data)
        must_be_code = is_forced or wants_figure or bool(reading.task.targets and reading.inputs)
        if not (must_be_code or (has_data and has_sandbox(options))):
            return None
        task = replace(reading.task, kind="code" if must_be_code else "text")
        reading = _as_a_cell(replace(reading, task=task), request, wants_figure)
        return cls(reading, wants_figure)

    def actor(self, session: Session) -> Actor:
        options, task = session.options, self.reading.task
        usual: Actor = analysis.AnalysisActor(
            ask=ask_for_code(session),
            read_code=self._cell_in,
            wanted=self._wanted(),
            wants_words=self._wants_words(),
            has_short_answer=bool(options.expect),
            plans=options.actor == "cot",
        )
        mends = self._mends(session)
        if self._wanted() is analysis.AN_ANSWER:
            mends.append(partial(show_last_value, inputs=self.reading.visible.job.inputs))
        usual = Mending(usual, mends, session.log)
        if not task.is_code:
            in_prose = AnswerActor(session.ask("actor"), bool(options.expect))
            usual = _UnlessNothingCanRun(usual, in_prose, session.checkers[0])
        return chosen_actor(session, usual, prepare_start=self._with_imports)

    def evaluators(self, session: Session) -> Evaluators:
        task, found = self.reading.task, self.reading.found
        checker = new_checker(session, is_optional=not task.is_code)
        options = session.options
        is_question = bool(options.expect) or intent.asks_for_answer(task.text)
        wants_change = not (task.is_code or is_question) and intent.asks_for_change(task.text)
        own: dict[str, Evaluator] = {
            crashes.SOURCE: ComputedResult(
                runner=checker,
                data=found.data,
                required=found.explicit,
                wants_figure=self.wants_figure,
                wants_change=wants_change,
                may_be_empty=bool(options.expect),
                may_show_copy=is_question or options.actor == "code",
            )
        }
        if answers := options.expect:
            own[expected.SOURCE] = ExpectedResult(expected.Expected(answers), checker)
        return result_evaluators(session, own, checker)

    def deliver(self, session: Session, evaluators: Evaluators, answer: str) -> Delivery:
        task, best = self.reading.task, session.log.state.best
        assert best
        assert best.trajectory
        assert evaluators.checks
        if not (task.is_code or best.trajectory.is_code):
            return Delivery(value=answer)
        made = super().deliver(session, evaluators, answer)
        is_printed = evaluators.checks.facts_of(answer).is_printed
        return replace(
            made,
            variables={name: made.variables[name] for name in task.targets},
            value=made.variables[RESULT],
            shows="print" if is_printed else "display",
        )

    def standalone_code(self, state: RunState) -> str:
        attempt = state.best and state.best.trajectory
        assert attempt
        return with_result(attempt.answer, self.reading.visible.job, attempt.result)

    @classmethod
    def plain_cell(cls, state: RunState, variables: Mapping[str, Any]) -> str:
        best = state.best
        is_ours = best and best.trajectory and best.trajectory.is_code
        return (state.answer or "") if is_ours else ""

    def _wanted(self) -> analysis.Wanted:
        if self.wants_figure:
            return analysis.A_FIGURE
        return analysis.VARIABLES if self.reading.task.targets else analysis.AN_ANSWER

    def _wants_words(self) -> bool:
        return not self.reading.task.is_code and intent.asks_for_words(self.reading.task.text)

    def _cell_in(self, reply: Reply) -> str | None:
        code = extraction.extract_analysis(
            reply,
            self.reading.visible.job.inputs,
            must_be_code=self.reading.task.is_code,
            prefers_prose=self._wants_words(),
        )
        return None if code is None else self._with_imports(code)


@dataclass(frozen=True)
class CheckedAnalysis(Analysis):
    """The same with checks, which see the result as `answer` and any figure as it was drawn."""

    @classmethod
    def recognise(cls, request: TaskRequest, secrets: Secrets) -> Self | None:
        options, source = request.options, f"{request.text}\n{request.checks}"
        reads_result = re.search(rf"\b{RESULT}\b", source)
        if not (reads_result or intent.asks_for_figure(request.text, has_data=True)):
            return None
        if options.target or options.write_tests or options.expect or not _may_be_analysis(options):
            return None
        if not seems_to_have_checks(request):
            return None
        variables = {k: v for k, v in request.variables.items() if k not in request.made_before}
        layout = split_cell(*secrets.scrub((request.text, request.checks)), request.first_line)
        cell = read_cell(layout, variables, request.made_before)
        stated = set(cell.stated_targets())
        if not cell.script.checks or stated - {RESULT} or cell.is_function(RESULT) or layout.stubs:
            return None
        reading = read_request(request, secrets, (RESULT,))
        has_data, is_forced = bool(reading.found.data), options.actor == "code"
        wants_figure = intent.asks_for_figure(layout.prose, has_data)
        is_checked_question = has_data and reading.task.checks and RESULT in cell.read
        if not (is_forced or wants_figure or is_checked_question):
            return None
        task = replace(reading.task, targets=(RESULT,) * (RESULT in cell.read))
        reading = _as_a_cell(replace(reading, task=task), request, wants_figure)
        return cls(reading, wants_figure)

    def evaluators(self, session: Session) -> Evaluators:
        if self.reading.task.checks:
            return PythonCode.evaluators(self, session)
        return super().evaluators(session)

    def _wanted(self) -> analysis.Wanted:
        return analysis.A_FIGURE if self.wants_figure else analysis.AN_ANSWER


@dataclass(frozen=True)
class _UnlessNothingCanRun:
    """If the inputs cannot be copied into the sandbox, the request is answered in prose."""

    usual: Actor
    in_prose: Actor
    checker: CheckEvaluator

    async def act(self, assignment: Assignment) -> Trajectory:
        return await (self.usual if self.checker.can_run else self.in_prose).act(assignment)


def _may_be_analysis(options: Options) -> bool:
    """An actor of the person's, or one with tools, answers in its own way."""
    is_built_in = options.actor in (None, "code", "cot", "tot")
    return is_built_in and not options.has_tools and options.docs is None


def _as_a_cell(reading: Reading, request: TaskRequest, wants_figure: bool) -> Reading:
    """Have the code run as a notebook cell does, with the libraries that it will need loaded."""
    modules = {"matplotlib.pyplot"} if wants_figure else set()
    modules |= {"pandas"} if set(reading.found.data) - set(reading.found.values) else set()

    def as_a_cell(suite: Suite) -> Suite:
        job = replace(
            suite.job,
            finds_result=True,
            prefers_answer=RESULT in reading.task.targets,
            tables=reading.found.tables,
            timeout=_SECONDS,
        )
        return replace(suite, job=job, modules=suite.modules | modules)

    reading = replace(reading, visible=as_a_cell(reading.visible), hidden=as_a_cell(reading.hidden))
    return with_usual_imports(reading, request)
