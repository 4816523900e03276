"""Runs the code that passed in the kernel, and hands over its targets and nothing else."""

import linecache
from typing import Any

from reflexnb.core.errors import ReflexionError
from reflexnb.reading.task import Reading
from reflexnb.sandbox.execution import MODULE_NAME, solution_module
from reflexnb.sandbox.output import captured
from reflexnb.sandbox.unconfined import copies


def bind(code: str, reading: Reading, run_id: str) -> dict[str, Any]:
    filename = f"<reflexion {run_id}>"
    # Tracebacks and `name??` can then show the source.
    linecache.cache[filename] = (len(code), None, f"{code}\n".splitlines(keepends=True), filename)
    with solution_module(copies(reading.inputs, reading.inputs)) as namespace, captured():
        try:
            exec(reading.visible.job.given, namespace)
            exec(compile(code, filename, "exec"), namespace)
            targets = {name: namespace[name] for name in reading.task.targets}
        except (Exception, SystemExit) as error:
            raise ReflexionError(
                f"The solution passed its checks, but in the notebook it raised "
                f"{type(error).__name__}: {error}. Nothing was bound. --fresh tries again, and "
                "--no-bind --out run keeps the code as run.answer."
            ) from None
    for target in targets.values():
        if callable(target) and getattr(target, "__module__", "") == MODULE_NAME:
            target.__module__ = "__main__"  # Where pickle will find it.
    return targets
