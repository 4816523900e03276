"""The actor that answers in words, and its prompt."""

from dataclasses import dataclass

from reflexnb.actors.extraction import REFUSED
from reflexnb.core.prompts import Ask, Prompt, retry_parts, task_parts, without_thinking
from reflexnb.core.protocols import Assignment
from reflexnb.core.records import Trajectory

SYSTEM = "Do the task. Reply with the answer alone."

_FAULTS = {"refusal": REFUSED, "length": "The reply was cut off. Keep it shorter.", "end": ""}


@dataclass(frozen=True)
class DirectActor:
    ask: Ask

    async def act(self, assignment: Assignment) -> Trajectory:
        stable, changing = task_parts(assignment.task), retry_parts(assignment)
        reply = await self.ask(Prompt(system=SYSTEM, stable=stable, changing=changing))
        answer = without_thinking(reply.text).strip()
        fault = _FAULTS[reply.stop] or ("" if answer else "The reply was empty.")
        return Trajectory(answer=answer, reply=reply.text, fault=fault)
