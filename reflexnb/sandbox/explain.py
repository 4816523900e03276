"""Says why a check failed, and whose fault that is."""

import ast
import itertools
import os
import traceback
from collections.abc import Iterator, Mapping
from types import FrameType, TracebackType

from reflexnb.sandbox.instrument import Span, span
from reflexnb.sandbox.jobs import CANDIDATE_FILE, CHECK_FILE, Job, Outcome
from reflexnb.sandbox.placeholders import Unavailable

_VALUE_LIMIT = 600
_FRAMES_SHOWN = 3


def shorten(text: str, limit: int = _VALUE_LIMIT) -> str:
    if len(text) <= limit:
        return text
    return f"{text[:limit]} [… {len(text) - limit:,} characters clipped]"


def show(value: object) -> str:
    try:
        text = shorten(repr(value))
    except Exception as error:
        return f"<{type(value).__name__} whose repr raised {type(error).__name__}>"
    return f"\n{text}" if "\n" in text else text


def describe_error(error: BaseException, job: Job) -> str:
    """The error, and the last few lines of the candidate that led to it."""
    if isinstance(error, SyntaxError) and error.filename == CANDIDATE_FILE:
        return f"SyntaxError: {error.msg}\n  line {error.lineno}: {(error.text or '').strip()}"
    if isinstance(error, SystemExit):
        head = "exited before the check finished"
    elif isinstance(error, MemoryError):
        head = "MemoryError: it went over the memory limit"
    else:
        head = shorten(f"{type(error).__name__}: {error}".strip().removesuffix(":"))
    if isinstance(error, OSError):
        head = head.replace(os.getcwd() + os.sep, "")
    lines = (job.code or "").split("\n")
    numbers = [
        number
        for frame, number in traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_filename == CANDIDATE_FILE and 0 < (number or 0) <= len(lines)
    ]
    distinct = [number for number, _ in itertools.groupby(numbers)][-_FRAMES_SHOWN:]
    return "\n".join(
        [head, *(f"  line {n}: {shorten(lines[n - 1].strip(), 160)}" for n in distinct)]
    )


def explain(error: BaseException, program: str, seen: Mapping[Span, object], job: Job) -> Outcome:
    if isinstance(error, Unavailable):
        return Outcome(status="broken", detail=str(error))
    if type(error).__name__ in ("Skipped", "SkipTest", "XFailed"):
        return Outcome(status="failed", detail="was skipped, and a skip is no pass")
    entries = list(_entries(error.__traceback__))
    ours = [entry for entry in entries if entry.tb_frame.f_code.co_filename == CHECK_FILE]
    if not ours:
        return Outcome(status="failed", detail=describe_error(error, job))
    tree, where = ast.parse(program), ours[-1]
    statement = _innermost(tree, where.tb_lineno)
    if isinstance(error, AssertionError) and where is entries[-1]:
        detail = _values(statement, program, seen) or "was false"
        detail += f" ({shorten(str(error))})" if str(error) else ""
    else:
        detail = describe_error(error, job)
        in_candidate = any(e.tb_frame.f_code.co_filename == CANDIDATE_FILE for e in entries)
        if not in_candidate and _is_own_fault(error, tree, statement, where, job):
            return Outcome(status="broken", detail=detail)
    context = [pair for entry in ours for pair in _loop_variables(tree, entry)]
    if context:
        detail = f"with {', '.join(dict.fromkeys(context))}: {detail}"
    if isinstance(statement, ast.Assert) and _has_other_asserts(tree, statement):
        detail = f"at `{shorten(ast.unparse(statement.test), 200)}`: {detail}"
    return Outcome(status="failed", detail=detail)


def _entries(entry: TracebackType | None) -> Iterator[TracebackType]:
    while entry:
        yield entry
        entry = entry.tb_next


def _covers(node: ast.AST, line: int) -> bool:
    return isinstance(node, ast.stmt) and node.lineno <= line <= (node.end_lineno or 0)


def _innermost(tree: ast.Module, line: int) -> ast.AST:
    return [tree, *(node for node in ast.walk(tree) if _covers(node, line))][-1]


def _has_other_asserts(tree: ast.Module, statement: ast.Assert) -> bool:
    check = tree.body[-1]
    return any(isinstance(node, ast.Assert) and node is not statement for node in ast.walk(check))


def _values(statement: ast.AST, program: str, seen: Mapping[Span, object]) -> str:
    nodes = {span(node): node for node in ast.walk(statement) if isinstance(node, ast.expr)}
    met = [(nodes[where], seen[where]) for where in sorted(seen) if where in nodes]
    if len(met) == 1:
        return f"got {show(met[0][1])}"
    return "; ".join(
        f"{shorten(ast.get_source_segment(program, node) or '', 120)} was {show(value)}"
        for node, value in met
    )


def _loop_variables(tree: ast.Module, entry: TracebackType) -> Iterator[str]:
    frame: FrameType = entry.tb_frame
    for node in ast.walk(tree):
        if not _covers(node, entry.tb_lineno):
            continue
        names: list[str] = []
        if isinstance(node, ast.For):
            names = [each.id for each in ast.walk(node.target) if isinstance(each, ast.Name)]
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            names = [each.arg for each in node.args.args if each.arg not in ("self", "tmp_path")]
        for name in names:
            if name in frame.f_locals and not callable(frame.f_locals[name]):
                yield f"{name}={shorten(show(frame.f_locals[name]), 200)}"


def _is_own_fault(
    error: BaseException, tree: ast.Module, statement: ast.AST, where: TracebackType, job: Job
) -> bool:
    """Whether the expression that raised owes nothing to the candidate."""
    if not isinstance(error, Exception) or isinstance(
        error, AssertionError | OSError | MemoryError
    ):
        return False  # The candidate may have been meant to write that file.
    if isinstance(error, NameError):
        return error.name not in job.targets
    positions = where.tb_frame.f_code.co_positions()
    line, end_line, column, end_column = next(
        itertools.islice(positions, where.tb_lasti // 2, None)
    )
    raised = (line, column, end_line, end_column)
    for node in ast.walk(statement):
        if isinstance(node, ast.expr) and span(node) == raised:
            # A function that was called may have called the candidate in its turn.
            called_on = where.tb_next is not None and isinstance(node, ast.Call)
            return not called_on and not _names(node) & _touched(tree, statement, job.targets)
    return False


def _names(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def _touched(tree: ast.Module, failing: ast.AST, targets: tuple[str, ...]) -> set[str]:
    """Names whose values the candidate may have made or changed. It errs towards more."""
    own = set(ast.walk(failing))
    literals = {
        target
        for node in tree.body
        if isinstance(node, ast.Assign) and not _names(node.value)
        for target in node.targets
    }
    touched = set(targets)
    for node in ast.walk(tree):
        match node:
            case ast.arg(arg=name) | ast.ExceptHandler(name=str(name)) | ast.FunctionDef(name=name):
                touched.add(name)
            case ast.Name(ctx=ast.Store()) if node not in literals:
                touched.add(node.id)
            case ast.Call() | ast.Assign() if node not in own:
                touched |= _names(node) if _names(node) & touched else set()
    return touched
