"""How a server that is shared says, inside a Chat Completions stream, that a call must wait."""

from typing import Any

from reflexnb.core.records import Progress
from reflexnb.models.retries import restart_deadline

_PLACE = "reflexnb_queue"


def notice(place: int) -> dict[str, Any]:
    """1 is next, and 0 has a slot. The chunk has no choices, so other clients pass over it."""
    return {"object": "chat.completion.chunk", "choices": [], _PLACE: place}


class Wait:
    """One call's time in the queue, as its caller sees it."""

    def __init__(self, progress: Progress) -> None:
        self._progress, self._place, self._furthest = progress, 0, 0

    def hear(self, chunk: dict[str, Any]) -> None:
        place = chunk.get(_PLACE)
        if not isinstance(place, int) or place < 0 or not (place or self._place):
            return
        restart_deadline()
        self._place, self._furthest = place, max(place, self._furthest)
        waiting = f"Waiting for the shared model: number {place} in the queue"
        message = waiting if place else "Your turn: the model is reading the prompt"
        self._progress.status(message, 1 - place / self._furthest)
