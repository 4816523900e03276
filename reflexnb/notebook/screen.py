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
    """Events arrive from the run's thread. All else happens on the waiting one."""

    def __init__(self, shell: InteractiveShell, runner: Runner, thread: LoopThread) -> None:
        self._runner, self._thread = runner, thread
        self._kernel = getattr(shell, "kernel", None)
        self.person_present = runner.steering.person_present
        self._arriving: queue.SimpleQueue[e.Event] = queue.SimpleQueue()
        self._untold: list[e.Event] = []
        self._text = TextProgress(sys.stdout)
        self._output: live_output.LiveOutput[RunWidget] = live_output.LiveOutput(shell)
        self._excuse = ""
        if not self.person_present:
            return
        runner.log.listeners.append(self._arriving.put)
        if shell_tap := tap.for_kernel(self._kernel):
            from reflexnb.notebook import widget  # Slow to import, and needless when headless.

            self._origin = front_end.origin(shell)
            view = widget.RunWidget(shell_tap, self._send, self._describe)
            # What is transient tells the extension of the run, and is not saved.
            self._output.show(
                view, display_id=view.model_id, transient={front_end.KEY: self._origin}
            )
            self._excuse = f"No live view answered within {self._output.patience:g} seconds"
        elif self._kernel:
            self._excuse = "This kernel cannot pass clicks to a running cell"

    def tick(self) -> None:
        if not self.person_present:
            return
        events = [self._arriving.get() for _ in range(self._arriving.qsize())]
        if self._output.widget:
            self._output.widget.exchange(events)
        self._untold += events
        if self._output.is_answered:
            self._untold.clear()
        elif self._output.needs_text:
            self._tell()

    def close(self) -> None:
        """Leave output that needs no kernel."""
        log = self._runner.log
        if not self._kernel and self.person_present:
            self.tick()  # A terminal has been told everything as it happened.
        elif log.events:
            metadata = output_metadata(log.state, self._runner.request.variables)
            self._output.replace(saved_output(log.events, log.state), metadata=metadata)
        self._output.close()
        log.listeners.clear()

    def _describe(self) -> dict[str, Any]:
        """For a reloaded page. It is asked on any thread, so it folds a copy of the events."""
        events = self._runner.log.events.copy()
        return self._origin | ({"so_far": saved_output(events, fold(events))} if events else {})

    def _tell(self) -> None:
        if self._excuse and self._untold:
            self._text.say(f"{self._excuse}, so progress is text and a pause asks by input().")
            self._excuse = ""
        untold, self._untold = self._untold, []
        for event in untold:
            self._text(event)
        if untold and isinstance(paused := untold[-1], e.Paused):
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
