"""Compares answers as words. Case, articles and the punctuation of prose do not count.

Signs, decimal points and symbols do count, so `O+` is not `O-` and `C++` is not `C#`.
"""

import re

_LETTER = r"[^\W\d_]"
# Chinese, Japanese and Thai put no spaces between words, so each character is a token.
_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(rf"\d++(?:\.\d++)*+|[^\W\d_{_UNSPACED}]++|\S")
_BULLET = re.compile(r"^[ \t]*+(?:[-*•]|\d{1,3}[.)]) ", re.MULTILINE)
_THOUSANDS = re.compile(r"(?<![\d,.\[(])\d{1,3}(?:,\d{3})++(?!,?\d)")
# A lone "a" may be a letter, as in "Vitamin A" or "a b c", so it counts only before a word.
_ARTICLE = re.compile(
    rf"(?<![^\s\"'(])(?:(?i:the|an) |(?:a|\A[\"']?A) (?=\"?(?:{_LETTER}{{2}}|\d)))"
)
# What may be written as a space or left out, as in e-mail, U.S., O'Brien and AC/DC.
_JOINER = re.compile(
    rf"(?<={_LETTER})[-.'](?=[^\W_])|(?<=\d)[-'](?={_LETTER})|(?<={_LETTER}{{2}})/(?={_LETTER}{{2}})"
)
_PROSE_PUNCTUATION = re.compile(
    r"[,;¿¡`]|(?<!\d)[\"']|(?<![\d:]):(?!:)|:(?=\s|\Z)|(?<=\S)\.++(?!\w)"
    rf"|(?<=[^\d\s])[!?]++(?![=\w])|(?<={_LETTER}{{2}}) - (?={_LETTER}{{2}})"
    rf"|\*\*(?={_LETTER}{{2}})|(?<={_LETTER}{{2}})\*\*(?![\w(])"
)
_BRACKET = re.compile(r"[()\[\]{}]")
_ONE_PAIR = (["(", ")"], ["[", "]"], ["{", "}"])


def same_words(given: str, expected: str) -> bool:
    given, expected = _prepared(given), _prepared(expected)
    if "," in given + expected:  # In a list, "a, b and c" is "a, b, c".
        given, expected = (re.sub(r"(?i) (?:and|&) ", ", ", text) for text in (given, expected))
    brackets = [_BRACKET.findall(text) for text in (given, expected)]
    if [] in brackets and max(brackets) in _ONE_PAIR:  # [1, 2] is 1, 2, but is not [1, 2).
        given, expected = (_BRACKET.sub(" ", text) for text in (given, expected))
    return any(
        ours and ours == theirs
        for ours, theirs in zip(_spellings(given), _spellings(expected), strict=True)
    )


def _prepared(text: str) -> str:
    if len(_BULLET.findall(text)) > 1:
        text = _BULLET.sub(", ", text)
    text = re.sub(r"""(["'])(-?[\d.]++)\1""", r"\2", " ".join(text.split()))
    return _THOUSANDS.sub(lambda number: number[0].replace(",", ""), text)


def _spellings(text: str) -> list[list[str]]:
    """The text's tokens: with and without articles, and with joined words as one or as two."""
    return [
        _tokens(_JOINER.sub(joiner, variant))
        for variant in (text, _ARTICLE.sub("", text))
        for joiner in (" ", "")
    ]


def _tokens(text: str) -> list[str]:
    tokens = _TOKEN.findall(_PROSE_PUNCTUATION.sub(" ", text).casefold())
    return ["and" if token == "&" else _without_final_zeros(token) for token in tokens]


def _without_final_zeros(token: str) -> str:
    whole, _, decimals = token.partition(".")
    return whole if whole and decimals and not decimals.strip("0") else token
