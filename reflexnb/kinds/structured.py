"""A request with `--schema`. It is answered in JSON, and delivers an instance of that model."""

import json
import re
from dataclasses import dataclass, field, replace
from typing import Any, Self

from reflexnb.actors.answer import AnswerActor
from reflexnb.core.errors import OptionError, TaskError
from reflexnb.core.protocols import Actor, Assignment, Evaluator
from reflexnb.core.records import Task, Trajectory
from reflexnb.core.secrets import Secrets
from reflexnb.evaluators import expected, schema
from reflexnb.kinds.parts.actors import chosen_actor
from reflexnb.kinds.parts.evaluators import Evaluators, text_evaluators
from reflexnb.kinds.parts.kind import Delivery, Kind
from reflexnb.kinds.parts.session import Session
from reflexnb.reading.options import OPTIONS
from reflexnb.reading.question import read_prose
from reflexnb.reading.request import TaskRequest
from reflexnb.reading.task import seems_to_have_checks

ASKS_FOR_JSON = "The answer must be JSON that is valid under this JSON Schema:"

_FOR_OTHER_KINDS = ("update", "edit", "test", "env", "target", "write_tests", "lang")
_FENCED = re.compile(r"^```(?:json)?[ \t]*\r?\n(.*?)^```", re.DOTALL | re.MULTILINE | re.IGNORECASE)
_NO_CODE_RUNS = "With --schema no code runs, so the model sees only a description of {names}."


@dataclass(frozen=True)
class Structured(Kind):
    instances: dict[str, Any] = field(default_factory=dict)

    has_own_evaluator = True

    @classmethod
    def recognise(cls, request: TaskRequest, secrets: Secrets) -> Self | None:
        model, text = request.options.schema, secrets.scrub(request.text).strip()
        if not (model and text):
            return None
        _refuse_other_kinds(request)
        reading = read_prose(Task(text=text, kind="text"), request.variables, secrets)
        task = replace(reading.task, text=f"{text}\n\n{ASKS_FOR_JSON}\n{_json_schema(model)}")
        names = ", ".join(reading.found.data)
        notes = (*reading.notes, _NO_CODE_RUNS.format(names=names)) if names else reading.notes
        return cls(replace(reading, task=task, notes=notes))

    def actor(self, session: Session) -> Actor:
        options = session.options
        usual = AnswerActor(session.ask("actor"), works_it_out=options.actor in ("cot", "tot"))
        is_list = options.schema.model_json_schema().get("type") == "array"
        return _JsonOnly(chosen_actor(session, usual), "[]" if is_list else "{}")

    def evaluators(self, session: Session) -> Evaluators:
        options = session.options
        own: dict[str, Evaluator] = {
            schema.SOURCE: schema.FitsSchema(options.schema, session.on_caller, self.instances)
        }
        if options.expect:
            own[expected.SOURCE] = expected.Expected(options.expect)
        named = text_evaluators(session, own).by_name
        return Evaluators({name: schema.MayValidate(each, name) for name, each in named.items()})

    def deliver(self, session: Session, evaluators: Evaluators, answer: str) -> Delivery:
        return Delivery(value=self.instances[answer], shows="display")


@dataclass(frozen=True)
class _JsonOnly:
    """Takes away the fence or the sentence that models put around JSON."""

    actor: Actor
    brackets: str

    async def act(self, assignment: Assignment) -> Trajectory:
        acted = await self.actor.act(assignment)
        text = str(acted.answer)
        text = next(reversed(_FENCED.findall(text)), text).strip()
        start, end = text.find(self.brackets[0]), text.rfind(self.brackets[1])
        return replace(acted, answer=text[start : end + 1] if 0 <= start < end else text)


def _refuse_other_kinds(request: TaskRequest) -> None:
    flags = [OPTIONS[name].flag for name in _FOR_OTHER_KINDS if request.typed.get(name)]
    flags += ["--actor code"] * (request.options.actor == "code") + ["a repair"] * request.repair
    if flags:
        raise OptionError(f"--schema is for an answer in JSON, and not for {flags[0]}. Remove one.")
    if seems_to_have_checks(request):
        raise TaskError(
            "With --schema no code runs, so checks would not either. Make each a validator of "
            "the model, or put them in a function and name it with --evaluator."
        )


def _json_schema(model: Any) -> str:
    from pydantic import PydanticUserError

    try:
        return json.dumps(model.model_json_schema(), ensure_ascii=False)
    except PydanticUserError as error:
        raise OptionError(
            f"--schema: JSON cannot describe {model.__name__}. {error.message}"
        ) from None
