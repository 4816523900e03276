"""Reads the execute request for the current cell, to whose metadata our extension adds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from IPython.core.interactiveshell import InteractiveShell

from reflexnb.reading.history import History, histories

KEY = "reflexnb"
"""Our name in the metadata of requests and outputs."""

FROM_SETTINGS = "from JupyterLab's settings"


@dataclass(frozen=True)
class Defaults:
    """Default options. They are not part of a run's key, so changing one does not stop a replay."""

    values: Mapping[str, Any]
    model_reason: str


def request(shell: InteractiveShell) -> Mapping[str, Any]:
    """The message that runs this cell. A terminal has none."""
    return getattr(shell, "parent_header", None) or {}


def has_extension(shell: InteractiveShell) -> bool:
    return KEY in request(shell).get("metadata", {})


def is_colab(shell: InteractiveShell) -> bool:
    return type(shell).__module__.startswith("google.colab.")


def shows_widgets(shell: InteractiveShell) -> bool:
    """Whether the front end is one that is known to: our extension's page, VS Code or Colab."""
    cell = str(request(shell).get("metadata", {}).get("cellId"))
    return has_extension(shell) or cell.startswith("vscode-notebook-cell:") or is_colab(shell)


def metadata_value(shell: InteractiveShell, name: str, kind: type) -> Any:
    """One value from our request metadata, or `kind()` if it is missing or of another type.

    Front ends also send the cell's own metadata, which anyone can edit, so types are checked.
    """
    metadata = request(shell).get("metadata", {}).get(KEY)
    value = metadata.get(name) if isinstance(metadata, dict) else None
    return value if isinstance(value, kind) else kind()


def defaults(shell: InteractiveShell, configured: Mapping[str, Any]) -> Defaults:
    """`configured`, from %config, wins over the extension's settings."""
    settings = {
        "model": metadata_value(shell, "model", str).strip(),
        "pause": metadata_value(shell, "pause", bool),
    }
    values = {name: value for name, value in settings.items() if value} | dict(configured)
    return Defaults(values, "from %config" if "model" in configured else FROM_SETTINGS)


def notebook_variables(shell: InteractiveShell) -> dict[str, Any]:
    """The person's variables. Of IPython's own, only `In` and `Out` are kept, as histories."""
    hidden = shell.user_ns_hidden
    own = {k: v for k, v in shell.user_ns.items() if k not in hidden or hidden[k] is not v}
    return {name: History(items) for name, items in histories(shell.user_ns).items()} | own


def origin(shell: InteractiveShell) -> dict[str, Any]:
    """The ids with which a reloaded page can find this request's cell and messages."""
    message = request(shell)
    return {
        "request": message.get("header", {}).get("msg_id", ""),
        "session": message.get("header", {}).get("session", ""),
        "cell": message.get("metadata", {}).get("cellId", ""),
        "code": message.get("content", {}).get("code", ""),
        "count": _prompt_number(shell),
    }


def _prompt_number(shell: InteractiveShell) -> int:
    # Newer IPythons count a cell before they run it, so `execution_count` may be one ahead.
    result = shell.displayhook.exec_result
    return int((result and result.execution_count) or shell.execution_count)
