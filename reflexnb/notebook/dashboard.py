"""Shows an experiment in a notebook: as a widget, as text, or, with nobody there, at the end."""

import asyncio
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from IPython.core.interactiveshell import InteractiveShell
from IPython.display import DisplayHandle, display

from reflexnb.api.engine import Engine
from reflexnb.experiments.board import Board
from reflexnb.experiments.conductor import Conductor
from reflexnb.experiments.progress import TextProgress
from reflexnb.experiments.result import Experiment
from reflexnb.notebook import screen, tap
from reflexnb.notebook.dashboard_prompt import ask_between_rounds

if TYPE_CHECKING:
    from reflexnb.notebook.dashboard_widget import DashboardWidget

STOPPED = "You stopped it. Run it again to carry on."
_AGAIN = "Call <code>.dashboard()</code> on the result to browse its runs."


class Dashboard:
    """All but `_hold` happens on the waiting thread."""

    def __init__(
        self, result: Experiment, conductor: Conductor, engine: Engine, pause: bool
    ) -> None:
        self._result, self._conductor, self._engine = result, conductor, engine
        self._shell = shell = InteractiveShell.instance()
        self._kernel = getattr(shell, "kernel", None)
        self._widget: DashboardWidget | None = None
        self._handle: DisplayHandle | None = None
        self._text: TextProgress | None = None
        self._release: Callable[[], object] | None = None
        self._person_present = screen.person_present(shell)
        if self._person_present and pause:
            conductor.between_rounds = self._hold
        if self._person_present and (shell_tap := tap.for_kernel(self._kernel)):
            from reflexnb.notebook import dashboard_widget as live  # Slow to import.

            self._widget = live.DashboardWidget(conductor.board, shell_tap)
            self._handle = display(self._widget, display_id=True)
        self._patient_until = time.monotonic() + (screen.HELLO_SECONDS if self._widget else 0)

    def tick(self) -> None:
        if not self._person_present:
            return
        if self._widget:
            for order in self._widget.exchange(can_resume=bool(self._release)):
                self._obey(order)
        if (self._widget and self._widget.answered) or time.monotonic() < self._patient_until:
            return
        self._text = self._text or TextProgress(self._conductor.board, sys.stdout)
        self._text.tick()
        if self._release:
            if self._widget and self._handle:  # Its buttons could not end an input().
                self._handle.update({"text/plain": "Held; see below."}, raw=True)
                self._drop_widget()
            self._text.close()
            release, self._release = self._release, None  # An interrupt must not ask again.
            order = ask_between_rounds(self._conductor.board)
            self._release = release
            self._obey(order)

    def close(self) -> None:
        """Leave output that needs no kernel. The widget must go, or it would outrank it."""
        if self._text:
            self._text.close()
        result, shell = self._result, self._shell
        has_results = result.usage.calls or not self._conductor.error
        saved = result._repr_mimebundle_() if has_results else {"text/plain": ""}
        if self._handle and has_results:
            saved["text/html"] += f"<p>{_AGAIN}</p>"
        if self._handle:
            self._handle.update(saved, raw=True)
        elif has_results:
            display(saved, raw=True)
        self._drop_widget()
        if self._kernel and any(arm["by_trial"] for arm in result._findings["strategies"].values()):
            has_prices = all(arm["cost"] for arm in result._findings["strategies"].values())
            spending = "cost" if has_prices else "tokens" if result.usage.tokens else "calls"
            display(result.chart(), result.chart(spending))
        cell = shell.execution_count
        result._is_on_screen = lambda: bool(shell.execution_count == cell)

    async def _hold(self) -> None:
        released = asyncio.Event()
        self._release = released.set
        await released.wait()

    def _obey(self, order: str) -> None:
        release, self._release = self._release, None
        if order == "stop":
            self._engine.soon(lambda: self._conductor.stop(STOPPED))
        elif release:
            self._engine.soon(release)

    def _drop_widget(self) -> None:
        if self._widget:
            self._widget.close()
            self._widget = None


def show_again(board: Board) -> None:
    from reflexnb.notebook.dashboard_widget import DashboardWidget

    if screen.person_present(shell := InteractiveShell.instance()) and getattr(
        shell, "kernel", None
    ):
        display(DashboardWidget(board))
    else:
        display(Experiment(board))
