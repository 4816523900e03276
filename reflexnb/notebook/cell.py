"""Runs a `%%reflexion` cell from its first line to the names that it binds."""

from IPython.core.interactiveshell import InteractiveShell

from reflexnb.api.ablation import offer_at_pauses
from reflexnb.api.engine import Engine
from reflexnb.api.option_line import parse_line, with_model
from reflexnb.api.order import Order, with_objects
from reflexnb.api.reading.edits import Bindings
from reflexnb.api.reopening import Reopening
from reflexnb.api.run import Run
from reflexnb.api.runner import Runner
from reflexnb.api.solve import wait_for
from reflexnb.core.errors import OptionError, Unsolved
from reflexnb.notebook.binding import bind
from reflexnb.notebook.front_end import Defaults, notebook_variables, request
from reflexnb.notebook.screen import Screen, person_present

_bindings = Bindings()


def run_cell(shell: InteractiveShell, line: str, body: str, defaults: Defaults) -> None:
    typed = with_model(*parse_line(line))
    variables = notebook_variables(shell)
    order = Order(
        text=body,
        given=with_objects(typed, variables),
        names=typed,
        defaults=with_objects(defaults.values, variables),
        default_model_reason=defaults.model_reason,
        variables=variables,
        made_before=_bindings.made_by(body, _cell_id(shell), variables),
        first_line=2,
    )
    carry_out(shell, order)


def carry_out(shell: InteractiveShell, order: Order, reopening: Reopening | None = None) -> Run:
    engine, options = Engine(), order.options
    runner = Runner(
        order,
        engine.on_caller,
        replay=not options.fresh,
        reopening=reopening,
        person_present=person_present(shell),
    )
    targets = runner.reading.task.targets
    if options.out in (*targets, *runner.reading.visible.variables, order.names.get("memory", "")):
        raise OptionError(
            f"--out {options.out} would overwrite a name that the cell uses. Choose another."
        )
    if "memory" in order.names:
        shell.user_ns[order.names["memory"]] = runner.memory
    offer_at_pauses(runner, engine.on_caller)
    screen = Screen(shell, runner, engine)
    try:
        wait_for(runner, engine, screen.tick)
    finally:
        screen.close()
        if options.out and runner.log.events:
            shell.user_ns[options.out] = Run(runner)
    run = Run(runner)
    if runner.error:
        runner.error.run = run
        raise runner.error
    if run.solved and order.repair:
        shell.set_next_input(run.answer)  # Offered as a new cell, and not run.
    elif run.solved and targets and options.lang == "python" and not options.no_bind:
        shell.user_ns.update(bind(run.answer or "", runner.reading, run.id))
        _bindings.record(order.text, _cell_id(shell), {n: shell.user_ns[n] for n in targets})
    elif not run.solved and not options.keep_going:
        raise _unsolved(run, targets)
    return run


def watch(order: Order) -> Run:
    """Carry out an order that came from Python, in the view that a cell would have."""
    return carry_out(InteractiveShell.instance(), order)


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
