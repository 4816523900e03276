"""Adds a row's `choices` to its question, with a letter for each."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from reflexnb.core.errors import TaskError


def with_choices(
    question: str, choices: Sequence[str], answers: Sequence[str], where: str, by_letter: bool
) -> tuple[str, list[str]]:
    """The question as the model gets it, and the answers that pass: a letter or its choice."""
    if not by_letter and all(_mentions(question, text) for text in [*choices, *answers]):
        return question, list(answers)  # The question lists them already.
    has_letters = all(re.match(r"\(?[A-Za-z][.):] ", choice) for choice in choices)
    if len(choices) == 1 or has_letters or len(choices) > len(ascii_uppercase):
        return "\n".join([question, *choices]), list(answers)
    lettered = dict(zip(ascii_uppercase, choices, strict=False))
    accepted = []
    for answer in answers:
        letter = answer.upper() if by_letter else _letter_of(answer, lettered, where)
        # A choice such as "A" could be taken for another choice's letter.
        accepted += [letter] if lettered[letter].upper() in lettered else [letter, lettered[letter]]
    lines = [f"({letter}) {choice}" for letter, choice in lettered.items()]
    return "\n".join([question, *lines]), accepted


def _letter_of(answer: str, lettered: dict[str, str], where: str) -> str:
    as_text = [letter for letter, text in lettered.items() if text == answer] or [
        letter for letter, text in lettered.items() if text.casefold() == answer.casefold()
    ]
    if as_text:
        return as_text[0]
    if (letter := answer.strip("().").upper()) in lettered:
        return letter
    raise TaskError(
        f"{where}: `expect` is `{answer[:40]}`, which is none of the `choices`. Give the right "
        "choice's text or its letter. A number could count from 0 or from 1."
    )


def _mentions(question: str, text: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(text)}(?!\w)", question))
