"""Whether two reflections say the same thing in nearly the same words."""

import re
from difflib import SequenceMatcher
from functools import lru_cache

_ALIKE = 0.9
_TELLING = re.compile(r"\d|^(?:no|not|never|t|without|before|after|more|less|true|false|and|or)$")


def alike(one: str, other: str) -> bool:
    """A different number, or a word such as "not", makes another lesson however much is shared."""
    (words, telling), (other_words, other_telling) = _read(one), _read(other)
    if not words or not other_words or telling != other_telling:
        return False
    matcher = SequenceMatcher(None, words, other_words, autojunk=False)
    return matcher.quick_ratio() >= _ALIKE and matcher.ratio() >= _ALIKE


@lru_cache(maxsize=64)
def _read(text: str) -> tuple[list[str], list[str]]:
    words = re.findall(r"\w+|[^\w\s.,;:!?'\"`]", text.lower())
    return words, [word for word in words if _TELLING.search(word)]
