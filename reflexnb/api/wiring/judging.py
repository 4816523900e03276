"""Chooses who judges. Where there are several, all must pass."""

from dataclasses import dataclass

from reflexnb.api.options import Options
from reflexnb.api.wiring.bench import Bench
from reflexnb.core.errors import OptionError, TaskError
from reflexnb.core.examples import Examples
from reflexnb.core.protocols import Evaluator
from reflexnb.core.records import BY_EXAMPLES
from reflexnb.evaluators import checks, disputes, examples, expected, human, judge, reward
from reflexnb.evaluators.function import OwnEvaluator
from reflexnb.evaluators.repair import KeepsAsserts
from reflexnb.evaluators.written_tests import WrittenTests
from reflexnb.sandbox import levels
from reflexnb.sandbox.jobs import SandboxError

TESTS_WITHOUT_CHECKS = 6


@dataclass(frozen=True)
class Judges:
    by_name: dict[str, Evaluator]
    """In the order in which they are asked: the cheap and the sandboxed first."""
    checks: checks.CheckEvaluator | None
    written: WrittenTests | None


def choose_judges(bench: Bench) -> Judges:
    options, reading, log = bench.options, bench.reading, bench.steering.log
    task, others = reading.task, _others(bench)
    is_code = task.kind == "code"
    count = options.write_tests
    if count is None:
        count = TESTS_WITHOUT_CHECKS if is_code and not task.checks and not others else 0
    if count and not is_code:
        raise OptionError("--write-tests is for code. Name what to write, as in `Write f(x)`.")
    if not (task.checks or count or others):
        others = {judge.SOURCE: judge.ModelJudge(bench.ask("judge"), judge.DEFAULT_RUBRIC, log)}
    if not (task.checks or count or reading.hidden.labels):
        return Judges(others, None, None)

    runner = checks.CheckEvaluator(
        visible=reading.visible,
        hidden=reading.hidden,
        log=log,
        timeout=options.check_timeout,
        on_caller=bench.on_caller,
        in_process=options.sandbox == "off",
        shared=bench.sandboxes,
    )
    bench.closing.callback(runner.close)
    if not count:
        return Judges({checks.SOURCE: runner} | others if task.checks else others, runner, None)
    written = WrittenTests(
        checks=runner,
        task=task,
        ask=bench.ask("tester"),
        log=log,
        count=count,
        is_only_judge=not others,
    )
    name = f"{checks.SOURCE} and {disputes.WRITTEN}" if task.checks else disputes.WRITTEN
    return Judges({name: written} | others, runner, written)


def sandbox_in_words(options: Options) -> tuple[str, tuple[str, ...]]:
    """The label for the view, and any warning."""
    if options.sandbox == "off":
        if options.lang == "rust":
            raise OptionError(
                "Rust is always compiled and run in the sandbox. Remove --sandbox off."
            )
        return "sandbox off", ("Code runs in this process, with no isolation and no time limit.",)
    try:
        level = levels.strongest()
    except SandboxError as error:
        raise TaskError(str(error)) from None
    remedy = "Full isolation needs Linux, with bubblewrap installed and user namespaces allowed."
    if options.sandbox == "strict" and level != "full":
        raise TaskError(f"--sandbox strict: code here would be {levels.LABELS[level]}. {remedy}")
    warning = f"Checked code can reach your files and the network on this machine. {remedy}"
    return levels.LABELS[level], (warning,) if level == "limits" else ()


def _others(bench: Bench) -> dict[str, Evaluator]:
    options, task, steering = bench.options, bench.reading.task, bench.steering
    word = options.evaluator if isinstance(options.evaluator, str) else None
    others: dict[str, Evaluator] = {}
    if bench.reading.original_cell:
        others[KeepsAsserts.source] = KeepsAsserts(bench.reading.original_cell)
    if task.kind == "world" and word != "model":
        others[reward.SOURCE] = reward.Reward()
    if options.expect:
        if task.kind != "text":
            raise OptionError(
                "--expect is for questions. For code, write an assert; a world has its reward."
            )
        others[expected.SOURCE] = expected.Expected(options.expect)
    if isinstance(options.evaluator, Examples):
        others[BY_EXAMPLES] = examples.PromptJudge(
            options.evaluator, bench.ask("judge"), steering.log, bench.on_caller
        )
    elif options.evaluator is not None and not word:
        own = OwnEvaluator(options.evaluator, bench.on_caller)
        others[own.source] = own
    if options.judge or word == "model":
        rubric = options.judge or judge.DEFAULT_RUBRIC
        others[judge.SOURCE] = judge.ModelJudge(bench.ask("judge"), rubric, steering.log)
    if word == "human":
        others[human.SOURCE] = human.HumanJudge(steering)
    return others
