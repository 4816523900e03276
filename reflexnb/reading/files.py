"""Decides which files and folders the code in the sandbox may read."""

import ast
import glob
import os
import re
from collections.abc import Iterable
from pathlib import PurePath

from reflexnb.core.errors import OptionError
from reflexnb.sandbox.names import nodes_in

_PRIVATE = re.compile(
    r"(^|/)(\.(?!\.?/)[^/]+|id_[a-z0-9]+$|[^/]*(credential|secret)[^/]*|[^/]*\.(pem|key|p12|env)$)"
    r"|^/(proc|sys|dev|etc|run)/",
    re.IGNORECASE,
)
_MOST_MATCHES = 200


def possible_paths(prose: str, nodes: Iterable[ast.AST], values: Iterable[object]) -> list[str]:
    """The strings that could be paths: in the prose, in the code, and in the variables' values."""
    quoted = re.findall(r"""["'`]([^"'`\n]+)["'`]""", prose)
    words = [word.strip("\"'`(),;:!?").rstrip(".") for word in prose.split()]
    written = [*quoted, *(word for word in words if "." in word or "/" in word or os.sep in word)]
    written += [path for node in nodes for path in _literal_paths(node)]
    for value in values:
        items = value[:_MOST_MATCHES] if isinstance(value, list | tuple) else [value]
        written += [item for item in items if isinstance(item, str)]
        written += [
            f"{item}/" * os.path.isdir(item) or str(item)
            for item in items
            if isinstance(item, PurePath)
        ]
    return [each for each in dict.fromkeys(written) if len(each) < 1000 and "\0" not in each]


def readable_files(paths: Iterable[str]) -> dict[str, str]:
    """Maps each of the paths that checked code may read to its real path.

    Any string may look like a path ("/", "data"), so a folder counts only if it is a Path or ends
    in a slash, and lies inside the working folder. Files that usually hold keys never count.
    """
    matches = (path for each in paths for path in matching_files(each))
    return {path: os.path.realpath(path) for path in matches if may_read(path)}


def existing_folders(paths: Iterable[str]) -> tuple[str, ...]:
    """The folders that the paths name or lie in. Checked code gets an empty one for each."""
    folders = dict.fromkeys(f for path in paths for f in (path, os.path.dirname(path)) if f)
    return tuple(f for f in folders if os.path.isdir(f) and not _PRIVATE.search(_slashed(f) + "/"))


def allowed_files(paths: Iterable[str]) -> dict[str, str]:
    """Maps each path that was given with --allow-read to its real path."""
    allowed = {}
    for path in map(os.path.expanduser, paths):
        if not os.path.exists(path):
            raise OptionError(f"--allow-read: there is no file or folder {path}. Check the path.")
        allowed[path] = os.path.realpath(path)
    return allowed


def _literal_paths(node: ast.AST) -> Iterable[str]:
    for each in nodes_in(node):
        parts = _joined(each)
        if parts:
            yield os.path.join(*parts)


def _joined(node: ast.AST) -> list[str] | None:
    """The parts of "a", Path("a") / "b" or os.path.join("a", "b")."""
    pieces: list[ast.expr]
    match node:
        case ast.Constant(value=str(text)):
            return [text]
        case ast.BinOp(op=ast.Div()):
            pieces = [node.left, node.right]
        case ast.Call(func=ast.Name(id="Path") | ast.Attribute(attr="Path" | "join")):
            pieces = node.args
        case _:
            return None
    parts = [_joined(piece) for piece in pieces]
    return [text for part in parts for text in part or ()] if all(parts) else None


def matching_files(written: str) -> list[str]:
    """The matches of a pattern such as `logs/*.csv`. Any other path is its own match."""
    if re.fullmatch(r"[^*]*\*[^*/]*\.\w+", written):
        return sorted(glob.glob(written))[:_MOST_MATCHES]
    return [written]


def may_read(path: str) -> bool:
    """Whether code may read the path. A folder must end in a slash."""
    if is_private(path):
        return False
    is_inside = os.path.realpath(path).startswith(_working_folder())
    return os.path.isfile(path) or (
        _slashed(path).endswith("/") and os.path.isdir(path) and is_inside
    )


def is_private(path: str) -> bool:
    """Whether files with such a name, or in such a place, usually hold keys."""
    real = os.path.realpath(path).removeprefix(_working_folder())
    return bool(_PRIVATE.search(_slashed(real)))


def _working_folder() -> str:
    """On Windows, `getcwd` may give a mapped drive or a short name, which `realpath` replaces."""
    return os.path.realpath(os.getcwd()) + os.sep


def _slashed(path: str) -> str:
    return path.replace(os.sep, "/")


def files_in(folder: str) -> list[str]:
    """The files under a folder, relative to it and sorted, without those that usually hold keys."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__pycache__"))]
        inner = PurePath(os.path.relpath(parent, folder))
        for name in names:
            relative, path = (inner / name).as_posix(), os.path.join(parent, name)
            is_hidden = _PRIVATE.search(relative) or (os.path.islink(path) and is_private(path))
            if os.path.isfile(path) and not is_hidden:
                found.append(relative)
    return sorted(found)
