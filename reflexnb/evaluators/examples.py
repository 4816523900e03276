"""Judges a prompt by running it over examples. The actor never sees the held-out ones."""

from dataclasses import dataclass
from functools import partial

from reflexnb.core import events as e
from reflexnb.core.errors import BrokenCheck, blaming
from reflexnb.core.examples import Example, Examples
from reflexnb.core.log import Log
from reflexnb.core.prompts import Ask, Part, Prompt, clip, without_thinking
from reflexnb.core.protocols import Submission
from reflexnb.core.records import BY_EXAMPLES, CheckResult, Verdict
from reflexnb.core.tools import OnCaller
from reflexnb.sandbox.output import called

INPUT = "{input}"

_MOST_FAILURES_SHOWN = 4
_ONLY_UNSEEN_FAIL = (
    "It gets every example that you may see, and fails on others. Make it more general."
)


@dataclass(frozen=True)
class PromptJudge:
    examples: Examples
    ask: Ask
    log: Log
    on_caller: OnCaller

    async def evaluate(self, submission: Submission) -> Verdict:
        """Only the held-out examples count for the score, so they decide which trial is best."""
        prompt = submission.trajectory.answer
        for trial in self.log.state.trials:
            if trial.verdict and trial.trajectory and trial.trajectory.answer == prompt:
                return trial.verdict  # Running the same prompt again would only measure luck.
        training, held_out = self.examples.training, self.examples.held_out
        everything = (*training, *held_out)
        for example in everything[len(self.log.state.episode.tried) :]:
            reply = await self.ask(_prompt(prompt, example))
            self.log.emit(e.ExampleTried(reply=without_thinking(reply.text).strip()))
        results = [
            CheckResult(
                check=clip(example.input, 300),
                passed=await self._is_right(reply, example),
                detail=f"replied {clip(reply, 200)!r}, and {example.expected[0]!r} is right",
            )
            for example, reply in zip(everything, self.log.state.episode.tried, strict=True)
        ]
        shown, right = results[: len(training)], sum(x.passed for x in results[len(training) :])
        failures = [f"For {x.check!r} it {x.detail}." for x in shown if not x.passed]
        passed = all(result.passed for result in results)
        feedback = "\n".join(failures[:_MOST_FAILURES_SHOWN]) or _ONLY_UNSEEN_FAIL
        unseen = CheckResult(
            check="the held-out examples",
            passed=right == len(held_out),
            detail=f"{right} of {len(held_out)} right",
        )
        return Verdict(
            passed=passed,
            score=right / len(held_out),
            feedback="" if passed else feedback,
            source=BY_EXAMPLES,
            checks=(
                unseen,
                *(CheckResult(check=x.check, passed=True) if x.passed else x for x in shown),
            ),
        )

    async def _is_right(self, reply: str, example: Example) -> bool:
        grade = self.examples.grade or _is_same
        for expected in example.expected:
            with blaming("`grade`", BrokenCheck, "To fail a reply, return False."):
                right, _ = await called(partial(grade, reply, expected), self.on_caller)
            if right not in (True, False):
                raise BrokenCheck(
                    f"`grade` returned {clip(repr(right), 80)}. Return True or False."
                )
            if right:
                return True
        return False


def _is_same(reply: str, expected: str) -> bool:
    """Stricter than `--expect`, because the prompt must also get the reply's form right."""
    bare = [text.strip(" \n\"'`*").rstrip(".").casefold() for text in (reply, expected)]
    return bare[0].split() == bare[1].split() if bare[1] else reply.strip() == expected.strip()


def _prompt(prompt: str, example: Example) -> Prompt:
    if INPUT in prompt:
        return Prompt(system="", stable=(Part("", prompt.replace(INPUT, example.input)),))
    return Prompt(system=prompt, stable=(Part("", example.input),))
