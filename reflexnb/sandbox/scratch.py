"""The one folder that checked code can write to, emptied after every candidate."""

import os
import stat
from collections.abc import Mapping


def lay_out(root: str, files: Mapping[str, str]) -> str:
    """Link the readable files where their relative paths lead, and give the working folder."""
    relative = {os.path.normpath(p): real for p, real in files.items() if not os.path.isabs(p)}
    depth = max((path.split(os.sep).count(os.pardir) for path in relative), default=0)
    folder = os.path.join(root, *["work"] * depth)
    if depth:
        os.makedirs(folder)
    for path, real in sorted(relative.items()):
        link = os.path.normpath(os.path.join(folder, path))
        if os.path.isdir(link) and not os.path.islink(link) and os.path.isdir(real):
            for name in set(os.listdir(real)) - set(os.listdir(link)):
                os.symlink(os.path.join(real, name), os.path.join(link, name))
        elif not os.path.lexists(link):
            os.makedirs(os.path.dirname(link), exist_ok=True)
            os.symlink(real, link)
    return folder


def empty(folder: str) -> None:
    try:
        entries = list(os.scandir(folder))
    except PermissionError:
        os.chmod(folder, stat.S_IRWXU)
        entries = list(os.scandir(folder))
    if entries:
        os.chmod(folder, stat.S_IRWXU)
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            empty(entry.path)
            os.rmdir(entry.path)
        else:
            os.unlink(entry.path)
