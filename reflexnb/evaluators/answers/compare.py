"""Chooses how to compare an answer, by what the expected answer is."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from reflexnb.evaluators.answers import choices
from reflexnb.evaluators.answers.dates import read_date
from reflexnb.evaluators.answers.formulas import is_formula, read_formula
from reflexnb.evaluators.answers.notation import plain
from reflexnb.evaluators.answers.quantities import Quantity, read_quantity, same_quantity
from reflexnb.evaluators.answers.words import same_words

_BEFORE_A_VALUE = re.compile(
    r"\A(?:(?:about|approximately|exactly|in|on) |[≈~] ?"
    r"|(?:(?!not)[a-z]\w{0,20}|[-+*/^()\d. ]{1,80}) ?= ?)",
    re.IGNORECASE,
)
_EQUATION = re.compile(r"([a-zA-Z]) ?= ?(.+)")


@dataclass(frozen=True)
class Comparison:
    how: str
    """For the person to read. It completes "compared it with the expected answer …"."""
    accepts: Callable[[str], bool]


def comparison_for(expected: str) -> Comparison:
    if any(character.isalnum() for character in plain(expected)):
        how, accepts = _by_kind(plain(expected.strip().removesuffix(".")))
    else:
        symbols = plain(expected).split()
        how, accepts = "symbol by symbol", lambda a: "".join(a.split()) == "".join(symbols) != ""
    # No right answer is longer than this. The limit keeps a huge reply cheap.
    longest = 20 * len(expected) + 5000
    return Comparison(
        how,
        lambda answer: answer == expected or (len(answer) <= longest and accepts(plain(answer))),
    )


def _by_kind(expected: str) -> tuple[str, Callable[[str], bool]]:
    def as_words(answer: str) -> bool:
        return same_words(answer, expected)

    if re.fullmatch(r"0\d+", expected):
        return "digit by digit, since it starts with a zero", lambda answer: answer == expected
    if (truth := choices.bare_truth(expected)) is not None:
        return "as yes or no", lambda answer: choices.chosen_truth(answer) == truth
    if letter := choices.bare_letter(expected):
        return "as a choice of one option", lambda answer: _chooses(answer, letter, "")
    if re.match(r"\(?[A-Z]\) ", expected) and (option := choices.chosen_option(expected)):
        return "as a choice of one option", lambda answer: _chooses(answer, *option)
    if (equation := _EQUATION.fullmatch(expected)) and "=" not in equation[2]:
        name, (how, accepts) = equation[1], _by_kind(equation[2])
        return how, lambda answer: _solves_for(answer, name) and accepts(_value(answer))
    if date := read_date(expected):
        return "as a date", lambda answer: read_date(_value(answer)) == date or as_words(answer)
    if quantity := read_quantity(expected):
        how = "as a number with its unit" if quantity.unit else "as a number"
        return how, lambda answer: _is_quantity(answer, quantity, expected)
    if is_formula(expected) and (formula := read_formula(expected)):
        return "as a formula", lambda answer: read_formula(_value(answer)) == formula
    return "as words, ignoring case, articles and punctuation", as_words


def _value(answer: str) -> str:
    """The answer without a lead-in such as "about" or "x =" before its value."""
    return _BEFORE_A_VALUE.sub("", answer)


def _solves_for(answer: str, name: str) -> bool:
    """For the expected `x = 5`, both `x = 5` and `5` will do, but `y = 5` will not."""
    return "=" not in answer or answer.partition("=")[0].strip().lower() == name.lower()


def _chooses(answer: str, letter: str, text: str) -> bool:
    """Whether the answer picks this letter. If the option's text is known, it must agree too."""
    if not (option := choices.chosen_option(answer)):
        return same_words(answer, text)
    return option[0] == letter and (not text or not option[1] or same_words(option[1], text))


def _is_quantity(answer: str, quantity: Quantity, expected: str) -> bool:
    if given := read_quantity(_value(answer)):
        return same_quantity(given, quantity)
    # A name such as "The 39 Steps" or "7-Eleven" can look like a number with a unit.
    return same_words(answer, expected)
