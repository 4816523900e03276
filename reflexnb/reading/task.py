"""Reads a Python task: what the models are shown, and the checks that the sandbox runs."""

import ast
import builtins
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from types import ModuleType
from typing import Any

from reflexnb.core.errors import TaskError
from reflexnb.core.images import InputImage
from reflexnb.core.records import GIVEN_CLASS, Task
from reflexnb.core.secrets import Secrets
from reflexnb.reading import older_versions, prose
from reflexnb.reading.checks import find_checks, to_script
from reflexnb.reading.code_or_prose import is_stub
from reflexnb.reading.files import allowed_files, existing_folders, possible_paths, readable_files
from reflexnb.reading.history import histories, with_items_in
from reflexnb.reading.images import read_images
from reflexnb.reading.inputs import Inputs, as_variables, clipping_notes
from reflexnb.reading.layout import Layout, split_cell, split_leniently
from reflexnb.reading.limits import refuse_unusable
from reflexnb.reading.request import TaskRequest
from reflexnb.reading.script import Script
from reflexnb.reading.self_comparisons import refuse_self_comparisons
from reflexnb.reading.solution_inputs import descriptions, find_solution_inputs
from reflexnb.reading.source import DEFINITIONS, IMPORTS, Statement
from reflexnb.reading.steps import to_steps
from reflexnb.reading.targets import Cell, find_targets
from reflexnb.sandbox.instrument import root_name
from reflexnb.sandbox.jobs import Job
from reflexnb.sandbox.names import called_name, dotted_names, nodes_in
from reflexnb.sandbox.suite import Suite

_PLAIN_CHECK = re.compile(r"^[^\S\n]*(assert\b|>>> |def test_)", re.MULTILINE)
_HIDDEN_MARK = re.compile(r"# *hidden( checks?| tests?)?\W*$", re.MULTILINE | re.IGNORECASE)
_POSSIBLE_CHECK = re.compile(r"assert|raise|>>>|def test|#.*hidden|^\s*[\w.]+\(", re.M | re.I)
_MAKES_TABLE = re.compile(r"DataFrame|Series|(as)?array|tensor|read_\w+|arange|linspace|zeros|ones")


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What a request was read as."""

    task: Task
    visible: Suite
    hidden: Suite
    inputs: Mapping[str, Any] = field(default_factory=dict)
    """The variables that the solution can use."""
    found: Inputs = field(default_factory=Inputs)
    """The variables and files that the prose names."""
    imports: Mapping[str, str] = field(default_factory=dict)
    """For each name that the cell or notebook imports, the statement that does so."""
    stub: str = ""
    notes: tuple[str, ...] = ()
    has_hidden_lines: bool = False

    @cached_property
    def images(self) -> tuple[InputImage, ...]:
        """Read on first use, so that a figure is drawn only for the kind that takes the task."""
        return read_images(self.found.images)


def seems_to_have_checks(request: TaskRequest) -> bool:
    """For kinds of task that send their whole text to a model, and would never run a check."""
    text = request.text
    if request.checks.strip() or _PLAIN_CHECK.search(text) or _HIDDEN_MARK.search(text):
        return True
    if not _POSSIBLE_CHECK.search(text):
        return False
    # A question may quote code that raises, so in a fence only a check marked hidden counts.
    checks = find_checks(split_leniently(text).statements, request.variables)
    unquoted = split_leniently(re.sub(r"(?s)```.*?```", "", text)).statements
    return any(each.hidden for each in checks) or any(find_checks(unquoted, request.variables))


def read_request(request: TaskRequest, secrets: Secrets, targets: Sequence[str] = ()) -> Reading:
    """Read a request as prose with Python checks."""
    return read_task(
        request.text,
        request.checks,
        variables=request.variables,
        secrets=secrets,
        targets=targets,
        made_before=request.made_before,
        files=allowed_files(request.options.allow_read),
        first_line=request.first_line,
        is_update=bool(request.options.update),
    )


def read_task(
    text: str,
    checks: str = "",
    *,
    variables: Mapping[str, Any],
    secrets: Secrets,
    targets: Sequence[str] = (),
    made_before: Collection[str] = (),
    files: Mapping[str, str] | None = None,
    first_line: int = 1,
    is_update: bool = False,
) -> Reading:
    """`made_before` are names that this cell bound earlier. They are treated as undefined."""
    everything = {name: value for name, value in variables.items() if name not in made_before}
    variables = with_items_in(f"{text}\n{checks}", everything)
    secrets.learn_from(f"{text}\n{checks}")
    sources = secrets.scrub((text, checks))
    cell = read_cell(split_cell(*sources, first_line), variables, made_before)
    if not cell.layout.task:
        raise TaskError("There is no task. Above the checks, say what to write, or add a stub.")
    targets = find_targets(cell, targets, is_update)
    if any(each.binds & set(targets) for each in cell.script.setup):
        # The checks would test the cell's own version, so read that as part of the task.
        cell = read_cell(split_cell(*sources, first_line, targets), variables, made_before)
    layout, script, wording = cell.layout, cell.script, cell.layout.task
    _require_left_to_solution(script, targets)
    known = {name: value for name, value in variables.items() if name not in targets}
    older = _older_versions(cell, targets)
    found = find_solution_inputs(cell, targets, everything | older, secrets)
    known |= {**older, **found.values}
    given = _given(layout, script, targets)
    shown = [each for each in script.statements if not each.hidden]
    # The solution gets the checks' classes, since it often has to return an instance.
    classes = [
        name for name in _reads([*shown, *layout.stubs]) if isinstance(known.get(name), type)
    ]
    unnamed = {name: known[name] for name in (*classes, *_reads(given)) if name in known}
    inputs = {**found.values, **unnamed}

    def suite(checks: list[Statement], statements: list[Statement]) -> Suite:
        used = {**inputs, **{name: known[name] for name in _reads(statements) if name in known}}
        refuse_unusable(used)
        nodes = [each.node for each in statements]
        paths = possible_paths(wording, nodes, used.values())
        job = Job(
            code=None,
            targets=targets,
            checks=to_steps(script, checks, targets, given, cell.helpers),
            given="\n".join(each.source for each in given),
            inputs=tuple(inputs),
            guarded=_guarded(statements, used, targets),
            files={**readable_files(paths), **found.files, **(files or {})},
            folders=existing_folders(paths),
            keep_values=True,
            tables=found.tables,
        )
        return Suite(
            job=job,
            labels=tuple(check.as_written for check in checks),
            lines=tuple(check.line for check in checks),
            variables=used,
            modules=frozenset(_imported(statements).values())
            | {"doctest" for check in checks if check.want is not None},
        )

    visible = suite([check for check in script.checks if not check.hidden], shown)
    hidden_checks = [check for check in script.checks if check.hidden]
    # Code can use all of `df`, so the model is told about it even if the prose says {df.age}.
    told = {each.name for each in found.described} | histories(everything).keys()
    also_told = descriptions({k: v for k, v in inputs.items() if k not in told}, secrets, wording)
    for_checks = {name: v for name, v in visible.variables.items() if name not in inputs}
    task = Task(
        text="\n\n".join([*(each.source for each in given), wording]),
        kind="code" if targets else "text",
        checks=visible.labels,
        check_script="\n".join(
            each.as_written
            for each in shown
            if each not in given and not (each.want is not None and each.source in wording)
        ),
        targets=targets,
        inputs=(*as_variables(also_told), *found.described),
        check_variables=as_variables(descriptions(for_checks, secrets, wording)),
    )
    notes = [*map(str, layout.mistakes), *found.notes, *clipping_notes(also_told)]
    if secrets.mask(text + checks) != text + checks:
        notes.append("The cell holds a secret. Models and the sandbox get [secret] in its place.")
    return Reading(
        task=task,
        visible=visible,
        hidden=suite(hidden_checks, script.statements if hidden_checks else shown),
        inputs=inputs,
        found=found,
        imports=_import_lines(shown, known) | _given_classes(given, inputs),
        stub=layout.stubs[-1].source if layout.stubs else "",
        notes=tuple(notes),
        has_hidden_lines=len(shown) < len(script.statements),
    )


def read_cell(
    layout: Layout, variables: Mapping[str, Any], made_before: Collection[str] = ()
) -> Cell:
    read = set(_reads(layout.statements))
    older = [
        older_versions.renamed(stub, name)
        for stub in layout.stubs
        for name in stub.binds
        if name + older_versions.SUFFIX in read and not is_stub(stub.node, stub.source)
    ]
    statements = [*older, *layout.statements]
    script = _without_formulas(layout, to_script(statements, variables), variables)
    for each in script.statements:
        if each.hidden:
            layout.drop_comments_above(each)
    return Cell(layout, script, variables, made_before)


def _older_versions(cell: Cell, targets: Sequence[str]) -> dict[str, Any]:
    """The values for `NAME_before`. Refuses checks that need one and call NAME instead."""
    read, found = set(_reads(cell.script.statements)) - set(targets), {}
    pasted = {name for s in cell.layout.stubs if not is_stub(s.node, s.source) for name in s.binds}
    for name in targets:
        before = name + older_versions.SUFFIX
        older = [cell.variables[each] for each in (before, name) if each in cell.variables]
        refuse_self_comparisons(cell.script, name, bool(older) or name in pasted)
        if older and before in read and name not in pasted:
            found[before] = older_versions.detached(older[0], name)
    return found


def _require_left_to_solution(script: Script, targets: Sequence[str]) -> None:
    for each in script.statements:
        for name in sorted(each.binds & set(targets)):
            raise TaskError(
                f"Line {each.line} sets `{name}`, which is the name to be made, so the checks "
                "would not see the solution's. Use another name there."
            )


def _reads(statements: Iterable[Statement]) -> list[str]:
    return sorted({name for each in statements for name in each.reads})


def _without_formulas(layout: Layout, script: Script, variables: Mapping[str, Any]) -> Script:
    """Moves lines such as `area = width * height` back to the prose, if no check uses them."""
    defined = {*variables, *vars(builtins), *_reads(script.checks)}
    defined.update(*(each.binds for each in script.statements), *(s.binds for s in layout.stubs))
    last_read = {name: n for n, each in enumerate(script.statements) for name in each.reads}
    last_check = script.statements.index(script.checks[-1]) if script.checks else -1
    kept = []
    for place, each in enumerate(script.statements):
        is_simple = isinstance(each.node, ast.Assign | ast.Expr) and each not in script.checks
        is_read = any(last_read.get(name, -1) > place for name in each.binds)
        unused, is_last = is_simple and not each.hidden and not is_read, place >= last_check
        called = {root_name(n) for n in nodes_in(each.node) if isinstance(n, ast.Call)}
        if unused and not layout.has_separator and each.reads - defined - called and not is_last:
            layout.text[each.line] = each.source
            continue
        if unused and is_last and isinstance(each.node, ast.Expr) and script.checks:
            raise TaskError(
                f"Line {each.line} checks nothing: `{each.source[:70]}`. Put `assert` before it, "
                "or remove it."
            )
        if unused and not script.checks:
            layout.text[each.line] = each.source
        else:
            kept.append(each)
    return Script(kept, script.checks)


def _given(layout: Layout, script: Script, targets: Sequence[str]) -> list[Statement]:
    """The set-up that the solution gets too: classes, lines above a stub, and what prose names."""
    last_stub = max((stub.line for stub in layout.stubs), default=0)
    defined = {name for each in script.setup for name in each.binds}
    tables = {name for each in script.setup if _makes_table(each) for name in each.binds}
    mentions = prose.mentions(layout.prose, defined)
    named = {m.name for m in mentions if m.in_backticks or m.name in tables}
    named |= defined & set(re.findall(r"\{(\w+)\}", layout.prose))
    usable = [
        each
        for each in script.setup
        if not each.hidden and each.want is None and not each.reads & set(targets)
    ]
    given = {
        each
        for each in usable
        if each.line < last_stub or isinstance(each.node, ast.ClassDef) or each.binds & named
    }
    newest = given
    while read := set(_reads(newest)):
        newest = {each for each in usable if each.binds & read} - given
        given = given | newest
    return [each for each in usable if each in given]


def _makes_table(statement: Statement) -> bool:
    return isinstance(statement.node, ast.Assign) and any(
        _MAKES_TABLE.fullmatch(called_name(node)) for node in ast.walk(statement.node)
    )


def _given_classes(given: list[Statement], inputs: Mapping[str, Any]) -> dict[str, str]:
    names = [each.node.name for each in given if isinstance(each.node, ast.ClassDef)]
    names += [name for name, value in inputs.items() if isinstance(value, type)]
    return dict.fromkeys(names, GIVEN_CLASS)


def _imported(statements: list[Statement]) -> dict[str, str]:
    """Maps each name that the cell imports to its module."""
    modules: dict[str, str] = {}
    importing = (each for each in statements if "import" in each.source)
    for node in (node for each in importing for node in ast.walk(each.node)):
        if isinstance(node, ast.Import):
            modules |= {alias.asname or alias.name: alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            modules |= {f"from {node.module}": node.module}
    return modules


def _guarded(
    statements: list[Statement], used: Mapping[str, Any], targets: Sequence[str]
) -> tuple[str, ...]:
    """The built-ins and module members that the checks use, as dotted names."""
    modules = _imported(statements)
    modules |= {name: v.__name__ for name, v in used.items() if isinstance(v, ModuleType)}
    guarded = {f"builtins.{name}" for name in _reads(statements) if name not in targets}
    for each in statements:
        if isinstance(each.node, ast.ImportFrom):
            guarded |= {f"{each.node.module}.{alias.name}" for alias in each.node.names}
        for root, _, rest in (dotted.partition(".") for dotted in dotted_names(each.node)):
            guarded |= {f"{modules[root]}.{rest}"} if root in modules else set()
    return tuple(sorted(guarded))


def _import_lines(statements: list[Statement], variables: Mapping[str, Any]) -> dict[str, str]:
    lines = dict.fromkeys(variables, "")  # Never import over a name that means something else.
    for name, value in variables.items():
        if isinstance(value, ModuleType):
            alias = "" if value.__name__ == name else f" as {name}"
            lines[name] = f"import {value.__name__}{alias}"
    for each in statements:
        source = ast.unparse(each.node) if isinstance(each.node, IMPORTS) else ""
        lines |= dict.fromkeys(
            each.binds if source or isinstance(each.node, DEFINITIONS) else (), source
        )
    return lines
