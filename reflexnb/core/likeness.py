"""Whether two reflections say the same thing in nearly the same words."""

import re
from difflib import SequenceMatcher
from functools import lru_cache

_ALIKE = 0.9
_KEY_WORD = re.compile(r"\d|^(?:no|not|never|t|without|before|after|more|less|true|false|and|or)$")


def alike(one: str, other: str) -> bool:
    """Reflections that differ in a number, or in a word such as "not", are never alike."""
    words, keys = _words_and_key_words(one)
    other_words, other_keys = _words_and_key_words(other)
    if not words or not other_words or keys != other_keys:
        return False
    matcher = SequenceMatcher(None, words, other_words, autojunk=False)
    return matcher.quick_ratio() >= _ALIKE and matcher.ratio() >= _ALIKE


@lru_cache(maxsize=64)
def _words_and_key_words(text: str) -> tuple[list[str], list[str]]:
    words = re.findall(r"\w+|[^\w\s.,;:!?'\"`]", text.lower())
    return words, [word for word in words if _KEY_WORD.search(word)]
