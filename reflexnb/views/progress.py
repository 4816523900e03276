"""Progress as text, for where there is no live view."""

from typing import TextIO

from reflexnb.core import events as e
from reflexnb.core.records import Progress
from reflexnb.core.state import RunState
from reflexnb.views import summary
from reflexnb.views.text import inert, memory_lines, verdict_lines


class WaitsOnly:
    """Shows what would otherwise look like a hang: downloads, queues and retries."""

    def __init__(self, out: TextIO) -> None:
        self._out = out
        self._mid_line = False
        self._redraws = hasattr(out, "isatty") and out.isatty()
        self._bar = ("", 0)
        self._told_of_silence = False

    def __call__(self, event: e.Event) -> None:
        match event:
            case e.Waiting(message=message, fraction=float(fraction)):
                self._draw_bar(inert(message), fraction)
            case e.CallRetried(message=message):
                self.say(message)
            case e.Waiting(message=message, can_retry=True) if not self._told_of_silence:
                self._told_of_silence = True  # A slow model is silent before every reply.
                self.say(f"{message}…")

    def say(self, *lines: str) -> None:
        self._write("\n" * self._mid_line + "".join(f"{inert(line)}\n" for line in lines))

    def _draw_bar(self, message: str, fraction: float) -> None:
        # Only a terminal is sure to redraw a line. Elsewhere each quarter gets one of its own.
        last, self._bar = self._bar, (message, int(fraction * (100 if self._redraws else 4)))
        if self._bar == last:
            return
        bar = f"{message} [{'#' * int(fraction * 20):.<20}] {fraction:.0%}"
        opening = ("\r" if last[0] == message else "\n") * self._mid_line
        self._write(opening + bar + "\n" * (fraction >= 1 or not self._redraws))

    def _write(self, text: str) -> None:
        if text:
            print(text, end="", file=self._out, flush=True)
            self._mid_line = not text.endswith("\n")


class PrintedProgress(Progress):
    """Prints a model's progress when it is downloaded or loaded outside a run."""

    def __init__(self, out: TextIO) -> None:
        self._waits = WaitsOnly(out)

    def status(self, message: str, fraction: float | None = None) -> None:
        if fraction is None:
            self._waits.say(f"{message}…")
        self._waits(e.Waiting(message=message, fraction=fraction))

    def note(self, message: str) -> None:
        self._waits.say(message)


class TextProgress(WaitsOnly):
    """Prints the whole run as it happens. It keeps its own state, so it can lag behind the run."""

    state: RunState
    _streamed = False

    def __call__(self, event: e.Event) -> None:
        if isinstance(event, e.RunStarted):
            self.state = state = RunState.begin(event)
            self.say(f"{summary.title(state)} · {summary.setting(state)}", summary.found(state))
            self.say(*(f"Note: {note}" for note in state.notes))
            return
        self.state.apply(event)
        match event:
            case e.TrialStarted(memory=memory, remedy=remedy):
                why = filter(None, [summary.remedy(remedy)])
                self.say("", summary.name(self.state.trials[-1]), *why, *memory_lines(memory))
            case e.ModelAsked(role=role):
                self._streamed = False
                self.say(f"{role.title()}:")
            case e.TextStreamed(text=text):
                self._streamed = True
                self._write(inert(text))
            case e.ModelReplied(reply=reply) if event.by_agent or not self._streamed:
                self.say(*filter(None, [reply.text, *map(str, reply.calls)]))
            case e.Judged(verdict=verdict) | e.HiddenJudged(verdict=verdict):
                word = "passed" if verdict.passed else "failed"
                self.say(f"Evaluator, {verdict.source}: {word}", *verdict_lines(verdict))
            case e.Observed(step=step):
                self.say(f"Observation: {step.observation}")
            case e.WorldOpened(opening=opening):
                self.say(opening)
            case e.Noted(message=note) | e.Paused(problem=note) if note:
                self.say(f"Note: {note}")
            case e.Continued(reason=note):  # It may go on with another model.
                self.say(f"Note: {note}", summary.setting(self.state))
            case e.Replaying():
                self.say("This is a replay of a stored run.")
            case e.Waiting(message=message, fraction=None):
                self.say(f"{message}…")
            case e.RunEnded():
                self.say("", f"{summary.outcome(self.state)}. {summary.spent_in_all(self.state)}")
            case _:
                super().__call__(event)
