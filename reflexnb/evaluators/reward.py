"""Judges an episode by the world's final reward."""

from reflexnb.core.protocols import Submission
from reflexnb.core.records import BY_REWARD, Verdict

SOURCE = BY_REWARD


class Reward:
    async def evaluate(self, submission: Submission) -> Verdict:
        steps = submission.trajectory.steps
        reward = steps[-1].reward if steps and steps[-1].done else 0.0
        feedback = "" if reward >= 1 else f"It ended with a reward of {reward:g}, and 1 is a win."
        score = min(1.0, max(0.0, reward))
        return Verdict(passed=reward >= 1, score=score, feedback=feedback, source=SOURCE)
