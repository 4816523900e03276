"""ReAct (Yao et al., 2023): act, observe, act again. With tools, documents or a world."""

import json
from dataclasses import dataclass, replace

from reflexnb.actors import react_prompts
from reflexnb.actors.code import ReadCode, code_trajectory
from reflexnb.actors.extraction import REFUSED
from reflexnb.actors.moves import FINISH, read_call, read_command
from reflexnb.core import events as e
from reflexnb.core.errors import did_you_mean
from reflexnb.core.log import Log
from reflexnb.core.prompts import Ask, clip, without_thinking
from reflexnb.core.protocols import Assignment
from reflexnb.core.records import Reply, Step, ToolCall, Trajectory
from reflexnb.core.tools import LONGEST_OBSERVATION, NO_ACTION, Observation, Toolbox

_REPEATS_ALLOWED = 3  # As in the paper, a fourth identical step in a row ends the trial.


@dataclass(frozen=True, kw_only=True)
class ReactActor:
    """Keeps its steps in the run's log, so that an interrupted trial resumes where it stopped."""

    ask: Ask
    toolbox: Toolbox
    log: Log
    max_steps: int
    native: bool
    in_world: bool
    read_code: ReadCode | None = None

    async def act(self, assignment: Assignment) -> Trajectory:
        episode = self.log.state.episode
        if not await self._restore():
            return self._ended("The world did not behave as before when this trial was restored.")
        while True:
            if episode.turns and (ending := await self._carry_out(*episode.turns[-1])):
                return ending
            if ending := self._end_if_over():
                return ending
            await self.ask(
                react_prompts.prompt(assignment, episode, self.toolbox, self.native, self.in_world)
            )

    async def _carry_out(self, reply: Reply, done: list[Step]) -> Trajectory | None:
        """Make the reply's remaining tool calls. Returns the trajectory if the trial has ended."""
        if reply.stop == "refusal":
            return self._ended(REFUSED)
        thought, calls = self._thought_and_calls(reply)
        for call in calls[len(done) :]:
            if call and call.name == FINISH and not self.in_world:
                return self._finished(reply, call)
            if ending := self._end_if_over():
                return ending
            action = self._action_text(call)
            seen = await self._observe(call, action)
            step = Step(
                thought="" if done else thought,
                action=action,
                observation=clip(seen.text, LONGEST_OBSERVATION) or "(nothing)",
                reward=seen.reward,
                done=seen.done,
            )
            self.log.emit(e.Observed(step=step, output=seen.output))
        return None

    def _thought_and_calls(self, reply: Reply) -> tuple[str, list[ToolCall | None]]:
        text = without_thinking(reply.text).strip()
        if reply.calls:
            return text, list(reply.calls)
        if self.in_world:
            thought, command = ("", "") if self.native else read_command(text)
            [name] = self.toolbox.tools
            return thought, [ToolCall(name=name, arguments=command) if command else None]
        thought, call = read_call(text, self.toolbox.tools)
        is_code = (
            self.read_code and "```" in text and not (call and call.name in self.toolbox.tools)
        )
        if is_code or (self.native and text and reply.stop == "end" and not call):
            return "", [ToolCall(name=FINISH, arguments=text)]
        return thought, [call]

    def _action_text(self, call: ToolCall | None) -> str:
        if not call:
            return NO_ACTION
        if self.in_world:
            return _only_value(call) if call.id else call.arguments
        return str(call)

    async def _observe(self, call: ToolCall | None, action: str) -> Observation:
        if not call:
            return Observation(
                react_prompts.format_reminder(self.toolbox, self.native, self.in_world)
            )
        if not (tool := self.toolbox.tools.get(call.name)):
            names = ", ".join(self.toolbox.tools)
            hint = did_you_mean(call.name, self.toolbox.tools)
            return Observation(f"There is no tool called {call.name}.{hint} There are: {names}.")
        if self.log.state.episode.begun and not tool.repeatable:
            self.log.note(f"{clip(action, 80)} was cut off and may have run. It was not repeated.")
            return Observation(
                "The run was interrupted during this call. It may or may not have taken effect."
            )
        self.log.emit(e.ActionBegun(action=action))
        return await tool.call(action if self.in_world else call.arguments)

    async def _restore(self) -> bool:
        """Reset the world or documents, and repeat the actions that this trial has taken so far.

        Returns False if a world now responds differently.
        """
        episode = self.log.state.episode
        if self.toolbox.reset and (opening := await self.toolbox.reset()) and not episode.opening:
            self.log.emit(e.WorldOpened(opening=clip(opening, 2 * LONGEST_OBSERVATION)))
        if self.in_world and (episode.steps or episode.begun):
            self.log.note(
                f"Trial {len(self.log.state.trials)} was cut off. Its world was reset, and its "
                "actions were taken again."
            )
        for reply, steps in episode.turns:
            for call, step in zip(self._thought_and_calls(reply)[1], steps, strict=False):
                if call and (tool := self.toolbox.tools.get(call.name)) and tool.repeatable:
                    seen = await tool.call(step.action if self.in_world else call.arguments)
                    text = self.log.secrets.scrub(clip(seen.text, LONGEST_OBSERVATION))
                    if self.in_world and (text or "(nothing)") != step.observation:
                        return False
        return True

    def _end_if_over(self) -> Trajectory | None:
        """The trajectory, if the world is done, or the actor is stuck or out of steps."""
        steps = self.log.state.episode.steps
        recent = [(step.action, step.observation) for step in steps[-_REPEATS_ALLOWED - 1 :]]
        if steps and steps[-1].done:
            return self._ended()
        if len(recent) > _REPEATS_ALLOWED and len(set(recent)) == 1:
            return self._ended(
                f"Stuck: `{clip(recent[0][0], 80)}` got the same reply {len(recent)} times running."
            )
        if len(steps) >= self.max_steps:
            return self._ended(f"It used all {self.max_steps} steps without finishing.")
        return None

    def _finished(self, reply: Reply, call: ToolCall) -> Trajectory:
        answer = _only_value(call)
        if self.read_code:
            written = code_trajectory(replace(reply, text=answer), self.read_code)
            return replace(self._ended(written.fault), answer=written.answer, reply=reply.text)
        fault = "" if answer else "The answer was empty."
        return replace(self._ended(fault), answer=answer, reply=reply.text)

    def _ended(self, fault: str = "") -> Trajectory:
        episode = self.log.state.episode
        output = clip("\n".join(filter(None, episode.output)), LONGEST_OBSERVATION)
        return Trajectory(answer="", fault=fault, opening=episode.opening, output=output)


def _only_value(call: ToolCall) -> str:
    """The text of a call with one argument, whether it came as JSON, in quotes or bare."""
    try:
        given = json.loads(call.arguments)
    except (ValueError, RecursionError):
        return call.arguments.strip()
    if isinstance(given, dict) and (call.id or set(given) == {"answer"}):
        return str(next(iter(given.values()), ""))
    return given if isinstance(given, str) else call.arguments.strip()
