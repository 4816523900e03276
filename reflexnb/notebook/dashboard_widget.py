"""The dashboard's Python half. It sends the grid and the open run, and receives commands."""

import queue
import time
from importlib.resources import files
from typing import Any

import anywidget

from reflexnb.core import events as e
from reflexnb.core.errors import StorageError
from reflexnb.core.state import fold
from reflexnb.experiments.design import RunIndex
from reflexnb.experiments.journals import add_edits, copy_of_run, memory_excess
from reflexnb.experiments.state import ExperimentState
from reflexnb.notebook.dashboard_state import snapshot, withholds_scores
from reflexnb.notebook.tap import ShellTap

_STATIC = files("reflexnb.notebook") / "static"
_SECONDS_BETWEEN_UPDATES = 0.2
_MAX_SHARE_OF_TIME = 0.05
_REVEAL_SCORES = (e.HiddenJudged, e.RunEnded)


class DashboardWidget(anywidget.AnyWidget):
    """The dashboard widget.

    While the experiment runs, messages arrive through the tap and `exchange` handles them.
    Afterwards there is no tap, and the kernel delivers them as usual.
    """

    _esm = (_STATIC / "dashboard.js").read_text(encoding="utf-8")
    _css = (_STATIC / "dashboard.css").read_text(encoding="utf-8")

    def __init__(self, experiment: ExperimentState, tap: ShellTap | None = None) -> None:
        super().__init__()
        self.answered = False
        self._experiment, self._tap, self._comm_id = experiment, tap, self.model_id
        self._inbox: queue.SimpleQueue[object] = queue.SimpleQueue()
        self._only, self._page, self._due, self._storage_error = "all", 0, 0.0, ""
        self._open: RunIndex | None = None
        self._events: list[e.Event] = []
        self._sent: dict[str, object] = {}
        self._typed: dict[RunIndex, dict[str, str]] = {}
        self._overfull: dict[RunIndex, str] = {}
        if tap:
            tap.handlers[self._comm_id] = self._inbox.put
        else:
            self.on_msg(self._answer_at_once)

    def exchange(self, can_resume: bool = False) -> list[str]:
        """Handle incoming messages and send updates. Returns any "stop" and "resume" commands."""
        if self._tap:
            self._tap.poll()
        received = [self._handle(self._inbox.get(), can_resume) for _ in range(self._inbox.qsize())]
        commands, began = list(filter(None, received)), time.monotonic()
        if commands or began >= self._due:
            self._store_drafts()
        too_much = next(filter(None, self._overfull.values()), "")
        commands = [command for command in commands if command == "stop" or not too_much]
        if self.answered and began >= self._due:
            can_resume &= not commands
            state = snapshot(self._experiment, self._only, self._page)
            state["canResume"] = can_resume and not too_much
            state["notice"] = self._storage_error or too_much or state["notice"]
            if self._sent.get("board") != state:
                self._sent["board"] = state
                self.send({"board": state})
            self._send_open_run(can_resume)
            took = time.monotonic() - began
            self._due = began + max(_SECONDS_BETWEEN_UPDATES, took / _MAX_SHARE_OF_TIME)
        return commands

    def close(self) -> None:
        if self.comm:
            self._store_drafts()
            if self._tap:
                self._tap.handlers.pop(self._comm_id, None)
            self.layout.close()
        super().close()

    def __repr__(self) -> str:
        return "The experiment's dashboard, which needs a running kernel."

    def _answer_at_once(self, widget: object, message: object, buffers: object) -> None:
        self._inbox.put(message)
        self.exchange()

    def _handle(self, message: object, can_resume: bool) -> str:
        match message:
            case {"type": "hello"}:
                self.answered, self._sent, self._open = True, {}, None
            case {"type": "show", "only": str(only), "page": int(page)}:
                self._only, self._page = only, page
            case {"type": "open", "place": index}:
                self._store_drafts()
                self._open = self._valid_index(index)
                self._sent.pop("run", None)
            case {"type": "write", "place": index, "id": str(id_), "text": str(text)}:
                if (
                    can_resume
                    and (known := self._valid_index(index)) in self._experiment.partial
                    and known
                ):
                    self._typed.setdefault(known, {})[id_] = text
                return ""
            case {"type": "stop"}:
                return "stop"
            case {"type": "resume", "round": int(number)} if number == self._experiment.round:
                return "resume" * can_resume  # A double click must not end the next hold too.
        self._due = 0
        return ""

    def _valid_index(self, index: object) -> RunIndex | None:
        design = self._experiment.design
        match index:
            case [int(task), int(repeat), int(arm)] if min(task, repeat, arm) >= 0:
                fits = task < len(design.cases) and repeat < design.repeats
                return RunIndex(task, repeat, arm) if fits and arm < len(design.arms) else None
        return None

    def _store_drafts(self) -> None:
        for index, boxes in list(self._typed.items()):
            edits = [e.Typed(id=id_, text=text) for id_, text in boxes.items()]
            try:
                add_edits(self._experiment.design, index, edits)
                self._overfull[index] = memory_excess(self._experiment.design, index)
            except StorageError as error:
                self._storage_error = str(error)  # It is shown, and tried again.
            else:
                self._storage_error = ""
                del self._typed[index]

    def _send_open_run(self, can_resume: bool) -> None:
        """Send the open run if it changed: from its log if it is live, else from its journal."""
        experiment, index = self._experiment, self._open
        if not index:
            return
        log, outcome = experiment.live.get(index), experiment.outcomes.get(index)
        is_held = can_resume and index in experiment.partial
        stage = log or (outcome, experiment.partial.get(index), is_held)
        if is_new := self._sent.get("run") != stage:
            self._sent["run"] = stage
            stored = None if log else copy_of_run(experiment.design, index)
            self._events = log.events if log else list(stored.events if stored else ())
        events = self._events[:]
        if not is_new and len(events) == self._sent["events"]:
            return
        self._sent["events"] = len(events)
        if withholds_scores(experiment) and any(isinstance(x, e.HiddenJudged) for x in events):
            events = [event for event in events if not isinstance(event, _REVEAL_SCORES)]
        memory = fold(events).to_memory() if is_held and events else None
        run: dict[str, Any] = {
            "place": list(index),
            "isNew": is_new,
            "error": outcome.error if outcome else "",
            "events": [e.to_json(event) for event in events if not isinstance(event, e.Typed)],
            "memory": None if memory is None else [{"id": x.id, "text": x.text} for x in memory],
        }
        self.send({"run": run})
