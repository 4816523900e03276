"""`solve` and `asolve`: the loop from Python."""

from collections.abc import Iterable, Mapping
from typing import Any

from reflexnb.api.run import BetweenTrials, Run, finished, refuse_cell_options, runner_for
from reflexnb.core.errors import OptionError
from reflexnb.reading.request import TaskRequest
from reflexnb.running.loop_thread import LoopThread, call_directly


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
    request = _request(task, checks, variables, options)
    runner = runner_for(request, call_directly, between_trials, replay=replay)
    try:
        await runner.run()
    finally:
        runner.note_what_the_run_changed()
    return finished(runner)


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
    thread, request = LoopThread(), _request(task, checks, variables, options)
    runner = runner_for(request, thread.on_caller, between_trials, replay=replay)
    runner.run_on(thread)
    return finished(runner)


def _request(
    task: str,
    checks: str | Iterable[str],
    variables: Mapping[str, Any] | None,
    options: Mapping[str, Any],
) -> TaskRequest:
    refuse_cell_options(options)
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
    return TaskRequest(text=task, checks="\n".join(lines), given=options, variables=variables or {})
