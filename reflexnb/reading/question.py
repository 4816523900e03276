"""Reads a task that is all prose, such as a question or a goal in a world."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from reflexnb.core.prompts import clip
from reflexnb.core.records import Task, Variable
from reflexnb.core.secrets import Secrets
from reflexnb.reading import prose
from reflexnb.reading.describe import describe, is_table
from reflexnb.reading.limits import refuse_unusable
from reflexnb.reading.task import Reading
from reflexnb.sandbox.jobs import Job
from reflexnb.sandbox.suite import Suite

_LONGEST_CONTEXT = 20_000


def read_prose(task: Task, variables: Mapping[str, Any], secrets: Secrets) -> Reading:
    """Make inputs of the variables that the task names. The model sees text ones in full."""
    named = [
        m.name
        for m in prose.mentions(task.text, variables)
        if m.in_backticks or is_table(variables[m.name])
    ]
    inputs = {name: variables[name] for name in named}
    inputs |= {path: value for path, (_, value) in prose.braced(task.text, variables).items()}
    refuse_unusable(inputs)
    described = tuple(
        Variable(name=name, description=_context(value, secrets)) for name, value in inputs.items()
    )
    no_checks = Suite(job=Job(code=None, targets=(), checks=()))
    notes = tuple(prose.near_misses(task.text, variables))
    return Reading(
        task=replace(task, inputs=described),
        visible=no_checks,
        hidden=no_checks,
        inputs=inputs,
        notes=notes,
    )


def _context(value: object, secrets: Secrets) -> str:
    if isinstance(value, list | tuple) and value and all(isinstance(item, str) for item in value):
        value = "\n".join(value)
    return (
        clip(secrets.mask(value), _LONGEST_CONTEXT)
        if isinstance(value, str)
        else describe(value, secrets)
    )
