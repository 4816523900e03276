"""Reads a date whose day, month and year are beyond doubt."""

import re

_MONTHS = (
    "january", "february", "march", "april", "may", "june", "july", "august", "september",
    "october", "november", "december",
)  # fmt: skip
_DAY, _MONTH = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<month>[a-z]{3,9})\.?"
_FORMS = (
    r"(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)",
    rf"(?:the )?{_DAY}[- ](?:of )?{_MONTH}(?:,?[- ](?P<year>\d{{4}}))?",
    rf"{_MONTH} {_DAY}(?:,? (?P<year>\d{{4}}))?",
)


def read_date(text: str) -> tuple[int, int, int] | None:
    """Year (0 if there is none), month and day. `01/02/2020` could be two dates, so it is None."""
    text = text.lower()
    if found := re.fullmatch(r"(\d\d?)[-/](\d\d?)[-/](\d{4})", text):
        month, day = sorted((int(found[1]), int(found[2])))
        return (int(found[3]), month, day) if month <= 12 < day or month == day else None
    for form in _FORMS:
        if (found := re.fullmatch(form, text)) and (month := _month(found["month"])):
            return int(found["year"] or 0), month, int(found["day"])
    return None


def _month(text: str) -> int:
    if text.isdigit():
        return int(text)
    return next((n for n, name in enumerate(_MONTHS, 1) if name.startswith(text)), 0)
