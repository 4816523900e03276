"""The Reflexion loop in a notebook cell. Start with `%load_ext reflexnb`, or with `solve`.

Only the names in `__all__` are public. Each is imported on first use, to keep loading fast.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from reflexnb.api.run import Run, load
    from reflexnb.api.solve import asolve, solve
    from reflexnb.core.errors import ReflexionError, Unsolved
    from reflexnb.core.memory import Memory
    from reflexnb.core.protocols import Actor, Evaluator, Model, Reflector
    from reflexnb.core.records import Reply, Step, Trajectory, Usage, Verdict
    from reflexnb.experiments.prompt_optimisation import optimize_prompt
    from reflexnb.experiments.start import experiment
    from reflexnb.journal.memory_file import load_memory, save_memory
    from reflexnb.models.choice import model
    from reflexnb.models.scripted import ScriptedModel

__all__ = [
    "Actor", "Evaluator", "Memory", "Model", "Reflector", "ReflexionError", "Reply", "Run",
    "ScriptedModel", "Step", "Trajectory", "Unsolved", "Usage", "Verdict", "asolve", "experiment",
    "load", "load_memory", "model", "optimize_prompt", "save_memory", "solve",
]  # fmt: skip

_NAMES_BY_MODULE = {
    "api.run": ("Run", "load"),
    "api.solve": ("asolve", "solve"),
    "core.errors": ("ReflexionError", "Unsolved"),
    "core.memory": ("Memory",),
    "core.protocols": ("Actor", "Evaluator", "Model", "Reflector"),
    "core.records": ("Reply", "Step", "Trajectory", "Usage", "Verdict"),
    "experiments.prompt_optimisation": ("optimize_prompt",),
    "experiments.start": ("experiment",),
    "journal.memory_file": ("load_memory", "save_memory"),
    "models.choice": ("model",),
    "models.scripted": ("ScriptedModel",),
}


def __getattr__(name: str) -> Any:
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


def _notebook_display(name: str = "dashboard") -> Any:
    """The module `reflexnb.notebook.<name>` when running under IPython, and None otherwise."""
    ipython = sys.modules.get("IPython")
    return ipython and ipython.get_ipython() and import_module(f"{__name__}.notebook.{name}")


def load_ipython_extension(shell: Any) -> None:
    import_module(f"{__name__}.notebook.magics").install(shell)
