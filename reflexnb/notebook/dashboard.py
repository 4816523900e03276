"""Shows an experiment in a notebook: as a widget, as text, or, with nobody there, at the end."""

import asyncio
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TextIO

from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display

from reflexnb.core.consent import someone_can_answer
from reflexnb.experiments.progress import TextDashboard
from reflexnb.experiments.result import Experiment
from reflexnb.experiments.runner import ExperimentRunner
from reflexnb.experiments.state import ExperimentState
from reflexnb.notebook import front_end, tap
from reflexnb.notebook.dashboard_prompt import ask_between_rounds
from reflexnb.notebook.dashboard_saved import EXPERIMENT_TYPE, grid_so_far, saved_grid
from reflexnb.notebook.live_output import LiveOutput
from reflexnb.running.loop_thread import LoopThread

if TYPE_CHECKING:
    from reflexnb.notebook.dashboard_widget import DashboardWidget

_STOPPED = "You stopped it. Run it again to carry on."
_SECONDS_BETWEEN_SNAPSHOTS = 10.0


class Dashboard:
    """The display of a running experiment. Only `_hold` runs on the experiment's thread."""

    def __init__(
        self, result: Experiment, runner: ExperimentRunner, thread: LoopThread, pause: bool
    ) -> None:
        self._result, self._runner, self._thread = result, runner, thread
        self._shell = shell = InteractiveShell.instance()
        self._kernel = getattr(shell, "kernel", None)
        self._output: LiveOutput[DashboardWidget] = LiveOutput(shell)
        self._text: TextDashboard | None = None
        self._release: Callable[[], object] | None = None
        self._person_present = someone_can_answer()
        self._extension_draws = front_end.metadata_value(shell, "draws_live_runs", bool)
        self._in_snapshot, self._next_snapshot = (0, 0, False), 0.0
        if self._person_present and pause:
            runner.between_rounds = self._hold
        if self._person_present and (shell_tap := tap.for_kernel(self._kernel)):
            from reflexnb.notebook import dashboard_widget  # Slow to import.

            self._origin = front_end.origin(shell)
            view = dashboard_widget.DashboardWidget(runner.experiment, shell_tap)
            shell_tap.runs[view.model_id] = self._describe
            # Transient data tells the extension about the experiment, and is not saved.
            about = self._describe()
            self._output.show(
                view,
                about["so_far"] if self._extension_draws else None,
                display_id=view.model_id,
                metadata=_marked_live(view),
                transient={front_end.KEY: about},
            )

    def tick(self) -> None:
        if self._output.widget:
            self._snapshot(self._output.widget)
            for command in self._output.widget.exchange(can_resume=bool(self._release)):
                self._apply(command)
        if self._person_present and self._output.needs_text:
            self._print_progress()

    def close(self) -> None:
        """Replace the live view with saved output, which needs no kernel."""
        if self._text:
            self._text.close()
        result, shell = self._result, self._shell
        if result.usage.calls or result.usage.uncounted or not self._runner.error:
            self._output.replace(result._repr_mimebundle_())
            if self._kernel:
                display(saved_grid(self._runner.experiment, below_report=True), raw=True)
        self._output.withdraw("")
        if self._kernel and result.status == "finished":
            _show_charts(result)
        cell = shell.execution_count
        result._is_on_screen = lambda: bool(shell.execution_count == cell)

    def _snapshot(self, widget: "DashboardWidget") -> None:
        """Put the grid so far into the cell's output, so that a notebook saved now holds it.

        The extension draws its live view over this output. A widget would be rebuilt by an update.
        """
        experiment, is_held = self._runner.experiment, bool(self._release)
        stage = len(experiment.outcomes), experiment.round, is_held
        is_due = is_held or time.monotonic() >= self._next_snapshot
        if self._extension_draws and is_due and stage != self._in_snapshot:
            self._output.update(grid_so_far(experiment), metadata=_marked_live(widget))
            self._in_snapshot = stage
            self._next_snapshot = time.monotonic() + _SECONDS_BETWEEN_SNAPSHOTS

    def _describe(self) -> dict[str, Any]:
        """Describe the experiment for a reloaded page. Any thread may call it."""
        return self._origin | {"so_far": grid_so_far(self._runner.experiment)}

    def _print_progress(self) -> None:
        experiment = self._runner.experiment
        self._text = self._text or TextDashboard(experiment, sys.stdout)
        self._text.tick()
        if self._release:
            self._output.withdraw("Held; see below.")
            self._text.close()
            release, self._release = self._release, None  # An interrupt must not ask again.
            command = ask_between_rounds(experiment)
            self._release = release
            self._apply(command)

    async def _hold(self) -> None:
        released = asyncio.Event()
        self._release = released.set
        await released.wait()

    def _apply(self, command: str) -> None:
        release, self._release = self._release, None
        if command == "stop":
            self._thread.soon(lambda: self._runner.stop(_STOPPED))
        elif release:
            self._thread.soon(release)


def progress_stream() -> TextIO | None:
    """Where to print progress before there is a dashboard. None if nobody is watching."""
    return sys.stdout if someone_can_answer() else None


def show_again(experiment: ExperimentState) -> None:
    """Show the saved grid. While the kernel lasts, the extension can get what that leaves out."""
    shell = InteractiveShell.instance()
    if not hasattr(shell, "kernel"):
        display(Experiment(experiment))
        return
    saved, metadata = saved_grid(experiment), {}
    if saved[EXPERIMENT_TYPE]["leftOut"] and front_end.has_extension(shell):
        from reflexnb.notebook.dashboard_widget import DashboardWidget

        # Only its comm is used. A widget that is displayed would reopen as "model not found".
        metadata = _marked_live(DashboardWidget(experiment))
    display(saved, metadata=metadata, raw=True)


def _marked_live(widget: "DashboardWidget") -> dict[str, Any]:
    """Output metadata that tells the extension which comm to ask for the live dashboard."""
    return {front_end.KEY: {"live": widget.model_id}}


def _show_charts(result: Experiment) -> None:
    arms = result.to_dict()["strategies"].values()
    if any(arm["by_trial"] for arm in arms):
        has_prices = all(arm["cost"] for arm in arms)
        spending = "cost" if has_prices else "tokens" if result.usage.tokens else "calls"
        is_counted = all(arm["calls"] is not None for arm in arms)
        display(*map(result.chart, ("trial", spending) if is_counted else ("trial",)))
