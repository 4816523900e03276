"""Reads a task that is all prose, such as a question or a goal in a world."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from reflexnb.core.records import Task
from reflexnb.core.secrets import Secrets
from reflexnb.reading.images import unnamed_images
from reflexnb.reading.inputs import find_inputs, named_values
from reflexnb.reading.task import Reading
from reflexnb.sandbox.jobs import Job
from reflexnb.sandbox.suite import Suite

_LONGEST_CONTEXT = 20_000


def read_prose(task: Task, variables: Mapping[str, Any], secrets: Secrets) -> Reading:
    """No code will run, so the model is given far more of each text that the task names."""
    found = find_inputs(task.text, variables, secrets, longest_text=_LONGEST_CONTEXT)
    return replace(
        without_inputs(replace(task, inputs=found.described)),
        inputs=named_values(task.text, variables, found),
        found=found,
        notes=(*found.notes, *unnamed_images(task.text, variables, found.values)),
    )


def without_inputs(task: Task) -> Reading:
    no_checks = Suite(job=Job(code=None, targets=(), checks=()))
    return Reading(task=task, visible=no_checks, hidden=no_checks)
