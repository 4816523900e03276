"""New data, old code: starts a run from the code that passed when its cell last ran."""

from dataclasses import dataclass, replace

from reflexnb.actors.own import StartingFrom
from reflexnb.core.log import Log
from reflexnb.core.loop import Roles
from reflexnb.core.protocols import Evaluator, Submission
from reflexnb.core.records import Trajectory, Verdict
from reflexnb.core.state import RunState
from reflexnb.evaluators import judge
from reflexnb.evaluators.panel import Panel
from reflexnb.kinds.parts.evaluators import Evaluators
from reflexnb.kinds.parts.session import Session


def starting_from(
    earlier: RunState, roles: Roles, evaluators: Evaluators, session: Session
) -> Roles:
    """The roles, changed so that trial 1 is the earlier run's code and needs no model."""
    assert earlier.best
    assert earlier.best.trajectory
    code = Trajectory(answer=earlier.answer or "", is_code=earlier.best.trajectory.is_code)
    actor = StartingFrom(
        code, f"the code that passed in run {earlier.id}", roles.actor, session.log
    )
    named = dict(evaluators.by_name)
    # A rubric of the person's may be about the result, which is new, so that judge is asked again.
    if judge.SOURCE in named and judge.SOURCE in earlier.plan.judge and not session.options.judge:
        named[judge.SOURCE] = _AcceptedBefore(named[judge.SOURCE], session.log)
    return replace(roles, actor=actor, evaluator=Panel(tuple(named.values())))


@dataclass(frozen=True)
class _AcceptedBefore:
    judge: Evaluator
    log: Log

    async def evaluate(self, submission: Submission) -> Verdict:
        if len(self.log.state.trials) > 1:
            return await self.judge.evaluate(submission)
        feedback = "The judge accepted this code on the earlier data, and was not asked again."
        return Verdict(passed=True, source=judge.SOURCE, feedback=feedback)
