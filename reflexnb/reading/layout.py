"""Splits a cell's lines into the task's text, stubs and Python statements."""

import ast
import re
import textwrap
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from reflexnb.core.errors import TaskError
from reflexnb.core.text_files import without_colours
from reflexnb.reading import source as src
from reflexnb.reading.code_or_prose import is_code, is_stub
from reflexnb.reading.limits import refuse_long_cell, refuse_many_statements
from reflexnb.reading.mistakes import (
    Mistake,
    cannot_fail,
    checks_in_strings,
    mistake_in,
    syntax_error,
)
from reflexnb.reading.source import DEFINITIONS, IMPORTS, Statement
from reflexnb.sandbox.names import bound_names, parse

_MAIN_GUARD = "__name__ == '__main__'"
_MAIN_LINE = re.compile(r"""if __name__ *== *["']__main__["'] *:""")
_RUNS_TESTS = re.compile(r"(unittest\.main|pytest\.main|doctest\.testmod)\(")


@dataclass
class Layout:
    text: dict[int, str] = field(default_factory=dict)
    """What the model reads as the task, by line number."""
    stubs: list[Statement] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    mistakes: list[Mistake] = field(default_factory=list)
    has_separator: bool = False
    """Whether a `---` line says where the Python begins, so that nothing had to be guessed."""

    @property
    def task(self) -> str:
        joined = "\n".join(text for _, text in sorted(self.text.items()))
        return re.sub(r"\n{3,}", "\n\n", re.sub(r"```\w*\n\s*```", "", joined)).strip()

    @property
    def prose(self) -> str:
        stubs = {stub.source for stub in self.stubs}
        return "\n".join(text for _, text in sorted(self.text.items()) if text not in stubs)

    def drop_comments_above(self, statement: Statement) -> None:
        line = statement.line - 1
        while statement.line not in self.text and self.text.get(line, "").lstrip()[:1] == "#":
            del self.text[line]
            line -= 1


def split_cell(
    text: str, checks: str = "", first_line: int = 1, targets: Collection[str] = ()
) -> Layout:
    """`checks` must be all Python, like the lines below a `---`.

    A definition of one of the `targets` is kept as a stub, so that it cannot replace the solution.
    """
    layout = split_leniently(text, checks, first_line, targets)
    if fatal := [mistake for mistake in layout.mistakes if mistake.fatal]:
        raise TaskError("\n".join(map(str, fatal[:3])))
    return layout


def split_leniently(
    text: str, checks: str = "", first_line: int = 1, targets: Collection[str] = ()
) -> Layout:
    """Like `split_cell`, but mistakes are only listed, and none is raised."""
    refuse_long_cell(text, checks)
    layout = Layout()
    _Scan(_lines(text), first_line, layout, set(targets)).run()
    _Scan(_lines(checks), 1, layout, set(targets), python_only=True).run()
    return layout


def _lines(text: str) -> list[str]:
    text = without_colours(text.lstrip("\ufeff"))
    return textwrap.dedent(re.sub(r"\r\n?", "\n", text)).split("\n")


@dataclass
class _Scan:
    lines: list[str]
    first_line: int
    layout: Layout
    targets: set[str]
    python_only: bool = False
    _hiding: bool = False
    """True from a `# hidden` heading to the next `# visible` one."""
    _just_below_heading: bool = False
    _guessed: dict[Statement, range] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._boundaries = src.Boundaries(self.lines)

    def run(self) -> None:
        at = 0
        while at < len(self.lines):
            at = self._step(at)

    def _step(self, at: int) -> int:
        line = self.lines[at].strip()
        self._just_below_heading &= bool(line)
        if line == "---":
            self._end_of_task()
        elif src.HIDDEN.match(line):
            self._hiding = self._just_below_heading = True
        elif src.VISIBLE.match(line):
            self._hiding = self._just_below_heading = False
        elif self._hiding and line.startswith("#"):
            pass
        elif line.startswith(">>>"):
            return self._example(self.lines, at, self.first_line)[0]
        elif line in ("", "\\") or line.startswith(("#", "```")):
            self._keep_as_text(range(at, at + 1))
        else:
            return self._statement(at)
        return at + 1

    def _statement(self, at: int) -> int:
        end, number = self._boundaries.end_of(at), self.first_line + at
        source = src.dedented(self.lines[at:end])
        tree = parse(source)
        if not tree and re.match(r"def \w+\(", source):  # A signature alone is a stub.
            tree = parse(completed := source.removesuffix(":") + ":\n    ...")
            source = completed if tree else source
        self.layout.mistakes += checks_in_strings(tree, source, number) if tree else ()
        if tree and (self.python_only or all(is_code(node, source) for node in tree.body)):
            if _MAIN_LINE.fullmatch(self.lines[at].strip()):
                return at + 1  # Each line beneath it is then read as if it stood alone.
            hidden = self._hiding or src.is_marked_hidden(source)
            for node in _without_main_guard(tree.body):
                own = source if [node] == tree.body else ast.unparse(node)
                self._add(
                    Statement(source=own, node=node, line=number, hidden=hidden), range(at, end)
                )
            return end
        mistake = syntax_error(source, number) if self.python_only else mistake_in(source, number)
        if not tree and end > at + 1 and not (mistake and mistake.fatal):
            # It is prose that seemed to go on, as after an open bracket. Take only its first line.
            end, source = at + 1, self.lines[at].strip()
            mistake = mistake_in(source, number)
        marked = (
            self._just_below_heading or src.is_marked_hidden(source) or (self._hiding and mistake)
        )
        if marked and not (mistake and mistake.fatal):
            mistake = Mistake(
                number, "is marked hidden, but it is not a check. Begin it with `assert`.", True
            )
        self.layout.mistakes += [mistake] if mistake else []
        self._keep_as_text(range(at, end))
        return end

    def _add(self, statement: Statement, place: range) -> None:
        self._count(statement.line)
        node, remade = statement.node, statement.binds & self.targets
        if is_stub(node, statement.source, self.lines) or (
            remade and isinstance(node, DEFINITIONS)
        ):
            stub = replace(statement, source=self._take_examples(statement))
            self.layout.stubs.append(stub)
            self.layout.text[max(stub.line, max(self.layout.text, default=0) + 1)] = stub.source
        elif remade and isinstance(node, IMPORTS):
            node.names = [each for each in node.names if not bound_names(each) & remade]
            if node.names:
                self._add(replace(statement, source=ast.unparse(node)), place)
        elif remade and _only_sets(statement, remade):
            self._keep_as_text(place)
        elif mistakes := list(cannot_fail(node, statement.line)):
            self.layout.mistakes += mistakes
        elif not _RUNS_TESTS.match(statement.source):
            self.layout.statements.append(statement)
            self._guessed[statement] = place

    def _count(self, line: int) -> None:
        refuse_many_statements(len(self.layout.statements) + len(self.layout.stubs) + 1, line)

    def _example(self, lines: list[str], at: int, first_line: int) -> tuple[int, bool]:
        source, output, end = src.example_at(lines, at)
        want = src.without_hidden_mark(output)
        hidden = self._hiding or src.is_marked_hidden(source) or want != output
        tree = parse(source)
        if not tree:
            self.layout.mistakes.append(syntax_error(source, first_line + at, "Fix the example."))
        for node in tree.body if tree else ():
            self._count(first_line + at)
            own = source if tree and len(tree.body) == 1 else ast.unparse(node)
            wanted = want if tree and node is tree.body[-1] else ""
            self.layout.statements.append(
                Statement(source=own, node=node, line=first_line + at, hidden=hidden, want=wanted)
            )
        return end, hidden

    def _take_examples(self, stub: Statement) -> str:
        """Add a stub's examples as checks. Returns its source without the hidden ones."""
        lines, dropped, was_hiding = stub.source.split("\n"), set[int](), self._hiding
        for node in ast.walk(stub.node):
            if not (isinstance(node, DEFINITIONS) and ast.get_docstring(node)):
                continue
            first, last = node.body[0].lineno - 1, (node.body[0].end_lineno or 0) - 1
            inside = [re.sub(r"""r?(\"\"\"|''')""", "", line) for line in lines[first : last + 1]]
            at, self._hiding, hidden = 0, False, False
            while at < len(inside):
                line, end = inside[at].strip(), at + 1
                hidden = bool(src.HIDDEN.match(line) or (self._hiding and hidden and line))
                self._hiding = (self._hiding or hidden) and not src.VISIBLE.match(line)
                if line.startswith(">>>"):
                    end, hidden = self._example(inside, at, stub.line + first)
                dropped |= set(range(first + at, first + end)) if hidden else set()
                at = end
        self._hiding = was_hiding
        kept = [
            line
            if n not in dropped
            else src.indent_of(line) + "".join(re.findall(r"\"\"\"|'''", line))
            for n, line in enumerate(lines)
        ]
        return "\n".join(line for n, line in enumerate(kept) if n not in dropped or line.strip())

    def _end_of_task(self) -> None:
        """Handle a `---`. Everything above it is the task, even what was taken for Python."""
        if self.python_only:
            return
        layout = self.layout
        layout.mistakes = [
            mistake for mistake in layout.mistakes if "marked hidden" in mistake.message
        ]
        for statement, place in self._guessed.items():
            if statement.hidden:
                layout.mistakes.append(
                    Mistake(statement.line, "is marked hidden. Move it below the ---.", True)
                )
            elif isinstance(statement.node, ast.Assert):
                layout.mistakes.append(
                    Mistake(statement.line, "is above the ---, so it is not run.", False)
                )
            if not isinstance(statement.node, IMPORTS + DEFINITIONS):
                layout.statements.remove(statement)
                self._keep_as_text(place)
        self.python_only = layout.has_separator = True

    def _keep_as_text(self, place: range) -> None:
        if not self.python_only:
            self.layout.text.update({self.first_line + at: self.lines[at] for at in place})


def _without_main_guard(nodes: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Unwraps `if __name__ == '__main__':`, so that each check inside has its own verdict."""
    for node in nodes:
        guard = node if isinstance(node, ast.If) and ast.unparse(node.test) == _MAIN_GUARD else None
        yield from guard.body if guard else [node]


def _only_sets(statement: Statement, names: set[str]) -> bool:
    """Whether the statement is a placeholder for the names, such as `total = ...`."""
    is_assignment = isinstance(statement.node, ast.Assign | ast.AnnAssign) and not statement.hidden
    return is_assignment and statement.binds == names and not statement.reads & names
