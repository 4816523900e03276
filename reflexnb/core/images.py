"""An image among a task's inputs: as it was read, and as a model gets it."""

import base64
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True)
class InputImage:
    name: str
    source: Any = field(default=None, repr=False)
    """A PIL image, a file's path, or a file's bytes."""
    digest: str = ""
    problem: str = ""
    """Why it cannot be shown, if that is known already."""


@dataclass(frozen=True, kw_only=True)
class Image:
    """It goes into a request, and never into an event, so no journal or notebook stores it."""

    name: str
    data: bytes = field(repr=False)
    media_type: str
    size: tuple[int, int]

    @property
    def label(self) -> str:
        """The text before it in a message, which tells several images apart."""
        return f"The image {self.name}:"

    @property
    def base64(self) -> str:
        return base64.b64encode(self.data).decode()

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"
