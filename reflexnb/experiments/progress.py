"""An experiment's progress as text: a bar in a terminal, and elsewhere a line now and then."""

import time
from typing import TYPE_CHECKING, TextIO

from reflexnb.core import consent
from reflexnb.experiments.report import headline, settings_line
from reflexnb.experiments.state import ExperimentState
from reflexnb.views.summary import count, spent
from reflexnb.views.text import inert

if TYPE_CHECKING:
    from rich.live import Live

_SECONDS_BETWEEN_LINES = 30.0
_SECONDS_BETWEEN_BARS = 0.2
_SECONDS_OF_SILENT_READING = 0.3


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def time_taken(experiment: ExperimentState) -> str:
    left = experiment.seconds_left
    return duration(experiment.seconds) + (
        f" · about {duration(max(left, 1))} left" if left else ""
    )


def status_line(experiment: ExperimentState) -> str:
    errors = sum(bool(outcome.error) for outcome in list(experiment.outcomes.values()))
    parts = [
        f"{len(experiment.outcomes):,} of {count(experiment.design.size, 'run')}",
        count(errors, "error") * bool(errors),
        spent(experiment.spent),
        time_taken(experiment),
        experiment.waiting,
    ]
    return " · ".join(filter(None, parts))


class ReadingProgress:
    """Counts the tasks as they are read, if that takes long enough to notice."""

    def __init__(self, out: TextIO | None, redraws: bool) -> None:
        self._out, self._redraws, self._has_shown = out, redraws, False
        self._due = time.monotonic() + _SECONDS_OF_SILENT_READING

    def show(self, done: int, total: int) -> None:
        is_due = self._has_shown if done == total else time.monotonic() >= self._due
        if not (self._out and is_due):
            return
        line = f"Read {done:,} of {count(total, 'task')}"
        print(f"\r{line}" if self._redraws else f"{line}\n", end="", file=self._out, flush=True)
        pause = _SECONDS_BETWEEN_BARS if self._redraws else _SECONDS_BETWEEN_LINES
        self._due, self._has_shown = time.monotonic() + pause, True

    def close(self) -> None:
        if self._has_shown and self._redraws:
            print(file=self._out, flush=True)


class TextDashboard:
    def __init__(self, experiment: ExperimentState, out: TextIO) -> None:
        self._experiment, self._out = experiment, out
        self._printed_at, self._waiting = time.monotonic(), ""
        settings = (settings_line(arm.name, arm.settings) for arm in experiment.design.arms)
        print(inert("\n  ".join([headline(experiment), *settings])), file=out, flush=True)
        self._bar: Live | None = None

    def tick(self) -> None:
        experiment, has_bar = self._experiment, self._out.isatty()
        pause = _SECONDS_BETWEEN_BARS if has_bar else _SECONDS_BETWEEN_LINES
        began_waiting = experiment.waiting and not self._waiting
        if time.monotonic() - self._printed_at < pause and not began_waiting:
            return
        self._printed_at, self._waiting = time.monotonic(), experiment.waiting
        if has_bar:
            self._draw_bar()
        else:
            print(status_line(experiment), file=self._out, flush=True)

    def close(self) -> None:
        """Take the bar away. Another tick would draw it again, as it does after a question."""
        consent.before_question.discard(self.close)
        if self._bar:
            self._bar.stop()
            self._bar = None

    def _draw_bar(self) -> None:
        from rich.console import Console, Group
        from rich.live import Live
        from rich.progress_bar import ProgressBar
        from rich.text import Text

        if not self._bar:
            console = Console(file=self._out, force_jupyter=False)
            self._bar = Live(console=console, auto_refresh=False, transient=True)
            self._bar.start()
            consent.before_question.add(self.close)
        experiment = self._experiment
        bar = ProgressBar(
            total=experiment.design.size, completed=len(experiment.outcomes), width=60
        )
        self._bar.update(Group(Text(status_line(experiment)), bar), refresh=True)
