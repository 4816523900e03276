"""Finds lines that look like checks but would not work as checks, so none is dropped silently."""

import ast
import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass

from reflexnb.reading.source import is_marked_hidden
from reflexnb.sandbox.instrument import ASSERTING_CALL, always_fails
from reflexnb.sandbox.names import called_name, parse, parse_or_raise

_IF_PROSE = "If it is prose, put a line holding only --- between the task and the checks."
_CODE_LIKE = re.compile(r"\w\(|==|!=|\w\[|\w\.\w| is (not )?(None|True|False)")

_PREDICATES = {"isclose", "allclose", "array_equal", "equals", "isinstance", "all", "any"}


@dataclass(frozen=True)
class Mistake:
    """A likely mistake on one line. A fatal one is an error, and any other becomes a note."""

    line: int
    message: str
    fatal: bool

    def __str__(self) -> str:
        return f"Line {self.line} {self.message}"


def mistake_in(source: str, line: int) -> Mistake | None:
    """For a line that was read as prose: the mistake, if it seems to be meant as Python."""
    head = source.split("\n")[0].strip()
    quoted = f"`{head[:70]}`"
    if tree := parse(source):
        return _comparison(tree, quoted, line)
    word = re.split(r"[\s(]", head, maxsplit=1)[0]
    has_check = re.search(r"^[^\S\n]+assert\b", source, re.MULTILINE)
    opens_code = re.match(r"(def \w+\(|with .*raises|[\w.]*assert_?[A-Za-z_]+\()", head)
    assigns = re.match(r"\w+(, *\w+)* = [\[({\"']", head)
    if word == "assert" or has_check or opens_code or assigns:
        return syntax_error(source, line, _IF_PROSE)
    if _CODE_LIKE.search(head):
        if difflib.get_close_matches(word.lower(), ["assert"], cutoff=0.8):
            return Mistake(
                line, f"may be a mistyped check: {quoted}. Write `assert`. {_IF_PROSE}", True
            )
        if re.match(r"([-*•]|\d+[.)])\s+`?assert\b", head):
            return Mistake(
                line, f"is a check in a list: {quoted}. Remove the bullet. {_IF_PROSE}", True
            )
        if re.search(r"\bassert\b|>>>", source):
            message = f"was read as prose: {quoted}. To run a check, give it a line of its own."
            return Mistake(line, message, fatal=False)
    if re.match(r"[\w.]+\(.*\)\s*(==?|->|=>|→)", head):
        return _taken_for_prose(quoted, line)
    return None


def checks_in_strings(tree: ast.Module, source: str, line: int) -> Iterator[Mistake]:
    """Checks that will not run: asserts in a docstring, and anything in a top-level string."""
    if '"""' not in source and "'''" not in source:
        return
    lines = source.split("\n")
    for node in ast.walk(tree):
        if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            continue
        opening = r"assert\b" if node.col_offset else r"assert\b|>>>"
        for at in range(node.lineno - 1, node.end_lineno or 0):
            text = lines[at].strip().strip("\"'")
            if re.match(opening, text) and is_marked_hidden(text):
                yield Mistake(line + at, "is marked hidden, but is in a string. Move it out.", True)
            elif re.match(opening, text) and _CODE_LIKE.search(text):
                yield Mistake(line + at, "is in a string, so it is not run.", False)


def syntax_error(source: str, line: int, advice: str = "") -> Mistake:
    try:
        parse_or_raise(source)
        offset, problem = 0, "it is not a statement"
    except SyntaxError as error:
        offset, problem = (
            (error.lineno or 1) - 1,
            re.sub(r" \(?(detected at|on) line \d+\)?", "", error.msg),
        )
    lines = source.split("\n")
    offset = min(offset, len(lines) - 1)
    message = f"is not valid Python ({problem}): `{lines[offset].strip()[:70]}`. {advice}"
    return Mistake(line + offset, message.rstrip(), fatal=True)


def missing_assert(quoted: str, line: int, advice: str = "") -> Mistake:
    message = f"is a comparison without `assert`: {quoted}. Put `assert` before it. {advice}"
    return Mistake(line, message.rstrip(), fatal=True)


def _taken_for_prose(quoted: str, line: int) -> Mistake:
    return Mistake(line, f"was read as prose: {quoted}. A check begins with `assert`.", fatal=False)


def is_comparison(node: ast.AST) -> bool:
    match node:
        case ast.Expr(value=inner) | ast.UnaryOp(op=ast.Not(), operand=inner):
            return is_comparison(inner) or (
                isinstance(node, ast.UnaryOp) and isinstance(inner, ast.Call)
            )
        case ast.BoolOp(values=parts) | ast.Tuple(elts=parts):
            return any(map(is_comparison, parts))
    return isinstance(node, ast.Compare) or called_name(node) in _PREDICATES


def cannot_fail(node: ast.AST, line: int) -> Iterator[Mistake]:
    """The parts of a statement that look like checks but pass whatever the answer is.

    `line` is the line of the cell on which the node's source begins.
    """
    at = line + getattr(node, "lineno", 1) - 1
    match node:
        case ast.Expr() if is_comparison(node):
            yield missing_assert(f"`{ast.unparse(node)[:70]}`", at)
        case ast.Expr(value=ast.Call(func=ast.Name(id="print"), args=[ast.Compare() as shown])):
            yield missing_assert(f"`{ast.unparse(shown)[:70]}`", at, "Printing it checks nothing.")
        case ast.Assert(test=ast.Tuple(elts=[_, *_])):
            message = "asserts a tuple, which is always true. Remove the outer parentheses."
            yield Mistake(at, message, fatal=True)
        case ast.Try() if _swallows_asserts(node):
            message = (
                "catches its own failed assert, so it cannot fail. Remove the `try`, or name the "
                "error that it expects."
            )
            yield Mistake(at, message, fatal=True)
        case _ if not _expects_error(node):  # In `pytest.raises`, a bare `a < b` is the check.
            for child in ast.iter_child_nodes(node):
                yield from () if isinstance(child, ast.expr) else cannot_fail(child, line)


def _expects_error(node: ast.AST) -> bool:
    items = node.items if isinstance(node, ast.With) else []
    return isinstance(node, ast.Try) or any(
        ASSERTING_CALL.fullmatch(called_name(item.context_expr)) for item in items
    )


def _swallows_asserts(node: ast.Try) -> bool:
    def can_fail(block: list[ast.stmt]) -> bool:
        parts = (part for statement in block for part in ast.walk(statement))
        return any(isinstance(part, ast.Assert) or always_fails(part) for part in parts)

    for handler in node.handlers:
        caught = ast.unparse(handler.type) if handler.type else "Exception"
        if re.search(r"\b(AssertionError|(Base)?Exception)\b", caught):
            return can_fail(node.body) and not can_fail(handler.body + node.orelse)
    return False


def _comparison(tree: ast.Module, quoted: str, line: int) -> Mistake | None:
    if any(isinstance(node, ast.If) and any(map(always_fails, node.body)) for node in tree.body):
        return _taken_for_prose(quoted, line)
    if len(tree.body) != 1 or not is_comparison(tree.body[0]):
        return None
    text = quoted.strip("`")
    if _CODE_LIKE.search(text) and not re.match(r"[A-Z][a-z]+ ", text):
        return missing_assert(quoted, line, _IF_PROSE)
    if re.search("[<>]", text):
        return _taken_for_prose(quoted, line)
    return None  # "Input is sorted" happens to parse.
