"""The actor that answers in words, directly or after an explanation, and its prompts."""

from dataclasses import dataclass

from reflexnb.actors.extraction import REFUSED
from reflexnb.core.final_answer import final_answer
from reflexnb.core.prompts import (
    Ask,
    Prompt,
    exchanges,
    retry_parts,
    revisions,
    task_parts,
    without_thinking,
)
from reflexnb.core.protocols import Assignment
from reflexnb.core.records import Trajectory

DIRECT = "Do the task. Reply with the answer alone."

# This asks for an "explanation", because some providers refuse a request for "reasoning".
WORKED = (
    "Answer the question. First give a short explanation that shows the facts or the calculation. "
    'Then end with a line that begins "Answer:" and holds the answer alone, in as few words as '
    "possible."
)
EXAMPLE = exchanges(
    (
        "Which is longer, a fortnight or ten days?",
        "A fortnight is 14 days, and 14 is more than 10.\nAnswer: a fortnight",
    )
)

_FAULTS = {"refusal": REFUSED, "length": "The reply was cut off. Keep it shorter.", "end": ""}


@dataclass(frozen=True)
class AnswerActor:
    ask: Ask
    works_it_out: bool
    """Whether the model explains first. If so, the answer is picked out of its reply."""

    async def act(self, assignment: Assignment) -> Trajectory:
        reply = await self.ask(
            Prompt(
                system=WORKED if self.works_it_out else DIRECT,
                examples=EXAMPLE if self.works_it_out else (),
                stable=task_parts(assignment.task),
                changing=retry_parts(assignment),
                turns=revisions(assignment),
            )
        )
        text = without_thinking(reply.text).strip()
        answer = final_answer(text) if self.works_it_out else text
        fault = _FAULTS[reply.stop] or ("" if answer else "The reply was empty.")
        return Trajectory(answer=answer, reply=reply.text, fault=fault)
