"""Runs one request: replays what is stored, runs the loop, and records how it ended."""

import asyncio
import os
import warnings
from collections.abc import Callable
from dataclasses import replace

from reflexnb.core import events as e
from reflexnb.core.errors import OptionError, ReflexionError, StorageError, Unsolved
from reflexnb.core.log import Log
from reflexnb.core.loop import Loop, Roles
from reflexnb.core.memory import Memory, new_id
from reflexnb.core.own_prompts import own_prompts
from reflexnb.core.protocols import Model, model_name, object_name
from reflexnb.core.records import Plan, Reflection
from reflexnb.core.secrets import Secrets
from reflexnb.core.steering import Halt, Steering
from reflexnb.core.strategies import STRATEGIES
from reflexnb.core.tools import OnCaller
from reflexnb.evaluators.human import NOBODY_THERE
from reflexnb.evaluators.panel import Panel
from reflexnb.journal import branches
from reflexnb.journal.draft_file import DraftFile, KeptDrafts
from reflexnb.journal.library import Library
from reflexnb.journal.recall import keep_lessons, recalled
from reflexnb.journal.recorder import Recorder
from reflexnb.journal.store import now
from reflexnb.kinds.parts.evaluators import describe_sandbox
from reflexnb.kinds.parts.kind import Delivery
from reflexnb.kinds.parts.models import choose_models
from reflexnb.kinds.parts.session import Session
from reflexnb.kinds.registry import recognise
from reflexnb.models.dispatch import Dispatcher
from reflexnb.reading.request import TaskRequest
from reflexnb.reflectors.own import OwnReflector
from reflexnb.reflectors.verbal import VerbalReflector
from reflexnb.running import permission, undo
from reflexnb.running.batch import BatchContext
from reflexnb.running.callers_loop import with_callers_loop
from reflexnb.running.continuation import Continuation, catch_up, trials_allowed
from reflexnb.running.earlier_code import starting_from
from reflexnb.running.lookup import RunLookup
from reflexnb.running.loop_thread import LoopThread, Tick
from reflexnb.running.own_objects import OwnObjects
from reflexnb.running.trace_export import trace_if_asked
from reflexnb.views import summary


class Runner:
    """One run. The constructor reads the task, so bad input fails before any view is shown."""

    def __init__(
        self,
        request: TaskRequest,
        on_caller: OnCaller,
        *,
        replay: bool = False,
        continuation: Continuation | None = None,
        person_present: bool = False,
        warn: Callable[[str], None] | None = None,
        batch: BatchContext | None = None,
    ) -> None:
        self.request, self.options, self.continuation = request, request.options, continuation
        self.log = Log((batch and batch.secrets) or Secrets(os.environ, request.variables))
        self.log.secrets.learn_from(request.as_typed)
        own_objects = OwnObjects(self.options)
        own_objects.teach(self.log.secrets)
        self.memory = Memory() if self.options.memory is None else self.options.memory
        self.steering = Steering(
            self.log,
            self.memory,
            person_present=person_present,
            pause_every_trial=person_present and (self.options.pause or bool(continuation)),
        )
        self.kind = (batch and batch.kind) or recognise(request, self.log.secrets)
        if (replay or continuation) and not batch:
            self.kind = self.kind.on_rerun(continuation.stored if continuation else None)
        if self.kind.done_by:
            self.steering.pause_every_trial = False
        self.reading = self.kind.reading
        self.session = Session(
            options=self.options,
            reading=self.reading,
            variables=request.variables,
            models=choose_models(request),
            own_prompts=own_prompts(self.kind.prompts(self.options)),
            steering=self.steering,
            on_caller=with_callers_loop(on_caller) if own_objects.need_callers_loop else on_caller,
            on_callers_thread=on_caller,
            before_call=self._before_call,
            dispatcher=batch.dispatcher if batch else Dispatcher(),
            sandboxes=batch.sandboxes if batch else None,
        )
        self.evaluators = self.kind.evaluators(self.session)
        self._lookup = RunLookup(request, self.session, batch)
        self.plan = self._plan(trials_allowed(request, continuation, person_present))
        self._roles = self._build_roles()

        found = self._lookup.stored_run() if replay and not continuation else None
        self.source = self.kind.done_by or (continuation.stored if continuation else found)
        """The stored run that this one replays first, if any."""
        may_reuse = replay and self.kind.reuses_code and not (self.source or batch)
        if may_reuse and (earlier := self._lookup.earlier_solution(self.plan.task)):
            self._roles = starting_from(earlier, self._roles, self.evaluators, self.session)
        if self.options.evaluator == "human" and not person_present and not self.source:
            raise OptionError(NOBODY_THERE)
        self._warn = warn or self.log.note
        self._unsearched = self.session.documents.notes if self.session.documents else ()
        for note in self._unsearched if warn else ():  # No view is there to show a note.
            warnings.warn(note, stacklevel=1)
        self.recorder = Recorder(self.log, self.plan, self.source, self._warn, self._lookup.store)
        self.error: ReflexionError | None = None
        self._is_standalone = not batch
        self._recalled = self._recall(batch)
        self._replayed_trials = 0
        self._kept_drafts = KeptDrafts()
        # A named memory may have gained entries since the stored run, which a replay must not undo.
        has_newer_memory = self.source and branches.has_been_through(self.memory, self.source.state)
        self._newer_memory = (tuple(self.memory), self.memory.size) if has_newer_memory else None

    def deliver(self) -> Delivery:
        """Load what a solved run made, which can run the solution's code. Call it only once."""
        return self.kind.deliver(self.session, self.evaluators, self.log.state.answer or "")

    def run_on(self, thread: LoopThread, tick: Tick = None) -> None:
        """`run`, for a caller that is not async. An interrupt ends the run, and is then raised."""
        interrupted = Halt("interrupt", "It was interrupted.")
        try:
            thread.run(self.run(), lambda: self.steering.halt(interrupted), tick)
        finally:
            self.note_what_the_run_changed()

    def note_what_the_run_changed(self) -> None:
        self._lookup.note_what_the_run_changed()

    async def run(self) -> None:
        """Run to the end. A ReflexionError is not raised, but left in `self.error`."""
        trace_if_asked(self.log)
        self._begin()
        self._keep_drafts()
        ending = e.RunEnded(status="stopped", cause="interrupt", reason="It was interrupted.")
        try:
            ending = await self._work()
        except Halt as halt:
            ending = e.RunEnded(status="stopped", cause=halt.cause, reason=halt.reason)
        except ReflexionError as error:
            self.error = type(error)(self.log.secrets.mask(str(error)))
            ending = e.RunEnded(status="error", reason=str(self.error))
        except Exception as error:
            ending = e.RunEnded(status="error", reason=f"{type(error).__name__}: {error}")
            raise
        finally:
            self.session.closing.close()
            self.steering.end(ending)
            self._keep_lessons()
            self.recorder.close()
            if self._newer_memory and self.log.state.replayed:
                self.steering.editor.load(*self._newer_memory)
            await self.session.servers.aclose()

    def _plan(self, trials: int) -> Plan:
        options, models = self.options, self.session.models
        sandbox, cautions = (
            describe_sandbox(options) if self.evaluators.checks else self.evaluators.sandbox
        )
        model, reason = model_name(models.usual["actor"]), models.reason
        if options.has_agent:
            model = str(self.request.stored_options()["actor"])
            reflector = options.reflector and object_name(options.reflector)
            reason = f"your agent; {reflector or model_name(models.usual['reflector'])} reflects"
        if options.has_own_actor and self.reading.images:
            cautions += ("Your own actor is given the task's text, and not its images.",)
        return Plan(
            task=self.reading.task,
            model=model,
            model_reason=reason,
            trials=trials,
            judge=" and ".join(self.evaluators.by_name),
            strategy=options.strategy,
            breadth=options.breadth,
            sandbox=sandbox,
            hidden_checks=len(self.reading.hidden.labels),
            reopened=bool(self.continuation),
            notes=(*self.reading.notes, *cautions),
            judge_digest=self._lookup.judge_digest,
            goal=options.goal,
        )

    def _build_roles(self) -> Roles:
        session, written = self.session, self.evaluators.written
        own = self.options.reflector and OwnReflector(self.options.reflector, session.on_caller)
        actor = self.kind.actor(session)
        if permission.must_ask_to_run_code(session, self.plan):
            actor = permission.AskingFirst(actor, session, self.plan)
        return Roles(
            actor=actor,
            evaluator=Panel(tuple(self.evaluators.by_name.values())),
            reflector=own or VerbalReflector(session.ask("reflector"), self.steering),
            rejudge=written.reconsider if written else None,
        )

    def _begin(self) -> None:
        editor = self.steering.editor
        if self.source:
            start = self.source.events[0]
            assert isinstance(start, e.RunStarted)
            editor.load(start.memory, start.memory_size)
            if self.plan.sandbox not in ("", start.plan.sandbox):  # The checks run again, here.
                here = replace(start.plan, sandbox=self.plan.sandbox, notes=self.plan.notes)
                start = replace(start, plan=here)
            self.log.restore(start)
            self.steering.is_replaying = True
            self.log.emit(e.Replaying(live_model=self.plan.model))
            return
        published_size = STRATEGIES[self.options.strategy].memory_size(self.reading.task)
        editor.load(self._lookup.starting_memory(self.memory), published_size)
        self._apply_memory_options()
        self.log.emit(
            e.RunStarted(
                id=new_id(),
                key=self._lookup.key,
                created=now(),
                plan=self.plan,
                text=self.request.text,
                checks=self.request.checks,
                repair=self.request.repair,
                options=self.request.stored_options(),
                memory=tuple(self.memory),
                memory_size=self.memory.size,
            )
        )

    def _keep_drafts(self) -> None:
        if self._is_standalone:
            start = self.log.state.start
            fork_trial = start.fork_trial if self.continuation else None
            file = DraftFile(self._lookup.store.drafts_path(start.key, fork_trial), self.log)
            self._kept_drafts = file.kept
            self.log.listeners.insert(0, file)  # A view is told of a draft only once it is stored.

    def _recall(self, batch: BatchContext | None) -> list[Reflection]:
        stored_recall = self.source.state.start.options.get("recall") if self.source else None
        is_new = not self.source or (
            self.continuation
            and self.request.typed.get("recall")
            and stored_recall != self.options.recall
        )
        if not is_new or not self.options.recall:
            return []
        task, is_small = self.reading.task, self.session.models.remedies.is_small
        if batch and batch.library:
            return recalled(batch.library(), task, self.options.recall, "", is_small)
        return recalled(Library(), task, self.options.recall, self._lookup.key, is_small)

    def _keep_lessons(self) -> None:
        state = self.log.state
        if not self._is_standalone or state.replayed or not self.recorder.stored.path:
            return
        try:
            keep_lessons(Library(), state, summary.title(state), self._replayed_trials)
        except StorageError as error:
            self._warn(f"This run's reflections were not added to the library: {error}")

    def _apply_memory_options(self) -> None:
        self.steering.editor.load(self.memory, self.options.memory_size)
        self.steering.editor.add_hints(self._recalled, self.options.remember)

    async def _work(self) -> e.RunEnded:
        try:
            await self.steering.until_halted(self._trials())
        except Halt as halt:
            trials = self.log.state.trials
            used_up = len(trials) >= self.log.state.plan.trials and trials[-1].verdict
            if self.plan.goal and self.log.state.passed and halt.cause != "interrupt":
                if not (used_up or self.log.state.replayed):
                    self.log.note(f"{halt.reason} The best trial so far is the result.")
            elif halt.cause != "person" or not used_up:
                raise
        return await self._conclude()

    async def _trials(self) -> None:
        # These are not in the plan, because a replay takes that from its journal.
        for note in (*self._unsearched, *self._lookup.notes):
            self.log.note(note)
        if checks := self.evaluators.checks:
            self.log.emit(e.Waiting(message="Preparing the checks"))
            await checks.open()
        await self.kind.begin(self.session)
        just_paused = await self._replay()
        loop = Loop(
            task=self.reading.task,
            roles=self._roles,
            steering=self.steering,
            most_trials=self.plan.trials,
            remedies=self.session.models.remedies,
        )
        clock = asyncio.create_task(self._enforce_time_limit())
        try:
            if written := self.evaluators.written:
                await written.write()
            await loop.run(just_paused)
            if self._is_standalone:
                await self.kind.after_trials(self.session)
        finally:
            clock.cancel()

    async def _replay(self) -> bool:
        """Replay the stored run, if any. Returns True if the person ended that with an edit."""
        state, editor, kept = self.log.state, self.steering.editor, self._kept_drafts
        if not self.source:
            self.steering.restore_drafts(kept.drafts, kept.order)
            return False
        edited = await catch_up(
            self.source,
            self.continuation,
            self.session,
            self.evaluators,
            self.plan,
            self.recorder,
            kept,
        )
        self._replayed_trials = state.judged_trials
        if self.source.state.passed and not (state.passed or edited or self.continuation):
            self._grant_trials_again()
        if self.continuation and self.continuation.memory is not None:
            editor.load(self.continuation.memory)
        elif self._newer_memory and state.replayed and not state.is_done:
            editor.load(self._newer_memory[0])
        if self.continuation and not state.is_done:
            resumed_with = tuple(self.memory)
            self._apply_memory_options()
            if edited and tuple(self.memory) != resumed_with:
                self.steering.hold()  # The person has not yet seen what the options added.
            if self.steering.pause_every_trial and not state.trials and not edited:
                self.steering.hold()  # A fork from the very start pauses before trial 1.
        self.steering.restore_drafts(state.typed)
        if not self._is_standalone:  # In an experiment, this is text that the person has sent.
            editor.apply_drafts()
        editor.record()
        return edited

    def _grant_trials_again(self) -> None:
        """The stored solution now fails. Count it as trial 1, so that --trials is not used up."""
        if self._is_standalone and (spent := len(self.log.state.trials) - 1) > 0:
            self.plan = replace(self.plan, trials=self.plan.trials + spent)
            reason = f"The {summary.count(spent, 'earlier trial')} will not count toward --trials."
            self.log.emit(e.Continued(plan=self.plan, reason=reason))

    async def _before_call(self, model: Model) -> None:
        await permission.agree_to_run_code(self.session, self.plan)
        await permission.agree_to_download(self.session, model)

    async def _enforce_time_limit(self) -> None:
        budget = self.session.budget
        while (left := budget.seconds_left(self.log)) is not None:
            if not left and not self.log.state.replayed:
                self.steering.halt(budget.out_of_time())
                return
            await asyncio.sleep(max(left, 0.01))

    async def _conclude(self) -> e.RunEnded:
        state, checks = self.log.state, self.evaluators.checks
        best = state.best
        assert best
        assert best.trajectory
        if checks and checks.hidden.labels and not state.hidden:
            self.log.emit(e.Waiting(message="Running the hidden checks"))
            verdict = await checks.evaluate_hidden(best.trajectory.answer)
            self.log.emit(e.HiddenJudged(verdict=verdict))
        if not state.passed:
            return e.RunEnded(status="unsolved", reason=self.kind.why_unsolved(state))
        if state.hidden and not state.hidden.passed:
            failed = sum(not check.passed for check in state.hidden.checks)
            reason = f"Trial {best.number} passed, and then failed {failed} of the hidden checks."
            return e.RunEnded(status="unsolved", reason=reason)
        try:
            if self._is_standalone and (
                back := await self.kind.finish(self.session, best.trajectory.answer)
            ):
                undo.push(back)
        except Unsolved as obstacle:
            return e.RunEnded(status="unsolved", reason=str(obstacle))
        if checks and self.kind.binds and self._is_standalone:
            await checks.fetch_values(best.trajectory.answer)
        return e.RunEnded(status="solved")
