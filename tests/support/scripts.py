"""One small task, and scripted replies to it."""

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
    """The run, and the last message of each request that it made."""
    model = ScriptedModel(replies)
    run = reflexnb.solve(task, model=model, **options)
    return run, [request.messages[-1].content for request in model.requests]


def attempt(task, code, variables=None, **options):
    """A run of one trial, in which the model replies with `code`."""
    return solve(fenced(code), task=task, variables=variables, trials=1, **options)[0]


def details(run):
    return [check.detail for check in run.trials[-1].verdict.checks]


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result
