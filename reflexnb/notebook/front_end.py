"""What the front end said when it asked for this cell. Our extension adds to its metadata."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from IPython.core.interactiveshell import InteractiveShell

KEY = "reflexnb"
"""Our name in the metadata of requests and outputs."""

FROM_SETTINGS = "from JupyterLab's settings"


@dataclass(frozen=True)
class Defaults:
    """Options that nobody typed. They never make a cell another cell."""

    values: Mapping[str, Any]
    model_reason: str


def request(shell: InteractiveShell) -> Mapping[str, Any]:
    """The message that runs this cell. A terminal has none."""
    return getattr(shell, "parent_header", None) or {}


def has_extension(shell: InteractiveShell) -> bool:
    return KEY in request(shell).get("metadata", {})


def said(shell: InteractiveShell, name: str, kind: type) -> Any:
    """Any front end sends a cell's own metadata along, so take nothing on trust."""
    ours = request(shell).get("metadata", {}).get(KEY)
    value = ours.get(name) if isinstance(ours, dict) else None
    return value if isinstance(value, kind) else kind()


def defaults(shell: InteractiveShell, configured: Mapping[str, Any]) -> Defaults:
    """`configured`, from %config, wins over the extension's settings."""
    settings = {"model": said(shell, "model", str).strip(), "pause": said(shell, "pause", bool)}
    values = {name: value for name, value in settings.items() if value} | dict(configured)
    return Defaults(values, "from %config" if "model" in configured else FROM_SETTINGS)


def notebook_variables(shell: InteractiveShell) -> dict[str, Any]:
    hidden = shell.user_ns_hidden
    return {k: v for k, v in shell.user_ns.items() if k not in hidden or hidden[k] is not v}


def origin(shell: InteractiveShell) -> dict[str, Any]:
    """How a page that did not send this request can find its cell and its messages."""
    asked = request(shell)
    return {
        "request": asked.get("header", {}).get("msg_id", ""),
        "session": asked.get("header", {}).get("session", ""),
        "cell": asked.get("metadata", {}).get("cellId", ""),
        "code": asked.get("content", {}).get("code", ""),
        "count": _prompt_number(shell),
    }


def _prompt_number(shell: InteractiveShell) -> int:
    # Newer IPythons count a cell before they run it, so `execution_count` may be one ahead.
    result = shell.displayhook.exec_result
    return int((result and result.execution_count) or shell.execution_count)
