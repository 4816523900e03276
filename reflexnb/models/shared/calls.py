"""A student's call, and the two parts that a gateway hands it to: its access and its backend."""

import json
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any, Protocol

from reflexnb.models.http_errors import FROM_CLASS_SERVER


class Refusal(Exception):
    """An error for the student. Its message must never hold a provider's own words."""

    def __init__(self, status: int, message: str, kind: str = "invalid_request_error") -> None:
        super().__init__(message)
        self.status = status
        self.body = {"error": {"message": message, "type": kind}}


class Stopped(Refusal):
    """Only the teacher can mend this. The student's run shows the message as it is, and ends."""

    def __init__(self, status: int, message: str, kind: str = "permission_error") -> None:
        super().__init__(status, message, kind)
        self.body["error"]["code"] = FROM_CLASS_SERVER


@dataclass(kw_only=True)
class Call:
    student: str
    key: str
    body: dict[str, Any]
    """The Chat Completions request."""
    write: Callable[[bytes], None]
    """Sends the student the next part of the reply."""
    set_status: Callable[[int], None]
    cost: float | None = 0.0
    """The most that it can cost, until the backend knows what it did cost."""
    counts: bool = True
    """False while the model has turned the call away, so that nobody is charged for it."""
    is_answering: bool = False

    @property
    def is_streamed(self) -> bool:
        return self.body.get("stream") is True

    def send(self, event: dict[str, Any]) -> None:
        self.write(f"data: {json.dumps(event)}\n\n".encode())


class Access(Protocol):
    """Who may call, and how much. Each method raises Refusal if the answer is no."""

    def student_with(self, key: str) -> str: ...

    def admit(self, call: Call) -> None:
        """Check a call before it joins the queue."""

    def charging(self, call: Call) -> AbstractAsyncContextManager[None]:
        """Count a call that has reached its slot. The model is asked inside this block."""


class Backend(Protocol):
    """The model behind the gateway."""

    @property
    def limits(self) -> dict[str, int]:
        """Further fields for the model's entry in GET /models."""

    def most_cost(self, body: dict[str, Any]) -> float | None: ...

    async def answer(self, call: Call) -> None: ...
