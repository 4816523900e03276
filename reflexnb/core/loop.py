"""Reflexion (Shinn et al., 2023): try, be judged, reflect, and try again with the reflection."""

from reflexnb.core.protocols import Failure, Submission
from reflexnb.core.records import Task
from reflexnb.core.steps import Steps


async def reflexion(task: Task, run: Steps) -> None:
    while trial := await run.next_trial():  # A person may edit memory here.
        trajectory = await run.act(run.assignment(task, trial.memory))
        verdict = await run.evaluate(Submission(task=task, trajectory=trajectory))
        if verdict.passed or run.is_over():
            return

        failure = Failure(task=task, trajectory=trajectory, verdict=verdict, memory=trial.memory)
        await run.reflect(failure)  # The lesson goes into memory.
