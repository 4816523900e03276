"""Turns a cell's checks into pytest functions that run in the cell's order."""

import ast
import re
import textwrap
from collections.abc import Collection, Sequence

from reflexnb.kinds.parts.plain_cell import runnable_example
from reflexnb.reading.script import DECLARATIONS, Script, is_test
from reflexnb.reading.source import Statement


def as_tests(script: Script, outer_names: Collection[str]) -> tuple[list[str], list[Statement]]:
    """The blocks of code, and the set-up lines among them that stand outside any test.

    A set-up line between two checks goes into the later one's test. At the top level it would run
    before both. `outer_names` are those that the file defines above.
    """
    blocks, outside, waiting = list[str](), list[Statement](), list[Statement]()
    known, set_in_tests, count = set(outer_names), set[str](), 0

    def put_outside(statements: Sequence[Statement]) -> None:
        blocks.extend(["\n".join(each.source for each in statements)] * bool(statements))
        outside.extend(statements)
        known.update(*(each.binds for each in statements))

    for each in script.statements:
        if each not in script.checks:
            is_new = isinstance(each.node, DECLARATIONS) and not each.binds & known
            is_free = not each.reads & set_in_tests and not _awaits(each.node)
            if is_free and (is_new or not (count or waiting)):
                put_outside([each])
            else:
                waiting.append(each)
                set_in_tests |= each.binds
        elif is_test(each):
            put_outside(waiting)
            blocks.append(_own_test(each))
            waiting = []
        else:
            count += 1
            others = [x for x in script.statements if x not in (*waiting, each) or x.want]
            shared = known.union(*(x.reads for x in others))
            blocks.append(_test(f"test_check_{count}", [*waiting, each], shared))
            waiting, set_in_tests = [], set_in_tests | each.binds
            known |= set_in_tests & shared
    put_outside([each for each in waiting if each.binds and not each.reads & set_in_tests])
    return blocks, outside


def _test(name: str, statements: Sequence[Statement], shared: Collection[str]) -> str:
    names = sorted({name for each in statements for name in each.binds if name in shared})
    lines = [f"global {', '.join(names)}"] * bool(names) + [*map(_indentable, statements)]
    is_async = any(_awaits(each.node) for each in statements)
    opening = "@in_event_loop\nasync def" if is_async else "def"
    return f"{opening} {name}():\n" + textwrap.indent("\n".join(lines), "    ")


def _own_test(test: Statement) -> str:
    """pytest runs no async test without a plugin, and no plain class unless it is named Test…."""
    source = re.sub(r"(?m)^( *)(?=async def test)", r"\1@in_event_loop\n\1", test.source)
    node = test.node
    if isinstance(node, ast.ClassDef) and not node.bases and not node.name.startswith("Test"):
        return f"{source}\n\n\n{node.name}.__test__ = True"
    return source


def _indentable(statement: Statement) -> str:
    """Indenting would change a string of several lines, so that is written on one."""
    if statement.want:
        return runnable_example(statement)
    strings = (x for x in ast.walk(statement.node) if isinstance(x, ast.Constant | ast.JoinedStr))
    is_safe = all(each.lineno == each.end_lineno for each in strings)
    return statement.source if is_safe else ast.unparse(statement.node)


def _awaits(node: ast.AST) -> bool:
    is_async_loop = isinstance(node, ast.comprehension) and node.is_async
    if is_async_loop or isinstance(node, ast.Await | ast.AsyncFor | ast.AsyncWith):
        return True
    children = () if isinstance(node, ast.AsyncFunctionDef) else ast.iter_child_nodes(node)
    return any(map(_awaits, children))
