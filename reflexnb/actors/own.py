"""Actors that use what the person supplies: their own Actor, or their answer as trial 1."""

from dataclasses import dataclass

from reflexnb.actors.agents.report import Meter, Report
from reflexnb.core.errors import ReflexionError, blaming
from reflexnb.core.log import Log
from reflexnb.core.protocols import Actor, Assignment
from reflexnb.core.records import Trajectory
from reflexnb.core.tools import OnCaller
from reflexnb.sandbox.output import called


@dataclass(frozen=True)
class OwnActor:
    actor: Actor
    on_caller: OnCaller
    log: Log
    meter: Meter

    async def act(self, assignment: Assignment) -> Trajectory:
        Report(self.log, self.meter).count_as_unknown()
        who = f"The actor {type(self.actor).__name__}"
        with blaming(who, ReflexionError):
            result, _ = await called(lambda: self.actor.act(assignment), self.on_caller)
        if isinstance(result, str | Trajectory):
            return Trajectory(answer=result) if isinstance(result, str) else result
        raise ReflexionError(
            f"{who} returned {type(result).__name__}. Return text, or "
            "reflexnb.Trajectory(answer=…)."
        )


@dataclass(frozen=True)
class StartingFrom:
    """Makes a given answer trial 1, and leaves the later trials to another actor."""

    attempt: Trajectory
    description: str
    then: Actor
    log: Log

    async def act(self, assignment: Assignment) -> Trajectory:
        if len(self.log.state.trials) > 1:
            return await self.then.act(assignment)
        self.log.note(f"Trial 1 is {self.description}, and not a model's attempt.")
        return self.attempt
