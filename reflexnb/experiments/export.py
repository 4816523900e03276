"""One row for each run, for a DataFrame or a spreadsheet."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from reflexnb.core.errors import StorageError
from reflexnb.experiments.board import Board
from reflexnb.experiments.design import Place
from reflexnb.experiments.journals import copy_of_run

COLUMNS = (
    "task", "strategy", "repeat", "status", "solved", "trials", "calls", "tokens", "cost",
    "oracle", "edited", "answer", "error",
)  # fmt: skip

_FORMULA = re.compile("[\t\r\n]|\\s*[-=+@\uff1d\uff0b\uff0d\uff20]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


def rows(board: Board) -> Iterator[dict[str, object]]:
    design = board.design
    for place in (place for places in design.pairings() for place in places):
        arm, outcome = design.arms[place.arm], board.outcomes.get(place)
        row: dict[str, object] = dict.fromkeys(COLUMNS)
        row |= {"task": design.cases[place.task].id, "strategy": arm.name}
        row |= {"repeat": place.repeat + 1, "oracle": design.uses_oracle(place)}
        row["status"] = outcome.status if outcome else "unfinished"
        if outcome:
            usage = arm.priced(outcome.points[-1].usage)
            row |= {"calls": usage.calls, "tokens": usage.tokens, "cost": usage.cost}
            row |= {"edited": outcome.edited, "error": outcome.error or None}
        if outcome and not outcome.error:
            row |= {"solved": outcome.solved, "trials": len(outcome.points)}
            row["answer"] = _answer(board, place)
        yield row


def write_csv(board: Board, path: Path) -> None:
    try:
        # Without the byte-order mark, Excel reads UTF-8 as something else.
        with path.open("w", newline="", encoding="utf-8-sig", errors="replace") as file:
            writer = csv.writer(file)
            writer.writerow(COLUMNS)
            writer.writerows(map(_as_text, row.values()) for row in rows(board))
    except OSError as error:
        raise StorageError(
            f"{path} cannot be written: {error.strerror}. Choose another place; the results are "
            "kept."
        ) from None


def _as_text(value: object) -> object:
    """A leading apostrophe keeps a spreadsheet from taking text for a formula."""
    if not isinstance(value, str) or _NUMBER.fullmatch(value):
        return value
    return "'" + value if _FORMULA.match(value) else value


def _answer(board: Board, place: Place) -> str | None:
    stored = copy_of_run(board.design, place)
    best = stored and stored.state.best
    return best.trajectory.answer if best and best.trajectory else None
