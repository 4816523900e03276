"""Asks the person before a large download, and before a model's code runs with no isolation."""

import asyncio
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from reflexnb.core import consent
from reflexnb.core.errors import NotAllowed, ReflexionError
from reflexnb.core.protocols import Actor, Assignment, Model
from reflexnb.core.records import Plan, Trajectory
from reflexnb.kinds.parts.session import Session
from reflexnb.models.local.model import as_local
from reflexnb.models.local.offer import describe_download, require_consent
from reflexnb.sandbox import levels

_RISK = (
    "This machine cannot isolate a model's code. It would run in a separate process with limits on "
    "time and memory, but could read or change your files and use the network."
)
_QUESTION = f"{_RISK} Allow that until Python is restarted?"
_OPTION = '--sandbox limits (in Python, sandbox="limits")'

_allowed: set[levels.Level] = {"full", "partial"}
"""The levels at which this process runs a model's code without asking."""
_refusals: WeakKeyDictionary[object, ReflexionError] = WeakKeyDictionary()
"""By the sandboxes that an experiment's runs share, as one refusal stands for all those runs."""


def must_ask_to_run_code(session: Session, plan: Plan) -> bool:
    runs_code = bool(plan.sandbox) and session.options.sandbox == "auto"
    return runs_code and levels.strongest() not in _allowed


async def agree_to_run_code(session: Session, plan: Plan) -> None:
    """Call this before new code is written. A replay runs stored code without a question."""
    if not must_ask_to_run_code(session, plan):
        return
    if session.steering.person_present:
        await session.steering.pause(question=_QUESTION)
        _allowed.add("limits")
    else:
        await _ask_by_input(session, _require_consent_to_run_code)


async def agree_to_download(session: Session, model: Model) -> None:
    if not (local := as_local(model)) or not local.download:
        return
    if session.steering.person_present:
        what = await asyncio.to_thread(describe_download, local.sources)
        await session.steering.pause(question=consent.download_question(what))
    else:
        await _ask_by_input(session, lambda: require_consent(local.sources))


@dataclass(frozen=True)
class AskingFirst:
    """Asks before an actor's attempt, since a person's own actor calls no model of ours."""

    actor: Actor
    session: Session
    plan: Plan

    async def act(self, assignment: Assignment) -> Trajectory:
        await agree_to_run_code(self.session, self.plan)
        return await self.actor.act(assignment)


def _require_consent_to_run_code() -> None:
    if "limits" in _allowed:  # Another run of the experiment has asked meanwhile.
        return
    if not consent.someone_can_answer():
        raise NotAllowed(f"{_RISK} Nobody is there to ask. To allow it, pass {_OPTION}.")
    if not consent.agrees(_QUESTION):
        raise NotAllowed(
            f"No code was run, as you did not allow it. Run this again and answer y, or pass "
            f"{_OPTION}. {levels.how_to_isolate()}"
        )
    _allowed.add("limits")


async def _ask_by_input(session: Session, require: Callable[[], None]) -> None:
    experiment = session.sandboxes

    def ask() -> None:
        if experiment and experiment in _refusals:
            raise copy(_refusals[experiment])
        try:
            require()
        except ReflexionError as refusal:
            if experiment:
                _refusals[experiment] = copy(refusal)  # A copy has no traceback to keep alive.
            raise

    with session.log.clock_stopped():
        await session.on_callers_thread(ask)
