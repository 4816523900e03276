"""Reads a request about data, which has no checks and is answered by code that runs."""

import re
from dataclasses import replace

from reflexnb.core.records import Task
from reflexnb.core.secrets import Secrets
from reflexnb.reading import intent
from reflexnb.reading.describe import is_table
from reflexnb.reading.files import allowed_files, existing_folders, possible_paths
from reflexnb.reading.question import read_prose
from reflexnb.reading.request import TaskRequest
from reflexnb.reading.task import Reading
from reflexnb.sandbox.jobs import RESULT, Job
from reflexnb.sandbox.suite import Suite


def read_analysis(text: str, request: TaskRequest, secrets: Secrets) -> Reading:
    """The task's targets are the variables that the prose asks for, if any."""
    existing = {k: v for k, v in request.variables.items() if k not in request.made_before}
    tables = [existing[word] for word in re.findall(r"\w+", text) if is_table(existing.get(word))]
    columns = {name for table in tables for name in map(str, getattr(table, "columns", ()))}
    names = tuple(intent.names_to_make(text, existing, columns))
    variables = {name: value for name, value in request.variables.items() if name not in names}
    reading = read_prose(Task(text=text, kind="text", targets=names), variables, secrets)
    found = reading.found
    job = Job(
        code=None,
        targets=tuple(dict.fromkeys([*names, RESULT])),
        checks=(),
        inputs=tuple(found.values),
        files={**found.files, **allowed_files(request.options.allow_read)},
        folders=existing_folders(possible_paths(text, (), ())),
        keep_values=True,
    )
    suite = Suite(job=job, variables=found.values)
    return replace(reading, visible=suite, hidden=replace(suite, variables={}))
