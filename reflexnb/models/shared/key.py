"""The class's one key, and the teacher's. They are saved, so they still work after a restart."""

import os
import secrets
from pathlib import Path

from reflexnb.core.errors import StorageError


def key_file(name: str = "serve") -> Path:
    settings = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    return Path(settings, "reflexnb", f"{name}.key")


def class_key(name: str = "serve") -> str:
    """Read the saved key, or make one.

    This key is printed, so it never comes from REFLEXNB_API_KEY, which may hold a paid key.
    """
    path = key_file(name)
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o600)
            path.write_text(f"{secrets.token_hex(12)}\n", "ascii")
        key = path.read_text("utf-8-sig", errors="replace").strip()
    except OSError as error:
        raise StorageError(
            f"The key cannot be kept in {path}: {error.strerror}. Set XDG_CONFIG_HOME to a folder "
            "that you can write to."
        ) from None
    if not (key and key.isascii() and key.isprintable()):
        raise StorageError(f"{path} holds no usable key. Delete it, and a new one is made.")
    return key
