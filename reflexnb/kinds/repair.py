"""A failing cell, given by `%reflexion fix`. The repair is offered as a new cell."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from reflexnb.actors.extraction import extract_cell
from reflexnb.core.protocols import Actor
from reflexnb.core.secrets import Secrets
from reflexnb.core.state import RunState
from reflexnb.evaluators.repair import KeepsAsserts
from reflexnb.kinds.parts.actors import code_actor
from reflexnb.kinds.parts.evaluators import Evaluators, code_evaluators
from reflexnb.kinds.parts.kind import Delivery, Kind
from reflexnb.kinds.parts.session import Session
from reflexnb.reading.files import allowed_files
from reflexnb.reading.repair import read_repair
from reflexnb.reading.request import TaskRequest


@dataclass(frozen=True)
class CellRepair(Kind):
    failing_cell: str

    @classmethod
    def recognise(cls, request: TaskRequest, secrets: Secrets) -> Self | None:
        if not request.repair:
            return None
        cell, traceback = secrets.scrub((request.text, request.checks))
        files = allowed_files(request.options.allow_read)
        return cls(read_repair(cell, traceback, request.variables, secrets, files), cell)

    def actor(self, session: Session) -> Actor:
        return code_actor(session, extract_cell)

    def evaluators(self, session: Session) -> Evaluators:
        return code_evaluators(session, {KeepsAsserts.source: KeepsAsserts(self.failing_cell)})

    def deliver(self, session: Session, evaluators: Evaluators, answer: str) -> Delivery:
        return Delivery(value=answer, new_cell=answer)

    @classmethod
    def plain_cell(cls, state: RunState, variables: Mapping[str, Any]) -> str:
        return (state.answer or "") if state.start.repair else ""
