"""A hold between rounds with no widget: questions asked by `input()`."""

import sys

from reflexnb.core import commands as c
from reflexnb.core import events as e
from reflexnb.experiments.board import Board
from reflexnb.experiments.design import Place
from reflexnb.experiments.journals import add_edits, copy_of_run, memory_excess
from reflexnb.notebook.prompt import ask_at_pause
from reflexnb.views.progress import TextProgress
from reflexnb.views.text import verdict_lines

_MOST_LISTED = 40


def ask_between_rounds(board: Board) -> str:
    """Gives "resume" or "stop"."""
    design, text = board.design, TextProgress(sys.stdout)
    held = {str(number): place for number, place in enumerate(sorted(board.partial), 1)}
    listed = [
        f"{number:>4}  {design.cases[place.task].id}, {design.arms[place.arm].name}"
        for number, place in list(held.items())[:_MOST_LISTED]
    ]
    text.say(f"Held after round {board.round}. Unsolved runs: {len(held)}", *listed)
    while True:
        try:
            line = input("Enter resumes. Or type a run's number, to edit its memory, or stop: ")
        except EOFError:
            return "stop"
        if (line := line.strip().lower()) in ("", "resume", "stop"):
            return line or "resume"
        if line not in held:
            text.say(f"Choose a number from 1 to {len(held)}.")
        elif not _edit(board, held[line], text):
            return "stop"


def _edit(board: Board, place: Place, text: TextProgress) -> bool:
    """Whether to go on."""
    if not (stored := copy_of_run(board.design, place)):
        return True
    text.state = state = stored.state
    memory, verdict = state.to_memory(), state.trials[-1].verdict
    text.say("", state.plan.task.text, *(verdict_lines(verdict) if verdict else ()))
    state.tests = None  # Between rounds, only memory is edited.
    for command in ask_at_pause(e.Paused(number=0), text, memory):
        if isinstance(command, c.Stop):
            return False
        if not isinstance(command, c.Resume):
            add_edits(board.design, place, [e.MemoryEdited(memory=tuple(memory))])
    if too_much := memory_excess(board.design, place):
        text.say(too_much)
        return _edit(board, place, text)
    return True
