"""A prompt that `optimize_prompt` improves. Each attempt is a new prompt, run over examples."""

from collections.abc import Mapping
from typing import Any, Self

from reflexnb.actors.answer import AnswerActor
from reflexnb.actors.own import StartingFrom
from reflexnb.core.examples import Examples
from reflexnb.core.protocols import Actor
from reflexnb.core.records import BY_EXAMPLES, Task, Trajectory
from reflexnb.core.secrets import Secrets
from reflexnb.core.state import RunState
from reflexnb.evaluators.examples import INPUT, PromptJudge
from reflexnb.kinds.parts.evaluators import Evaluators
from reflexnb.kinds.parts.kind import Kind
from reflexnb.kinds.parts.session import Session
from reflexnb.reading.options import Options
from reflexnb.reading.question import without_inputs
from reflexnb.reading.request import TaskRequest

# The prompt comes last. If the lessons come last, a small model copies our example's reply.
_REQUEST = "Failures:\n{feedback}\n\nLessons:\n{memory}\n\nThe prompt to revise:\n{attempt}"

_PROMPTS = {
    "actor": {
        "instructions": (
            "You revise prompts. Keep what works, and add plain rules that would have prevented "
            f"the failures. Do not copy the examples in. Keep any {INPUT}. Reply with the new "
            "prompt alone."
        ),
        "template": _REQUEST,
        "examples": [
            (
                _REQUEST.format(
                    feedback="For 'spider' it replied 'It has eight legs.', and '8' is right.",
                    memory="The prompt does not say what form the reply should take.",
                    attempt="How many legs has the animal?",
                ),
                "How many legs has the animal? Reply with the number alone, in digits.",
            )
        ],
    },
    "reflector": {
        "instructions": (
            "A prompt made a language model give wrong replies. In two or three plain sentences, "
            "say what the prompt leaves unsaid, and what it should say. Do not write the new "
            "prompt."
        )
    },
}


class PromptRevision(Kind):
    has_own_evaluator = True

    @classmethod
    def recognise(cls, request: TaskRequest, secrets: Secrets) -> Self | None:
        if not isinstance(request.options.evaluator, Examples):
            return None
        return cls(without_inputs(Task(text=request.text, kind="text")))

    def prompts(self, options: Options) -> Mapping[str, Any]:
        return _PROMPTS

    def actor(self, session: Session) -> Actor:
        reviser = AnswerActor(session.ask("actor"), works_it_out=False)
        first = Trajectory(answer=session.options.start_from)
        return StartingFrom(first, "your own prompt", reviser, session.log)

    def evaluators(self, session: Session) -> Evaluators:
        examples = session.options.evaluator
        judge = PromptJudge(examples, session.ask("judge"), session.log, session.on_caller)
        return Evaluators({BY_EXAMPLES: judge})

    def why_unsolved(self, state: RunState) -> str:
        return "No prompt got every example right."
