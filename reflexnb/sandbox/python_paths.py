"""Finds the paths that the sandbox must be able to read: Python, and the person's own modules."""

import glob
import os
import pathlib
import re
import sys
import sysconfig
from collections.abc import Iterable
from functools import lru_cache
from types import ModuleType

PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))

_SYSTEM = (
    "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/share", "/usr/local/lib", "/bin",
    "/lib", "/lib64", "/nix/store", "/etc/alternatives", "/etc/fonts", "/etc/ld.so.cache",
    "/etc/localtime", "/etc/mime.types", "/sys/devices/system/cpu",
)  # fmt: skip
_IN_PREFIX = ("bin", "lib", "lib64", "pyvenv.cfg", "share/zoneinfo", "share/proj", "share/gdal")


def _library_paths() -> list[str]:
    """The entries of sys.path that hold installed code, and not a person's project."""
    standard = os.path.normcase(os.path.dirname(sysconfig.get_path("stdlib")))
    return [
        path
        for path in sys.path
        if os.path.basename(path) in ("site-packages", "dist-packages")
        or os.path.normcase(path).startswith(standard + os.sep)
    ]


def import_path() -> list[str]:
    """The sandbox's sys.path. In a `pip --target` folder, only pip's own files are readable."""
    whole = _library_paths()
    return [os.path.abspath(path) for path in sys.path if path in whole or _installed_in(path)]


def installed() -> list[str]:
    """The files and folders that hold installed code."""
    whole = _library_paths()
    targeted = (entry for path in sys.path if path not in whole for entry in _installed_in(path))
    return [*whole, *targeted, PACKAGE]


def system_paths() -> list[str]:
    prefixes = {sys.prefix, sys.base_prefix, *_linked_prefixes(sys.executable)}
    python = [os.path.join(prefix, part) for prefix in prefixes for part in _IN_PREFIX]
    paths = [*_SYSTEM, *glob.glob("/etc/python3*"), *python, *installed()]
    return [path for path in paths if os.path.exists(path)]


def local_modules(names: Iterable[str]) -> dict[str, str]:
    """The locations of the named modules and of their imports, leaving out installed ones."""
    libraries = tuple(path + os.sep for path in installed())
    found: dict[str, str] = {}
    waiting = list(names)
    while waiting:
        name = waiting.pop().partition(".")[0]
        place = None if name in found or name == "__main__" else _place(name)
        if place and not (place + os.sep).startswith(libraries):
            found[name] = place
            for loaded, module in list(sys.modules.items()):
                if loaded.partition(".")[0] == name:
                    waiting += _imports(module)
    return found


def folder_of(place: str) -> str:
    """What must be readable for a module to load."""
    return os.path.dirname(place) if os.path.basename(place) == "__init__.py" else place


def _installed_in(folder: str) -> list[str]:
    records = glob.glob(os.path.join(glob.escape(os.path.abspath(folder)), "*.dist-info", "RECORD"))
    return [entry for record in records for entry in _listed_in(record)]


@lru_cache(maxsize=1024)  # Its path names the version, so an upgrade is another file.
def _listed_in(record: str) -> list[str]:
    """The top-level entries that a distribution installed beside its RECORD."""
    try:
        with open(record, encoding="utf-8", errors="replace") as file:
            names = {re.split("[/,]", line)[0] for line in file}
    except OSError:
        return []
    folder = os.path.dirname(os.path.dirname(record))
    # __pycache__ is shared with the person's own modules.
    wanted = (name for name in names if re.fullmatch(r"\w[\w.+-]*", name) and name != "__pycache__")
    return [os.path.join(folder, name) for name in sorted(wanted)]


def _place(name: str) -> str | None:
    import importlib.util

    try:
        spec = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return None
    if spec and spec.has_location and spec.origin:
        return os.path.abspath(spec.origin)
    return next(iter(spec.submodule_search_locations or ()), None) if spec else None


def _imports(module: ModuleType) -> list[str]:
    import ast

    try:
        with open(module.__file__ or "", "rb") as file:
            nodes = list(ast.walk(ast.parse(file.read())))
    except (OSError, SyntaxError, ValueError, AttributeError):
        return []
    plain = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    froms = [node for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    return plain + [node.module for node in froms if node.module]


def _linked_prefixes(executable: str) -> Iterable[str]:
    while os.path.islink(executable):
        executable = os.path.join(os.path.dirname(executable), os.readlink(executable))
        yield os.path.dirname(os.path.dirname(os.path.abspath(executable)))


def sources(place: str) -> list[bytes]:
    root = pathlib.Path(folder_of(place))
    return [path.read_bytes() for path in (root.rglob("*.py") if root.is_dir() else [root])]
