"""The evaluator for `--schema`: the person's Pydantic model must accept the answer."""

from dataclasses import dataclass
from typing import Any

from reflexnb.core.errors import BrokenCheck, blaming
from reflexnb.core.protocols import Evaluator, Submission
from reflexnb.core.records import Verdict
from reflexnb.core.tools import OnCaller

SOURCE = "your schema"

_MOST_PROBLEMS = 20


@dataclass(frozen=True)
class FitsSchema:
    schema: Any
    on_caller: OnCaller
    passed: dict[str, Any]
    """Each instance that was made, by its answer, so that the value is the one that was checked."""

    async def evaluate(self, submission: Submission) -> Verdict:
        from pydantic import ValidationError

        answer = submission.trajectory.answer
        advice = "To fail an answer, a validator raises ValueError."
        with blaming(f"The schema {self.schema.__name__}", BrokenCheck, advice):
            try:
                made = await self.on_caller(lambda: self.schema.model_validate_json(answer))
            except ValidationError as error:
                return _failed(error, SOURCE)
        self.passed[answer] = made
        return Verdict(passed=True, source=SOURCE)


@dataclass(frozen=True)
class MayValidate:
    """A person's evaluator under --schema. A ValidationError from it fails only the trial."""

    evaluator: Evaluator
    source: str

    async def evaluate(self, submission: Submission) -> Verdict:
        from pydantic import ValidationError

        try:
            return await self.evaluator.evaluate(submission)
        except BrokenCheck as error:
            if isinstance(error.__cause__, ValidationError):
                return _failed(error.__cause__, self.source)
            raise


def _failed(error: Any, source: str) -> Verdict:
    problems = [
        ": ".join(filter(None, (".".join(map(str, each["loc"])), each["msg"])))
        for each in error.errors()
    ]
    if (more := len(problems) - _MOST_PROBLEMS) > 0:
        problems[_MOST_PROBLEMS:] = [f"and {more:,} more"]
    feedback = "\n- ".join([f"The answer is not a valid {error.title}:", *problems])
    return Verdict(passed=False, feedback=feedback, source=source)
