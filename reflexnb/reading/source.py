"""Finds one Python statement, or one `>>>` example, in lines that mix prose and Python."""

import ast
import contextlib
import io
import re
import tokenize
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from reflexnb.core.errors import TaskError
from reflexnb.reading.limits import MOST_CHARACTERS, USE_A_VARIABLE
from reflexnb.sandbox.marks import SAYS_HIDDEN, SAYS_VISIBLE
from reflexnb.sandbox.names import bound_names, free_names, parse, parse_or_raise

HIDDEN = re.compile(f"#{SAYS_HIDDEN}", re.IGNORECASE)
VISIBLE = re.compile(f"#+{SAYS_VISIBLE}", re.IGNORECASE)

IMPORTS = (ast.Import, ast.ImportFrom)
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)

_COMPOUND = re.compile(r"@|(async\s+)?(def|class|for|while|with|if|try|match)\b")
_DECORATED = re.compile(r"@|(async|def|class)\b")
_STANDS_ALONE = re.compile(r"(assert|raise|def|with|import)\b|>>>|---\s*$")
_SENTENCE = re.compile(r"\s*[A-Za-z]+[,:]? [A-Za-z`]")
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


def statements_in(code: str) -> list[Statement]:
    """The statements of code that has no prose in it."""
    return [
        Statement(source=ast.get_source_segment(code, node) or "", node=node, line=node.lineno)
        if not getattr(node, "decorator_list", None)  # The segment would leave decorators out.
        else Statement(source=ast.unparse(node), node=node, line=node.lineno)
        for node in parse_or_raise(code).body
    ]


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


class Boundaries:
    """Finds where each statement ends. Any of the lines may be prose."""

    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        # A bracket that never closes is searched to the end of the cell. Many such lines would
        # take quadratic time, so the total search is limited.
        self._characters_left = 5 * MOST_CHARACTERS

    def end_of(self, start: int) -> int:
        """The index after the statement that would begin at `start`."""
        lines = self._lines
        end, head = self._logical_end(start), lines[start]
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
            is_decorated = decorating and _DECORATED.match(line.strip())
            if not (inside or is_decorated or _CONTINUES.match(line[depth:])):
                return end
            end, decorating = self._logical_end(following), not inside and line.strip()[:1] == "@"

    def _logical_end(self, start: int) -> int:
        if _is_complete(self._lines[start]):  # This skips the slow tokenizer for most lines.
            return start + 1
        with contextlib.suppress(tokenize.TokenError, SyntaxError, ValueError, SystemError):
            for token in tokenize.generate_tokens(self._lines_from(start).__next__):
                if token.type == tokenize.NEWLINE:
                    return start + token.end[0]
                if token.start[0] > 1 and not token.start[1] and _STANDS_ALONE.match(token.line):
                    break  # This cannot be inside brackets, so one above was left open.
                if token.string == "\\":  # Not Python. Going on is very slow in Python 3.11.
                    break
        if self._characters_left < 0:
            raise TaskError(
                "The cell has too many lines that seem to begin Python and never end it, such as "
                f"`{self._lines[start].strip()[:70]}`. {USE_A_VARIABLE}"
            )
        return start + 1

    def _lines_from(self, start: int) -> Iterator[str]:
        for at in range(start, len(self._lines)):
            self._characters_left -= len(self._lines[at]) + 1
            if self._characters_left < 0:
                raise ValueError
            yield self._lines[at].lstrip() + "\n"


def _is_complete(line: str) -> bool:
    """Whether its brackets are balanced. False if a string, comment or backslash could hide one."""
    opened, closed = (sum(map(line.count, brackets)) for brackets in ("([{", ")]}"))
    return opened == closed and not any(mark in line for mark in "\"'#\\")


def dedented(lines: list[str]) -> str:
    return "\n".join(line.removeprefix(indent_of(lines[0])) for line in lines).rstrip()


def is_marked_hidden(source: str) -> bool:
    if "hidden" not in source.lower():
        return False
    with contextlib.suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO(source).readline):
            if token.type == tokenize.COMMENT and HIDDEN.match(token.string):
                return True
    return False


def without_hidden_mark(output: str) -> str:
    """An example's output, without any `# hidden` at the end of a line."""
    kept = []
    for line in output.split("\n"):
        value, mark, comment = line.rpartition("#")
        if not HIDDEN.match(mark + comment):
            value, mark, comment = line.partition("#")
        kept.append(value.rstrip() if HIDDEN.match(mark + comment) else line)
    return "\n".join(kept)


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
    is_first_sentence = _SENTENCE.match(line) and not any(map(_SENTENCE.match, reversed(so_far)))
    return bool(is_first_sentence and literal("\n".join(so_far)))  # A complete value, then prose.


def literal(text: str) -> ast.expr | None:
    """The text as an expression, if it is nothing but a value."""
    match parse(text.strip()):
        case ast.Module(body=[ast.Expr(value=value)]):
            with contextlib.suppress(ValueError, TypeError):
                ast.literal_eval(value)
                return value
    return None
