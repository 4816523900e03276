"""Runs a `%%reflexion` cell from its first line to the names that it binds."""

import sys
from collections.abc import Iterable
from typing import Any

from IPython.core.interactiveshell import InteractiveShell

from reflexnb.api.run import Run, delivery_of, finished
from reflexnb.core.consent import someone_can_answer
from reflexnb.core.errors import OptionError, Unsolved
from reflexnb.core.interrupt import short_interrupt
from reflexnb.core.state import RunState
from reflexnb.kinds.parts.kind import Delivery
from reflexnb.notebook.front_end import Defaults, notebook_variables, request
from reflexnb.notebook.replaced_values import free_replaced
from reflexnb.notebook.result import show_result
from reflexnb.notebook.screen import Screen
from reflexnb.reading.edits import Bindings
from reflexnb.reading.option_line import parse_line, with_model
from reflexnb.reading.request import TaskRequest, with_objects
from reflexnb.running import undo
from reflexnb.running.ablation import offer_at_pauses
from reflexnb.running.continuation import Continuation
from reflexnb.running.loop_thread import LoopThread
from reflexnb.running.runner import Runner

_bindings = Bindings()


def run_cell(shell: InteractiveShell, line: str, body: str, defaults: Defaults) -> None:
    typed = with_model(*parse_line(line))
    variables = notebook_variables(shell)
    made_before = _bindings.made_by(body, _cell_id(shell), variables)
    variables = with_older_versions(shell, body, made_before, variables)
    request = TaskRequest(
        text=body,
        given=with_objects(typed, variables),
        names=typed,
        defaults=with_objects(defaults.values, variables),
        default_model_reason=defaults.model_reason,
        variables=variables,
        made_before=made_before,
        first_line=2,
    )
    try:
        run_request(shell, request)
    finally:
        free_replaced(request, shell.user_ns)


def with_older_versions(
    shell: InteractiveShell, text: str, targets: Iterable[str], variables: dict[str, Any]
) -> dict[str, Any]:
    """The variables, with `NAME_before` for each target as it was before the task bound it."""
    return _bindings.older_versions(text, _cell_id(shell), targets, variables) | variables


def run_request(
    shell: InteractiveShell, request: TaskRequest, continuation: Continuation | None = None
) -> Run:
    thread, options = LoopThread(), request.options
    runner = Runner(
        request,
        thread.on_caller,
        replay=not options.fresh,
        continuation=continuation,
        person_present=someone_can_answer(),
    )
    targets = runner.reading.task.targets
    if options.out in (
        *targets,
        *runner.reading.visible.variables,
        request.names.get("memory", ""),
    ):
        raise OptionError(
            f"--out {options.out} would overwrite a name that the cell uses. Choose another."
        )
    if "memory" in request.names:
        shell.user_ns[request.names["memory"]] = runner.memory
    runner.kind.require_deliverable()
    offer_at_pauses(runner, thread.on_caller)
    screen = Screen(shell, runner, thread)
    try:
        runner.run_on(thread, screen.tick)
    finally:
        screen.close()
        if options.out and runner.log.events:
            shell.user_ns[options.out] = Run(runner)
    run = finished(runner)
    if options.out:
        shell.user_ns[options.out] = run
    if run.solved and not (options.no_bind and runner.kind.binds):
        _deliver(shell, request.text, delivery_of(run))
    elif not (run.solved or options.keep_going):
        raise _unsolved(run, runner.log.state, is_reopened=bool(continuation))
    return run


@short_interrupt()
def watch(request: TaskRequest) -> Run:
    """Run a request that came from Python code, with the view that a cell would have."""
    return run_request(InteractiveShell.instance(), request)


def _deliver(shell: InteractiveShell, text: str, delivery: Delivery) -> None:
    for warning in delivery.warnings:
        print(warning, file=sys.stderr)
    if delivery.undo:
        undo.push(delivery.undo)
    if delivery.apply:
        undo.push(delivery.apply(shell.user_ns))
    if delivery.message:
        print(delivery.message)
    if delivery.new_cell:
        shell.set_next_input(delivery.new_cell)
    if values := delivery.variables:
        replaced = _bindings.older_versions(text, _cell_id(shell), values, shell.user_ns)
        shell.user_ns.update(values)
        _bindings.record(text, _cell_id(shell), values, replaced)
    if delivery.shows:
        show_result(shell, delivery.value, as_printed=delivery.shows == "print")


def _cell_id(shell: InteractiveShell) -> str:
    """The front end's id for this cell. Empty under `%run`, where many cells share one id."""
    asked = request(shell)
    is_ours = asked.get("content", {}).get("code", "").lstrip().startswith("%%reflexion")
    return str(asked.get("metadata", {}).get("cellId", "")) if is_ours else ""


def _unsolved(run: Run, state: RunState, is_reopened: bool) -> Unsolved:
    targets = state.plan.task.targets
    unbound = f" Nothing was bound to {', '.join(targets)}." if targets else ""
    error = Unsolved(f"{run.reason}{unbound} {_what_next(run, state, is_reopened)}".rstrip())
    error.run = run
    return error


def _what_next(run: Run, state: RunState, is_reopened: bool) -> str:
    if state.missing_option:  # The reason names the option.
        dead_end = "More trials cannot help. Add that to the task's own cell, and run it again."
        return dead_end if is_reopened else ""
    if state.is_done and state.best and state.hidden and not state.hidden.passed:
        why = "The run cannot go on, since no model is told of hidden checks. " * is_reopened
        return (
            f"{why}Say more in the task, remove `# hidden` from the check that failed, or redo "
            f"that trial with a hint: `%reflexion fork {run.id} {state.best.number}`."
        )
    if "--max-" in run.reason:
        return ""
    return f"`%reflexion resume {run.id}` goes on with your hints; --fresh starts again."
