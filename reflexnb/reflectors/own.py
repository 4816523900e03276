"""A person's own Reflector."""

from dataclasses import dataclass

from reflexnb.core.errors import ReflexionError, blaming
from reflexnb.core.protocols import Failure, Reflector
from reflexnb.core.tools import OnCaller
from reflexnb.sandbox.output import called


@dataclass(frozen=True)
class OwnReflector:
    reflector: Reflector
    on_caller: OnCaller

    async def reflect(self, failure: Failure) -> str:
        who = f"The reflector {type(self.reflector).__name__}"
        with blaming(who, ReflexionError):
            lesson, _ = await called(lambda: self.reflector.reflect(failure), self.on_caller)
        if not isinstance(lesson, str):
            raise ReflexionError(
                f"{who} returned {type(lesson).__name__}. Return the lesson as text."
            )
        return lesson.strip()
