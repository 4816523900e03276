"""Takes a stored trial's actions again, to see what today's world makes of them."""

from dataclasses import dataclass, replace

from reflexnb.core.prompts import clip
from reflexnb.core.records import Trajectory
from reflexnb.core.secrets import Secrets
from reflexnb.core.tools import LONGEST_OBSERVATION, NO_ACTION, Toolbox


@dataclass(frozen=True)
class WorldReplay:
    world: Toolbox
    secrets: Secrets

    async def act_again(self, stored: Trajectory) -> Trajectory | None:
        """The trajectory with today's observations and rewards. None if the opening differs."""
        assert self.world.reset
        opening = clip(await self.world.reset(), 2 * LONGEST_OBSERVATION)
        if self.secrets.scrub(opening) != self.secrets.scrub(stored.opening):
            return None
        [act], steps = self.world.tools.values(), []
        for step in stored.steps:
            if step.action != NO_ACTION:
                seen = await act.call(step.action)
                observation = clip(seen.text, LONGEST_OBSERVATION) or "(nothing)"
                step = replace(step, observation=observation, reward=seen.reward, done=seen.done)
            steps.append(step)
            if step.done:
                return replace(stored, steps=tuple(steps), fault="")
        return replace(stored, steps=tuple(steps))
