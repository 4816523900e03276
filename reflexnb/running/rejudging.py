"""Judges a stored run again while it replays, so that no stale verdict is shown.

Checks, expected answers, evaluator functions and worlds all run again. The verdicts of models and
people, and the results of tools, are replayed as they were.
"""

from dataclasses import replace

from reflexnb.core import events as e
from reflexnb.core.protocols import Submission
from reflexnb.core.records import Trajectory, Verdict
from reflexnb.core.state import RunState
from reflexnb.evaluators import human, judge
from reflexnb.evaluators.panel import Panel
from reflexnb.journal.replay import Review
from reflexnb.kinds.parts.evaluators import Evaluators
from reflexnb.kinds.parts.session import Session

_REPLAYED = {judge.SOURCE: "the model's verdicts", human.SOURCE: "your verdicts"}
_SEEN_IN_THE_SANDBOX = ("result", "figures", "output", "changes", "fingerprint", "measure")


class Rejudge:
    def __init__(self, session: Session, evaluators: Evaluators, stored: RunState) -> None:
        self._session, self._evaluators, self._stored = session, evaluators, stored
        self._log = session.log
        self._repeatable = [each for n, each in evaluators.by_name.items() if n not in _REPLAYED]
        self._redone: Trajectory | None = None

    def notice(self) -> str:
        """A note on which results are replayed without being checked again, or "" if none is."""
        options = self._session.options
        called_tools = options.has_tools and any(
            trial.trajectory and trial.trajectory.steps for trial in self._stored.trials
        )
        parts = ["the tools' results"] if called_tools else []
        parts += [words for name, words in _REPLAYED.items() if name in self._evaluators.by_name]
        if not parts:
            return ""
        return f"The replay shows {' and '.join(parts)} as they were recorded. --fresh asks again."

    async def __call__(self, event: e.Event) -> Review:
        match event:
            case e.TrialStarted(number=number):
                return await self._act_again(event, self._stored.trials[number - 1].trajectory)
            case e.Acted() if self._redone:
                return Review(replace(event, trajectory=self._redone))
            case e.Judged():
                return await self._judge_again(event)
            case e.Rejudged():
                return await self._review_rejudged(event)
            case e.HiddenJudged():
                return await self._run_hidden_again(event)
        return Review(event)

    async def _act_again(self, event: e.TrialStarted, stored: Trajectory | None) -> Review:
        """Repeat a finished trial's actions in the current world."""
        self._redone = None
        if not (stored and self._session.worlds):
            return Review(event)
        self._redone = await self._session.worlds[0].act_again(stored)
        if self._redone:
            return Review(event)
        return Review(event, f"the world now opens differently from that of trial {event.number}.")

    async def _judge_again(self, event: e.Judged) -> Review:
        trial, stored = self._log.state.trials[-1], event.verdict
        assert trial.trajectory
        if trial.trajectory.fault or not self._repeatable:
            return Review(event)
        submission = Submission(task=self._session.reading.task, trajectory=trial.trajectory)
        calls = self._log.state.usage.calls
        fresh = await Panel(tuple(self._repeatable)).evaluate(submission)
        if self._log.state.usage.calls > calls:  # Only a fork can store those replies.
            return Review(None, f"trial {trial.number} now has to be run on other examples.")
        # A model or a person is asked last, and only when all the others have passed.
        was_asked = stored.source.rpartition(" and ")[2] in _REPLAYED
        had_passed = stored.passed or was_asked
        # A trial that still fails does not keep the replay from the code that passed later.
        is_on_the_way = self._stored.passed and not (had_passed or fresh.passed)
        if not is_on_the_way and (change := _change(trial.number, had_passed, stored, fresh)):
            return Review(None, change)
        if was_asked or len(self._repeatable) < len(self._evaluators.by_name):
            seen = {name: getattr(fresh, name) for name in _SEEN_IN_THE_SANDBOX}
            fresh = replace(stored, **seen) if fresh.result or fresh.changes else stored
        return Review(replace(event, verdict=fresh))

    async def _review_rejudged(self, event: e.Rejudged) -> Review:
        """Review a `Rejudged` event by applying the written tests' edits and disputes again."""
        if not (written := self._evaluators.written):
            return Review(event)
        await written.reconsider()
        fresh = self._log.state.trials[event.number - 1].verdict
        assert fresh
        return Review(None, _change(event.number, event.verdict.passed, event.verdict, fresh))

    async def _run_hidden_again(self, event: e.HiddenJudged) -> Review:
        state, checks = self._log.state, self._evaluators.checks
        if not (checks and checks.hidden.labels and state.best):
            return Review(event)
        fresh = await checks.evaluate_hidden(state.answer or "")
        change = _change(state.best.number, event.verdict.passed, event.verdict, fresh)
        return Review(None, change) if change else Review(replace(event, verdict=fresh))


def _change(trial: int, had_passed: bool, stored: Verdict, fresh: Verdict) -> str:
    """Why a stored verdict no longer holds, or "". Only a flipped pass or check counts."""
    for old, new in zip(stored.checks, fresh.checks, strict=False):
        if old.passed != new.passed:
            return (
                f"trial {trial} now {'passes' if new.passed else 'fails'} the check "
                f"`{new.check.splitlines()[0][:80]}`, so its data or a library has changed."
            )
    if fresh.passed != had_passed:
        return (
            f"trial {trial} now {'passes' if fresh.passed else 'fails'}, judged by {fresh.source}."
        )
    return ""
