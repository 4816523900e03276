"""The names under which an experiment's tasks and arms are stored.

They come from content, so rows can be added, removed and sorted. What a replay judges again is left
out: the variables of a task that has checks, and an arm's evaluator or world.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from reflexnb.experiments.arms import BUDGETS, Arm
from reflexnb.experiments.tasks.case import Case
from reflexnb.reading.task import Reading
from reflexnb.running.identity import KEYS, Keys, by_name
from reflexnb.running.input_keys import identifying_inputs, released_variables
from reflexnb.running.released_keys import RELEASED_KEYS

# Using a tool can change its state, and so its arm's key. This maps the key after the runs to the
# keys before them, so that the arm is still recognised in this process.
_keys_before_runs: dict[str, tuple[str, ...]] = {}


def short(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def task_keys(cases: Sequence[Case], readings: Sequence[Reading]) -> list[str]:
    used = [identifying_inputs(reading) for reading in readings]
    return _task_keys(KEYS, cases, used)


def released_task_keys(cases: Sequence[Case], readings: Sequence[Reading]) -> list[str]:
    used = [released_variables(reading) for reading in readings]
    return _task_keys(RELEASED_KEYS, cases, used)


def arm_keys(arm: Arm) -> tuple[str, ...]:
    """An arm's key, followed by the key that release 0.1.0 gave it if that is different."""
    key = _arm_key(KEYS, arm, by_name(arm.given))
    released = _arm_key(RELEASED_KEYS, arm, arm.given)
    return tuple(dict.fromkeys((*_keys_before_runs.get(key, (key,)), released)))


def note_what_the_runs_changed(arm: Arm, keys_before: tuple[str, ...]) -> None:
    _keys_before_runs[_arm_key(KEYS, arm, by_name(arm.given))] = keys_before


def _task_keys(keys: Keys, cases: Sequence[Case], used: Sequence[Mapping[str, Any]]) -> list[str]:
    contents: dict[tuple[str, int], str] = {}
    copies: Counter[str] = Counter()
    found = []
    for case, variables in zip(cases, used, strict=True):
        for name, value in variables.items():
            if (name, id(value)) not in contents:  # Once each, as a table may be large.
                contents[name, id(value)] = keys.of_cell("", "", {}, {name: value})
        own = {name: contents[name, id(value)] for name, value in variables.items()}
        key = keys.of_cell(case.text, case.all_checks, case.options, own)
        copies[key] += 1
        found.append(f"{key} {copies[key]}")
    return found


def _arm_key(keys: Keys, arm: Arm, given: Mapping[str, Any]) -> str:
    """The number of trials does not count, since a run carries on when it is given more."""
    budgets = {name: given.get(name) for name in BUDGETS}
    options = {name: value for name, value in given.items() if name not in arm.labels}
    return keys.of_cell(arm.name, json.dumps(dict(arm.labels)), options, budgets)
