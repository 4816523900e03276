"""Reads which option an answer chooses: a letter, or yes or no."""

import re

_LETTER = re.compile(r"\(([a-z])\)|\[([a-z])\]|([a-z])\)?", re.IGNORECASE)
_LEAD_IN = re.compile(r"\A(?:option|choice|letter):? ", re.IGNORECASE)
_LETTER_THEN_TEXT = re.compile(
    r"(?:\(([a-z])\)[.:,]?|\[([a-z])\]|([a-z])(?:[.)]|(?-i:(?<=[A-Z]))(?::| -|(?= \())))"
    r"\s++(.+)",
    re.IGNORECASE | re.DOTALL,
)
_TEXT_THEN_LETTER = re.compile(r"([^()\n]+) \((?:[Oo]ption )?([A-Z])\)")
_NAMES_AN_OPTION = re.compile(
    r"(?<![\w'])(?:\(([A-Za-z])\)|([A-Z])\)|([A-Z])[.:] )"
    r"|\b(?i:or|and|option|choice|maybe|perhaps|possibly|be|is|it's) ([A-Z])(?![\w'])"
    r"|\A\W*+([A-Z])\W*+\Z"
)
_REJECTS = re.compile(
    r"\A\W*+(?:or|and|maybe|perhaps)\b|\b(?:is|are)(?: wrong| incorrect|(?: not|n't) "
    r"(?:it|right|correct|the))\b",
    re.IGNORECASE,
)

_TRUTH = {"yes": True, "true": True, "no": False, "false": False}
_TRUTH_THEN_TEXT = re.compile(r"(yes|no|true|false)(?:[,.!:;]| -)\s(.*)", re.IGNORECASE | re.DOTALL)
_LONE_TRUTH = re.compile(r"\b(yes\b|(?:no|true|false)(?= ?(?:[^\w\s]|\Z|if\b|or\b)))", re.I)
_UNSURE = re.compile(
    r"\b(?:maybe|perhaps|depends|unsure|not sure|wait|(?:don't|do not|cannot|can't) "
    r"(?:know|tell|say|answer|determine)|or not)\b",
    re.IGNORECASE,
)


def bare_letter(text: str) -> str | None:
    """The letter of `B`, `(B)`, `B)` or `Option B`, in upper case."""
    found = _LETTER.fullmatch(_LEAD_IN.sub("", text))
    return "".join(found.groups("")).upper() if found else None


def chosen_option(text: str) -> tuple[str, str] | None:
    """The letter and any text, as in `(B) copper`. None if it names another option as well."""
    text = _LEAD_IN.sub("", text.replace("**", ""))
    if letter := bare_letter(text):
        return letter, ""
    if found := _LETTER_THEN_TEXT.fullmatch(text):
        letter, rest = "".join(found.groups("")[:3]).upper(), found[4]
    elif found := _TEXT_THEN_LETTER.fullmatch(text):
        letter, rest = found[2], found[1]
        if re.search(r"(?i)\b(?:not|or|and|but|except|than|either)\b|n't|\b[A-Z]\W*\Z", rest):
            return None
    else:
        return None
    named = {"".join(groups).upper() for groups in _NAMES_AN_OPTION.findall(rest)}
    is_about_options = re.match(r"(?i)(?:both|neither) \(?[A-Z]\b", rest)  # (D) both A and B
    if _REJECTS.search(rest) or (named - {letter} and not is_about_options):
        return None
    return letter, rest


def bare_truth(text: str) -> bool | None:
    return _TRUTH.get(text.lower())


def chosen_truth(text: str) -> bool | None:
    """Also reads "No, it is not". None if the rest says the opposite, or is unsure."""
    if not (found := _TRUTH_THEN_TEXT.fullmatch(text.replace("**", ""))):
        return bare_truth(text)
    said = {bare_truth(word) for word in (found[1], *_LONE_TRUTH.findall(found[2]))}
    return said.pop() if len(said) == 1 and not _UNSURE.search(found[2]) else None
