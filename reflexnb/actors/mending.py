"""Mends slips in a model's Python that have only one sensible repair, with no model call.

The attempt's code is what changes, and the run notes each change. How code is judged does not, so
a stored attempt gets the verdict that it always got.
"""

import ast
import builtins
import re
import typing
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from reflexnb.actors.known_imports import import_for
from reflexnb.core.log import Log
from reflexnb.core.protocols import Actor, Assignment
from reflexnb.core.records import Trajectory
from reflexnb.sandbox.jobs import RESULT
from reflexnb.sandbox.names import bound_names, called_name, free_names, parse

Mended = tuple[str, str] | None
"""The new code and what was done to it, or None if there was nothing to mend."""

Mend = Callable[[str, ast.Module], Mended]

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_SHOWS_A_RESULT = ("print", "pprint", "display", "show")


@dataclass(frozen=True)
class Mending:
    actor: Actor
    mends: Sequence[Mend]
    log: Log

    async def act(self, assignment: Assignment) -> Trajectory:
        trajectory = await self.actor.act(assignment)
        if not (assignment.task.is_code or trajectory.is_code):
            return trajectory
        code, changes = trajectory.answer, []
        for mend in self.mends:
            if (tree := parse(code)) and tree.body and (mended := mend(code, tree)):
                code = mended[0]
                changes.append(mended[1])
        if changes:
            number = len(self.log.state.trials)
            self.log.note(f"Trial {number} was mended with no model call: {'; '.join(changes)}.")
        return replace(trajectory, answer=code)


def add_imports(code: str, tree: ast.Module, taken: Collection[str]) -> Mended:
    """Import the well-known names that the code uses. Those in `taken` have another meaning."""
    missing = free_names(tree) - bound_names(tree) - set(taken)
    lines = sorted(filter(None, (import_for(name, tree) for name in missing)))
    if not lines or "from __future__" in code or "import *" in code:
        return None
    gap = "\n" if code.startswith(("import ", "from ")) else "\n\n"
    return "\n".join(lines) + gap + code, "added " + " and ".join(f"`{x}`" for x in lines)


def drop_builtin_imports(code: str, tree: ast.Module) -> Mended:
    """Mend `from typing import List, float`. Python has `float` already, and `typing` has none."""
    for node in tree.body:
        if isinstance(node, ast.ImportFrom) and node.module == "typing" and not node.level:
            named = [x for x in node.names if not x.asname and not hasattr(typing, x.name)]
            if wrong := [x for x in named if hasattr(builtins, x.name)]:
                kept = ", ".join(ast.unparse(x) for x in node.names if x not in wrong)
                line = f"from typing import {kept}" if kept else "import typing"
                names = " and ".join(f"`{x.name}`" for x in wrong)
                return with_replaced(code, node, line), f"took {names} out of an import"
    return None


def rename_definition(code: str, tree: ast.Module, targets: Collection[str]) -> Mended:
    """Give the one missing target's name to the one definition that no other one uses."""
    missing = set(targets) - bound_names(tree)
    definitions = [node for node in tree.body if isinstance(node, _DEFINITIONS)]
    helpers = {name for node in definitions for name in free_names(node) - {node.name}}
    candidates = [node for node in definitions if node.name not in {*helpers, *targets}]
    if len(missing) != 1 or len(candidates) != 1:
        return None
    [new], [definition] = missing, candidates
    old, nodes = definition.name, list(ast.walk(tree))
    uses = [node for node in nodes if isinstance(node, ast.Name) and node.id in (old, new)]
    is_other_kind = isinstance(definition, ast.ClassDef) and not new[0].isupper()
    has_other_meaning = any(x.id == new or not isinstance(x.ctx, ast.Load) for x in uses) or any(
        isinstance(node, ast.arg) and node.arg in (old, new) for node in nodes
    )
    if is_other_kind or has_other_meaning:
        return None
    for use in sorted(uses, key=lambda use: (use.lineno, use.col_offset), reverse=True):
        code = with_replaced(code, use, new)
    lines, place = code.split("\n"), definition.lineno - 1
    keyword = "class" if isinstance(definition, ast.ClassDef) else "def"
    before, _, after = lines[place].partition(keyword)
    lines[place] = before + keyword + after.replace(old, new, 1)
    return "\n".join(lines), f"renamed `{old}` to `{new}`"


def show_last_value(code: str, tree: ast.Module, inputs: Collection[str]) -> Mended:
    """Make a cell that ends by assigning a new variable, and shows nothing, give that variable."""
    shows = any(called_name(node) in _SHOWS_A_RESULT for node in ast.walk(tree))
    if shows or RESULT in bound_names(tree):
        return None
    match tree.body[-1]:
        case ast.Assign(targets=[ast.Name(id=name)]) if name not in inputs:
            return f"{code}\n{name}", f"added `{name}` as the last line, to give a result"
    return None


def use_loaded_table(code: str, tree: ast.Module, table: str, task_text: str) -> Mended:
    """Use the task's one table where the code begins by reading a file that it has made up."""
    reads = [node for node in ast.walk(tree) if called_name(node).startswith("read_")]
    for statement in tree.body if len(reads) == 1 else ():
        match statement:
            case ast.Assign(
                targets=[ast.Name(id=name)],
                value=ast.Call(args=[ast.Constant(value=str(path))]) as call,
            ) if call is reads[0] and path not in task_text:
                if name != table and table in free_names(tree):
                    return None  # It wants a second table.
                done = f"used the loaded `{table}` in place of the file {path!r}"
                if name != table or ";" in code.split("\n")[statement.lineno - 1]:
                    return with_replaced(code, call, table), done
                lines = code.split("\n")
                del lines[statement.lineno - 1 : statement.end_lineno]
                return "\n".join(lines).strip("\n"), done
    return None


def restore_stray_spaces(code: str, tree: ast.Module, columns: Collection[str]) -> Mended:
    """Mend `df['units']` for a column called 'units '. A small model cannot, even when told."""
    if re.search(r"\.(?:columns|rename|assign)\b", code):
        return None
    nodes = list(ast.walk(tree))
    indexes = [x.slice for x in nodes if isinstance(x, ast.Subscript) and type(x.ctx) is ast.Load]
    keys = {key for index in indexes for key in (index, *getattr(index, "elts", ()))}
    texts = [x for x in nodes if isinstance(x, ast.Constant) and isinstance(x.value, str)]
    used_otherwise = {x.value for x in texts if x not in keys}
    done = {}
    for node in sorted(texts, key=lambda x: (x.lineno, x.col_offset), reverse=True):
        name = str(node.value)
        meant = [column for column in columns if column.strip() == name.strip()]
        if len(meant) == 1 and name not in {*meant, *used_otherwise}:
            written = ast.get_source_segment(code, node) or ""
            if name in written:  # Keeping its quotes keeps an f-string around it valid.
                code = with_replaced(code, node, written.replace(name, meant[0], 1))
                done[name] = f"wrote the column {name!r} as {meant[0]!r}"
    return (code, " and ".join(done.values())) if done and parse(code) else None


def with_replaced(code: str, node: ast.expr | ast.stmt, text: str) -> str:
    lines = code.encode().split(b"\n")  # A node's columns count bytes.
    first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
    before, after = lines[first][: node.col_offset], lines[last][node.end_col_offset :]
    lines[first : last + 1] = [before + text.encode() + after]
    return b"\n".join(lines).decode()
