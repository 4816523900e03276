"""Lets an actor look at its inputs before it answers, and the words that tell it how."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from reflexnb.actors.extraction import is_look, look_in
from reflexnb.core import events as e
from reflexnb.core.log import Log
from reflexnb.core.prompts import Ask, Prompt, clip
from reflexnb.core.records import Message, Reply, Step
from reflexnb.core.tools import LONGEST_OBSERVATION

HOW_TO_LOOK = (
    " If you must see more of the data first, reply with one code block whose first line is "
    "`# look`, and you will be shown its output. Nothing that a look does is kept."
)
_NO_MORE = "\n\nYou have no looks left. Now give the solution, without `# look`."


@dataclass(frozen=True, kw_only=True)
class Looking:
    """Asks the model, and runs each look that it replies with, until it gives something else.

    The looks are read back from the log, so a trial that was interrupted goes on where it was.
    """

    ask: Ask
    run_look: Callable[[str], Awaitable[str]]
    log: Log
    most_looks: int

    async def __call__(self, prompt: Prompt) -> Reply:
        """The reply is itself a look only if the model has no looks left."""
        prompt = replace(prompt, system=prompt.system + HOW_TO_LOOK)
        while True:
            looks = [step for step in self.log.state.episode.steps if is_look(step.action)]
            reply = await self.ask(replace(prompt, turns=(*prompt.turns, *self._turns(looks))))
            if not (code := look_in(reply)) or self._are_used_up(looks):
                return reply
            seen = clip(self.log.secrets.mask(await self.run_look(code)), LONGEST_OBSERVATION)
            self.log.emit(e.Observed(step=Step(action=code, observation=seen or "(no output)")))

    def _are_used_up(self, looks: list[Step]) -> bool:
        """A model that repeats a look would go on repeating it, so it gets no more."""
        return len(looks) >= self.most_looks or len(set(looks)) < len(looks)

    def _turns(self, looks: list[Step]) -> list[Message]:
        """Each look and its output, to follow the request in the conversation."""
        turns = []
        for number, step in enumerate(looks, 1):
            output = f"Output:\n{step.observation}" + _NO_MORE * self._are_used_up(looks[:number])
            turns.append(Message(role="assistant", content=f"```python\n{step.action}\n```"))
            turns.append(Message(role="user", content=output))
        return turns
