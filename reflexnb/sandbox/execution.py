"""Runs a candidate and its checks in this process. Isolation is the caller's business."""

import builtins
import contextlib
import copy
import io
import pickle
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

from reflexnb.sandbox import testcases
from reflexnb.sandbox.explain import describe_error, explain
from reflexnb.sandbox.instrument import ASSERTED, SEEN, Span, instrumented
from reflexnb.sandbox.jobs import CANDIDATE_FILE, Check, Job, Outcome
from reflexnb.sandbox.placeholders import Unavailable

MODULE_NAME = "solution"
PASSED = Outcome(status="passed")

_CODE = (type, FunctionType, BuiltinFunctionType, ModuleType)


@dataclass
class Variables:
    """The candidate has copies of its own, so it cannot change what checks compare against."""

    for_checks: dict[str, Any] = field(default_factory=dict)
    for_candidate: dict[str, Any] = field(default_factory=dict)
    helper_scopes: list[dict[str, Any]] = field(default_factory=list)


def program_of(check: Check) -> str:
    return check.setup if check.kind == "example" else f"{check.setup}\n{check.source}".lstrip("\n")


@contextlib.contextmanager
def solution_module(contents: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A namespace that is importable while it is in use, as dataclasses require."""
    module, other = ModuleType(MODULE_NAME), sys.modules.get(MODULE_NAME)
    vars(module).update(contents)
    sys.modules[MODULE_NAME] = module
    try:
        yield vars(module)
    finally:
        sys.modules.pop(MODULE_NAME, None)
        if other:
            sys.modules[MODULE_NAME] = other


def deep_copy(value: Any) -> Any:
    """What cannot be copied, such as a socket, is shared."""
    for make_copy in (_through_pickle, copy.deepcopy):
        with contextlib.suppress(Exception):
            return make_copy(value)
    return value


def _through_pickle(value: Any) -> Any:
    """deepcopy would leave the lists in a DataFrame's cells shared. Code stays the same object."""
    code: dict[int, object] = {}

    class Writer(pickle.Pickler):
        def persistent_id(self, part: object) -> int | None:
            if not isinstance(part, _CODE):
                return None
            code[id(part)] = part
            return id(part)

    class Reader(pickle.Unpickler):
        def persistent_load(self, key: int) -> object:
            return code[key]

    file = io.BytesIO()
    Writer(file, protocol=5).dump(value)
    file.seek(0)
    return Reader(file).load()


def run_candidate(job: Job, variables: Variables, own: dict[str, Any]) -> dict[str, Any] | Outcome:
    """The namespace for the checks, or the outcome that they all share."""
    given = {"__name__": MODULE_NAME, **variables.for_checks}
    try:
        exec(job.given, given)
    except Exception as error:
        return Outcome(status="broken", detail=describe_error(error, job))
    if job.code is None:
        return given
    made = {
        name: value if name == "__builtins__" else deep_copy(value)
        for name, value in given.items()
        if variables.for_checks.get(name, given) is not value
    }
    own.update({name: variables.for_candidate[name] for name in job.inputs}, **made)
    before = [_resolve(name) for name in job.guarded]
    try:
        exec(compile(job.code, CANDIDATE_FILE, "exec", optimize=0), own)
    except Unavailable as error:
        return Outcome(status="broken", detail=str(error))
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return Outcome(status="failed", detail=describe_error(error, job))
    for name, original in zip(job.guarded, before, strict=True):
        if original is not None and _resolve(name) is not original:
            return Outcome(status="failed", detail=f"the code replaced {name}, which checks use")
    if missing := [name for name in job.targets if name not in own]:
        return Outcome(status="failed", detail=f"the code does not define {', '.join(missing)}")
    targets = {name: own[name] for name in job.targets}
    for scope in (given, *variables.helper_scopes):
        scope.update(targets)
    return given


def run_check(check: Check, namespace: dict[str, Any], job: Job) -> Outcome:
    if job.code is None:
        return _try_out(check, namespace, job)
    program, seen = program_of(check), dict[Span, object]()

    def see(where: Span, value: object) -> object:
        seen[where] = value
        if type(value).__module__ == MODULE_NAME and _equals_anything(value):
            raise AssertionError("the result claims to equal anything")
        return value

    asserted: set[bool] = set()
    namespace.update({SEEN: see, ASSERTED: lambda: asserted.add(True)})
    if "display" not in job.targets:
        namespace.setdefault("display", print)  # A built-in in a notebook.
    try:
        code, must_assert, _ = instrumented(program, job.targets)
        testcases.awaited(eval(code, namespace))
        if check.kind == "example":
            mismatch = testcases.example_mismatch(check, namespace)
            return Outcome(status="failed", detail=mismatch) if mismatch else PASSED
        if check.kind == "test":
            testcases.run_test(namespace[_defined_name(check.source)], namespace)
        if must_assert and not asserted:
            return Outcome(status="failed", detail="no assertion ran, so nothing was checked")
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return explain(error, check.source if _in_example(check, error) else program, seen, job)
    return PASSED


def has_nothing_to_try(job: Job) -> bool:
    """Trying a check out ends at its first use of a target, and most checks open with one."""
    if job.code is not None or job.given or job.compiler:
        return False
    try:
        programs = [instrumented(program_of(check), job.targets) for check in job.checks]
    except SyntaxError:
        return False
    return all(program.first_name in job.targets for program in programs)


class _Reached(BaseException):
    pass


class _WithoutTargets(dict[str, Any]):
    targets: Iterable[str] = ()
    reached = False

    def __missing__(self, name: str) -> Any:
        if name not in self.targets:
            raise KeyError(name)
        self.reached = True
        raise _Reached


def _try_out(check: Check, namespace: dict[str, Any], job: Job) -> Outcome:
    """A check that fails before it first uses a target would fail for every candidate."""
    from dataclasses import replace

    trial = _WithoutTargets({name: v for name, v in namespace.items() if name not in job.targets})
    trial.targets = job.targets
    outcome = run_check(check, trial, replace(job, code=""))
    uses_target = any(name in check.setup + check.source for name in job.targets)
    through_helper = any(f"name '{name}' is not defined" in outcome.detail for name in job.targets)
    if outcome.status == "passed" or trial.reached or through_helper:
        return PASSED
    if outcome.status == "failed" and not uses_target and "FileNotFoundError" in outcome.detail:
        return PASSED  # It may be the candidate's job to write that file.
    return Outcome(status="broken", detail=outcome.detail)


def _in_example(check: Check, error: BaseException) -> bool:
    entry = error.__traceback__ and error.__traceback__.tb_next
    return bool(entry and entry.tb_frame.f_code is testcases.example_mismatch.__code__)


def _defined_name(source: str) -> str:
    import ast

    return str(getattr(ast.parse(source).body[0], "name", ""))


def _resolve(dotted: str) -> object:
    module, *path = dotted.split(".")
    found: object = builtins if module == "builtins" else sys.modules.get(module)
    for name in path:
        if not isinstance(found, ModuleType):
            break
        found = vars(found).get(name)
    return found


def _equals_anything(value: object) -> bool:
    with contextlib.suppress(Exception):
        return (value == object()) is True
    return False
