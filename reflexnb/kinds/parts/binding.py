"""Brings the targets of a solution that passed into the kernel.

Values that the solution computed are loaded as they were checked. Code that only defines functions
and classes is run again, which gives the same definitions.
"""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from reflexnb.core.errors import ReflexionError
from reflexnb.evaluators.checks import PassedValues
from reflexnb.kinds.parts.kind import Delivery
from reflexnb.sandbox import solution, values
from reflexnb.sandbox.copying import deep_copy, is_cached, is_code
from reflexnb.sandbox.jobs import Job
from reflexnb.sandbox.namespaces import importable
from reflexnb.sandbox.output import captured


def bind(job: Job, inputs: Mapping[str, Any], passed: PassedValues) -> Delivery:
    """`job` holds the code that passed."""
    problem, warnings = passed.problem, list[str]()
    if passed.data:
        try:
            with importable(module := solution.new_module(job)), captured():
                files = values.load(passed.data, module, passed.references).files
        except (Exception, SystemExit) as error:
            problem = f"loading it raised {type(error).__name__}: {error}"
        else:
            warnings += filter(None, map(_write_if_new, files, files.values()))
    if problem or not passed.data:
        module = _run_in_the_kernel(job, inputs)
    if problem:
        warnings.append(
            f"What passed the checks could not be carried into the notebook ({problem}). The code "
            f"was run again here, so the {', '.join(job.targets)} that you get was not itself "
            "checked, and may differ if the code is random."
        )
    targets = {name: vars(module)[name] for name in job.targets}
    _make_picklable(module, targets)
    value = next(iter(targets.values())) if len(targets) == 1 else targets
    return Delivery(variables=targets, value=value, warnings=tuple(warnings))


def _run_in_the_kernel(job: Job, inputs: Mapping[str, Any]) -> ModuleType:
    module, source = solution.new_module(job), f"{job.given}\n{job.code}\n{job.updates}"
    used = {name: deep_copy(value) for name, value in inputs.items() if name in source}
    try:
        with importable(module), captured():
            given = solution.run_given(job, {"__name__": job.module_name, **used})
            vars(module).update(used, **given)
            solution.execute(job, module)
        if missing := [name for name in job.targets if name not in vars(module)]:
            raise NameError(f"it does not define {', '.join(missing)}")
    except (Exception, SystemExit) as error:
        raise ReflexionError(
            f"The solution passed its checks, but in the notebook it raised "
            f"{type(error).__name__}: {error}. Nothing was bound. --fresh tries again, and "
            "--no-bind --out run keeps the code as run.answer."
        ) from None
    return module


def _write_if_new(path: str, data: bytes) -> str:
    """Write a file that the solution wrote in the sandbox. Returns a warning, if one is due."""
    try:
        if os.path.lexists(path):
            if Path(path).read_bytes() == data:
                return ""
            return (
                f"The solution wrote {path}, but that file exists and was left as it is. To get "
                "the solution's, delete or rename yours and run the cell again."
            )
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(data)
    except OSError as error:
        return f"The solution wrote {path}, but it cannot be written here ({error.strerror})."
    return ""


def _make_picklable(module: ModuleType, targets: dict[str, Any]) -> None:
    """pickle, and so `Pool.map`, finds a function or class by its module's name and its own."""
    name = module.__name__
    sys.modules.pop(name, None)  # An earlier solution for the same targets.
    if any(is_code(v) and getattr(v, "__module__", "") == name for v in vars(module).values()):
        sys.modules[name] = module
        cloudpickle.register_pickle_by_value(module)  # No other process can import it.
    for target, value in targets.items():
        # A class keeps its module, because `Name??` looks for a class's source there.
        is_function = isinstance(value, FunctionType) or is_cached(value)
        if is_function and (value.__module__, value.__qualname__) == (name, target):
            value.__module__ = "__main__"
