"""What the dashboard is told: totals, and one page of the grid, however many tasks there are."""

from collections.abc import Callable, Sequence
from typing import Any

from reflexnb.experiments.board import Board
from reflexnb.experiments.design import Place
from reflexnb.experiments.outcomes import Outcome
from reflexnb.experiments.progress import time_taken
from reflexnb.experiments.report import headline, settings_line
from reflexnb.views.summary import dollars, spent

ROWS_ON_A_PAGE = 40

_FILTERS: dict[str, Callable[[set[str]], object]] = {
    "unsolved": lambda states: states & {"unsolved", "held"},
    "differing": lambda states: "solved" in states and states & {"unsolved", "held"},
    "errors": lambda states: "error" in states,
}


def withholds_scores(board: Board) -> bool:
    """Whoever edits memories must not see the hidden checks' verdicts, or those would steer."""
    return board.design.holds and board.status in ("running", "held")


def snapshot(board: Board, only: str, page: int) -> dict[str, Any]:
    design, outcomes = board.design, list(board.outcomes.items())
    rows = list(design.pairings())
    if keeps := _FILTERS.get(only):
        rows = [row for row in rows if keeps({_state(board, place) for place in row})]
    pages = max(1, -(-len(rows) // ROWS_ON_A_PAGE))
    page = min(max(page, 0), pages - 1)
    return {
        "title": headline(board),
        "status": board.status,
        "round": board.round,
        "notice": board.reason or board.waiting,
        "done": len(outcomes),
        "size": design.size,
        "time": time_taken(board),
        "spent": " · ".join(filter(None, [spent(board.spent), _budget(board)])),
        "withheld": withholds_scores(board),
        "arms": [
            _arm(board, number, [outcome for place, outcome in outcomes if place.arm == number])
            for number in range(len(design.arms))
        ],
        "only": only,
        "page": page,
        "pages": pages,
        "rows": [_row(board, row) for row in rows[page * ROWS_ON_A_PAGE :][:ROWS_ON_A_PAGE]],
    }


def _budget(board: Board) -> str:
    budget = board.design.budget
    limits = [
        dollars(budget.max_cost) if budget.max_cost else "",
        f"{budget.max_calls:,} calls" if budget.max_calls is not None else "",
        f"{budget.max_time:g} s" if budget.max_time else "",
    ]
    return f"budget {', '.join(filter(None, limits))}" if any(limits) else ""


def _arm(board: Board, number: int, outcomes: Sequence[Outcome]) -> dict[str, Any]:
    arm, states = board.design.arms[number], [_ending(board, outcome) for outcome in outcomes]
    held = sum(place.arm == number for place in list(board.partial)) * board.design.holds
    return {
        "name": arm.name,
        "settings": settings_line(arm.name, arm.settings),
        "trials": arm.trials,
        "oracle": arm.trials > 1 and any(case.answers for case in board.design.cases),
        "solved": states.count("solved"),
        "scored": len(states) - states.count("error") + held,
        "errors": states.count("error"),
    }


def _row(board: Board, places: list[Place]) -> dict[str, Any]:
    design, first = board.design, places[0]
    repeat = f" #{first.repeat + 1}" * (design.repeats > 1)
    case, reading = design.cases[first.task], design.traits[first.task].reading
    return {
        "name": case.id + repeat,
        "text": design.secrets.mask(reading.task.text if reading else case.text).strip()[:200],
        "runs": [{"place": list(place), "marks": _marks(board, place)} for place in places],
    }


def _ending(board: Board, outcome: Outcome) -> str:
    if outcome.error or not withholds_scores(board):
        return outcome.status
    return "solved" if outcome.points[-1].passed else "unsolved"


def _state(board: Board, place: Place) -> str:
    if outcome := board.outcomes.get(place):
        return _ending(board, outcome)
    return "held" if board.design.holds and place in board.partial else ""


def _marks(board: Board, place: Place) -> list[str]:
    """One for each trial so far."""
    outcome, log = board.outcomes.get(place), board.live.get(place)
    if outcome and outcome.error:
        return ["error"]
    if outcome:
        # An answer that is handed in unchecked has passed nothing.
        had_passed = outcome.points[-1].passed and not board.design.hands_in(place)
        final = "overfit" if had_passed else "failed"
        final = "solved" if _ending(board, outcome) == "solved" else final
        return ["failed"] * (len(outcome.points) - 1) + [final]
    if log:
        failed = sum(1 for t in list(log.state.trials) if t.verdict and not t.verdict.passed)
        most = board.design.arms[place.arm].trials
        return ["failed"] * min(failed, most - 1) + ["running"]
    return ["failed"] * board.partial.get(place, 0)
