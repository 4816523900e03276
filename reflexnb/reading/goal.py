"""Reads a task with `--maximize` or `--minimize`. Its expression is read as one more check."""

import ast
from dataclasses import replace

from reflexnb.core.errors import BrokenCheck, OptionError
from reflexnb.core.secrets import Secrets
from reflexnb.reading import intent, prose
from reflexnb.reading.older_versions import SUFFIX
from reflexnb.reading.request import TaskRequest
from reflexnb.reading.task import Reading, read_request
from reflexnb.sandbox.jobs import MEASURE, Check
from reflexnb.sandbox.names import free_names, parse
from reflexnb.sandbox.suite import Suite

_SECONDS = 60.0


def read_goal(request: TaskRequest, secrets: Secrets) -> tuple[Reading, Suite]:
    """The task, and a suite whose last step evaluates the expression."""
    options = request.options
    if options.maximize and options.minimize:
        raise OptionError("Give --maximize or --minimize, not both. Subtract one from the other.")
    flag = f"--{options.goal}"
    expression = _expression(flag, secrets.scrub(options.maximize or options.minimize or ""))
    as_a_check = f"assert ({expression}) is not None"
    with_check = replace(request, checks=f"{request.checks}\n{as_a_check}")
    targets = options.target or _asked_for(request, expression)
    try:
        measured = read_request(with_check, secrets, targets)
    except BrokenCheck as error:
        read_request(request, secrets, targets)  # This raises if a real check is the broken one.
        raise BrokenCheck(f"{flag} is broken: {str(error).partition(': ')[2]}") from None
    reading = read_request(request, secrets, measured.task.targets)

    *others, last = measured.visible.job.checks
    _require_use_of_solution(flag, expression, last, measured, request)
    steps = [x if x.kind == "setup" else Check(source="pass", reported=False) for x in others]
    steps.append(replace(last, source=f"{MEASURE} = float({expression})"))
    job = replace(measured.visible.job, timeout=_SECONDS)
    shared = replace(measured.visible, job=job)  # It has every variable and file that is needed.
    visible = replace(
        shared,
        job=replace(job, checks=reading.visible.job.checks),
        labels=reading.visible.labels,
        lines=reading.visible.lines,
    )
    task = replace(
        reading.task,
        text=f"{reading.task.text}\n\nThe goal is to {options.goal} `{expression}`.",
        check_variables=measured.task.check_variables,
    )
    hidden = replace(reading.hidden, job=replace(reading.hidden.job, timeout=_SECONDS))
    measure = replace(
        shared, job=replace(job, checks=tuple(steps)), labels=(f"{flag} {expression}",), lines=(1,)
    )
    return replace(reading, task=task, visible=visible, hidden=hidden), measure


def _expression(flag: str, text: str) -> str:
    match parse(text.strip()):
        case ast.Module(body=[ast.Expr(value=value)]):
            return ast.unparse(value)
    raise OptionError(f'{flag} takes one Python expression in quotes, as in "score(model)".')


def _asked_for(request: TaskRequest, expression: str) -> tuple[str, ...]:
    """The names that the prose asks for and the expression uses, or () if it is not plain.

    Without them, a function that the person forgot to import would be left to the model to write.
    """
    used = free_names(ast.parse(expression))
    asked = [each.name for each in prose.mentions(request.text, used) if each.asked_for]
    made = [name for name in intent.names_to_make(request.text, ()) if name in used]
    known = {*request.variables, *(name + SUFFIX for name in used)}
    if not (asked or made) or any(n not in known for n in intent.names_to_make(request.text, used)):
        return ()
    return tuple(dict.fromkeys(made or asked[:1]))


def _require_use_of_solution(
    flag: str, expression: str, step: Check, measured: Reading, request: TaskRequest
) -> None:
    mentioned = {each.name for each in prose.mentions(request.text, measured.task.targets)}
    for name in measured.task.targets:
        if name not in {*mentioned, *request.options.target} and name not in request.text:
            raise BrokenCheck(f"{flag} is broken: `{name}` is not defined. Define or import it.")
    if not step.uses_solution and not any(name in expression for name in measured.task.targets):
        raise BrokenCheck(
            f"{flag} does not use {' or '.join(measured.task.targets)}, so every trial would get "
            "the same number. Use it in the expression, or name what to make with --target."
        )
