"""Finds the names in a task's prose, and tells whether it hands each over or asks for it."""

import ast
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from reflexnb.core.errors import TaskError, did_you_mean

_NAME = r"[^\W\d]\w*"
_PATH = rf"""{_NAME}(?:\.{_NAME}|\[(?:-?\d+|-?\d*:-?\d*|"[^"\n]*"|'[^'\n]*')\])*"""
_BRACED = re.compile(rf"(?<![{{$\\])\{{({_PATH})\}}(?!\}})")
_BACKTICKED = re.compile(rf"(?<!`)`((?>{_NAME}))[^`\n]*`(?!`)")
_CODING = "write|rewrite|implement|reimplement|define|redefine|fix|correct"
_VERBS = f"{_CODING}|create|build|make|compute|calculate|produce|derive|generate|set|assign"
_FILLER = r"(?:(?:me|a|an|the|new|python|function|class|method|variable|table|dataframe)s?\s+)*"
_STORING = r"(?:store|save|put|keep|assign|collect|bind)\b[^.\n]*?\b(?:in|as|to)"
_NAMING = rf"called|named|into|call it|name it|{_STORING}"
_ASKS = re.compile(rf"\b(?:{_VERBS}|{_NAMING})\s+{_FILLER}`?\Z", re.IGNORECASE)
_ASKS_FOR_CODE = re.compile(rf"\b(?:{_CODING}|called|named)\s+{_FILLER}`?\Z", re.IGNORECASE)
_OPENS_REQUEST = re.compile(rf"\b(?:Create|Build|Make)\s+{_FILLER}`?\Z")
_FIXES = re.compile(rf"\b(?:fix|correct|rewrite)\s+{_FILLER}`?\Z", re.IGNORECASE)
_LISTS = re.compile(rf"(?:,|\band)\s+{_FILLER}`?\Z", re.IGNORECASE)
_HEADS = re.compile(r"(?:\A|\n|\. )[-*\s]*`?\Z")
_DEFINED_BY = re.compile(r"\(|`?\s*(?::|=|should\b|must\b)")
_HISTORY_IN_BACKTICKS = re.compile(rf"(?<!`)`(?=(?:In|Out)\[)({_PATH})`(?!`)")
# Chinese and Japanese put no space around a name.
_LATIN_AMONG_IDEOGRAPHS = re.compile(r"(?<![A-Za-z0-9_.])[A-Za-z_][A-Za-z0-9_]*")
_IDEOGRAPH = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]")
# Words that can follow a variable's name, but not the article "a" or the pronoun "I".
_FOLLOWS_A_NAME = (
    "and|or|but|is|are|was|has|holds|contains|does|to|by|with|without|from|in|into|on|onto|of|for"
    "|as|at|along|against|over|per|so|that|which|where|when|if|than|then|using|times|plus|minus|vs"
)
_NEXT_WORD = re.compile(rf"'m|'d|'ve|'ll|[ ]+(?!(?:{_FOLLOWS_A_NAME})\b(?!-))[\w`\"']")
_PLAIN_ARTICLE = re.compile(r" (?:new|python|function|class|method|table|plot|list|column)\b", re.I)


@dataclass(frozen=True, kw_only=True)
class Mention:
    name: str
    asked_for: bool
    """The prose asks for it to be made, as in "Compute `total`"."""
    from_nothing: bool
    """It is to be made anew, and not corrected."""
    as_code: bool
    """It follows a word like "write". "Produce" or "into" may only say what a function does."""
    in_backticks: bool
    has_attribute: bool
    """A dot and another name follow it, as in `helpers.clean`."""
    is_english: bool
    """It is the article "a" or the pronoun "I"."""


def mentions(prose: str, names: Collection[str]) -> list[Mention]:
    """Each use of one of the names outside braces, in order."""
    plain = _BRACED.sub(lambda found: "{}", prose)
    quoted = {found.start(1) for found in _BACKTICKED.finditer(plain)}
    found: list[Mention] = []
    last_end = 0
    for word in _words(plain, names):
        before = plain[max(0, word.start() - 80) : word.start()]
        same_sentence = not re.search(r"[.!?]\s", plain[last_end : word.start()])
        listed = bool(found and found[-1].asked_for and same_sentence and _LISTS.search(before))
        heads = _HEADS.search(before) and _DEFINED_BY.match(plain, word.end())
        asked_for = bool(_ASKS.search(before) or heads or listed)
        anew = asked_for and not _FIXES.search(before)
        as_code = bool(
            _ASKS_FOR_CODE.search(before)
            or (_OPENS_REQUEST.search(before) and plain.startswith("(", word.end()))
            or (listed and found[-1].as_code)
        )
        mention = Mention(
            name=word[0],
            asked_for=asked_for,
            from_nothing=anew,
            as_code=as_code,
            in_backticks=word.start() in quoted,
            has_attribute=bool(re.match(rf"\.{_NAME}", plain[word.end() : word.end() + 2])),
            is_english=is_english(plain, word),
        )
        found.append(mention)
        last_end = word.end()
    return found


def requested_functions(prose: str) -> list[str]:
    """The functions that the prose asks for by their signature, as in "Write f(x)"."""
    called = set(re.findall(rf"(?<!\w)({_NAME})\(", prose))
    return list(dict.fromkeys(m.name for m in mentions(prose, called) if m.asked_for))


def is_english(prose: str, word: re.Match[str]) -> bool:
    """True for the "a" of "Write a function". False for that of "Sort a in place" or "Sum a."."""
    if word[0] not in ("a", "A", "I"):
        return False
    opens_sentence = re.search(
        r"(?:\A|[.!?:\n])[-*\s]*\Z", prose[max(0, word.start() - 9) : word.start()]
    )
    return bool((word[0] != "A" or opens_sentence) and _NEXT_WORD.match(prose, word.end()))


def read_as_english(prose: str, names: Collection[str]) -> list[str]:
    """The names that were taken for English words, though the person may have meant them."""
    doubtful = (
        word[0]
        for word in re.finditer(r"(?<![\w.])[aA](?!\w)", prose)
        if word[0] in names
        and is_english(prose, word)
        and not _PLAIN_ARTICLE.match(prose, word.end())
    )
    return list(dict.fromkeys(doubtful))


def explicit_paths(prose: str) -> list[str]:
    """Each `{name}`, `{name.attribute}` or `{name[0]}`, and each `Out[3]` in backticks."""
    return list(dict.fromkeys(_BRACED.findall(prose) + _HISTORY_IN_BACKTICKS.findall(prose)))


def root_of(path: str) -> str:
    return re.split(r"[.\[]", path)[0]


def follow(path: str, variables: Mapping[str, Any]) -> Any:
    """The value at a path such as `config.rates[0]`."""
    try:
        return _follow(ast.parse(path, mode="eval").body, variables)
    except Exception as error:
        raise TaskError(
            f"{{{path}}} cannot be read ({type(error).__name__}: {error}). Fix it, or "
            f"write {{{root_of(path)}}}."
        ) from None


def near_misses(prose: str, variables: Mapping[str, Any]) -> list[str]:
    """A note for each name in braces that is no variable, but is close to one."""
    names = {root_of(path) for path in _BRACED.findall(prose)} - set(variables)
    hints = {name: did_you_mean(name, variables) for name in sorted(names) if len(name) > 2}
    return [
        f"{{{name}}} is no variable, so it is plain text.{hint}"
        for name, hint in hints.items()
        if hint
    ]


def _words(prose: str, names: Collection[str]) -> Iterator[re.Match[str]]:
    for word in re.finditer(rf"(?<![\w.]){_NAME}", prose):
        if word[0] in names:
            yield word
        elif not word[0].isascii() and _IDEOGRAPH.search(word[0]):
            parts = _LATIN_AMONG_IDEOGRAPHS.finditer(prose, *word.span())
            yield from (part for part in parts if part[0] in names)


def _follow(node: ast.expr, variables: Mapping[str, Any]) -> Any:
    match node:
        case ast.Name(id=name):
            return variables[name]
        case ast.Attribute(value=owner, attr=attribute):
            return getattr(_follow(owner, variables), attribute)
        case ast.Subscript(value=owner, slice=ast.Slice(lower=lower, upper=upper)):
            bounds = (bound and ast.literal_eval(bound) for bound in (lower, upper))
            return _follow(owner, variables)[slice(*bounds)]
        case ast.Subscript(value=owner, slice=index):
            return _follow(owner, variables)[ast.literal_eval(index)]
    raise ValueError("only names, attributes and constant indexes are read")
