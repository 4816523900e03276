"""An experiment's progress as text: a bar in a terminal, and elsewhere a line now and then."""

import time
from typing import TextIO

from reflexnb.experiments.board import Board
from reflexnb.experiments.report import headline, settings_line
from reflexnb.views.summary import count, spent
from reflexnb.views.text import inert

_SECONDS_BETWEEN_LINES = 30.0
_SECONDS_BETWEEN_BARS = 0.2


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def time_taken(board: Board) -> str:
    left = board.seconds_left
    return duration(board.seconds) + (f" · about {duration(max(left, 1))} left" if left else "")


def status_line(board: Board) -> str:
    errors = sum(bool(outcome.error) for outcome in list(board.outcomes.values()))
    parts = [
        f"{len(board.outcomes):,} of {count(board.design.size, 'run')}",
        count(errors, "error") * bool(errors),
        spent(board.spent),
        time_taken(board),
        board.waiting,
    ]
    return " · ".join(filter(None, parts))


class TextDashboard:
    def __init__(self, board: Board, out: TextIO) -> None:
        from rich.console import Console
        from rich.live import Live

        self._board, self._out = board, out
        self._told_at, self._waiting = time.monotonic(), ""
        settings = (settings_line(arm.name, arm.settings) for arm in board.design.arms)
        print(inert("\n  ".join([headline(board), *settings])), file=out, flush=True)
        console = Console(file=out, force_jupyter=False)
        self._bar = Live(console=console, auto_refresh=False, transient=True)
        if out.isatty():
            self._bar.start()

    def tick(self) -> None:
        from rich.console import Group
        from rich.progress_bar import ProgressBar
        from rich.text import Text

        board, has_bar = self._board, self._bar.is_started
        pause = _SECONDS_BETWEEN_BARS if has_bar else _SECONDS_BETWEEN_LINES
        is_news = board.waiting and not self._waiting
        if time.monotonic() - self._told_at < pause and not is_news:
            return
        self._told_at, self._waiting = time.monotonic(), board.waiting
        if has_bar:
            bar = ProgressBar(total=board.design.size, completed=len(board.outcomes), width=60)
            self._bar.update(Group(Text(status_line(board)), bar), refresh=True)
        else:
            print(status_line(board), file=self._out, flush=True)

    def close(self) -> None:
        self._bar.stop()
