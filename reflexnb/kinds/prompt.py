"""A prompt that `optimize_prompt` improves. Each attempt is a new prompt, run over examples."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from reflexnb.actors.answer import AnswerActor
from reflexnb.actors.own import StartingFrom
from reflexnb.core.examples import INPUT, Examples
from reflexnb.core.log import Log
from reflexnb.core.protocols import Actor, Assignment
from reflexnb.core.records import BY_EXAMPLES, Task, Trajectory
from reflexnb.core.secrets import Secrets
from reflexnb.core.state import RunState
from reflexnb.evaluators.example_grades import holds_answer
from reflexnb.evaluators.example_runner import ExampleRunner
from reflexnb.evaluators.examples import PromptJudge, feedback_on
from reflexnb.kinds.parts.evaluators import Evaluators
from reflexnb.kinds.parts.kind import Kind
from reflexnb.kinds.parts.session import Session
from reflexnb.models.local.model import pending_download
from reflexnb.reading.options import Options
from reflexnb.reading.question import without_inputs
from reflexnb.reading.request import TaskRequest

_TO_REVISE = (
    "You revise prompts. Keep what works, and add plain rules that would have prevented the "
    "failures, with any facts that the right replies reveal. Do not copy the examples in. "
    "{keep}Reply with the new prompt alone."
)
# If the prompt comes last, a small model obeys it. If the lessons do, it copies our example.
_REQUEST = (
    "The prompt to revise:\n{attempt}\n\nLessons:\n{memory}\n\nIts failures:\n{feedback}\n\n"
    "Write the new prompt: all that still holds of the old one, and then one short rule for each "
    "kind of failure."
)
_EXAMPLE = (
    _REQUEST.format(
        attempt="How many legs has the animal?",
        memory="The prompt does not say what form the reply should take.",
        feedback="For 'spider' it replied 'It has eight legs.', and '8' is right.\n"
        "For 'crab' it replied '8', and '10' is right.",
    ),
    "How many legs has the animal?\n\nRules:\n- Reply with the number alone, in digits.\n"
    "- For an animal with claws, count each claw as a leg.",
)
_TO_REFLECT = (
    "A prompt made a language model give wrong replies. In two or three plain sentences, say what "
    "the prompt leaves unsaid, and what it should say. Do not write the new prompt."
)

_LEAD_IN = re.compile(r"\b(?:revised|new|improved) prompt\b[^\n]{0,40}:\W{0,3}?\n", re.IGNORECASE)
_FENCED = re.compile(r"```\w*\n((?:(?!```).)*)```", re.DOTALL)
_BETWEEN_SENTENCES = re.compile(r"(?<=[^\d][.!?]) +|\n")
_MISSPELT_INPUT = re.compile(r"\{+ *input *\}+", re.IGNORECASE)


@dataclass(frozen=True)
class Reviser:
    """Revises the parent trial's prompt, given its failures on this trial's minibatch."""

    writer: Actor
    judge: PromptJudge
    original: str
    log: Log

    async def act(self, assignment: Assignment) -> Trajectory:
        parent, number = assignment.previous, len(self.log.state.trials)
        if parent and parent.trajectory and parent.verdict and parent.verdict.scores:
            batch = await self.judge.batch_to_learn_from(parent.trajectory.answer, number)
            verdict = replace(parent.verdict, feedback=feedback_on(batch))
            assignment = replace(assignment, previous=replace(parent, verdict=verdict))
        revision = await self.writer.act(assignment)
        revision = replace(revision, answer=self._prompt_in(revision.answer) or revision.answer)
        if revision.fault:
            return revision
        return self._in_the_same_form(self._with_the_choices(revision, number), number)

    def _prompt_in(self, reply: str) -> str:
        """The reply without a lead-in such as "Here is the revised prompt:", or a fence."""
        if not _LEAD_IN.search(self.original):
            reply = _LEAD_IN.split(reply, maxsplit=1)[-1].strip()
        fenced = _FENCED.fullmatch(reply)
        return fenced[1].strip() if fenced else reply

    def _with_the_choices(self, revision: Trajectory, trial: int) -> Trajectory:
        """If the original lists every answer, a revision must too. A small model drops the list."""
        choices = {example.expected[0] for example in self.judge.runner.examples.training}
        if len(choices) < 2 or not all(holds_answer(self.original, x) for x in choices):
            return revision
        lost = [x for x in choices if not holds_answer(revision.answer, x)]
        listing = [
            sentence
            for sentence in _BETWEEN_SENTENCES.split(self.original)
            if INPUT not in sentence and any(holds_answer(sentence, x) for x in lost)
        ]
        if not listing:
            return revision
        self.log.note(f"Trial {trial}: the revision lost some answers, so their list was put back.")
        return replace(revision, answer="\n".join([*listing, "", revision.answer]))

    def _in_the_same_form(self, revision: Trajectory, trial: int) -> Trajectory:
        """The person's code will use the result as it used the original: as a template, or not."""
        if INPUT not in self.original:
            fault = f"The prompt is a system prompt, so it must not hold {INPUT}."
            return replace(revision, fault=fault) if INPUT in revision.answer else revision
        mended = revision.answer
        if "{" + INPUT + "}" not in self.original:
            mended = _MISSPELT_INPUT.sub(INPUT, mended)
        if INPUT not in mended:
            mended += f"\n\n{INPUT}"
        if mended != revision.answer:
            self.log.note(f"Trial {trial}: the revision lost {INPUT}, so it was put back.")
        return replace(revision, answer=mended)


class PromptRevision(Kind):
    has_own_evaluator = True

    @classmethod
    def recognise(cls, request: TaskRequest, secrets: Secrets) -> Self | None:
        if not isinstance(request.options.evaluator, Examples):
            return None
        return cls(without_inputs(Task(text=request.text, kind="text")))

    def prompts(self, options: Options) -> Mapping[str, Any]:
        keep = f"Keep {INPUT}. " if INPUT in options.start_from else ""
        actor = {"instructions": _TO_REVISE.format(keep=keep), "template": _REQUEST}
        return {
            "actor": actor | {"examples": [_EXAMPLE]},
            "reflector": {"instructions": _TO_REFLECT},
        }

    def actor(self, session: Session) -> Actor:
        original = session.options.start_from
        writer = AnswerActor(session.ask("actor"), works_it_out=False)
        reviser = Reviser(writer, _judge(session), original, session.log)
        return StartingFrom(Trajectory(answer=original), "your own prompt", reviser, session.log)

    def evaluators(self, session: Session) -> Evaluators:
        return Evaluators({BY_EXAMPLES: _judge(session)})

    async def after_trials(self, session: Session) -> None:
        await _judge(session).give_final_score()

    def why_unsolved(self, state: RunState) -> str:
        return "No prompt got every example right."


def _judge(session: Session) -> PromptJudge:
    """The run's one judge, which its actor shares, so that no reply is graded twice."""
    if not session.prompt_judges:
        runner = ExampleRunner(
            examples=session.options.evaluator,
            ask=session.ask("judge"),
            log=session.log,
            on_caller=session.on_caller,
            has_room=partial(_has_room, session),
        )
        session.prompt_judges.append(PromptJudge(runner))
    return session.prompt_judges[0]


def _has_room(session: Session, running: int) -> bool:
    """Whether the budget allows for another call, as well as for those that are under way."""
    state, budget = session.log.state, session.budget
    if pending_download(session.models.usual["judge"]):
        return False  # The first call may have to ask the person about it.
    if budget.max_calls is not None and state.usage.calls + running >= budget.max_calls:
        return False
    if budget.max_cost is None:
        return True
    if not (answers := state.usage_by_role.get("judge")):
        return False  # Until one has come, we do not know what a reply costs.
    likely = (running + 1) * (answers.cost or 0) / answers.calls
    return (state.usage.cost or 0) + likely < budget.max_cost
