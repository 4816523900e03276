"""The normalisation that SQuAD and HotpotQA publish, with their exact match and word F1."""

import re
import string
from collections import Counter

from reflexnb.evaluators.answers.compare import Comparison, comparison_for
from reflexnb.evaluators.answers.notation import plain
from reflexnb.evaluators.answers.quantities import read_quantity

_TYPESET = "\u2018\u2019\u201c\u201d\u2013\u2014\u2026"  # Curly quotes, dashes and the ellipsis.
_PUNCTUATION = str.maketrans("", "", string.punctuation + _TYPESET)
_IN_DIGITS = re.compile(r"[-+\u2212]?[$€£]?[\d.][\d.,/e+-]*%?")


class _MarkedAnswer(str):
    """An expected answer whose class says how to compare it.

    It hashes and prints as plain text does, so a task keeps the key that it is stored under.
    """

    __slots__ = ()

    def __str__(self) -> str:
        return self  # Options pass each answer through str(), which would make it plain text.


class HotpotAnswer(_MarkedAnswer):
    """An answer of the HotpotQA benchmark, which is compared as published."""

    __slots__ = ()


class WholeNumber(_MarkedAnswer):
    """An answer in a set of sums. AIME writes 25 as 025, and either passes."""

    __slots__ = ()


def published_comparison(expected: str) -> Comparison:
    """Exact match, except where dropping punctuation would lose the answer itself."""
    usual, wanted = comparison_for(expected), normalised(expected)
    if not wanted:  # Such as "A" or "] ]".
        return usual
    is_number = bool(_IN_DIGITS.fullmatch(expected.strip()) and read_quantity(plain(expected)))

    def accepts(answer: str) -> bool:
        if is_number and _is_number(answer):  # 1.5 is not 15.
            return usual.accepts(answer)
        return normalised(answer) == wanted

    how = "by HotpotQA's exact match, which ignores case, articles and all punctuation"
    return Comparison(usual.how if is_number else how, accepts)


def normalised(text: str) -> list[str]:
    return re.sub(r"\b(a|an|the)\b", " ", text.lower().translate(_PUNCTUATION)).split()


def f1(answer: str, expected: str) -> float:
    given, wanted = normalised(answer), normalised(expected)
    shared = (Counter(given) & Counter(wanted)).total()
    return 2 * shared / (len(given) + len(wanted)) if shared else 0.0


def _is_number(text: str) -> bool:
    """Whether the text is a number in digits, with at most one word after it."""
    words = text.lstrip("*`\"'([").rstrip("*`\"')]!.,").split()
    return 0 < len(words) <= 2 and bool(_IN_DIGITS.fullmatch(words[0]))
