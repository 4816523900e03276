"""Sends an order to the reader for its kind of task."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from reflexnb.api.order import Order
from reflexnb.api.reading import prose
from reflexnb.api.reading.describe import describe, is_table
from reflexnb.api.reading.files import allowed_files
from reflexnb.api.reading.limits import refuse_long_cell, refuse_unusable
from reflexnb.api.reading.repair import read_repair
from reflexnb.api.reading.rust import read_rust
from reflexnb.api.reading.task import Reading, read_task
from reflexnb.core.errors import TaskError
from reflexnb.core.prompts import clip
from reflexnb.core.records import Task, Variable
from reflexnb.core.secrets import Secrets
from reflexnb.evaluators.checks import Suite
from reflexnb.sandbox.jobs import Job

_LONGEST_CONTEXT = 20_000
_UNNAMED_CODE = re.compile(
    r"\b(write|implement|create|define)\b[^.\n]{0,30}?\b(function|class)\b", re.I
)
_CHECK = re.compile(r"^[^\S\n]*(assert\b|>>> |def test_)", re.MULTILINE)


def read_order(order: Order, secrets: Secrets) -> Reading:
    refuse_long_cell(order.text, order.checks)
    options, variables = order.options, order.variables
    text, checks = secrets.scrub((order.text, order.checks))
    files = allowed_files(options.allow_read)
    if order.repair:
        return read_repair(text, checks, variables, secrets, files)
    if options.lang == "rust":
        return read_rust(text, checks, options.target, files, order.first_line)
    has_checks = bool(checks.strip() or _CHECK.search(text))
    if options.env is not None:
        if has_checks:
            raise TaskError(
                "A world is judged by its reward, so checks would never run. Remove them."
            )
        return _in_words(
            Task(text=text.strip() or "Reach the goal.", kind="world"), variables, secrets
        )
    if options.expect and not has_checks:
        return _in_words(Task(text=text.strip(), kind="text"), variables, secrets)

    def read(targets: tuple[str, ...]) -> Reading:
        return read_task(
            order.text,
            order.checks,
            variables=variables,
            secrets=secrets,
            targets=targets,
            made_before=order.made_before,
            files=files,
            first_line=order.first_line,
        )

    reading = read(options.target)
    if reading.task.kind == "code" or reading.hidden.labels:
        return reading
    if asked := _UNNAMED_CODE.search(text):
        name = "Solution" if asked[2].lower() == "class" else "solution"
        note = (
            f"The task names no {asked[2].lower()}, so it is `{name}`. --target gives another name."
        )
        return replace(named := read((name,)), notes=(*named.notes, note))
    question = _in_words(Task(text=text.strip(), kind="text"), variables, secrets)
    return replace(question, notes=reading.notes) if has_checks else question


def _in_words(task: Task, variables: Mapping[str, Any], secrets: Secrets) -> Reading:
    """A question or a goal. All of it is prose, and text that it names is given in full."""
    if not task.text:
        raise TaskError("There is no task. Write the question below the first line.")
    named = [
        m.name
        for m in prose.mentions(task.text, variables)
        if m.in_backticks or is_table(variables[m.name])
    ]
    inputs = {name: variables[name] for name in named}
    inputs |= {path: value for path, (_, value) in prose.braced(task.text, variables).items()}
    refuse_unusable(inputs)
    told = tuple(
        Variable(name=name, description=_context(value, secrets)) for name, value in inputs.items()
    )
    nothing = Suite(job=Job(code=None, targets=(), checks=()))
    notes = tuple(prose.near_misses(task.text, variables))
    return Reading(
        task=replace(task, inputs=told), visible=nothing, hidden=nothing, inputs=inputs, notes=notes
    )


def _context(value: object, secrets: Secrets) -> str:
    if isinstance(value, list | tuple) and value and all(isinstance(item, str) for item in value):
        value = "\n".join(value)
    return (
        clip(secrets.mask(value), _LONGEST_CONTEXT)
        if isinstance(value, str)
        else describe(value, secrets)
    )
