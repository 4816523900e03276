"""The facts in a crash's diagnosis that stay true after the run, and the tasks that they concern.

These read the wording of sandbox/diagnosis.py. A stored run has nothing else to go by.
"""

import re

from reflexnb.core.records import Task, Trial
from reflexnb.journal.keywords import mentions
from reflexnb.journal.table_index import QUOTED

_COLUMN = rf"(?P<table>\w+)\[(?P<column>{QUOTED})\]"
_MISNAMED = re.compile(
    rf"`(?P<table>\w+)` has no column (?:{QUOTED})\. The closest is (?P<column>{QUOTED})\."
)
_HAS_GAPS = re.compile(rf"{_COLUMN} is missing in [\d,]+ of [\d,]+ rows\. Drop or fill those\.")
_HOLDS_TEXT = re.compile(rf"{_COLUMN} holds (?:text, such as|numbers as text, with values) .*")
_NO_SUCH_ARGUMENT = re.compile(
    r"Do not pass `\w+` to (?:\w+\.)*(?P<function>\w+)\. The installed version takes .*"
)
_STILL_SHOWN_BY = {
    _MISNAMED: "",
    _HAS_GAPS: r".* null\b",
    _HOLDS_TEXT: r" \((?:str|object)",
    _NO_SUCH_ARGUMENT: "",
}
"""For each kind of fact, what follows the column's name in a table's description while it holds."""


def facts_in(trial: Trial) -> list[str]:
    lines = trial.verdict.feedback.split("\n") if trial.verdict else []
    return [line for line in map(str.strip, lines) if is_fact(line)]


def is_fact(text: str) -> bool:
    return bool(_parsed(text))


def concerns(fact: str, task: Task) -> bool:
    """Whether the task names the fact's function, or its column, which has not been mended."""
    found = _parsed(fact)
    assert found
    if found.re is _NO_SUCH_ARGUMENT:
        return mentions(task.text, found["function"])
    line = re.compile(f"^{re.escape(found['column'])}{_STILL_SHOWN_BY[found.re]}", re.M)
    still_holds = any(x.name == found["table"] and line.search(x.description) for x in task.inputs)
    return still_holds and mentions(task.text, found["column"])


def _parsed(text: str) -> re.Match[str] | None:
    return next(filter(None, (kind.fullmatch(text) for kind in _STILL_SHOWN_BY)), None)
