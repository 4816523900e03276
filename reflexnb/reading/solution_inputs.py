"""Applies the rule for inputs to a Python task, whose solution must not get what its checks use."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from types import ModuleType
from typing import Any

from reflexnb.core.secrets import Secrets
from reflexnb.reading.describe import describe, is_data, is_table
from reflexnb.reading.description import Description
from reflexnb.reading.inputs import Inputs, find_inputs
from reflexnb.reading.own_code import is_local_module, is_own_definition
from reflexnb.reading.prose import Mention, mentions
from reflexnb.reading.targets import Cell, globals_used
from reflexnb.sandbox.jobs import SandboxError
from reflexnb.sandbox.packing import pack


def find_solution_inputs(
    cell: Cell, targets: Sequence[str], variables: Mapping[str, Any], secrets: Secrets
) -> Inputs:
    """A bare word does not hand over a check's helper, nor anything that cannot be copied."""
    text = cell.layout.prose
    found = [m for m in mentions(text, variables) if m.name not in targets]
    certain = cell.braced | {m.name for m in found if m.in_backticks or is_table(variables[m.name])}
    withheld = {
        name: note
        for name, mention in {m.name: m for m in found if not m.is_english}.items()
        if name not in certain
        and (note := _why_withheld(mention, variables[name], cell, {*targets}, certain)) is not None
    }
    text += "".join(f"\n{name}." for name in _more_tables(found, variables, cell, targets))
    inputs = find_inputs(text, variables, secrets, exclude={*targets, *withheld})
    return replace(inputs, notes=(*inputs.notes, *filter(None, withheld.values())))


def descriptions(values: Mapping[str, Any], secrets: Secrets, prose: str) -> dict[str, Description]:
    """For variables that the cell's Python reads. The code itself shows which modules it uses."""
    return {
        name: describe(value, secrets, prose)
        for name, value in values.items()
        if not isinstance(value, ModuleType)
    }


def _more_tables(
    found: list[Mention], variables: Mapping[str, Any], cell: Cell, targets: Sequence[str]
) -> list[str]:
    """Tables that count here although the rule would skip them. Stored solutions may use them.

    These are `sales` in "sales.csv", and `a` in "the sum of a squared" if a check reads it and the
    targets are values.
    """
    makes_values = not cell.called & {*targets}
    return [
        m.name
        for m in found
        if is_table(variables[m.name])
        and (not m.is_english or (makes_values and m.name in cell.read_directly))
    ]


def _why_withheld(
    mention: Mention, value: Any, cell: Cell, targets: set[str], inputs: set[str]
) -> str | None:
    """None if it is not withheld. Otherwise a note for the person, or "" if none is due."""
    name = mention.name
    is_code = is_own_definition(value) or (mention.has_attribute and is_local_module(value))
    if not (is_code or is_data(value)):
        return None
    # The cell has a newer version of it, or gives it to the solution as a class of the checks.
    if name in cell.own or (isinstance(value, type) and name in cell.read_directly):
        return ""
    advice = f"To let the solution use it, write {{{name}}}."
    if is_code and name in cell.read:
        return f"`{name}` is not an input, because the checks use it. {advice}"
    for_checks = {each for each in cell.read if each in cell.data} - inputs
    if shared := sorted(globals_used(value) & (for_checks | targets)):
        whose = "is to be made" if shared[0] in targets else "the checks use"
        return f"`{name}` is not an input, because it uses `{shared[0]}`, which {whose}. {advice}"
    try:
        pack({name: value}, (), lambda data: data)
    except SandboxError:
        return f"`{name}` is not an input, because it cannot be copied into the sandbox."
    return None
