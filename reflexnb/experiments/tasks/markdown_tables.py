"""Reads rows from the tables of a Markdown file."""

import re
import warnings
from collections.abc import Iterator

from reflexnb.core.errors import TaskError
from reflexnb.experiments.tasks.rows import HeaderRank, NoHeader, Row, table_rows, width_of

TABLE_RULE = re.compile(r"^(?=.*\|)(?=.*-)[ \t|:-]+$", re.MULTILINE)
"""The line under a table's header, such as `|---|:--|`."""

_Table = list[tuple[int, list[str]]]  # Each row's line number and cells, header first.


def markdown_rows(text: str, name: str, rank: HeaderRank) -> list[Row]:
    """The rows of every table that has a task column."""
    tables = list(_tables(text, name))
    if not any(rank(table[0][1]) for table in tables):
        if not tables:
            raise TaskError(
                f"{name}: the Markdown table cannot be read. Do not indent it, and give the "
                "|---| line as many columns as the header."
            )
        raise NoHeader(table[0][1] for table in tables)
    rows: list[Row] = []
    for (line, header), *body in tables:
        if rank(header):
            rows += table_rows(header, ((f"{name}, line {n}", cells) for n, cells in body))
        else:
            skipped = f"{name}, line {line}: this table has no task column, so it was not read."
            warnings.warn(skipped, stacklevel=1)
    return [Row(values=row.values, number=n, where=row.where) for n, row in enumerate(rows, 1)]


def _tables(text: str, name: str) -> Iterator[_Table]:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    lines = text.split("\n")
    tree = SyntaxTreeNode(MarkdownIt().enable("table").disable("inline").parse(text))
    read: set[int] = set()
    for node in (node for node in tree.walk() if node.type == "table"):
        table: _Table = []
        for row in (row for part in node.children for row in part.children):
            assert row.map
            cells = [_unmarked(cell.children[0].content) for cell in row.children]
            typed = re.split(r"(?<!\\)\|", lines[row.map[0]].lstrip("> \t").removeprefix("|"))
            if width_of(typed) > len(cells):  # Markdown would drop the extra cells.
                raise TaskError(
                    f"{name}, line {row.map[1]}: there are more cells than the header's "
                    f"{len(cells)}. Inside a cell, write | as \\|."
                )
            table.append((row.map[1], cells))
            read.add(row.map[1])
        yield table
    for number, line in enumerate(lines, 1) if read else ():
        if line.lstrip().startswith("|") and number not in read and not TABLE_RULE.fullmatch(line):
            raise TaskError(
                f"{name}, line {number}: this row is not part of a table. Remove any blank line "
                "or text between it and the row above."
            )


def _unmarked(cell: str) -> str:
    """`<br>` becomes a line break. Backticks or bold around a whole line are dropped."""
    lines = re.split(r"(?i)<br ?/?>", cell)
    return "\n".join(re.sub(r"^\s*(?:`([^`]+)`|\*\*([^*]+)\*\*)\s*$", r"\1\2", x) for x in lines)
