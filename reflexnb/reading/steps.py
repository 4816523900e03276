"""Turns a cell's set-up lines and checks into the steps of a sandbox job."""

import ast
import builtins
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache
from typing import Any

from reflexnb.reading import script as lines
from reflexnb.reading.script import DECLARATIONS, EVERYTHING, Script, is_test
from reflexnb.reading.source import DEFINITIONS, IMPORTS, Statement
from reflexnb.sandbox.instrument import root_name
from reflexnb.sandbox.jobs import Check


def to_steps(
    script: Script,
    reported: list[Statement],
    targets: Collection[str],
    given: list[Statement],
    helpers: Mapping[str, set[str]],
) -> tuple[Check, ...]:
    """The checks in `reported`, in order, with the set-up lines that they need between them.

    Hidden checks are preceded by the visible ones above them too, so that they find the solution
    in the state that the whole cell would leave it in. `helpers` maps each of the notebook's
    functions that the cell calls to the globals that it uses.
    """
    if not reported:
        return ()
    hidden, counted, all_checks = reported[0].hidden, set(reported), set(script.checks)
    above_last = script.statements[: script.statements.index(reported[-1]) + 1]
    runnable = [s for s in above_last if s not in given and (hidden or not s.hidden)]
    if not script.setup and not any(s.binds or s.reads.isdisjoint(targets) for s in runnable):
        # The commonest case, which an experiment reads thousands of: no step depends on another.
        return tuple(
            Check(source=s.source, kind=_kind(s), want=s.want or "", reported=s in counted)
            for s in runnable
        )
    callers = {name for name, used in helpers.items() if not used.isdisjoint(targets)}
    made = _results_of(script, {*targets, *callers})
    solution = _with_their_callers(script, {*targets, *callers, *made})
    needs = _Dependencies(script, hidden, targets, made, given, set().union(*helpers.values()))

    def uses_solution(each: Statement) -> bool:
        return is_test(each) or not each.reads.isdisjoint(solution)

    # A set-up line that calls the solution may change its state, so it runs even if none needs it.
    roots = [
        each
        for each in runnable
        if each in all_checks or (uses_solution(each) and not isinstance(each.node, DECLARATIONS))
    ]
    order = _in_running_order(script, roots, needs)
    required = _with_unneeded_lines(order, all_checks, needs)
    lasting = _lasting_names(order, all_checks, made, uses_solution, needs)
    steps, index_of = [], dict[Statement, int]()
    for index, each in enumerate(order):
        steps.append(
            Check(
                source=each.source,
                kind=_kind(each) if each in all_checks else "setup",
                want=each.want or "",
                reported=each in counted,
                needs=tuple(index_of[other] for other in required[each] if other in index_of),
                uses_solution=uses_solution(each),
                lasting=lasting[index],
            )
        )
        index_of[each] = index
    return tuple(steps)


def _kind(check: Statement) -> Any:
    return "example" if check.want is not None else "test" if is_test(check) else "statement"


class _Dependencies:
    """Maps a statement to the others that bind or change what it reads."""

    def __init__(
        self,
        script: Script,
        hidden: bool,
        targets: Collection[str],
        made: set[str],
        given: list[Statement],
        used_by_helpers: set[str],
    ) -> None:
        imports = (each.binds for each in script.statements if isinstance(each.node, IMPORTS))
        constant, checks = {*targets, *vars(builtins)}.union(*imports), set(script.checks)

        def changed_by(each: Statement) -> set[str]:
            if each in given or (each.hidden and not hidden) or is_test(each):
                return set()
            if each in checks:
                return each.binds
            changed = lines.names_changed(each)
            # A line such as `random.seed(0)` may matter to any check.
            if changed & used_by_helpers or (lines.is_for_effect(each) and not each.reads & made):
                return {EVERYTHING, *changed}
            if isinstance(each.node, DECLARATIONS):
                return changed
            handed = lines.names_passed(each.node) | (lines.directly_called(each.node) & made)
            return changed | (handed - constant)

        changes = script.changes(changed_by)

        @cache
        def apart_from(own: frozenset[str]) -> dict[Statement, set[str]]:
            """A check with its own `for x in …` does not need the `x` of an earlier check."""
            others = {s: names - own if s in checks else names for s, names in changes.items()}
            return {each: names for each, names in others.items() if names}

        self.of = cache(lambda each: script.needed_by(each, apart_from(frozenset(each.binds))))


def _in_running_order(
    script: Script, roots: list[Statement], needs: _Dependencies
) -> list[Statement]:
    """Cell order, except that what a check needs from further down runs before it too.

    That is a helper defined below its use, or for a test function, any set-up line of the cell.
    """
    place, is_root = script.places, set(roots)
    wanted = is_root | {s for root in roots for s in needs.of(root) if place[s] < place[root]}
    order: list[Statement] = []
    bound, declared = set[str](), set[Statement]()
    for each in filter(wanted.__contains__, script.statements):
        below = [s for s in needs.of(each) if place[s] > place[each]] if each in is_root else []
        early = [
            other
            for other in below
            if other not in script.checks
            and not (isinstance(other.node, DECLARATIONS) and other.binds <= bound)
        ]
        for step in (*early, each):
            if step not in declared:
                order.append(step)
                bound |= step.binds
                declared |= {step} if isinstance(step.node, DECLARATIONS) else set()
    return order


def _with_unneeded_lines(
    order: list[Statement], checks: set[Statement], needs: _Dependencies
) -> dict[Statement, list[Statement]]:
    """What each step needs. A set-up line that no check needs is charged to the next check.

    So if that line raises, some check fails, as the cell itself would.
    """
    needed = {other for each in order if each in checks for other in needs.of(each)}
    required, waiting = {}, list[Statement]()
    for each in order:
        if each in checks:
            required[each], waiting = [*needs.of(each), *waiting], []
        else:
            required[each] = needs.of(each)
            waiting += [] if each in needed else [each]
    return required


def _lasting_names(
    order: list[Statement],
    checks: set[Statement],
    made: set[str],
    uses_solution: Callable[[Statement], bool],
    needs: _Dependencies,
) -> list[frozenset[str]]:
    """For each step, the names whose changes are not undone after it."""
    # In `assert tidy(xs) is None` and then `assert xs == [1, 2]`, the change is what is checked.
    inspected, later = list[frozenset[str]](), frozenset[str]()
    for each in reversed(order):
        inspected.append(later)
        if each in checks and not uses_solution(each):
            later = later.union(each.reads, *(other.reads for other in needs.of(each)))
    # In `logger = Logger(lines)`, the solution may keep `lines` and go on using it.
    lasting, held = [], frozenset(made)
    for each, later in zip(order, reversed(inspected), strict=True):
        if each not in checks and not isinstance(each.node, DECLARATIONS):
            if uses_solution(each):
                held |= each.reads
            elif isinstance(each.node, ast.Assign):
                held -= each.binds
        held |= each.binds & made
        lasting.append(held | later)
    return lasting


def _results_of(script: Script, targets: set[str]) -> set[str]:
    """The names that set-up lines assign from the targets, such as `s` in `s = Stack()`."""
    made: set[str] = set()
    for each in script.setup:
        decorators = {root_name(d) for d in getattr(each.node, "decorator_list", ())}
        used: Iterable[str | None] = (
            decorators if isinstance(each.node, DEFINITIONS) else each.reads
        )
        if not _with_their_callers(script, targets | made).isdisjoint(used):
            made |= each.binds
    return made


def _with_their_callers(script: Script, names: set[str]) -> set[str]:
    """The names, together with the cell's own functions that use them."""
    for each in script.definitions * 2:  # Twice, for a function that calls a later one.
        if each.reads & names:
            names = names | each.binds
    return names
