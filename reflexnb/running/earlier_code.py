"""New data, old code: starts a run from the code that passed when its cell last ran."""

import re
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

_NAN = re.compile(r"\bnan\b", re.IGNORECASE)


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
        had_nan = bool(_NAN.search(earlier.best.trajectory.result))
        named[judge.SOURCE] = _AcceptedBefore(named[judge.SOURCE], session.log, had_nan)
    return replace(roles, actor=actor, evaluator=Panel(tuple(named.values())))


@dataclass(frozen=True)
class _AcceptedBefore:
    judge: Evaluator
    log: Log
    had_nan: bool
    """A NaN that is new in the result may mean that the code does not fit the new data."""

    async def evaluate(self, submission: Submission) -> Verdict:
        has_nan = _NAN.search(submission.trajectory.result)
        if len(self.log.state.trials) > 1 or (has_nan and not self.had_nan):
            return await self.judge.evaluate(submission)
        feedback = "The judge accepted this code on the earlier data, and was not asked again."
        return Verdict(passed=True, source=judge.SOURCE, feedback=feedback)
