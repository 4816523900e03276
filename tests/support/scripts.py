"""One small task, and scripted replies to it."""

import gzip
import json
import time

import reflexnb
from reflexnb import ScriptedModel

TASK = "Write double(x)."
CHECKS = "assert double(2) == 4\nassert double(3) == 6"
CELL = f"{TASK}\n\n{CHECKS}"


def fenced(code):
    return f"```python\n{code}\n```"


RIGHT = fenced("def double(x):\n    return x * 2")
HALF_RIGHT = fenced("def double(x):\n    return x + 2")
WRONG = fenced("def double(x):\n    return x")


def solve(*replies, task=CELL, **options):
    """The run, and the messages of each request that it made."""
    model = ScriptedModel(replies)
    run = reflexnb.solve(task, model=model, **options)
    return run, [
        "\n".join(message.content for message in request.messages) for request in model.requests
    ]


def attempt(task, code, variables=None, **options):
    """A run of one trial, in which the model replies with `code`."""
    return solve(fenced(code), task=task, variables=variables, trials=1, **options)[0]


def notebook(source, **variables):
    """Definitions as a notebook holds them: importable from nowhere."""
    namespace = {"__name__": "__main__", **variables}
    exec(source, namespace)
    return namespace


def details(run):
    return [check.detail for check in run.trials[-1].verdict.checks]


def rows(path):
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [json.loads(line) for line in data.splitlines()]


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result
