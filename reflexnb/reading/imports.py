"""The imports that the next cell of a notebook can take for granted."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from types import ModuleType
from typing import Any

from reflexnb.reading.own_code import is_own_definition
from reflexnb.reading.request import TaskRequest
from reflexnb.reading.targets import ALIASES
from reflexnb.reading.task import Reading


def with_usual_imports(reading: Reading, request: TaskRequest) -> Reading:
    own = {name: line for name, line in reading.imports.items() if line}
    never = dict.fromkeys([*reading.visible.job.inputs, *reading.task.targets], "")
    return replace(reading, imports=_usual_imports(request.variables) | never | own)


def _usual_imports(variables: Mapping[str, Any]) -> dict[str, str]:
    """The statement that imports each name: those of the notebook, and pd, np and so on."""
    lines = {alias: f"import {module} as {alias}" for alias, module in ALIASES.items()}
    lines["px"] = "import plotly.express as px"
    for name, value in variables.items():
        if isinstance(value, ModuleType):
            lines[name] = f"import {value.__name__}" + f" as {name}" * (value.__name__ != name)
        elif isinstance(value, type) or type(value).__name__ == "function":
            module = "" if is_own_definition(value) else public_module(name, value)
            lines[name] = module and f"from {module} import {name}"
        else:
            lines[name] = ""
    return lines


def public_module(name: str, value: Any) -> str:
    """The shortest module path that has the value, such as sklearn.svm for sklearn.svm._classes."""
    parts = str(value.__module__).split(".")
    paths = (".".join(parts[:end]) for end in range(1, len(parts) + 1))
    modules = ((path, sys.modules[path]) for path in paths if path in sys.modules)
    return next((p for p, m in modules if vars(m).get(name) is value and p != "__main__"), "")
