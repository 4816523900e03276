"""Takes one Python statement, or one `>>>` example, from among lines of mixed text."""

import ast
import contextlib
import io
import itertools
import re
import tokenize
from dataclasses import dataclass
from functools import cached_property

from reflexnb.sandbox.names import bound_names, free_names, parse

HIDDEN = re.compile(
    r"#.*(?<!not )\bhidden\b(?![ -](layer|size|state|unit|dim|markov|file|folder|dir))",
    re.IGNORECASE,
)
VISIBLE = re.compile(r"#+\s*(visible|not hidden)\b", re.IGNORECASE)

IMPORTS = (ast.Import, ast.ImportFrom)
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)

_COMPOUND = re.compile(r"@|(async\s+)?(def|class|for|while|with|if|try|match)\b")
_CONTINUES = re.compile(r"(else|elif|except|finally)\b")


@dataclass(frozen=True, kw_only=True, eq=False)
class Statement:
    source: str
    node: ast.stmt
    line: int
    hidden: bool = False
    want: str | None = None
    """For a `>>>` example, the output beneath it."""

    @cached_property
    def reads(self) -> set[str]:
        return free_names(self.node)

    @cached_property
    def binds(self) -> set[str]:
        return bound_names(self.node)

    @property
    def as_written(self) -> str:
        if self.want is None:
            return self.source
        return (">>> " + self.source.replace("\n", "\n... ") + f"\n{self.want}").rstrip()


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def statement_end(lines: list[str], start: int) -> int:
    """The index after the statement that would begin at `start`."""
    end, head = _logical_end(lines, start), lines[start]
    if not _COMPOUND.match(head.strip()):
        return end
    depth, decorating = len(indent_of(head)), head.strip().startswith("@")
    while True:
        rest = (n for n in range(end, len(lines)) if lines[n].strip()[:1] not in ("", "#"))
        following = next(rest, None)
        if following is None:
            return end
        line = lines[following]
        inside = len(indent_of(line)) > depth
        if not (inside or decorating or _CONTINUES.match(line[depth:])):
            return end
        end, decorating = _logical_end(lines, following), not inside and line.strip()[:1] == "@"


def dedented(lines: list[str]) -> str:
    return "\n".join(line.removeprefix(indent_of(lines[0])) for line in lines).rstrip()


def is_marked_hidden(source: str) -> bool:
    if "#" not in source:
        return False
    with contextlib.suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO(source).readline):
            if token.type == tokenize.COMMENT and HIDDEN.search(token.string):
                return True
    return False


def example_at(lines: list[str], start: int) -> tuple[str, str, int]:
    """The source and the output of the example at `start`, and the index after them."""
    source, end = [re.sub(r"^\s*>>> ?", "", lines[start]).strip()], start + 1
    while end < len(lines) and re.match(r"\s*\.\.\.( |$)", lines[end]):
        source.append(lines[end].strip()[4:])
        end += 1
    tree = parse("\n".join(source))
    can_print = not tree or not tree.body or not isinstance(tree.body[-1], ast.Assign | ast.Import)
    want: list[str] = []
    while can_print and end < len(lines) and not _ends_output(lines[end], want):
        want.append(lines[end].removeprefix(indent_of(lines[start])).rstrip())
        end += 1
    return "\n".join(source).rstrip(), "\n".join(want), end


def _ends_output(line: str, so_far: list[str]) -> bool:
    if re.match(r"""\s*($|>>>|assert\b|```|---$|\"\"\"$|'''$)""", line) or HIDDEN.match(
        line.strip()
    ):
        return True
    if so_far and re.match(r"\s*[A-Za-z]+[,:]? [A-Za-z`]", line):
        with contextlib.suppress(ValueError, SyntaxError, TypeError):
            ast.literal_eval("\n".join(so_far).strip())
            return True  # A whole value, and then a sentence.
    return False


def _logical_end(lines: list[str], start: int) -> int:
    feed = (line.lstrip() + "\n" for line in itertools.islice(lines, start, None))
    with contextlib.suppress(tokenize.TokenError, SyntaxError, ValueError, SystemError):
        for token in tokenize.generate_tokens(feed.__next__):
            if token.type == tokenize.NEWLINE:
                return start + token.end[0]
    return start + 1
