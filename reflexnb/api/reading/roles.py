"""Decides which names are targets and which are inputs."""

import ast
import builtins
import dis
import importlib.util
import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from types import FunctionType, ModuleType
from typing import Any

from reflexnb.api.reading import prose as words
from reflexnb.api.reading.checks import Script
from reflexnb.api.reading.describe import is_table
from reflexnb.api.reading.layout import Layout
from reflexnb.core.errors import BrokenCheck, TaskError, did_you_mean
from reflexnb.sandbox.names import dotted_names

ALIASES = {
    "np": "numpy", "pd": "pandas", "pl": "polars", "plt": "matplotlib.pyplot", "sns": "seaborn",
    "nx": "networkx", "xr": "xarray", "tf": "tensorflow", "dt": "datetime", "alt": "altair",
}  # fmt: skip


@dataclass(frozen=True)
class Names:
    targets: tuple[str, ...]
    inputs: tuple[str, ...]


def assign_names(
    layout: Layout,
    script: Script,
    variables: Mapping[str, Any],
    chosen: Sequence[str] = (),
    made_before: Collection[str] = (),
) -> Names:
    """`chosen` is --target. `made_before` are names that this same task has bound earlier."""
    data = {name: v for name, v in variables.items() if not isinstance(v, ModuleType)}
    read = _read_by_checks(script, variables)
    undefined = [name for name in read if name not in variables and not hasattr(builtins, name)]
    mentioned = words.mentions(layout.prose, {*data, *read, *chosen} - (set(variables) - set(data)))
    asked = {m.name for m in mentioned if m.asked_for and _may_ask(m.name, layout)}
    stubs = [name for stub in layout.stubs for name in stub.binds]
    braced = {name for name, _ in words.braced(layout.prose, variables).values()}
    _require_imports(script, [name for name in undefined if name not in {*asked, *stubs, *chosen}])

    again = [name for name in read if name in asked or name in made_before]
    targets = list(chosen) or [*stubs, *undefined, *again]
    if not targets and script.checks:
        targets = _only_candidate([name for name in read if name in data], mentioned, braced, data)
    targets = targets or words.requested_functions(layout.prose)
    spoken_of = {*(mention.name for mention in mentioned), *stubs, *chosen}
    _require_no_typos(script, undefined, targets, spoken_of, variables)

    handed = [m for m in mentioned if m.name in data and (m.in_backticks or is_table(data[m.name]))]
    inputs = [*sorted(braced), *(m.name for m in handed if m.name not in targets)]
    # "Clean df" works from df. "Make `grid`" does not, even if an older grid exists.
    worked_on = {m.name for m in handed if is_table(data[m.name]) and not m.from_nothing}
    sources = braced | (set() if inputs else worked_on - {*made_before, *stubs})
    for name in sorted(sources & set(targets)):
        raise TaskError(
            f"`{name}` is both an input and the name to be made, so every run would start "
            f"from different data. Ask for a new name, such as `{name}_clean`, and check that."
        )
    return Names(tuple(dict.fromkeys(targets)), tuple(dict.fromkeys(inputs)))


def _may_ask(name: str, layout: Layout) -> bool:
    """ "Compute sum" is English. Only "Write sum(xs)" asks for a built-in to be replaced."""
    return not hasattr(builtins, name) or any(
        f"{verb} {name}(" in layout.prose.lower().replace("`", "")
        for verb in ("write", "implement", "define")
    )


def _read_by_checks(script: Script, variables: Mapping[str, Any]) -> list[str]:
    """Names that the cell reads and does not bind, and undefined ones that its helpers call."""
    bound = {name for each in script.statements for name in each.binds}
    if any("*" in each.binds for each in script.statements):
        bound |= _starred(script)
    read = [name for each in script.statements for name in sorted(each.reads - bound)]
    helpers = [variables[name] for name in read if isinstance(variables.get(name), FunctionType)]
    own = [helper for helper in helpers if helper.__globals__.get("__spec__") is None]
    called = [name for helper in own for name in sorted(global_names(helper))]
    return list(dict.fromkeys(read + [name for name in called if name not in bound]))


def global_names(function: FunctionType, use: str = "LOAD_GLOBAL") -> set[str]:
    def loaded(code: Any) -> set[str]:
        own = {step.argval for step in dis.get_instructions(code) if step.opname == use}
        return own.union(*(loaded(each) for each in code.co_consts if hasattr(each, "co_code")))

    return loaded(function.__code__)


def _starred(script: Script) -> set[str]:
    names: set[str] = set()
    for each in script.statements:
        if isinstance(each.node, ast.ImportFrom) and "*" in each.binds:
            try:
                names |= set(dir(importlib.import_module(each.node.module or "")))
            except ImportError as error:
                raise BrokenCheck(f"Line {each.line} is broken: {error}.") from None
    return names


def _only_candidate(
    read: list[str], mentioned: list[words.Mention], braced: set[str], data: Mapping[str, Any]
) -> list[str]:
    """The target when everything exists already, as when a cell is edited and run again."""
    named = [mention.name for mention in mentioned if mention.name in read]
    functions = [name for name in named if callable(data[name])]
    likely = list(dict.fromkeys(functions or named or [n for n in read if n in braced] or read))
    if len(likely) == 1:
        return likely
    raise TaskError(
        "Every name in the checks exists already, so it is unclear what to make. Ask for it "
        f'("Write f(x)", "Compute `total`"), or pass --target {likely[0] if likely else "NAME"}.'
    )


def _require_imports(script: Script, undefined: list[str]) -> None:
    for name in undefined:
        users = [each for each in script.statements if name in each.reads]
        as_module = [
            e for e in users if any(d.startswith(f"{name}.") for d in dotted_names(e.node))
        ]
        if as_module and (name in ALIASES or _is_module(name)):
            fix = f"import {ALIASES[name]} as {name}" if name in ALIASES else f"import {name}"
            raise BrokenCheck(
                f"The check on line {as_module[0].line} is broken: it uses `{name}`, which nobody "
                f"imported. Add `{fix}`. If `{name}` is the thing to make, pass --target {name}."
            )


def _is_module(name: str) -> bool:
    if name in sys.stdlib_module_names:
        return True
    spec = importlib.util.find_spec(name) if name not in sys.modules else sys.modules[name].__spec__
    return bool(spec and spec.origin)  # Any folder counts as a namespace package.


def _require_no_typos(
    script: Script,
    undefined: list[str],
    targets: list[str],
    spoken_of: set[str],
    variables: Mapping[str, Any],
) -> None:
    """Taken for a target, a mistyped `expcted` would let the candidate choose its own answer."""
    for name in undefined:
        others = [n for n in (*variables, *(spoken_of & set(targets))) if n != name]
        hint = did_you_mean(name, others, cutoff=0.8)
        if name not in targets or (name not in spoken_of and hint and len(set(targets)) > 1):
            line = next((each.line for each in script.statements if name in each.reads), None)
            where = f"The check on line {line}" if line else "A function that the checks call"
            raise BrokenCheck(
                f"{where} is broken: `{name}` is not defined.{hint} Define it, or if it is to be "
                f"made, pass --target {name}."
            )
