"""Rust code, chosen with `--lang rust`. It is compiled and tested, and nothing is bound."""

from typing import Self

from reflexnb.actors.extraction import extract_rust
from reflexnb.core.errors import OptionError
from reflexnb.core.protocols import Actor
from reflexnb.core.records import Reply
from reflexnb.core.secrets import Secrets
from reflexnb.kinds.parts.actors import code_actor
from reflexnb.kinds.parts.evaluators import Evaluators, code_evaluators
from reflexnb.kinds.parts.kind import Kind
from reflexnb.kinds.parts.session import Session
from reflexnb.reading.files import allowed_files
from reflexnb.reading.request import TaskRequest
from reflexnb.reading.rust import read_rust


class RustCode(Kind):
    @classmethod
    def recognise(cls, request: TaskRequest, secrets: Secrets) -> Self | None:
        options = request.options
        if options.lang != "rust":
            return None
        text, checks = secrets.scrub((request.text, request.checks))
        files = allowed_files(options.allow_read)
        return cls(read_rust(text, checks, options.target, files, request.first_line))

    def actor(self, session: Session) -> Actor:
        return code_actor(session, self._code_in)

    def evaluators(self, session: Session) -> Evaluators:
        evaluators = code_evaluators(session)
        if evaluators.checks and session.options.sandbox == "off":
            raise OptionError(
                "Rust is always compiled and run in the sandbox. Remove --sandbox off."
            )
        return evaluators

    def _code_in(self, reply: Reply) -> str:
        return extract_rust(reply, self.reading.task.targets, uses=list(self.reading.imports))
