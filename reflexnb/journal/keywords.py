"""Picks out the words that tell what a text is about."""

import re
from functools import lru_cache

# Too common, in English or in requests for code, to tell one task from another.
_COMMON_TEXT = """
about add after again all also always an and answer any are argument as assert at attempt be because
been before bool both but by calculate can check class clean code compute convert correct could
create def define did do does each else empty error every example fail failed false find first fix
float for from function get give given had handle has have how if implement import in input instead
int into is it its just last like list make many may mean means more most much must my need new next
no none not now number of on once one only or other our output parse python result return returns
same self should so some str string such sure take takes task text than that the their them then
there these they this those time to true two typing up use used using value values very was way we
were what when where whether which while who why will with would write wrong you your
"""
_COMMON = frozenset(_COMMON_TEXT.split())
_WORD = re.compile(r"[A-Z]+(?![^\W\d_A-Z])|[A-Z]?[^\W\d_A-Z]+")


def keywords(text: str, keep_common: bool = False) -> list[str]:
    """Each keyword once, in order. Both unit_price and unitPrice give unit and price."""
    words = dict.fromkeys(word.lower() for word in _WORD.findall(text))
    return [word for word in words if keep_common or (len(word) > 1 and word not in _COMMON)]


def mentions(text: str, name: str) -> bool:
    """Whether the text has every word of the name. "Unit prices" mentions unit_price."""
    wanted = _singulars(name)
    return wanted <= _singulars(text) if wanted else name.strip("'\"") in text


@lru_cache(maxsize=16)  # One task's text is compared with the names in hundreds of lessons.
def _singulars(text: str) -> frozenset[str]:
    return frozenset(word.removesuffix("s") for word in keywords(text, keep_common=True))
