"""What a new process of the sandbox does first: takes over its pipes, and finds its modules."""

import importlib.util
import os
import sys
from importlib.machinery import ModuleSpec
from typing import Any

_ABOVE_THE_PACKAGE = os.path.abspath(os.path.join(__file__, *[os.pardir] * 3))


def command_for(module: str, *arguments: str) -> list[str]:
    """The command that runs `main` in one of this package's modules."""
    boot = f"import sys; sys.path.append(sys.argv.pop()); from {module} import main; main()"
    return [sys.executable, "-BsP", "-c", boot, *arguments, _ABOVE_THE_PACKAGE]


def take_pipes() -> tuple[int, int]:
    """Move stdin and stdout out of other code's way, and return their new descriptors."""
    requests, replies = os.dup(0), os.dup(1)
    nothing = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1, 2):
        os.dup2(nothing, standard)
    return requests, replies


def find_modules(settings: dict[str, Any]) -> None:
    sys.path[:] = settings["path"]
    sys.meta_path.append(_LocalModules(settings["modules"]))


class _LocalModules:
    """Finds the person's own modules without listing the folders that they are in."""

    def __init__(self, files: dict[str, str]) -> None:
        self.files = files

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name not in self.files:
            return None
        if not os.path.isdir(self.files[name]):
            return importlib.util.spec_from_file_location(name, self.files[name])
        spec = ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [self.files[name]]
        return spec
