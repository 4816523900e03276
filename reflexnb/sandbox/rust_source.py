"""Finds Rust checks and their set-up among lines of mixed text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

_TOKEN = re.compile(
    r"""//[^\n]*|r(#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.[^']*|[^'\\])'|[][(){};]""", re.DOTALL
)
_ASSERT = re.compile(r"\bassert(_eq|_ne)?!")
_WRAPPER = re.compile(r"fn main\s*\(\)\s*\{|mod \w+\s*\{")
_HIDDEN = re.compile(r"(//|#)\s*hidden\b", re.IGNORECASE)


@dataclass(frozen=True)
class Piece:
    kind: Literal["text", "use", "setup", "check", "unclosed"]
    text: str
    line: int
    hidden: bool = False


def pieces(source: str, first_line: int = 1) -> Iterator[Piece]:
    lines, at, wrappers, hiding = source.split("\n"), 0, 0, False
    while at < len(lines):
        line, end = lines[at].strip(), at + 1
        hiding = bool(_HIDDEN.match(line)) or (hiding and bool(line))
        if _WRAPPER.fullmatch(line) or (wrappers and line == "}"):
            wrappers += 1 if line != "}" else -1
        elif kind := _kind(line, inside_main=bool(wrappers)):
            text, length = _statement("\n".join([line, *lines[at + 1 :]]))
            end = at + max(1, length)
            hidden = hiding or any(_HIDDEN.search(_without_strings(each)) for each in lines[at:end])
            if kind == "setup" and _ASSERT.search(text):
                kind = "check"
            yield Piece(kind if length else "unclosed", text, first_line + at, hidden)
        elif not hiding and not wrappers and not re.match(r"```|---$|#\[cfg\(test", line):
            yield Piece("text", lines[at], first_line + at)
        at = end


def _kind(line: str, inside_main: bool) -> Literal["use", "setup", "check"] | None:
    if _ASSERT.match(line) or line.startswith("#[test]"):
        return "check"
    if re.match(r"use \w+::", line):
        return "use"
    if re.match(r"let (mut )?[\w(].*=|(for .* in|while|if) .*\{", line):
        return "setup"
    is_call = re.match(r"[\w.:]+!?\(.*\);", line)
    return "setup" if is_call or (inside_main and line and not line.startswith("//")) else None


def _statement(text: str) -> tuple[str, int]:
    """The statement that `text` begins with, and how many lines it takes: 0 if it never ends."""
    depth = 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
        rest_of_line = text[token.end() :].split("\n")[0]
        may_end = token[0] in (";", "}") or (token[0] == ")" and _ASSERT.match(text))
        if not depth and may_end and re.fullmatch(r"\s*((//|#).*)?", rest_of_line):
            statement = text[: token.end()] + ";" * (token[0] == ")")
            return statement, statement.count("\n") + 1
    return text.split("\n")[0], 0


def _without_strings(line: str) -> str:
    return re.sub(r'"(?:\\.|[^"\\])*"', "", line)
