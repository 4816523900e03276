"""Compares a computed result with DABench's labels. It runs in the sandbox, as a hidden check."""

import ast
import contextlib
import numbers
import re
from collections.abc import Mapping, Sequence
from typing import Any

NAMED_ANSWER = re.compile(r"@(\w+)\[(.*?)\]")
"""The publisher's way to write an answer, as in @mean_fare[34.65]."""

_TOLERANCE = 1e-6
_NUMPY_REPR = re.compile(r"\bnp\.(?:\w+\(([^()]*)\)|(True|False)_)")


def matches_labels(result: object, labels: Mapping[str, str | None], places: Sequence[int]) -> bool:
    """Whether `result` has every labelled answer. `places` are the roundings that were asked for.

    `labels` has a key for each answer that was asked for. The publisher left some without a
    label. Their value is None, and they are not graded.
    """
    answers = _by_name(_plain(_from_printed(result)), list(labels))
    return all(
        name in answers and _matches(_plain(answers[name]), label, places)
        for name, label in labels.items()
        if label is not None
    )


def _from_printed(result: object) -> object:
    """The dict or list that `result` spells out, if the code printed one."""
    if isinstance(result, str) and result.strip().startswith(("{", "[")):
        with contextlib.suppress(ValueError, SyntaxError, TypeError):
            return ast.literal_eval(_NUMPY_REPR.sub(r"\1\2", result.strip()))
    return result


def _by_name(result: Any, names: list[str]) -> Mapping[Any, Any]:
    if isinstance(result, str) and (written := NAMED_ANSWER.findall(result)):
        return dict(written)
    if isinstance(result, Mapping) and (len(names) > 1 or names[0] in result):
        return result
    if isinstance(result, Mapping) and len(result) == 1:  # Such as a Series of one value.
        (result,) = result.values()
    return {names[0]: result} if len(names) == 1 else {}


def _plain(value: Any) -> Any:
    """A NumPy value as a Python one, and a pandas Series as a dict."""
    if getattr(value, "ndim", None) == 1 and hasattr(value, "to_dict"):
        return value.to_dict()
    return value.tolist() if hasattr(value, "tolist") else value


def _matches(value: Any, label: str, places: Sequence[int]) -> bool:
    if isinstance(value, bool):
        return str(value).lower() == label.lower()
    if isinstance(value, list | tuple):
        items = [item.strip() for item in label.split(",")] if label else []
        return len(value) == len(items) and all(
            _matches(_plain(each), item, places) for each, item in zip(value, items, strict=True)
        )
    if isinstance(value, Mapping) and label.startswith("{"):
        labels = {key: str(item) for key, item in ast.literal_eval(label).items()}
        return matches_labels(value, labels, places)
    if str(value).strip().strip('"') == label.strip('"'):
        return True
    with contextlib.suppress(ValueError, OverflowError):
        if isinstance(value, str | numbers.Number):
            return _same_number(float(str(value)), label, places)
    return False


def _same_number(number: float, label: str, places: Sequence[int]) -> bool:
    # A label may have lost its last zeros, so 2.6 can stand for 2.60.
    written = len(label.partition(".")[2])
    asked = min((each for each in places if each >= written), default=written or None)
    rounded = number if asked is None else round(number, asked)
    return abs(rounded - float(label)) < _TOLERANCE
