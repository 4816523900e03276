"""The loop's steps. Each is recorded as it ends, and none that has ended is done again."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

from reflexnb.core import events as e
from reflexnb.core import stuck
from reflexnb.core.memory import excess, new_id, texts, write
from reflexnb.core.protocols import Actor, Assignment, Evaluator, Failure, Reflector, Submission
from reflexnb.core.records import Reflection, Remedy, Task, Trajectory, Trial, Verdict
from reflexnb.core.state import RunState
from reflexnb.core.steering import Steering
from reflexnb.core.written import is_test_id


@dataclass(kw_only=True)
class Steps:
    """The three roles as the loop calls them, so a run that was cut off picks up where it was."""

    actor: Actor
    evaluator: Evaluator
    reflector: Reflector
    steering: Steering
    trials: int
    means: stuck.Means = field(default_factory=stuck.Means)
    reconsider: Callable[[], Awaitable[bool]] | None = None
    """Brings earlier verdicts up to date with the written tests; False if one needs mending."""
    just_paused: bool = False
    """The person has already had their pause before the next trial."""
    _begun: bool = False
    _failure: Failure | None = None

    @property
    def state(self) -> RunState:
        return self.steering.log.state

    async def next_trial(self) -> Trial | None:
        """Let the person edit, then fix what the actor will read. None if the edits solved it."""
        steering, trials = self.steering, self.state.trials
        picking_up, self._begun = bool(trials) and not self._begun, True
        if picking_up:
            return trials[-1]
        await self._hand_over()
        if self.state.passed:
            return None
        chosen, steering.chosen_parent = steering.chosen_parent, None
        parent = (self.state.next_parent if chosen is None else chosen) or None
        started = e.TrialStarted(
            number=len(trials) + 1,
            parent=parent,
            memory=tuple(steering.memory),
            remedy=self._remedy(parent),
        )
        steering.log.emit(started)
        return trials[-1]

    def assignment(self, task: Task, memory: tuple[Reflection, ...]) -> Assignment:
        """What the strategy lets the actor see besides memory, which it always gets."""
        strategy, (*earlier, trial) = self.state.strategy, self.state.trials
        withheld = trial.remedy and trial.remedy.without_attempt
        shows = strategy.shows_attempt_at(task) and not withheld
        return Assignment(
            task=task,
            memory=memory,
            previous=earlier[trial.parent - 1] if trial.parent and shows else None,
            conversation=tuple(earlier) if strategy.converses else (),
            remedy=trial.remedy,
        )

    def is_over(self) -> bool:
        out_of_trials = len(self.state.trials) >= self.trials and not self.steering.will_pause
        return out_of_trials or self.state.passed

    async def act(self, assignment: Assignment) -> Trajectory:
        while not (trajectory := self.state.trials[-1].trajectory):
            self.steering.log.emit(e.Acted(trajectory=await self.actor.act(assignment)))
        return trajectory

    async def evaluate(self, submission: Submission) -> Verdict:
        if not self.state.trials[-1].verdict:
            self.just_paused = False
            await self.steering.step_to("evaluator")
            self.steering.log.emit(e.Judged(verdict=await self.evaluator.evaluate(submission)))
        if self.reconsider:
            await self.reconsider()
        if self.state.awaits_reflection:
            self._advise_if_stuck()
            self.just_paused = False
            await self.steering.step_to("reflector")
        verdict = self.state.trials[-1].verdict
        assert verdict
        return verdict

    async def reflect(self, failure: Failure) -> None:
        self._failure = failure
        if self.state.awaits_reflection:
            await self._reflect(failure)

    async def _reflect(self, failure: Failure) -> None:
        trial, memory, strategy = self.state.trials[-1], self.steering.memory, self.state.strategy
        text = await self.reflector.reflect(failure)
        reflection = Reflection(id=new_id(), text=text, author="model", trial=trial.number)
        for id_, draft in self.state.drafts.items():
            if draft.strip() and not is_test_id(id_):
                write(memory, id_, draft)  # Pins it before the window slides.
        if text and trial.reflection and trial.reflection in memory:
            memory.remove(trial.reflection)  # Asked again. One that was edited or pinned stays.
        if text and strategy.remembers and (strategy.as_published or text not in texts(memory)):
            memory.append(reflection)
        self.steering.log.emit(e.Reflected(reflection=reflection, memory=tuple(memory)))
        self._advise_if_stuck()

    def _remedy(self, parent: int | None) -> Remedy | None:
        state = self.state
        sibling = next((trial for trial in state.trials if trial.parent == parent), None)
        if state.strategy.searches and sibling and self.means.temperature:
            symptom = f"Trial {sibling.number} grew from the same place"
            return Remedy(symptom=symptom, temperature=self.means.temperature)
        if not state.strategy.gets_unstuck or not state.trials:
            return None
        return stuck.remedy(state.trials, state.plan.task, self.steering.memory, self.means)

    def _advise_if_stuck(self) -> None:
        """Unless a stronger model has yet to have its turn."""
        trials = self.state.trials
        escalated = trials[-1].remedy and trials[-1].remedy.model
        no_model_left = escalated or not self.means.stronger_model
        is_news = not any(stuck.ADVICE in note for note in self.state.notes)
        if self.state.strategy.gets_unstuck and is_news and no_model_left and stuck.symptom(trials):
            self.steering.log.note(f"It got stuck in trial {len(trials)}. {stuck.ADVICE}")

    async def _hand_over(self) -> None:
        steering, trials = self.steering, self.state.trials
        paused, self.just_paused = self.just_paused, False
        if not paused and steering.will_pause and (trials or steering.held):
            paused = bool(await steering.pause())
        elif not paused and steering.between_trials and trials:
            with steering.log.clock_stopped():
                await steering.between_trials()
        steering.take_edits()
        while await self._has_more_to_see(paused):
            paused = bool(await steering.pause())

    async def _has_more_to_see(self, paused: bool) -> bool:
        """Another reflection, a test or memory to mend, or an edit begun since Resume."""
        reflected = await self._reflect_again()
        tests_are_sound = not self.reconsider or await self.reconsider()
        if too_much := paused and excess(self.steering.memory):
            self.steering.log.note(f"{too_much} The run waits until you shorten it.")
        return reflected or bool(too_much) or (paused and not tests_are_sound) or self.steering.held

    async def _reflect_again(self) -> bool:
        """If the person has asked. The reflector is shown the lesson that they turned down."""
        asked = self.steering.wants_another_reflection
        self.steering.wants_another_reflection = False
        if asked and self._failure and (refused := self.state.trials[-1].reflection):
            await self._reflect(replace(self._failure, memory=(*self._failure.memory, refused)))
        return asked
