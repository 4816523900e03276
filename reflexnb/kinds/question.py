"""A question, or any other request that is answered in words."""

from dataclasses import replace
from typing import Self

from reflexnb.actors.answer import AnswerActor
from reflexnb.core.protocols import Actor, Evaluator
from reflexnb.core.records import Task, Verdict
from reflexnb.core.secrets import Secrets
from reflexnb.core.strategies import STRATEGIES
from reflexnb.evaluators import crashes, expected
from reflexnb.evaluators.computed import Unapplied, needs_edit, needs_table
from reflexnb.kinds.parts.actors import chosen_actor
from reflexnb.kinds.parts.evaluators import Evaluators, text_evaluators
from reflexnb.kinds.parts.kind import Kind
from reflexnb.kinds.parts.session import Session
from reflexnb.reading import intent
from reflexnb.reading.question import read_prose
from reflexnb.reading.request import TaskRequest
from reflexnb.reading.task import read_request, seems_to_have_checks


class Question(Kind):
    @classmethod
    def recognise(cls, request: TaskRequest, secrets: Secrets) -> Self | None:
        if not (text := secrets.scrub(request.text).strip()):
            return None
        reading = read_prose(Task(text=text, kind="text"), request.variables, secrets)
        if seems_to_have_checks(request):  # Tell the person which lines were read as prose.
            reading = replace(reading, notes=read_request(request, secrets).notes)
        return cls(reading)

    def actor(self, session: Session) -> Actor:
        options = session.options
        has_short_answer = bool(options.expect) and options.actor != "direct"
        works_it_out = has_short_answer or options.actor in ("cot", "tot")
        return chosen_actor(session, AnswerActor(session.ask("actor"), works_it_out))

    def evaluators(self, session: Session) -> Evaluators:
        own: dict[str, Evaluator] = {}
        if answers := session.options.expect:
            as_published = STRATEGIES[session.options.strategy].as_published
            own[expected.SOURCE] = expected.Expected(answers, as_published)
        if verdict := self._if_words_cannot_do_it(session):
            own = {crashes.SOURCE: Unapplied(verdict), **own}
        return text_evaluators(session, own)

    def _if_words_cannot_do_it(self, session: Session) -> Verdict | None:
        """The verdict on "Fix median in stats.py", which no answer in words carries out."""
        options, text = session.options, self.reading.task.text
        can_act = options.has_tools or options.actor not in (None, "cot", "tot")
        if can_act or options.expect or options.evaluator or not intent.asks_for_change(text):
            return None
        first_line, _, rest = text.partition("\n")
        if rest.strip() and not self.reading.found.files:  # What to change was pasted in.
            return None
        if path := next(iter(self.reading.found.files), None) or intent.python_file_in(first_line):
            return needs_edit(path)
        return needs_table() if intent.is_about_a_table(text) and not self.reading.inputs else None
