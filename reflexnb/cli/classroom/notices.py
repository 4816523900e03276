"""Messages for the teacher. They are printed, and the latest few are shown on the live page."""

import os
import time

from reflexnb.core.records import Progress
from reflexnb.core.secrets import Secrets
from reflexnb.views.text import inert

_KEPT = 5


class Notices:
    def __init__(self, progress: Progress) -> None:
        self._progress, self._secrets = progress, Secrets(os.environ)
        self.latest: dict[str, str] = {}
        """The time at which each message last came, oldest first."""

    def add(self, message: str) -> None:
        message = inert(self._secrets.mask(message))
        if not self.latest.pop(message, None):  # One fault may hit every student.
            self._progress.note(message)
        self.latest = dict([*self.latest.items(), (message, time.strftime("%H:%M"))][-_KEPT:])
