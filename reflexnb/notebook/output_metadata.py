"""What a run's saved output tells the extension, so that it can act with no kernel."""

from collections.abc import Mapping
from typing import Any

from reflexnb.core.errors import TaskError
from reflexnb.core.state import RunState
from reflexnb.kinds.registry import KINDS
from reflexnb.notebook.front_end import KEY


def output_metadata(state: RunState, variables: Mapping[str, Any]) -> dict[str, Any]:
    """For a solved run, the ordinary Python cell that can take its place."""
    if state.status != "solved":
        return {}
    try:
        cell = next(filter(None, (kind.plain_cell(state, variables) for kind in KINDS)), "")
    except TaskError:  # The stored cell no longer reads as it did. The run can still be shown.
        return {}
    return {KEY: {"plain_cell": cell}} if cell else {}
