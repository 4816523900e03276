"""The limit on a reply's size, which keeps a runaway model from filling memory and the journal."""

from reflexnb.core.errors import ModelError
from reflexnb.core.records import Progress

MAX_REPLY_CHARACTERS = 1_000_000


def too_long(name: str) -> ModelError:
    return ModelError(
        f"{name} sent more than {MAX_REPLY_CHARACTERS:,} characters in one reply, so it was not "
        "used. Set --max-tokens, or check that the model and its server are working."
    )


class ReplySize:
    """Counts a reply as it arrives, and raises as soon as it is too long."""

    def __init__(self, name: str) -> None:
        self._name, self._characters = name, 0

    def add(self, *pieces: str) -> None:
        self._characters += sum(map(len, pieces))
        if self._characters > MAX_REPLY_CHARACTERS:
            raise too_long(self._name)


class LimitedProgress(Progress):
    """Wraps a Progress, and raises from `text` once a model has streamed too much."""

    def __init__(self, name: str, progress: Progress) -> None:
        self._name, self._progress, self._size = name, progress, ReplySize(name)

    def text(self, piece: str) -> None:
        self._size.add(piece)
        self._progress.text(piece)

    def status(self, message: str, fraction: float | None = None) -> None:
        self._progress.status(message, fraction)

    def note(self, message: str) -> None:
        self._progress.note(message)

    def retry(self, message: str) -> None:
        self._size = ReplySize(self._name)
        self._progress.retry(message)
