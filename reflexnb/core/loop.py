"""Reflexion (Shinn et al., 2023): try, be judged, reflect, and try again with the reflection."""

from reflexnb.core.protocols import Assignment, Failure, Submission
from reflexnb.core.records import Task
from reflexnb.core.steps import Steps


async def reflexion(task: Task, run: Steps) -> None:
    while True:
        trial = await run.next_trial()  # A person may edit memory here.
        memory, previous = trial.memory, run.parent(trial)

        trajectory = await run.act(Assignment(task=task, memory=memory, previous=previous))
        verdict = await run.evaluate(Submission(task=task, trajectory=trajectory))
        if verdict.passed or run.out_of_trials():
            return

        await run.reflect(Failure(task=task, trajectory=trajectory, verdict=verdict, memory=memory))
