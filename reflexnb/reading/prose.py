"""Finds the names in a task's prose, and whether the prose asks for each to be made."""

import ast
import re
from collections.abc import Collection, Mapping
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


@dataclass(frozen=True)
class Mention:
    name: str
    asked_for: bool
    from_nothing: bool
    """It is asked for with a word like "create", and not with one like "fix"."""
    as_code: bool
    """It is asked for with a word like "write". "Produce" may only say what a function does."""
    in_backticks: bool


def mentions(prose: str, names: Collection[str]) -> list[Mention]:
    """Each use of one of the names outside braces, in order."""
    plain = _BRACED.sub(lambda found: "{}", prose)
    quoted = {found.start(1) for found in _BACKTICKED.finditer(plain)}
    found: list[Mention] = []
    last_end = 0
    for word in re.finditer(rf"(?<![\w.]){_NAME}", plain):
        if word[0] not in names:
            continue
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
        found.append(Mention(word[0], asked_for, anew, as_code, word.start() in quoted))
        last_end = word.end()
    return found


def requested_functions(prose: str) -> list[str]:
    """The functions that the prose asks for, such as `f` in "Write f(x)"."""
    called = set(re.findall(rf"(?<!\w)({_NAME})\(", prose))
    return list(dict.fromkeys(m.name for m in mentions(prose, called) if m.asked_for))


def braced(prose: str, variables: Mapping[str, Any]) -> dict[str, tuple[str, Any]]:
    """For each `{name}`, `{name.attribute}` or `{name[0]}`: the variable, and that value."""
    found = {}
    for path in _BRACED.findall(prose):
        name = re.split(r"[.\[]", path)[0]
        if name in variables:
            try:
                found[path] = name, _follow(ast.parse(path, mode="eval").body, variables)
            except Exception as error:
                raise TaskError(
                    f"{{{path}}} cannot be read ({type(error).__name__}: {error}). Fix it, or "
                    f"write {{{name}}}."
                ) from None
    return found


def near_misses(prose: str, variables: Mapping[str, Any]) -> list[str]:
    names = {re.split(r"[.\[]", path)[0] for path in _BRACED.findall(prose)} - set(variables)
    hints = {name: did_you_mean(name, variables) for name in sorted(names) if len(name) > 2}
    return [
        f"{{{name}}} is no variable, so it is plain text.{hint}"
        for name, hint in hints.items()
        if hint
    ]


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
