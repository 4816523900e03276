"""Shows an experiment in a notebook: as a widget, as text, or, with nobody there, at the end."""

import asyncio
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display

from reflexnb.experiments.progress import TextDashboard
from reflexnb.experiments.result import Experiment
from reflexnb.experiments.runner import ExperimentRunner
from reflexnb.experiments.state import ExperimentState
from reflexnb.notebook import tap
from reflexnb.notebook.dashboard_prompt import ask_between_rounds
from reflexnb.notebook.live_output import LiveOutput
from reflexnb.notebook.screen import person_present
from reflexnb.running.loop_thread import LoopThread

if TYPE_CHECKING:
    from reflexnb.notebook.dashboard_widget import DashboardWidget

_STOPPED = "You stopped it. Run it again to carry on."
_HOW_TO_BROWSE = "<p>Call <code>.dashboard()</code> on the result to browse its runs.</p>"
_NEEDS_KERNEL = "The grid is not saved. In a reopened notebook, run the experiment and this again."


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
        self._person_present = person_present(shell)
        if self._person_present and pause:
            runner.between_rounds = self._hold
        if self._person_present and (shell_tap := tap.for_kernel(self._kernel)):
            from reflexnb.notebook import dashboard_widget  # Slow to import.

            view = dashboard_widget.DashboardWidget(runner.experiment, shell_tap)
            self._output.show(view, display_id=True)

    def tick(self) -> None:
        if self._output.widget:
            for command in self._output.widget.exchange(can_resume=bool(self._release)):
                self._apply(command)
        if self._person_present and self._output.needs_text:
            self._print_progress()

    def close(self) -> None:
        """Replace the live view with saved output, which needs no kernel."""
        if self._text:
            self._text.close()
        result, shell = self._result, self._shell
        if result.usage.calls or not self._runner.error:
            saved = result._repr_mimebundle_()
            saved["text/html"] += _HOW_TO_BROWSE if self._output.widget else ""
            self._output.replace(saved)
        self._output.withdraw("")
        if self._kernel:
            _show_charts(result)
        cell = shell.execution_count
        result._is_on_screen = lambda: bool(shell.execution_count == cell)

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


def show_again(experiment: ExperimentState) -> None:
    from reflexnb.notebook.dashboard_widget import DashboardWidget

    shell = InteractiveShell.instance()
    if person_present(shell) and hasattr(shell, "kernel"):
        display(DashboardWidget(experiment))
        print(_NEEDS_KERNEL)  # A reopened notebook shows a widget only as "model not found".
    else:
        display(Experiment(experiment))


def _show_charts(result: Experiment) -> None:
    arms = result.to_dict()["strategies"].values()
    if any(arm["by_trial"] for arm in arms):
        has_prices = all(arm["cost"] for arm in arms)
        spending = "cost" if has_prices else "tokens" if result.usage.tokens else "calls"
        display(result.chart(), result.chart(spending))
