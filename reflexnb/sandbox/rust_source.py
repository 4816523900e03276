"""Finds Rust checks and their set-up among lines of mixed text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

from reflexnb.sandbox.marks import SAYS_HIDDEN, SAYS_VISIBLE

_TOKEN = re.compile(
    r"""//[^\n]*|r(#*)".*?(?:"\1|\Z)|"(?:\\.|[^"\\])*+"?|'(?:\\.[^']{0,8}|[^'\\])'|[][(){};]""",
    re.DOTALL,
)
_ASSERT = re.compile(r"\bassert(_eq|_ne)?!")
_WRAPPER = re.compile(r"fn main\s*\(\)\s*\{|mod \w+\s*\{")
_MOST_UNCLOSED = 5
_LINE_ENDS = re.compile(r"[^\S\n]*+(//|#|\n|\Z)")
_BEGINS_HIDDEN = re.compile(r"(//|#)\s*hidden\b", re.IGNORECASE)
_SAYS_HIDDEN = re.compile(f"//{SAYS_HIDDEN}", re.IGNORECASE)
_VISIBLE = re.compile(f"(//|#){SAYS_VISIBLE}", re.IGNORECASE)


@dataclass(frozen=True)
class Piece:
    kind: Literal["text", "use", "setup", "check", "unclosed"]
    text: str
    line: int
    hidden: bool = False


def pieces(source: str, first_line: int = 1) -> Iterator[Piece]:
    """Splits the source. It stops after a few unclosed statements, which are slow to search."""
    lines, at, wrappers, unclosed = source.split("\n"), 0, 0, 0
    hiding = below_heading = False  # A heading hides all code, and prose up to a blank line.
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    while at < len(lines) and unclosed < _MOST_UNCLOSED:
        line, end = lines[at].strip(), at + 1
        below_heading &= bool(line)
        if _is_heading(line, "".join(lines[end : end + 1]).strip()) or (
            hiding and _VISIBLE.match(line)
        ):
            hiding = below_heading = not _VISIBLE.match(line)
        elif _WRAPPER.fullmatch(line) or (wrappers and line == "}"):
            wrappers += 1 if line != "}" else -1
        elif kind := _kind(line, inside_main=bool(wrappers)):
            text, length = _statement(source, starts[at] + lines[at].index(line))
            end, unclosed = at + max(1, length), unclosed + (not length)
            hidden = hiding or _is_marked("\n".join(lines[at:end]))
            if kind == "setup" and _ASSERT.search(text):
                kind = "check"
            yield Piece(kind if length else "unclosed", text or line, first_line + at, hidden)
        elif below_heading or wrappers or (hiding and re.match("//(?!/)", line)):
            pass
        elif not re.match(r"```|---$|#\[cfg\(test", line):
            yield Piece("text", lines[at], first_line + at)
        at = end


def _is_heading(line: str, below: str) -> bool:
    """Whether it is a hidden heading. "hidden" later in a comment counts only above code."""
    if _BEGINS_HIDDEN.match(line):
        return True
    return bool(_SAYS_HIDDEN.match(line)) and _kind(below, inside_main=False) in ("setup", "check")


def _is_marked(code: str) -> bool:
    in_a_comment = any(_SAYS_HIDDEN.match(token[0]) for token in _TOKEN.finditer(code))
    return in_a_comment or bool(_BEGINS_HIDDEN.search(without_strings(code)))


def _kind(line: str, inside_main: bool) -> Literal["use", "setup", "check"] | None:
    if _ASSERT.match(line) or line.startswith("#[test]"):
        return "check"
    if re.match(r"use \w+::", line):
        return "use"
    if re.match(r"let (mut )?[\w(].*=|(for .* in|while|if) .*\{", line):
        return "setup"
    is_call = re.match(r"[\w.:]+!?\(.*\);", line)
    return "setup" if is_call or (inside_main and line and not line.startswith("//")) else None


def _statement(source: str, start: int) -> tuple[str, int]:
    """The statement at `start`, and its number of lines, which is 0 if it never ends."""
    depth, is_assert = 0, _ASSERT.match(source, start)
    for token in _TOKEN.finditer(source, start):
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
        may_end = token[0] in (";", "}") or (token[0] == ")" and is_assert)
        if not depth and may_end and _LINE_ENDS.match(source, token.end()):
            statement = source[start : token.end()] + ";" * (token[0] == ")")
            return statement, statement.count("\n") + 1
    return "", 0


def without_strings(code: str) -> str:
    return _TOKEN.sub(lambda token: "" if token[0][0] in "r\"'" else token[0], code)
