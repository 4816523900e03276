"""Scores a solution as EvalPlus does (Liu et al., 2023): against the reference, on each input.

The text of this file is sent to the sandbox as part of a check, so it imports nothing of ours.
"""

import copy
import math
from collections.abc import Callable
from typing import Any

# The benchmark accepts more than one result for the functions that are named in this file.
_IN_ANY_ORDER = (
    "similar_elements", "find_char_long", "common_in_nested_lists", "extract_singly", "larg_nnum",
    "intersection_array", "find_dissimilar", "Diff",
)  # fmt: skip
_GIVE_A_MATCH = ("check_str", "text_match_three", "text_starta_endb")


def _digit_distance(a: int, b: int) -> int:
    width = max(len(str(a)), len(str(b)))
    pairs = zip(str(a).zfill(width), str(b).zfill(width), strict=True)
    return sum(abs(int(x) - int(y)) for x, y in pairs)


_ALSO_RIGHT: dict[str, Callable[..., bool]] = {
    "are_equivalent": lambda got, a, b: True,
    "sum_div": lambda got, number: got == 0,
    "surface_Area": lambda got, b, h: got == round(b * b + 2 * b * math.hypot(b / 2, h)),
    "digit_distance_nums": lambda got, a, b: got == _digit_distance(a, b),
}


def first_failure(solution: Any, name: str, reference: str, inputs: list[Any], atol: float) -> str:
    """Describes the first input on which the solution is wrong. Empty if there is none."""
    namespace: dict[str, Any] = {}
    exec(reference, namespace)
    for arguments in inputs:
        wanted = namespace[name](*copy.deepcopy(arguments))
        got = solution(*copy.deepcopy(arguments))
        if not _is_right(name, arguments, got, wanted, atol):
            return f"wrong for the arguments {arguments!r:.200}"
    return ""


def _is_right(name: str, arguments: Any, got: Any, wanted: Any, atol: float) -> bool:
    if name == "find_zero":  # Any root will do.
        return got == wanted or abs(sum(c * got**n for n, c in enumerate(arguments[0]))) <= atol
    if name in _IN_ANY_ORDER:
        return set(got) == set(wanted)
    if name in _GIVE_A_MATCH:
        return _as_truth(got) == _as_truth(wanted)
    if got == wanted or (name in _ALSO_RIGHT and _ALSO_RIGHT[name](got, *arguments)):
        return True
    numbers = wanted if isinstance(wanted, list | tuple) else [wanted]
    atol = atol or 1e-6 * all(isinstance(each, float) for each in numbers)
    return bool(atol) and type(got) is type(wanted) and _is_close(got, wanted, atol)


def _as_truth(result: object) -> bool:
    return result if isinstance(result, bool) else result is not None


def _is_close(got: Any, wanted: Any, atol: float) -> bool:
    if isinstance(wanted, list | tuple):
        pairs = zip(got, wanted, strict=False)
        return len(got) == len(wanted) and all(_is_close(a, b, atol) for a, b in pairs)
    return bool(got == wanted or abs(got - wanted) <= atol + 1e-7 * abs(wanted) < math.inf)
