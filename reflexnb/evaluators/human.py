"""The person as the judge."""

from dataclasses import dataclass

from reflexnb.core.errors import OptionError
from reflexnb.core.protocols import Submission
from reflexnb.core.records import BY_PERSON, Verdict
from reflexnb.core.steering import Steering

SOURCE = BY_PERSON
NOBODY_THERE = (
    "--evaluator human needs a person, and nobody is watching this run. Run the cell in a "
    "notebook, or judge with --judge, --expect or a function."
)


@dataclass(frozen=True)
class HumanJudge:
    steering: Steering

    async def evaluate(self, submission: Submission) -> Verdict:
        if not self.steering.person_present:
            raise OptionError(NOBODY_THERE)
        answer = await self.steering.pause(wants_verdict=True)
        return Verdict(passed=bool(answer.passed), feedback=answer.why.strip(), source=SOURCE)
