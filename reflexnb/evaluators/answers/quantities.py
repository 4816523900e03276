"""Reads and compares numbers with their units. Units are never converted."""

import re
import unicodedata
from dataclasses import dataclass
from fractions import Fraction

_LONGEST = 1000
_FLOAT_ERROR = Fraction(1, 10**14)

_QUANTITY = re.compile(
    r"(?P<sign>[-+]?)(?:(?P<currency>[$€£¥₹₩₽]) ?)?(?P<inner_sign>-?)"
    r"(?:(?:(?P<whole>\d++) )?(?P<above>\d++(?:\.\d++)?) ?/ ?(?P<below>-?\d++(?:\.\d++)?)"
    r"|(?P<decimal>(?:[1-9]\d{0,2}(?:,\d\d)*(?:,\d{3})++|\d++)(?:\.\d++)?|\.\d++)"
    r"(?:(?:e| ?[*x] ?10 ?\^ ?)(?P<power>[-+]?\d{1,3}))?)"
    r"(?: (?P<scale>hundred|thousand|million|billion|trillion)\b)?(?P<unit>(?![\d.,]).*)",
    re.IGNORECASE,
)
_SCALES = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SPELLED = {word: n for n, word in enumerate(_SMALL.split())} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), 2)
}
_IN_WORDS = re.compile(
    rf"(minus |negative )?(?:({_TENS.replace(' ', '|')})[- ])?({'|'.join(_SPELLED)})(?= |\Z)",
    re.IGNORECASE,
)

# Each line holds the spellings of one unit. A plural in -s needs no entry.
_SPELLINGS = """\
% percent pct
$ dollar usd
€ euro eur
£ gbp
¥ yen jpy
₹ rupee inr
° degree deg
°c celsius centigrade
°f fahrenheit
mm millimeter millimetre
cm centimeter centimetre
m meter metre
km kms kilometer kilometre
in inch inches
ft foot feet
mi mile
mg milligram
g gram
kg kgs kilogram kilo
lb lbs pound
oz ounce
ml milliliter millilitre
l liter litre
ms millisecond
s sec second
min minute
h hr hrs hour
yr yrs year
km/h kph kmh
mi/h mph
w watt
v volt
j joule
n newton
hz hertz
/ per"""
_UNITS = {word: line.split()[0] for line in _SPELLINGS.split("\n") for word in line.split()}
_SYMBOLS = frozenset("%$€£¥₹₩₽°")
_UNIT_SHAPE = re.compile(r"(?:[^\d\s!-$&(-,.:-@\[-`{-~±√π∞≈]|[ $]|\^-?[1-3]\b|(?<=\w)\.)*+")

# After a number, these words change its value or cast doubt on it, so they are not its unit.
_NOT_A_UNIT = re.compile(
    r"\b(?:(?:dozen|hundred|thousand|lakh|crore|third|quarter|fourth|fifth|sixth|seventh|eighth"
    r"|ninth|tenth|hundredth|thousandth)s?|half|halves|\w*illi(?:on|ard)\w*|mil|millones|mille"
    r"|tausend|тыс\w*|милли[оа]\w*|млн|млрд|k|bn|mn|squared|cubed|factorial|pi|bce?"  # noqa: RUF001
    r"|or|and|to|nor|not|no|never|is|isn|was|but|if|unless|maybe|perhaps|possibly|wrong|incorrect"
    r"|than|of th\w+|plus|minus|negative|below|least|most|oder|ou|или)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Quantity:
    value: Fraction
    unit: tuple[str, ...]
    """The unit's words in their standard spelling, such as ("km", "/", "h")."""


def read_quantity(text: str) -> Quantity | None:
    """Read text such as `1,200`, `-8 °C`, `$18`, `1 1/2 cups` or `three`. Otherwise None."""
    if len(text) > _LONGEST or re.fullmatch(r"\d{4}s", text):  # The 1990s are not 1990.
        return None
    if words := _IN_WORDS.match(text):
        spelled = sum(_SPELLED.get(word.lower(), 0) for word in words.groups(""))
        text = f"{words[1] or ''}{spelled}{text[words.end() :]}"
    text = re.sub(r"\A(?:minus|negative) ", "-", text, flags=re.IGNORECASE)
    if not (found := _QUANTITY.fullmatch(text)) or (found["sign"] and found["inner_sign"]):
        return None
    if (unit := _unit(found["unit"])) is None:
        return None
    if found["decimal"]:
        value = Fraction(found["decimal"].replace(",", ""))
    elif below := Fraction(found["below"]):
        value = int(found["whole"] or 0) + Fraction(found["above"]) / below
    else:
        return None
    scale = _SCALES.get((found["scale"] or "").lower(), 0)
    value *= Fraction(10) ** (int(found["power"] or 0) + scale)
    if found["currency"] and unit[:1] != (found["currency"],):
        unit = (found["currency"], *unit)
    return Quantity(-value if "-" in (found["sign"], found["inner_sign"]) else value, unit)


def same_quantity(given: Quantity, expected: Quantity) -> bool:
    for share, percentage in ((given, expected), (expected, given)):
        is_share = not share.unit and abs(share.value) < 1 and percentage.unit == ("%",)
        if is_share and _same_value(share.value * 100, percentage.value):
            return True
    return _same_value(given.value, expected.value) and _unit_fits(given.unit, expected.unit)


def _same_value(one: Fraction, other: Fraction) -> bool:
    """Exact, except for the error of a float, as in 0.30000000000000004."""
    if 1 in (one.denominator, other.denominator) and abs(other) > 10**9:
        return one == other
    return abs(one - other) <= abs(other) * _FLOAT_ERROR


def _unit_fits(given: tuple[str, ...], expected: tuple[str, ...]) -> bool:
    """A unit that the person wrote is required, except for a lone sign such as $ or %."""
    if expected == ("£",) and given == ("lb",):  # Both are "pounds".
        return True
    if len(expected) == 1 and expected[0] in _SYMBOLS:
        return not given or given[0] == expected[0]
    return not expected or given == expected


def _unit(text: str) -> tuple[str, ...] | None:
    is_kelvin = text == " K"
    if not _UNIT_SHAPE.fullmatch(text) or (_NOT_A_UNIT.search(text) and not is_kelvin):
        return None
    if any(unicodedata.numeric(character, 0) >= 10 for character in text):  # As in 18万.
        return None
    if re.fullmatch(r"[a-zA-Z]|[ ]?[xyziMB]|\^.*", text) and text not in "gmslLhVW":
        return None  # 2x, 3i, 5M and 2^3 are not 2, 3, 5 and 2.
    text = re.sub(r"(?i)(?:°|\bdeg(?:rees?)?) ?(c|f)(?:elsius|ahrenheit)?\b", r"°\1", text)
    text = re.sub(r"(?i)\bper cent\b", "%", re.sub(r"\bUS (?=dollar)", "", text))
    text = re.sub(r"(?i)\bsq(?:uare|\.)? (\w+)", r"\1^2", text)
    text = re.sub(r"(?i)\bcubic (\w+)", r"\1^3", text)
    words = re.findall(r"[/%$]|\^-?\d|[^\s/%$^]+", text.replace(".", ""))
    if len(words) > 4 or any(word.lower() in _SPELLED for word in words):
        return None
    return tuple(part for word in words for part in re.split("(/)", _spelling(word)) if part)


def _spelling(word: str) -> str:
    if re.fullmatch(r"M(?:[WVJgm]|Hz|Pa)|[KkMGT]b(?:ps)?", word):  # Not mW, and not MB.
        return word
    word = word.casefold()
    singular = word.removesuffix("s") if len(word) > 3 else word
    return _UNITS.get(word) or _UNITS.get(singular, singular)
