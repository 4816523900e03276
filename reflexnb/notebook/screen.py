"""Shows a run wherever it is: in a widget, as text, or, with nobody there, only at the end."""

import queue
import sys
from typing import TYPE_CHECKING, Any

from IPython.core.interactiveshell import InteractiveShell

from reflexnb.core import events as e
from reflexnb.core.commands import Command
from reflexnb.core.state import fold
from reflexnb.notebook import front_end, live_output, tap
from reflexnb.notebook.output_metadata import output_metadata
from reflexnb.notebook.prompt import ask_at_pause
from reflexnb.running.loop_thread import LoopThread
from reflexnb.running.runner import Runner
from reflexnb.views.bundle import saved_output
from reflexnb.views.progress import TextProgress

if TYPE_CHECKING:
    from reflexnb.notebook.widget import RunWidget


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
        if not self.person_present:
            return
        runner.log.listeners.append(self._arriving.put)
        if shell_tap := tap.for_kernel(self._kernel):
            from reflexnb.notebook import widget  # Slow to import, and needless when headless.

            self._origin = front_end.origin(shell)
            view = widget.RunWidget(shell_tap, self._send, self._describe)
            # Transient data tells the extension about the run, and is not saved.
            self._output.show(
                view, display_id=view.model_id, transient={front_end.KEY: self._origin}
            )
            self._why_text_only = f"No live view answered within {self._output.patience:g} seconds"
        elif self._kernel:
            self._why_text_only = "This kernel cannot pass clicks to a running cell"

    def tick(self) -> None:
        if not self.person_present:
            return
        events = [self._arriving.get() for _ in range(self._arriving.qsize())]
        if self._output.widget:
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
            self._output.replace(saved_output(log.events, log.state), metadata=metadata)
        self._output.close()
        log.listeners.clear()

    def _describe(self) -> dict[str, Any]:
        """Describe the run for a reloaded page. Any thread may call it, so it copies the events."""
        events = self._runner.log.events.copy()
        return self._origin | ({"so_far": saved_output(events, fold(events))} if events else {})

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
            for command in ask_at_pause(paused, self._text, self._text.state.to_memory()):
                self._send(command)

    def _send(self, command: Command) -> None:
        self._thread.soon(lambda: self._runner.steering.send(command))


def person_present(shell: InteractiveShell) -> bool:
    if (kernel := getattr(shell, "kernel", None)) is None:
        return bool(sys.stdin and sys.stdin.isatty())
    # False under nbclient, papermill and Voila.
    return bool(kernel.get_parent().get("content", {}).get("allow_stdin"))
