"""Decides which names are targets: those that the solution must make."""

import ast
import builtins
import dis
import importlib.util
import re
import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import FunctionType, ModuleType
from typing import Any

from reflexnb.core.errors import BrokenCheck, TaskError, did_you_mean
from reflexnb.reading import prose as words
from reflexnb.reading.describe import is_table
from reflexnb.reading.layout import Layout
from reflexnb.reading.older_versions import SUFFIX
from reflexnb.reading.script import Script, directly_called
from reflexnb.reading.source import DEFINITIONS, IMPORTS
from reflexnb.sandbox.names import dotted_names
from reflexnb.sandbox.namespaces import functions_in, is_notebook_function

ALIASES = {
    "np": "numpy", "pd": "pandas", "pl": "polars", "plt": "matplotlib.pyplot", "sns": "seaborn",
    "nx": "networkx", "xr": "xarray", "tf": "tensorflow", "dt": "datetime", "alt": "altair",
}  # fmt: skip
_TESTING_FUNCTION = re.compile(r"assert.*|raises|warns|fail|approx|isclose|allclose|array_equal")


@dataclass
class Cell:
    """What a cell's prose and Python say about each name."""

    layout: Layout
    script: Script
    variables: Mapping[str, Any]
    made_before: Collection[str] = ()
    """What this same cell bound when it last ran. It is left out of `variables`."""

    @cached_property
    def data(self) -> dict[str, Any]:
        return {name: v for name, v in self.variables.items() if not isinstance(v, ModuleType)}

    @cached_property
    def read_directly(self) -> list[str]:
        """The names that the cell reads and does not bind itself."""
        statements = self.script.statements
        return list(
            dict.fromkeys(n for each in statements for n in sorted(each.reads - self._bound))
        )

    @cached_property
    def helpers(self) -> dict[str, set[str]]:
        """For each function or class of the notebook's that the cell reads, the globals it uses."""
        used = {name: globals_used(self.variables.get(name)) for name in self.read_directly}
        return {name: names for name, names in used.items() if names}

    @cached_property
    def read(self) -> list[str]:
        """The names that the checks read, themselves or through the notebook's functions."""
        indirect = sorted(set().union(*self.helpers.values()) - self._bound)
        return list(dict.fromkeys([*self.read_directly, *indirect]))

    @cached_property
    def undefined(self) -> list[str]:
        defined = {*self.variables, *vars(builtins), "display", *self.older_versions}
        direct = [name for name in self.read_directly if name not in defined]
        own = (f for name in self.helpers for f in functions_in(self.variables[name]))
        functions = list(filter(is_notebook_function, own))
        existing = defined.union(self.read_directly, *(each.__globals__ for each in functions))
        called = set().union(*map(_global_names, functions))
        mentioned = {*self.stubs, *(mention.name for mention in self.mentions)}
        missing = [n for n in self.read if n not in existing and n in called | mentioned]
        # What a helper needs is made again only if this cell asks for it, or asks for nothing else.
        again = [n for n in self.read if n in self.made_before and n not in (*direct, *missing)]
        new = [*direct, *missing, *(name for name in again if name in mentioned)]
        return new if new or self.stubs or self.asked else again

    @cached_property
    def older_versions(self) -> dict[str, str]:
        """Maps each `NAME_before` that stands for the old version of a target to that NAME."""
        found = {}
        for name in self.read_directly:
            stem = name.removesuffix(SUFFIX)
            if stem == name or name in self.variables or name in {*self.asked, *self.stubs}:
                continue
            is_pasted = isinstance(self.own.get(stem), DEFINITIONS)
            if is_pasted or (stem in self.data and (self.is_function(stem) or stem in self.asked)):
                found[name] = stem
        return found

    @cached_property
    def _bound(self) -> set[str]:
        bound = {name for each in self.script.statements for name in each.binds}
        return bound | _starred(self.script) if "*" in bound else bound

    @cached_property
    def own(self) -> dict[str, ast.stmt]:
        """What the cell itself defines, imports or assigns for other lines to use."""
        statements = self.script.statements
        used = {name for each in statements for name in each.reads - each.binds}
        return {name: each.node for each in statements for name in sorted(each.binds & used)}

    @cached_property
    def called(self) -> set[str]:
        return {name for each in self.script.statements for name in directly_called(each.node)}

    @cached_property
    def stubs(self) -> list[str]:
        return [name for stub in self.layout.stubs for name in stub.binds]

    @cached_property
    def mentions(self) -> list[words.Mention]:
        modules = set(self.variables) - set(self.data)
        return words.mentions(self.layout.prose, {*self.data, *self.read, *self.own} - modules)

    @cached_property
    def asked(self) -> set[str]:
        """The names that the prose asks for, as in "Write f(x)"."""
        return {m.name for m in self.mentions if m.asked_for and _may_ask(m.name, self.layout)}

    @cached_property
    def braced(self) -> set[str]:
        """The variables that the prose names as {name}."""
        return set(map(words.root_of, words.explicit_paths(self.layout.prose))) & {*self.variables}

    def is_function(self, name: str) -> bool:
        if name in self.own:
            node = self.own[name]
            return isinstance(node, DEFINITIONS) or (
                isinstance(node, IMPORTS) and name in self.called
            )
        return name in self.called or callable(self.data.get(name))

    def stated_targets(self) -> list[str]:
        """The targets that the cell states: stubs, undefined names and what the prose asks for."""
        new = [*self.stubs, *self.undefined, *self.older_versions.values()]
        again = [n for n in (*self.read, *self.own) if n in self.asked and n not in new]
        requests = [m for m in self.mentions if m.name in again and m.asked_for]
        as_code = {m.name for m in requests if m.as_code and self.is_function(m.name)}
        leading = new or [m.name for m in requests[:1]]
        if self.stubs or as_code or any(map(self.is_function, leading)):
            # In "split lines into records", records is what is expected, and not to be made.
            return new + [name for name in again if name in as_code or name in leading]
        values = [name for name in again if name not in self.own and not self.is_function(name)]
        return new + values or leading


def find_targets(
    cell: Cell, chosen: Sequence[str] = (), is_update: bool = False
) -> tuple[str, ...]:
    """`chosen` are the names given with --target, which override the cell's own."""
    meant = {*cell.asked, *cell.stubs, *chosen}
    _require_imports(cell.script, [name for name in cell.undefined if name not in meant])
    targets = list(chosen) or cell.stated_targets()
    if not targets and cell.script.checks:
        targets = _only_candidate(cell)
    targets = targets or words.requested_functions(cell.layout.prose)
    _require_defined(cell, [name for name in cell.undefined if name not in chosen], targets)
    if not is_update:
        _refuse_target_as_input(cell, targets)
    return tuple(dict.fromkeys(targets))


def _refuse_target_as_input(cell: Cell, targets: Sequence[str]) -> None:
    """ "Clean df" works from df. "Make `grid`" does not, even if an older grid exists."""
    tables = [m for m in cell.mentions if is_table(cell.data.get(m.name)) and not m.is_english]
    quoted = [m for m in cell.mentions if m.in_backticks and m.name in cell.data]
    has_other_source = cell.braced or any(m.name not in targets for m in (*tables, *quoted))
    worked_on = {m.name for m in tables if not m.from_nothing} - set(cell.stubs)
    sources = cell.braced if has_other_source else worked_on
    for name in sorted(sources & set(targets)):
        raise TaskError(
            f"`{name}` is both an input and the name to be made, so every run would start "
            f"from different data. To change it, add --update {name}. Or ask for a new name, such "
            f"as `{name}_clean`, and check that."
        )


def _may_ask(name: str, layout: Layout) -> bool:
    """Whether the name can be a target. A built-in needs "Write sum(xs)", not "Compute sum"."""
    return not hasattr(builtins, name) or any(
        f"{verb} {name}(" in layout.prose.lower().replace("`", "")
        for verb in ("write", "implement", "define")
    )


def globals_used(value: object) -> set[str]:
    """The globals that a function or class of the notebook's uses, at any depth.

    A function that an earlier cell bound has globals of its own, which nothing can replace.
    """
    found, met, waiting = set[str](), set[FunctionType](), functions_in(value)
    while waiting:
        if is_notebook_function(function := waiting.pop()) and function not in met:
            met.add(function)
            found |= (names := _global_names(function))
            waiting += [f for name in names for f in functions_in(function.__globals__.get(name))]
    return found


def _global_names(function: FunctionType) -> set[str]:
    def loaded(code: Any) -> set[str]:
        own = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
        return own.union(*(loaded(each) for each in code.co_consts if hasattr(each, "co_code")))

    return loaded(function.__code__)


def _starred(script: Script) -> set[str]:
    """The names that the cell's `from module import *` lines bind."""
    names: set[str] = set()
    for each in script.statements:
        if isinstance(each.node, ast.ImportFrom) and "*" in each.binds:
            if each.node.level:
                raise BrokenCheck(f"Line {each.line} is broken: import a module by its full name.")
            try:
                names |= set(dir(importlib.import_module(each.node.module or "")))
            except Exception as error:  # Importing runs the module's own code.
                raise BrokenCheck(f"Line {each.line} is broken: {error}.") from None
    return names


def _only_candidate(cell: Cell) -> list[str]:
    """The target when everything exists already, as in "Speed up fib"."""
    read = [name for name in cell.read if name in cell.data]
    pasted = [name for name, node in cell.own.items() if isinstance(node, DEFINITIONS)]
    named = [mention.name for mention in cell.mentions if mention.name in read + pasted]
    functions = [name for name in named if cell.is_function(name)]
    braced = [name for name in read if name in cell.braced]
    likely = list(dict.fromkeys(functions or named or braced or read + pasted))
    if len(likely) == 1:
        return likely
    raise TaskError(
        "Every name in the checks exists already, so it is unclear what to make. Ask for it "
        f'("Write f(x)", "Compute `total`"), or pass --target {likely[0] if likely else "NAME"}.'
    )


def _require_imports(script: Script, undefined: list[str]) -> None:
    first_dotted: dict[str, int] = {}
    for each in reversed(script.statements if undefined else ()):
        roots = {dotted.partition(".")[0] for dotted in dotted_names(each.node)}
        first_dotted |= dict.fromkeys(roots & each.reads, each.line)
    for name in undefined:
        if name in first_dotted and (name in ALIASES or _is_module(name)):
            fix = f"import {ALIASES[name]} as {name}" if name in ALIASES else f"import {name}"
            raise BrokenCheck(
                f"The check on line {first_dotted[name]} is broken: it uses `{name}`, which nobody "
                f"imported. Add `{fix}`. If `{name}` is the thing to make, pass --target {name}."
            )


def _is_module(name: str) -> bool:
    if name in sys.stdlib_module_names:
        return True
    spec = importlib.util.find_spec(name) if name not in sys.modules else sys.modules[name].__spec__
    return bool(spec and spec.origin)  # Any folder counts as a namespace package.


def _require_defined(cell: Cell, undefined: list[str], targets: list[str]) -> None:
    """Refuse a name that is undefined by mistake. As a target, the solution could choose it."""
    named = {*cell.stubs, *(mention.name for mention in cell.mentions)} & set(targets)
    has_others = len(set(targets)) > 1
    for name in undefined:
        readers = [each for each in cell.script.statements if name in each.reads]
        hint = did_you_mean(name, [n for n in (*cell.variables, *named) if n != name], cutoff=0.8)
        if name not in targets:
            forgotten = True
        elif _TESTING_FUNCTION.fullmatch(name):
            forgotten = name not in {*cell.asked, *cell.stubs}
        elif name in named:
            forgotten = False
        elif not readers:  # Only a helper uses it, and the solution must not decide what it is.
            forgotten = has_others
        elif all(each.hidden for each in readers):
            forgotten = has_others or not all(check.hidden for check in cell.script.checks)
        else:
            is_value = name not in cell.called
            forgotten = has_others and bool(hint or (named and is_value))
        if forgotten:
            line = readers and readers[0].line
            where = f"The check on line {line}" if line else "A function that the checks call"
            raise BrokenCheck(
                f"{where} is broken: `{name}` is not defined.{hint} Define or import it, or if it "
                f"is to be made, pass --target {name}."
            )
