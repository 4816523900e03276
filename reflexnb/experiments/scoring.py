"""Scores an answer by the person's checks. Model-written tests only give feedback."""

from dataclasses import replace

from reflexnb.core.records import Trial
from reflexnb.evaluators.checks import CheckEvaluator
from reflexnb.experiments.design import Design, RunIndex
from reflexnb.running.runner import Runner

Graded = dict[tuple[str, float | None], bool]
"""The hidden checks' verdicts on one task, by answer and time limit. Its arms share them."""


class Scorer:
    """Scores the trials of a run that has ended."""

    def __init__(self, design: Design, index: RunIndex, runner: Runner, graded: Graded) -> None:
        facts, evaluators, state = design.facts[index.task], runner.evaluators, runner.log.state
        self._checks = evaluators.checks if facts.has_hidden else None
        self._hidden_alone = design.cases[index.task].published or not facts.has_visible
        self._has_one_judge = len(evaluators.by_name) == 1
        self._graded, self._timeout = graded, runner.options.check_timeout
        self._reopened: CheckEvaluator | None = None
        if state.hidden and state.best and state.best.trajectory:
            graded.setdefault((state.best.trajectory.answer, self._timeout), state.hidden.passed)

    async def is_right(self, trial: Trial) -> bool:
        verdict, trajectory = trial.verdict, trial.trajectory
        assert verdict
        assert trajectory
        own = [check.passed for check in verdict.checks if check.author == "person"]
        passes = all(own) if own and self._has_one_judge else verdict.passed
        if not self._checks:
            return passes
        if trajectory.fault or not (passes or self._hidden_alone):
            return False
        return await self._passes_hidden(self._checks, trajectory.answer)

    def close(self) -> None:
        if self._reopened:
            self._reopened.close()

    async def _passes_hidden(self, checks: CheckEvaluator, answer: str) -> bool:
        if (key := (answer, self._timeout)) not in self._graded:
            if not self._reopened:  # The run closed its sandbox as it ended.
                self._reopened = replace(checks)
                await self._reopened.open()
            verdict = await self._reopened.evaluate_hidden(answer)
            self._graded.setdefault(key, verdict.passed)
        return self._graded[key]
