"""Queue notices: chunks in which `reflexnb serve` tells a waiting call its place in the queue."""

from typing import Any

from reflexnb.core.records import Progress
from reflexnb.models.retries import restart_deadline

_PLACE, _NOTE = "reflexnb_queue", "reflexnb_note"


def notice(place: int) -> dict[str, Any]:
    """The chunk for a place: 1 is next, 0 is running. Having no choices, other clients skip it."""
    return {"object": "chat.completion.chunk", "choices": [], _PLACE: place}


def note(message: str) -> dict[str, Any]:
    """The chunk that passes on a note about the call, such as a setting that was left out."""
    return {"object": "chat.completion.chunk", "choices": [], _NOTE: message}


class QueueStatus:
    """Reads one call's queue notices on the client, and shows them as progress."""

    def __init__(self, progress: Progress) -> None:
        self._progress, self._place, self._furthest = progress, 0, 0

    def update(self, chunk: dict[str, Any]) -> None:
        if isinstance(noted := chunk.get(_NOTE), str):
            self._progress.note(noted[:400])
        place = chunk.get(_PLACE)
        if not isinstance(place, int) or place < 0 or not (place or self._place):
            return
        restart_deadline()
        self._place, self._furthest = place, max(place, self._furthest)
        waiting = f"Waiting for the shared model: number {place} in the queue"
        message = waiting if place else "Your turn: the model is reading the prompt"
        self._progress.status(message, 1 - place / self._furthest)
