"""A model whose replies are written in advance, for tests and lessons."""

import asyncio
import re
from collections.abc import Iterable

from reflexnb.core.errors import ModelError
from reflexnb.core.records import Reply, Request, Usage
from reflexnb.models.profile import Profile


class ScriptedModel:
    """Gives its replies in order, whichever role asks. `requests` keeps what it was sent.

    `delay` is the number of seconds between words.
    """

    name = "scripted"
    _profile = Profile(backend="script", vision=True)

    def __init__(self, replies: Iterable[str], *, delay: float = 0.0) -> None:
        self.requests: list[Request] = []
        self._replies = [replies] if isinstance(replies, str) else list(replies)
        self._given = 0
        self._delay = delay

    async def complete(self, request: Request) -> Reply:
        if self._given >= len(self._replies):
            raise ModelError(
                f"The {request.role} asked for reply {self._given + 1}, and the script has "
                f"{len(self._replies)}. Each trial takes one, and so does each reflection."
            )
        self.requests.append(request)
        text = self._replies[self._given]
        self._given += 1
        for piece in re.findall(r"\s*\S+|\s+", text) if self._delay else [text]:
            await asyncio.sleep(self._delay)
            request.progress.text(piece)
        return Reply(text=text, usage=Usage())

    def __repr__(self) -> str:
        return f"ScriptedModel({len(self._replies) - self._given} replies left)"
