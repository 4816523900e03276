"""Reads a judge's reply: the three lines that we ask for, or the same as JSON."""

import json
import re
from collections.abc import Iterator

from reflexnb.core.prompts import without_thinking
from reflexnb.core.records import Verdict

_VERDICT_KEYS = ("verdict", "pass", "passed", "passes", "is_correct", "correct")
_SCORE_KEYS = ("score",)
_REASON_KEYS = ("reason", "reasoning", "explanation", "rationale", "feedback")
_KEYS = (*_VERDICT_KEYS, *_SCORE_KEYS, *_REASON_KEYS)

# A field starts a line or a sentence, or follows { or a comma in JSON that does not parse.
_FIELD = re.compile(
    rf"""(?:^|[{{,]|(?<=[.}}]) )(?:[^\S\n]|[*#"'-])*+(?:final )?({"|".join(_KEYS)})["'*\s]*+:"""
    r"""[\s*"']*+""",
    re.IGNORECASE | re.MULTILINE,
)
_VERDICT = re.compile(
    r"(?:(pass(?:ed)?|true|yes|correct|1)|fail(?:ed)?|false|no|incorrect|0)\b"
    r"(?! or| if| unless|[/?]|\.\d)",
    re.IGNORECASE,
)
_SCORE = re.compile(r"(\d+(?:\.\d+)?|\.\d+)(?:\s*(?:/|out of)\s*(\d+)|\s*(%))?")
_MOST_JSON_ATTEMPTS = 50
_LONGEST_VALUE = 80

Fields = list[tuple[str, str]]


def read_judgement(reply: str) -> Verdict | None:
    """The judge's verdict. None if the reply has none, is unsure, or contradicts itself."""
    text = without_thinking(reply)
    from_json, prose = _json_fields(text)
    fields = [*from_json, *_prose_fields(prose)]
    verdicts = {_passed(value) for key, value in fields if key in _VERDICT_KEYS}
    if len(verdicts) != 1 or (passed := verdicts.pop()) is None:
        return None
    reason = next((value for key, value in fields if key in _REASON_KEYS), "").strip()
    scores = {_score(value, passed) for key, value in fields if key in _SCORE_KEYS}
    # JSON often has no score. But JSON in the middle of prose may be a quote from the attempt.
    if not scores and from_json and re.search(r"\A\s*\{|^```\w*\s*\{", text, re.MULTILINE):
        scores = {float(passed)}
    if len(scores) != 1 or (score := scores.pop()) is None or score > 1:
        return None
    return None if passed and score < 0.5 else Verdict(passed=passed, score=score, feedback=reason)


def _json_fields(text: str) -> tuple[Fields, str]:
    """The fields of each JSON object that has a verdict, and the text around those objects."""
    decoder = json.JSONDecoder(object_pairs_hook=list, strict=False)  # A list keeps repeated keys.
    fields: Fields = []
    prose, prose_starts, start = "", 0, text.find("{")
    for _ in range(_MOST_JSON_ATTEMPTS):
        if start < 0:
            break
        try:
            pairs, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            pairs, end = [], start + 1
        if any(key.lower() in _VERDICT_KEYS for key, _ in pairs):
            fields += [(key.lower(), str(value)) for key, value in pairs if value is not None]
            prose += text[prose_starts:start] + "\n"
            prose_starts = end
        start = text.find("{", end)
    return fields, prose + text[prose_starts:]


def _prose_fields(text: str) -> Iterator[tuple[str, str]]:
    has_reason = False
    for found in _FIELD.finditer(text):
        key = found[1].lower()
        value = text[found.end() : found.end() + _LONGEST_VALUE].partition("\n")[0]
        is_quoted = re.search(r"""["']\s*:""", found[0])
        if key in _REASON_KEYS:
            if not has_reason:
                has_reason, line = True, text[found.end() :].partition("\n")[0].rstrip()
                yield key, re.split(r"""["'](?:,|\s*+\}|$)""", line)[0] if is_quoted else line
        elif key in _SCORE_KEYS:
            if _SCORE.match(value):
                yield key, value
        elif is_quoted or key == "verdict" or (key == "passed" and _VERDICT.match(value)):
            yield key, value  # In prose, "Correct: the total" is a remark and not a verdict.


def _passed(value: str) -> bool | None:
    found = _VERDICT.match(value.strip("✅❌[] "))
    return bool(found[1]) if found else None


def _score(value: str, passed: bool) -> float | None:
    """From 0 to 1. A score with no scale is out of 10, unless it reads as a fraction of 1."""
    if not (found := _SCORE.match(value.strip())):
        return None
    points = float(found[1])
    is_fraction = points <= 1 and ("." in found[1] or passed)
    return points / (100 if found[3] else float(found[2] or 0) or (1 if is_fraction else 10))
