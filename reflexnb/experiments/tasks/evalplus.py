"""Makes one hidden check of an EvalPlus record's `base_input` and `plus_input`."""

import ast
import contextlib
import inspect
import json
import pickle
from collections.abc import Mapping
from typing import Any

from reflexnb.experiments.tasks import evalplus_scoring
from reflexnb.experiments.tasks.json_files import JsonNumber
from reflexnb.sandbox.names import called_name, parse_or_raise

SECONDS = 120.0
"""EvalPlus allows a solution 60 s. Here the reference runs in the same time."""

_CHECK = """\
import pickle as _pickle
_scoring = {{}}
exec({scoring!r}, _scoring)
_failure = _scoring["first_failure"](
    {name}, {name!r}, {reference!r}, _pickle.loads(bytes.fromhex({inputs!r})), {atol!r}
)
assert not _failure, _failure"""


def plus_check(record: Mapping[str, Any]) -> str:
    name = record["entry_point"]
    parse_or_raise(reference := record["prompt"] + record["canonical_solution"])
    calls = _arguments_in(record.get("assertion") or "", name)
    inputs = [
        [_like(value, [call[n] for call in calls if n < len(call)]) for n, value in enumerate(row)]
        for row in (*record.get("base_input", ()), *record["plus_input"])
    ]
    if not inputs or any(isinstance(x, str) for x in record["plus_input"]):
        raise ValueError("`plus_input` is not a list of argument lists")
    return _CHECK.format(
        scoring=inspect.getsource(evalplus_scoring),
        name=name,
        reference=reference,
        inputs=pickle.dumps(inputs).hex(),
        atol=float(record.get("atol") or 0),
    )


def _arguments_in(asserts: str, name: str) -> list[list[Any]]:
    calls = []
    for node in ast.walk(parse_or_raise(asserts)):
        if isinstance(node, ast.Call) and called_name(node) == name:
            with contextlib.suppress(ValueError, TypeError):
                calls.append([ast.literal_eval(each) for each in node.args])
    return calls


def _like(value: Any, examples: list[Any]) -> Any:
    """JSON has no tuples, sets or complex numbers. MBPP's own asserts show where those belong."""
    if isinstance(value, JsonNumber):
        return json.loads(value)
    if isinstance(value, dict):
        parts = [part for each in examples if isinstance(each, dict) for part in each.values()]
        return {key: _like(item, parts) for key, item in value.items()}
    if isinstance(value, list):
        alike = [each for each in examples if isinstance(each, list | tuple | set)]
        parts = [part for each in alike for part in each][:50]
        return type(alike[0] if alike else value)(_like(item, parts) for item in value)
    if isinstance(value, str) and examples and all(map(_is_number, examples)):
        with contextlib.suppress(ValueError):
            return complex(value) if "j" in value else float(value)
    return value


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | complex)
