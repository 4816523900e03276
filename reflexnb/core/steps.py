"""The loop's steps. Each is recorded as it ends, and none that has ended is done again."""

from dataclasses import dataclass

from reflexnb.core import events as e
from reflexnb.core.memory import new_id, texts, write
from reflexnb.core.protocols import Actor, Assignment, Evaluator, Failure, Reflector, Submission
from reflexnb.core.records import Reflection, Trajectory, Trial, Verdict
from reflexnb.core.state import RunState
from reflexnb.core.steering import Steering


@dataclass(kw_only=True)
class Steps:
    """The three roles as the loop calls them, so a run that was cut off picks up where it was."""

    actor: Actor
    evaluator: Evaluator
    reflector: Reflector
    steering: Steering
    trials: int
    just_paused: bool = False
    """The person has already had their pause before the next trial."""
    _begun: bool = False

    @property
    def state(self) -> RunState:
        return self.steering.log.state

    async def next_trial(self) -> Trial:
        """Let the person edit memory if they want to, then fix what the actor will read."""
        steering, trials = self.steering, self.state.trials
        picking_up, self._begun = bool(trials) and not self._begun, True
        if picking_up:
            return trials[-1]
        if self.just_paused:
            self.just_paused = False
        elif steering.will_pause and (trials or steering.held):
            await steering.pause()
        elif steering.between_trials and trials:
            with steering.log.clock_stopped():
                await steering.between_trials()
        steering.take_edits()
        started = e.TrialStarted(
            number=len(trials) + 1, parent=len(trials) or None, memory=tuple(steering.memory)
        )
        steering.log.emit(started)
        return trials[-1]

    def parent(self, trial: Trial) -> Trial | None:
        return self.state.trials[trial.parent - 1] if trial.parent else None

    def out_of_trials(self) -> bool:
        return len(self.state.trials) >= self.trials and not self.steering.will_pause

    async def act(self, assignment: Assignment) -> Trajectory:
        while not (trajectory := self.state.trials[-1].trajectory):
            self.steering.log.emit(e.Acted(trajectory=await self.actor.act(assignment)))
        return trajectory

    async def evaluate(self, submission: Submission) -> Verdict:
        while not (verdict := self.state.trials[-1].verdict):
            self.steering.log.emit(e.Judged(verdict=await self.evaluator.evaluate(submission)))
        return verdict

    async def reflect(self, failure: Failure) -> None:
        trial, memory = self.state.trials[-1], self.steering.memory
        if trial.reflection:
            return
        text = await self.reflector.reflect(failure)
        reflection = Reflection(id=new_id(), text=text, author="model", trial=trial.number)
        for id_, draft in self.state.drafts.items():
            if draft.strip():
                write(memory, id_, draft)  # Pins it before the window slides.
        if text and text not in texts(memory):
            memory.append(reflection)
        self.steering.log.emit(e.Reflected(reflection=reflection, memory=tuple(memory)))
