"""Access for a class with no roster: everyone shares one key, and nothing is counted."""

import contextlib
import hmac
from dataclasses import dataclass

from reflexnb.models.shared.calls import Call, Refusal


@dataclass(frozen=True)
class OneKey:
    key: str
    """Empty if none is required."""

    def student_with(self, key: str) -> str:
        if self.key and not hmac.compare_digest(key.encode(), self.key.encode()):
            raise Refusal(401, "Send the key that `reflexnb serve` printed")
        return "the class"

    def admit(self, call: Call) -> None:
        """Any request may go to the model."""

    def charging(self, call: Call) -> contextlib.nullcontext[None]:
        return contextlib.nullcontext()
