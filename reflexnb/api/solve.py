"""`solve` and `asolve`: the loop from Python."""

import inspect
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from reflexnb.api.engine import Engine, Tick, call_directly
from reflexnb.api.options import OPTIONS
from reflexnb.api.order import Order, order_from
from reflexnb.api.reopening import Reopening
from reflexnb.api.run import Run
from reflexnb.api.runner import Runner
from reflexnb.core.errors import OptionError
from reflexnb.core.memory import MemoryFull
from reflexnb.core.steering import Halt
from reflexnb.core.tools import OnCaller
from reflexnb.views.progress import WaitsOnly

BetweenTrials = Callable[[Run], object]

_INSTEAD = {"pause": "between_trials=", "fresh": "replay=False, which is the default"}


async def asolve(
    task: str,
    checks: str | Iterable[str] = "",
    *,
    variables: Mapping[str, Any] | None = None,
    between_trials: BetweenTrials | None = None,
    replay: bool = False,
    **options: Any,
) -> Run:
    """`solve`, on your own event loop."""
    order = _order(task, checks, variables, options)
    runner = _runner(order, call_directly, between_trials, replay=replay)
    try:
        await runner.run()
    finally:
        runner.finder.note_what_the_run_changed()
    return _finished(runner)


def solve(
    task: str,
    checks: str | Iterable[str] = "",
    *,
    variables: Mapping[str, Any] | None = None,
    between_trials: BetweenTrials | None = None,
    replay: bool = False,
    **options: Any,
) -> Run:
    """Work on a task until its checks pass or its trials run out, and return the run either way.

    `task` is read as a cell is, and `checks` is Python. Both see `variables` and nothing else.
    `between_trials(run)` is called before each further trial, and may edit `run.memory`.
    With `replay`, a stored run of the same task is used. `options` are the cell's: `model`,
    `trials`, `max_cost` and so on. An error that ends a run is raised, with the run as `.run`.
    """
    engine, order = Engine(), _order(task, checks, variables, options)
    runner = _runner(order, engine.on_caller, between_trials, replay=replay)
    wait_for(runner, engine)
    return _finished(runner)


def carry_on(
    run: Run,
    variables: Mapping[str, Any] | None,
    between_trials: BetweenTrials | None,
    options: Mapping[str, Any],
) -> None:
    order = order_of(run, variables, options)
    engine, more = Engine(), order.for_more({"memory": run.memory, **options})
    edited = tuple(more.options.memory or ())
    reopening = Reopening(stored=run._stored, memory=edited)
    runner = _runner(more, engine.on_caller, between_trials, reopening=reopening)
    try:
        wait_for(runner, engine)
    finally:
        run._adopt(runner)
    _finished(runner)


def order_of(run: Run, variables: Mapping[str, Any] | None, options: Mapping[str, Any]) -> Order:
    _refuse_cell_options(options)
    order = run._order or order_from(
        run._state.start, variables or {}, instead={*options, "memory"}
    )
    order = replace(order, made_before=run._state.plan.task.targets)
    return order if variables is None else replace(order, variables=variables)


def wait_for(runner: Runner, engine: Engine, tick: Tick = None) -> None:
    interrupted = Halt("interrupt", "It was interrupted.")
    try:
        engine.run(runner.run(), lambda: runner.steering.halt(interrupted), tick)
    finally:
        runner.finder.note_what_the_run_changed()


def _order(
    task: str,
    checks: str | Iterable[str],
    variables: Mapping[str, Any] | None,
    options: Mapping[str, Any],
) -> Order:
    _refuse_cell_options(options)
    lines = (
        list(checks)
        if isinstance(checks, Iterable) and not isinstance(checks, str)
        else [checks or ""]
    )
    if not all(isinstance(text, str) for text in (task, *lines)):
        raise OptionError(
            'The task and its checks are text, as in solve("Write f(x).", "assert f(1) == 2"). '
            "Pass a function of your own as evaluator=."
        )
    if not isinstance(variables or {}, Mapping):
        raise OptionError('`variables` maps names to values, as in variables={"df": df}.')
    return Order(text=task, checks="\n".join(lines), given=options, variables=variables or {})


def _refuse_cell_options(options: Mapping[str, Any]) -> None:
    for name in options:
        if name in OPTIONS and OPTIONS[name].cell_only:
            advice = f"Use {_INSTEAD[name]}." if name in _INSTEAD else "Leave it out."
            raise OptionError(f"`{name}` is for cells only. {advice}")


def _runner(
    order: Order, on_caller: OnCaller, between_trials: BetweenTrials | None, **how: Any
) -> Runner:
    runner = Runner(order, on_caller, warn=lambda text: warnings.warn(text, stacklevel=1), **how)
    runner.log.listeners.append(WaitsOnly(sys.stderr))

    async def between() -> None:
        assert between_trials
        try:
            result = await on_caller(lambda: between_trials(Run(runner)))
            if inspect.isawaitable(result):
                await result
        except MemoryFull as error:
            warnings.warn(f"The run goes on without that edit. {error}", stacklevel=1)

    runner.steering.between_trials = between if between_trials else None
    return runner


def _finished(runner: Runner) -> Run:
    run = Run(runner)
    if runner.error:
        runner.error.run = run
        raise runner.error
    return run
