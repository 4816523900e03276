"""Remembers the last ordinary cell that failed, for `%reflexion fix`."""

import traceback
from dataclasses import dataclass
from typing import Any

_LONGEST_MESSAGE = 1500


@dataclass
class LastFailure:
    cell: str = ""
    traceback: str = ""

    def __call__(self, result: Any) -> None:
        """IPython's post_run_cell hook. Only text is kept, so that no frame stays alive."""
        error = result and (result.error_before_exec or result.error_in_exec)
        cell = result.info.raw_cell if error else ""
        if isinstance(error, Exception) and "%reflexion" not in cell:
            self.cell, self.traceback = cell, _short_traceback(error, cell)

    def unless_given(self, cell: str, error: str) -> "LastFailure":
        """The failure that the extension names, if any, or else this one.

        The named cell may have failed before the last failure, or before `%load_ext`.
        """
        is_another = cell and cell.strip() != self.cell.strip()
        return LastFailure(cell, error[:_LONGEST_MESSAGE]) if is_another else self


def _short_traceback(error: Exception, cell: str) -> str:
    lines = [line.strip() for line in cell.split("\n")]
    frames = traceback.extract_tb(error.__traceback__)
    cell_frames = [f"At `{frame.line}`:" for frame in frames if frame.line and frame.line in lines]
    where = f" (line {error.lineno})" if isinstance(error, SyntaxError) else ""
    message = error.msg if isinstance(error, SyntaxError) else str(error)[:_LONGEST_MESSAGE]
    return "\n".join([*cell_frames[-3:], f"{type(error).__name__}: {message}{where}"])
