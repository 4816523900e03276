"""Combines a kind's own evaluators with those that the options ask for. All of them must pass."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from operator import attrgetter

from reflexnb.core.errors import OptionError, TaskError
from reflexnb.core.protocols import Evaluator
from reflexnb.core.records import Trajectory
from reflexnb.evaluators import crashes, disputes, expected, human, judge
from reflexnb.evaluators.checks import SOURCE as YOUR_CHECKS
from reflexnb.evaluators.checks import CheckEvaluator
from reflexnb.evaluators.function import OwnEvaluator
from reflexnb.evaluators.written_tests import WrittenTests
from reflexnb.kinds.parts.session import Session
from reflexnb.reading.limits import refuse_unusable
from reflexnb.reading.options import Options
from reflexnb.sandbox import levels
from reflexnb.sandbox.suite import Suite

TESTS_WITHOUT_CHECKS = 6

Named = Mapping[str, Evaluator]
"""Evaluators by the name that the view gives each, such as "your checks"."""

Shown = Callable[[Trajectory], str]
_THE_ANSWER: Shown = attrgetter("answer")


@dataclass(frozen=True)
class Evaluators:
    by_name: Named
    """In the order in which they are asked: the cheap and the sandboxed first."""
    checks: CheckEvaluator | None = None
    """What runs code against checks, visible or hidden, if any are run."""
    written: WrittenTests | None = None
    sandbox: tuple[str, tuple[str, ...]] = ("", ())
    """The label and warnings of the sandbox, if something other than `checks` uses one."""


def text_evaluators(session: Session, own: Named, shown: Shown = _THE_ANSWER) -> Evaluators:
    """For attempts that are not code. With no evaluator at all, a model judges.

    `shown` is the part of an attempt that a person's evaluator function is given.
    """
    named = _with_requested(session, own, shown)
    if session.options.write_tests:
        raise OptionError("--write-tests is for code. Name what to write, as in `Write f(x)`.")
    return Evaluators(named or _default_judge(session))


def code_evaluators(session: Session, own: Named | None = None) -> Evaluators:
    """For code: the person's checks first. With no evaluator at all, a model writes tests."""
    options, reading = session.options, session.reading
    task, others = reading.task, _with_requested(session, own or {}, _THE_ANSWER)
    count = options.write_tests
    if count is None:
        count = 0 if task.checks or others else TESTS_WITHOUT_CHECKS
    if not (task.checks or count or others):
        others = _default_judge(session)
    has_checks = bool(task.checks or count or reading.hidden.labels or session.checkers)
    # A model reads the code and cannot tell that it crashes, so it is run first.
    is_only_read = not (task.checks or count) and [*others] == [judge.SOURCE]
    runs_first = is_only_read and task.language == "python" and has_sandbox(options)
    if not (has_checks or runs_first):
        return Evaluators(others)

    checker = session.checkers[0] if session.checkers else new_checker(session, not has_checks)
    if runs_first:
        return Evaluators({crashes.SOURCE: crashes.RunsWithoutError(checker), **others}, checker)
    if not count:
        return Evaluators({YOUR_CHECKS: checker, **others} if task.checks else others, checker)
    written = WrittenTests(
        checks=checker,
        task=task,
        ask=session.ask("tester"),
        log=session.log,
        count=count,
        is_only_judge=not others,
        variables=session.variables,
        require_usable=refuse_unusable,
    )
    name = f"{YOUR_CHECKS} and {disputes.WRITTEN}" if task.checks else disputes.WRITTEN
    return Evaluators({name: written, **others}, checker, written)


def result_evaluators(session: Session, own: Named, checker: CheckEvaluator) -> Evaluators:
    """For code whose result is the answer. The first of `own` runs it, and proves nothing more."""
    named = text_evaluators(session, own, _the_result).by_name
    return Evaluators(named if len(named) > 1 else {**named, **_default_judge(session)}, checker)


def new_checker(
    session: Session, is_optional: bool = False, also_tries: Suite | None = None
) -> CheckEvaluator:
    checker = CheckEvaluator(
        visible=session.reading.visible,
        hidden=session.reading.hidden,
        log=session.log,
        timeout=session.options.check_timeout,
        on_caller=session.on_caller,
        in_process=session.options.sandbox == "off",
        shared=session.sandboxes,
        is_optional=is_optional,
        also_tries=also_tries,
    )
    session.closing.callback(checker.close)
    session.checkers.append(checker)
    return checker


def describe_sandbox(options: Options) -> tuple[str, tuple[str, ...]]:
    """The sandbox's label for the view, and any warnings about it."""
    if options.sandbox == "off":
        return "sandbox off", ("Code runs in this process, with no isolation and no time limit.",)
    level = levels.strongest()
    remedy = "Full isolation needs Linux, with bubblewrap installed and user namespaces allowed."
    if options.sandbox == "strict" and level != "full":
        raise TaskError(f"--sandbox strict: code here would be {levels.LABELS[level]}. {remedy}")
    warning = (
        "Checked code can reach your files and the network on this machine: it is "
        f"{levels.LABELS[level]}. {remedy}"
    )
    return levels.LABELS[level], (warning,) if level == "limits" else ()


def has_sandbox(options: Options) -> bool:
    """Whether code can be run. With --sandbox strict, it may not be."""
    try:
        describe_sandbox(options)
    except TaskError:
        return False
    return True


def _the_result(trajectory: Trajectory) -> str:
    return trajectory.result if trajectory.is_code else trajectory.answer


def _with_requested(session: Session, own: Named, shown: Shown) -> Named:
    """The kind's own evaluators, followed by those of --evaluator and --judge."""
    options, named = session.options, dict(own)
    word = options.evaluator if isinstance(options.evaluator, str) else None
    if options.expect and expected.SOURCE not in own:
        raise OptionError(
            "--expect is for questions. For code, write an assert; a world has its reward."
        )
    if options.evaluator is not None and not word:
        function = OwnEvaluator(options.evaluator, session.on_caller, shown)
        named[function.source] = function
    if options.judge or word == "model":
        rubric = options.judge or judge.DEFAULT_RUBRIC
        named[judge.SOURCE] = judge.ModelJudge(session.ask("judge"), rubric, session.log)
    if word == "human":
        named[human.SOURCE] = human.HumanJudge(session.steering)
    return named


def _default_judge(session: Session) -> Named:
    return {judge.SOURCE: judge.ModelJudge(session.ask("judge"), judge.DEFAULT_RUBRIC, session.log)}
