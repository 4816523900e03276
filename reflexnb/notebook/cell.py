"""Runs a `%%reflexion` cell from its first line to the names that it binds."""

from IPython.core.interactiveshell import InteractiveShell

from reflexnb.api.run import Run, finished
from reflexnb.core.errors import OptionError, Unsolved
from reflexnb.notebook.front_end import Defaults, notebook_variables, request
from reflexnb.notebook.screen import Screen, person_present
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
    request = TaskRequest(
        text=body,
        given=with_objects(typed, variables),
        names=typed,
        defaults=with_objects(defaults.values, variables),
        default_model_reason=defaults.model_reason,
        variables=variables,
        made_before=_bindings.made_by(body, _cell_id(shell), variables),
        first_line=2,
    )
    carry_out(shell, request)


def carry_out(
    shell: InteractiveShell, request: TaskRequest, continuation: Continuation | None = None
) -> Run:
    thread, options = LoopThread(), request.options
    runner = Runner(
        request,
        thread.on_caller,
        replay=not options.fresh,
        continuation=continuation,
        person_present=person_present(shell),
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
    offer_at_pauses(runner, thread.on_caller)
    screen = Screen(shell, runner, thread)
    try:
        runner.run_on(thread, screen.tick)
    finally:
        screen.close()
        if options.out and runner.log.events:
            shell.user_ns[options.out] = Run(runner)
    run = finished(runner)
    if run.solved:
        delivery = runner.kind.deliver(runner.session, run.answer or "")
        if delivery.undo:
            undo.push(delivery.undo)
        if delivery.new_cell:
            shell.set_next_input(delivery.new_cell)
        if delivery.variables:
            shell.user_ns.update(delivery.variables)
            _bindings.record(request.text, _cell_id(shell), delivery.variables)
    elif not options.keep_going:
        raise _unsolved(run, targets)
    return run


def watch(request: TaskRequest) -> Run:
    """Carry out an order that came from Python, in the view that a cell would have."""
    return carry_out(InteractiveShell.instance(), request)


def _cell_id(shell: InteractiveShell) -> str:
    """The front end's id for this cell. Under `%run`, many cells would share one."""
    asked = request(shell)
    is_ours = asked.get("content", {}).get("code", "").lstrip().startswith("%%reflexion")
    return str(asked.get("metadata", {}).get("cellId", "")) if is_ours else ""


def _unsolved(run: Run, targets: tuple[str, ...]) -> Unsolved:
    if run.hidden and any(trial.verdict and trial.verdict.passed for trial in run.trials):
        advice = "Say more in the task, or let the model see the check that failed."
    elif "--max-" in run.reason:
        advice = ""
    else:
        advice = f"`%reflexion resume {run.id}` goes on with your hints; --fresh starts again."
    unbound = f" Nothing was bound to {', '.join(targets)}." if targets else ""
    error = Unsolved(f"{run.reason}{unbound} {advice}".rstrip())
    error.run = run
    return error
