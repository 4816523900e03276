"""Metadata saved with a run's output, which lets the extension act with no kernel."""

from collections.abc import Mapping
from typing import Any

from reflexnb.core.errors import TaskError
from reflexnb.core.state import RunState
from reflexnb.kinds.registry import KINDS
from reflexnb.notebook.front_end import KEY


def output_metadata(state: RunState, variables: Mapping[str, Any]) -> dict[str, Any]:
    """For a solved run, metadata that holds a plain Python cell which can replace it."""
    if state.status != "solved":
        return {}
    try:
        cell = next(filter(None, (kind.plain_cell(state, variables) for kind in KINDS)), "")
    except TaskError:  # The stored cell can no longer be parsed. The run can still be shown.
        return {}
    return {KEY: {"plain_cell": cell}} if cell else {}
