"""Sums up one column in a few words: its values, and whatever would trip up code that reads it."""

import datetime
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from numbers import Real
from typing import Any

from reflexnb.core.secrets import Secrets, is_named_secret

_MOST_CATEGORIES, _LONGEST_CATEGORIES, _LONGEST_CELL = 12, 160, 40
_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")
_FORMATTED_NUMBER = re.compile(r"\s*[-+(\u2212]?[$€£¥]? ?-?\d[\d,.'\s]*[%$€£KMB)]?\s*")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"\s*(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d{{4}}-[01]\d|\d\d?[-/.]\d\d?[-/.](\d\d|\d{{4}})"
    rf"|\d\d?[- ]{_MONTH}[- ]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})([T ,]+\d\d?:\d\d.*)?\s*",
    re.IGNORECASE,
)
# An example with such a day shows whether the day or the month comes first.
_DAY_AFTER_THE_12TH = re.compile(r"(?<!\d)(1[3-9]|2\d|3[01])[-/.]")
_WITHOUT_DIGITS_AND_LETTERS = {code: None for code in range(128) if chr(code).isalnum()}
_PLACEHOLDERS = {"", "?", "-", "--", ".", "..", "n/a", "#n/a", "na", "nan", "null", "none"}
_SENTINELS = (-9999, -999, -99)
_PASSWORD = re.compile(r"passw(or)?d|(?<![a-z])pwd(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Summary:
    values: str = ""
    """A range or an example."""
    remarks: tuple[str, ...] = ()
    """Categories, nulls and odd values."""
    is_tricky: bool = False
    """Whether code that takes the column's type at face value would go wrong."""


def holds_secrets(name: object, cells: Sequence[Any]) -> bool:
    """A name such as `api_key` decides alone. One such as `token` needs values that look random."""
    label = re.sub(r"(?<=[a-z])(?=[A-Z])|[ -]", "_", str(name).strip())
    samples = ("any-value", *cells[:20])
    return bool(_PASSWORD.search(label)) or any(is_named_secret(label, cell) for cell in samples)


def summarise(
    name: object,
    cells: Sequence[Any],
    secrets: Secrets,
    *,
    is_sample: bool = False,
    is_mentioned: bool = False,
) -> Summary:
    """`cells` are plain Python values, with None or NaN for a null.

    A column that the task mentions may list three times as many categories.
    """
    if holds_secrets(name, cells):
        return Summary(remarks=("secret, so not shown",))
    present = [cell for cell in cells if cell is not None and not _is_nan(cell)]
    if not present:
        return Summary(remarks=("all null",) if cells else (), is_tricky=bool(cells))
    missing = len(cells) - len(present)
    amount = f"{float(f'{100 * missing / len(cells):.2g}'):g}%" if is_sample else f"{missing:,}"
    nulls = (f"{amount.replace('100%', 'nearly all')} null",) if missing else ()
    one_of_each = dict(zip(map(type, present), present, strict=True))
    kinds = {_kind_of(cell): cell for cell in one_of_each.values()}
    if len(kinds) > 1:
        examples = (f"{kind} like {shown(cell, secrets)}" for kind, cell in kinds.items())
        found = Summary(remarks=(f"mixed types: {', '.join(islice(examples, 4))}",), is_tricky=True)
    elif "number" in kinds:
        found = _numbers(present, secrets)
    elif "str" in kinds:
        found = _texts(Counter(present), secrets, scale=3 if is_mentioned else 1)
    elif "bool" in kinds:
        found = Summary(values=_listed(sorted(set(present)), secrets))
    else:
        found = Summary(values=_range_or_example(present, secrets))
    return Summary(found.values, (*found.remarks, *nulls), found.is_tricky)


def shown(cell: Any, secrets: Secrets, limit: int = _LONGEST_CELL) -> str:
    """One cell. It is masked before it is shortened, as half a secret would not be recognised."""
    if isinstance(cell, str):
        text = secrets.mask(cell[:5000])
        return repr(text if len(text) <= limit else f"{text[:limit]}…")
    if isinstance(cell, float):
        digits = 6 if limit <= _LONGEST_CELL else 12
        return f"{cell:.0f}" if 10**digits <= abs(cell) < 1e15 else f"{cell:.{digits}g}"
    if isinstance(cell, datetime.date | datetime.time | datetime.timedelta | Decimal):
        return str(cell).removesuffix(" 00:00:00")
    if isinstance(cell, dict):
        secrets.learn(islice(cell.items(), 50))
    text = " ".join(re.sub(r" at 0x\w+", "", secrets.mask(repr(cell)[:5000])).split())
    return text if len(text) <= limit else f"{text[:limit]}…"


def _is_nan(cell: object) -> bool:
    return isinstance(cell, float) and cell != cell


def _kind_of(cell: object) -> str:
    if isinstance(cell, bool | str):
        return "str" if isinstance(cell, str) else "bool"
    return "number" if isinstance(cell, Real | Decimal) else type(cell).__name__


def _listed(cells: Iterable[Any], secrets: Secrets, most: int = _MOST_CATEGORIES) -> str:
    return ", ".join(shown(cell, secrets) for cell in islice(cells, most))


def _range_or_example(cells: Sequence[Any], secrets: Secrets) -> str:
    if isinstance(cells[0], datetime.date | datetime.timedelta):
        try:
            return f"{shown(min(cells), secrets)} to {shown(max(cells), secrets)}"
        except TypeError:  # Only some of them have a time zone.
            pass
    if type(cells[0]).__name__ == "Interval" and len(set(cells)) <= _MOST_CATEGORIES:
        return f"intervals {', '.join(map(str, dict.fromkeys(cells)))}"  # As `pd.cut` makes.
    return f"like {shown(cells[0], secrets)}"


def _numbers(cells: Sequence[Any], secrets: Secrets) -> Summary:
    distinct = set(cells)
    if len(distinct) <= 4:
        return Summary(values=_listed(sorted(distinct), secrets))
    low, high = min(distinct), max(distinct)
    values = f"{shown(low, secrets)} to {shown(high, secrets)}"
    if low in _SENTINELS and min(distinct - {low}) > low / 2:
        return Summary(values, (f"{shown(low, secrets)} may mean missing",), is_tricky=True)
    if math.inf in (high, -low):
        return Summary(values, ("has inf",), is_tricky=True)
    return Summary(values)


def _texts(counts: Counter[str], secrets: Secrets, scale: int) -> Summary:
    fillers = [text for text in counts if len(text) < 9 and text.strip().lower() in _PLACEHOLDERS]
    real = [text for text in counts if text not in fillers]
    if remarks := _disguised(real, fillers, secrets):
        return Summary(remarks=remarks, is_tricky=True)
    spaced = [text for text in real if text != text.strip()]
    if len(counts) <= _MOST_CATEGORIES * scale and len(counts) < counts.total():
        categories = _listed((text for text, _ in counts.most_common()), secrets, len(counts))
        if len(categories) <= _LONGEST_CATEGORIES * scale:
            remarks = (categories, "note the stray spaces") if spaced else (categories,)
            return Summary(remarks=remarks, is_tricky=bool(spaced or fillers))
    odd = [f"also {_listed(fillers, secrets, 3)}"] if fillers else []
    if spaced:
        odd.append(f"stray spaces as in {shown(min(spaced, key=len), secrets)}")
    elif twins := _differing_in_case(real):
        odd.append(f"mixed case as in {_listed(twins, secrets)}")
    example = "" if spaced else f", like {_listed(real or fillers, secrets, 1)}"
    return Summary(f"{len(counts):,} distinct{example}", tuple(odd), is_tricky=bool(odd))


def _disguised(texts: list[str], fillers: list[str], secrets: Secrets) -> tuple[str, ...]:
    """Remarks on texts that are nearly all dates or numbers, with those that are not."""
    for noun, patterns in (("dates", (_DATE,)), ("numbers", (_NUMBER, _FORMATTED_NUMBER))):
        if len(_unmatched(texts[:50], patterns)) > len(texts[:50]) // 4:
            continue
        others = _unmatched(texts, patterns)
        if texts and len(others) <= (len(texts) + 6) // 10:
            odd = set(others)
            texts = [text for text in texts if text not in odd]
            clear = next(filter(_DAY_AFTER_THE_12TH.search, texts if noun == "dates" else ()), None)
            by_shape = _one_of_each_shape([clear, *texts] if clear else texts)
            by_shape.sort(key=lambda text: bool(_NUMBER.fullmatch(text)))  # Formatted ones first.
            remark = f"{noun} stored as text, like {_listed(by_shape, secrets, 2)}"
            also = _listed([*fillers, *others], secrets, 3)
            return (remark, f"also {also}") if also else (remark,)
    return ()


def _unmatched(texts: list[str], patterns: Iterable[re.Pattern[str]]) -> list[str]:
    for pattern in patterns:
        texts = [text for text in texts if len(text) > 60 or not pattern.fullmatch(text)]
    return texts


def _one_of_each_shape(texts: Iterable[str]) -> list[str]:
    """Two texts have one shape if they have the same signs, as '1,200' and '5,350,380' do."""
    shapes: dict[frozenset[str], str] = {}
    for text in texts:
        signs = text.translate(_WITHOUT_DIGITS_AND_LETTERS)
        shapes.setdefault(frozenset(signs), text)
    return list(shapes.values())


def _differing_in_case(texts: list[str]) -> tuple[str, ...]:
    first: dict[str, str] = {}
    for text in texts if len(texts) < 300 else ():
        if first.setdefault(text.lower(), text) != text:
            return first[text.lower()], text
    return ()
