"""Shows a run wherever it is: in a widget, as text, or, with nobody there, only at the end."""

import queue
import sys
import time
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from IPython.core.interactiveshell import InteractiveShell

from reflexnb.core import events as e
from reflexnb.core.commands import Command
from reflexnb.core.memory import Memory
from reflexnb.core.state import fold
from reflexnb.notebook import front_end, live_output, tap
from reflexnb.notebook.output_metadata import output_metadata
from reflexnb.notebook.prompt import ask_at_pause
from reflexnb.running.loop_thread import LoopThread
from reflexnb.running.runner import Runner
from reflexnb.views.bundle import RUN_TYPE, saved_output
from reflexnb.views.progress import TextProgress

if TYPE_CHECKING:
    from reflexnb.notebook.widget import RunWidget

_SECONDS_BETWEEN_SNAPSHOTS = 2.0
_BEFORE_THE_FIRST_EVENT = {RUN_TYPE: {}, "text/plain": "reflexnb is working on this cell."}


class Screen:
    """The display of one run. Events are queued by the run's thread and shown by the cell's."""

    def __init__(self, shell: InteractiveShell, runner: Runner, thread: LoopThread) -> None:
        self._runner, self._thread = runner, thread
        self._kernel = getattr(shell, "kernel", None)
        self.person_present = runner.steering.person_present
        self._arriving: queue.SimpleQueue[e.Event] = queue.SimpleQueue()
        self._unprinted: list[e.Event] = []
        self._text = TextProgress(sys.stdout)
        self._output: live_output.LiveOutput[RunWidget] = live_output.LiveOutput(shell)
        self._why_text_only = ""
        self._extension_draws = front_end.metadata_value(shell, "draws_live_runs", bool)
        self._events_in_snapshot, self._next_snapshot = 0, 0.0
        if not self.person_present:
            return
        runner.log.listeners.append(self._arriving.put)
        if shell_tap := tap.for_kernel(self._kernel):
            from reflexnb.notebook import widget  # Slow to import, and needless when headless.

            self._origin = front_end.origin(shell)
            view = widget.RunWidget(shell_tap, self._send, self._describe)
            # Transient data tells the extension about the run, and is not saved.
            self._output.show(
                view,
                _BEFORE_THE_FIRST_EVENT if self._extension_draws else None,
                display_id=view.model_id,
                metadata=_marked_live(view),
                transient={front_end.KEY: self._origin},
            )
            self._why_text_only = f"No live view answered within {self._output.patience:g} seconds"
        elif self._kernel:
            self._why_text_only = "This kernel cannot pass clicks to a running cell"

    def tick(self) -> None:
        if not self.person_present:
            return
        events = [self._arriving.get() for _ in range(self._arriving.qsize())]
        if self._output.widget:
            self._snapshot(self._output.widget, events)
            self._output.widget.exchange(events)
        self._unprinted += events
        if self._output.is_answered:
            self._unprinted.clear()
        elif self._output.needs_text:
            self._print_progress()

    def close(self) -> None:
        """Replace the live view with saved output, which needs no kernel."""
        log = self._runner.log
        if not self._kernel and self.person_present:
            self.tick()  # A terminal has already printed each event, so print only the rest.
        elif log.events:
            metadata = output_metadata(log.state, self._runner.request.variables)
            output = saved_output(log.events, log.state, self._cell_shows(log.state.end))
            self._output.replace(output, metadata=metadata)
        self._output.close()
        log.listeners.clear()

    def _cell_shows(self, end: e.RunEnded | None) -> bool:
        """Whether the cell will show this ending beneath the run, as its result or its error."""
        is_cut_off = end and (end.status == "error" or end.cause == "interrupt")
        return bool(
            end and (is_cut_off or end.status == "solved" or not self._runner.options.keep_going)
        )

    def _snapshot(self, widget: "RunWidget", new: list[e.Event]) -> None:
        """Put the run so far into the cell's output, so that a notebook saved now holds it.

        The extension draws its live view over this output. A widget would be rebuilt by an update.
        """
        log, began = self._runner.log, time.monotonic()
        is_due = began >= self._next_snapshot or any(isinstance(x, e.Paused) for x in new)
        if not (self._extension_draws and is_due and len(log.events) > self._events_in_snapshot):
            return
        self._events_in_snapshot = len(log.events)
        self._output.update(self._so_far(), metadata=_marked_live(widget))
        # A long run takes longer to render, and must not spend over a fiftieth of its time on it.
        took = time.monotonic() - began
        self._next_snapshot = began + max(_SECONDS_BETWEEN_SNAPSHOTS, 50 * took)

    def _describe(self) -> dict[str, Any]:
        """Describe the run for a reloaded page."""
        return self._origin | ({"so_far": self._so_far()} if self._runner.log.events else {})

    def _so_far(self) -> dict[str, Any]:
        """Any thread may call this while the run goes on, so it copies the events."""
        events = self._runner.log.events.copy()
        now = self._runner.log.state
        return saved_output(events, replace(fold(events), replayed=now.replayed, drafts=now.drafts))

    def _print_progress(self) -> None:
        if self._why_text_only and self._unprinted:
            self._text.say(
                f"{self._why_text_only}, so progress is text and a pause asks by input()."
            )
            self._why_text_only = ""
        events, self._unprinted = self._unprinted, []
        for event in events:
            self._text(event)
        if events and isinstance(paused := events[-1], e.Paused):
            self._output.withdraw("Paused; see below.")
            for command in ask_at_pause(
                paused, self._text, Memory(self._text.state.boxes, size=self._runner.memory.size)
            ):
                self._send(command)

    def _send(self, command: Command) -> None:
        self._thread.soon(lambda: self._runner.steering.send(command))


def _marked_live(widget: "RunWidget") -> dict[str, Any]:
    """Output metadata by which the extension knows that it can steer the run."""
    return {front_end.KEY: {"live": widget.model_id}}
