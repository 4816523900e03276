"""Judges a prompt by running it over examples, as GEPA does (Agrawal et al., 2025).

Training examples give the feedback. Held-out examples give the score, and no reviser sees them.
Test examples are used only at the end, and choose nothing.
"""

from dataclasses import dataclass
from functools import cached_property

from reflexnb.core import events as e
from reflexnb.core.examples import Example, shuffled
from reflexnb.core.prompts import clip
from reflexnb.core.protocols import Submission
from reflexnb.core.records import BY_EXAMPLES, CheckResult, Trial, Verdict
from reflexnb.evaluators.example_grades import Graded, mean, tally
from reflexnb.evaluators.example_runner import ExampleRunner

MINIBATCH = 6
MOST_RUN_WHOLE = 16
"""With no more training examples than this, every prompt is run on all of them."""

_LEAST_TO_TEST, _USUAL_TO_TEST = 10, 20
_TOO_WORDY = (
    "The right answer is in {} of these replies, with other words around it. The prompt must ask "
    "for the answer alone, with nothing before it and no explanation after it."
)
_ONLY_UNSEEN_FAIL = (
    "It gets every example that you may see, and fails on others. Make it more general."
)


@dataclass(frozen=True)
class PromptJudge:
    runner: ExampleRunner

    async def evaluate(self, submission: Submission) -> Verdict:
        prompt, runner = submission.trajectory.answer, self.runner
        training, held_out = runner.examples.training, runner.examples.held_out
        *earlier, trial = runner.log.state.trials
        for other in earlier:
            if other.verdict and _prompt_of(other) == prompt:
                return other.verdict  # Running the same prompt again would only measure luck.
        is_untested = len(self._batches) > 1 and not runner.answered(prompt, held_out)
        parent = earlier[trial.parent - 1] if trial.parent and is_untested else None
        if parent and (rejection := await self._rejection(prompt, parent, trial.number)):
            return rejection

        # If this prompt is the next one to be revised, that trial needs this same batch.
        await runner.run(prompt, [*self._batches_from(trial.number + 1)[0], *held_out])
        batch = await self.batch_to_learn_from(prompt, trial.number + 1)
        unseen = await runner.run(prompt, held_out)
        closeness = await self._training_score(prompt, mean(unseen))
        seen = await runner.run(prompt, runner.answered(prompt, training))
        passed = all(each.is_right for each in (*seen, *unseen))
        return Verdict(
            passed=passed,
            score=mean(unseen),
            scores=tuple(each.score for each in unseen),
            closeness=closeness,
            feedback="" if passed else feedback_on(batch),
            source=BY_EXAMPLES,
            checks=(_summary("the held-out examples", unseen), *map(_check, seen)),
        )

    async def batch_to_learn_from(self, prompt: str, trial: int) -> list[Graded]:
        """The prompt's results on a trial's minibatch, or on the next one that has a failure."""
        for batch in self._batches_from(trial):
            results = await self.runner.run(prompt, batch)
            if not all(each.is_right for each in results):
                break
        return results

    async def give_final_score(self) -> None:
        """Score the best prompt and the original on examples that had no part in the choice."""
        log = self.runner.log
        if not (best := log.state.best) or not (examples := self._test_examples()):
            return
        results = await self.runner.run(_prompt_of(best), examples)
        checks = [_summary("the best prompt, on examples that chose nothing", results)]
        if best.number > 1:
            original = await self.runner.run(_prompt_of(log.state.trials[0]), examples)
            checks.append(_summary("your own prompt, on the same examples", original))
        verdict = Verdict(
            passed=checks[0].passed, score=mean(results), source=BY_EXAMPLES, checks=tuple(checks)
        )
        if verdict != log.state.hidden:
            log.emit(e.HiddenJudged(verdict=verdict))

    @cached_property
    def _batches(self) -> list[list[Example]]:
        training = self.runner.examples.training
        if len(training) <= MOST_RUN_WHOLE:
            return [list(training)]
        examples = shuffled(training)
        twice = examples * 2  # The last batch is filled from the first.
        return [twice[start : start + MINIBATCH] for start in range(0, len(examples), MINIBATCH)]

    def _batches_from(self, trial: int) -> list[list[Example]]:
        first = (trial - 2) % len(self._batches)  # Trial 2 is the first revision.
        return self._batches[first:] + self._batches[:first]

    async def _rejection(self, prompt: str, parent: Trial, trial: int) -> Verdict | None:
        """A failing verdict, unless the revision beats its parent on the batch it learnt from."""
        before = await self.batch_to_learn_from(_prompt_of(parent), trial)
        after = await self.runner.run(prompt, [each.example for each in before])
        if mean(after) > mean(before) or mean(after) == 1:
            return None
        detail = (
            f"{tally(after)}, and trial {parent.number} had {tally(before)}. "
            "So it was not run on the held-out examples, and counts as 0"
        )
        comparison = CheckResult(check="better on the minibatch", passed=False, detail=detail)
        return Verdict(
            passed=False,
            feedback=feedback_on(after),
            source=BY_EXAMPLES,
            checks=(comparison, *map(_check, after)),
        )

    async def _training_score(self, prompt: str, held_out_score: float) -> float:
        """This breaks a tie. Two prompts that tie are compared on the same training examples."""
        runner, training = self.runner, self.runner.examples.training
        best = runner.log.state.best
        if not (best and best.verdict and best.verdict.score == held_out_score):
            return mean(await runner.run(prompt, runner.answered(prompt, training)))
        shared = runner.answered(_prompt_of(best), training)
        theirs = mean(await runner.run(_prompt_of(best), shared))
        gain = mean(await runner.run(prompt, shared)) - theirs
        return min(max(best.verdict.closeness + gain, 0), 1)

    def _test_examples(self) -> list[Example]:
        """Those that the person gave, or else training examples that the search never reached."""
        examples = self.runner.examples
        if examples.test:
            return list(examples.test)
        unused = self.runner.unused(shuffled(examples.training))
        wanted = max(len(examples.held_out), _USUAL_TO_TEST)
        return unused[-wanted:] if len(unused) >= _LEAST_TO_TEST else []


def feedback_on(results: list[Graded]) -> str:
    failures = sorted((x for x in results if not x.is_right), key=lambda x: x.score)[:MINIBATCH]
    lines = [f"For {clip(x.example.input, 300)!r} it {x.detail.rstrip('.')}." for x in failures]
    if wordy := sum(each.is_wordy for each in failures):
        lines.append(_TOO_WORDY.format(wordy))
    return "\n".join(lines) or _ONLY_UNSEEN_FAIL


def _prompt_of(trial: Trial) -> str:
    return trial.trajectory.answer if trial.trajectory else ""


def _summary(name: str, results: list[Graded]) -> CheckResult:
    return CheckResult(check=name, passed=mean(results) == 1, detail=tally(results))


def _check(result: Graded) -> CheckResult:
    detail = "" if result.is_right else result.detail
    return CheckResult(check=clip(result.example.input, 300), passed=result.is_right, detail=detail)
