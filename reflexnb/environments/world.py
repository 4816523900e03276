"""Turns an environment into the actor's tools. Its `step` may return 3, 4 or 5 values."""

import inspect
import math
from collections.abc import Callable
from typing import Any

from reflexnb.core.errors import BrokenCheck, blaming
from reflexnb.core.records import ToolSpec
from reflexnb.core.tools import Observation, OnCaller, Tool, Toolbox
from reflexnb.sandbox.output import called

_TAKE_ANY_TEXT = (
    "An environment should take any text as an action, and answer a bad one with an observation."
)
_ACT = ToolSpec(
    name="act",
    description="Take one action in the world and see what happens.",
    parameters={
        "type": "object",
        "properties": {"command": {"type": "string"}},
        "required": ["command"],
    },
)


def world_toolbox(world: Any, on_caller: OnCaller) -> Toolbox:
    name = type(world).__name__

    async def use(method: str, call: Callable[[], object]) -> tuple[Any, str]:
        with blaming(f"{name}.{method}", BrokenCheck, _TAKE_ANY_TEXT):
            return await called(call, on_caller)

    async def reset() -> str:
        seed = inspect.signature(world.reset).parameters.get("seed")
        # Unseeded, Gymnasium starts a different episode each time. Trials must share one.
        same = {"seed": 0} if seed and seed.default is None else {}
        opening, _ = await use("reset", lambda: world.reset(**same))
        return str(opening[0] if isinstance(opening, tuple) else opening or "")

    async def step(action: str) -> Observation:
        result, output = await use("step", lambda: world.step(action))
        match result:
            case (seen, reward, done) | (seen, reward, done, _) if _is_number(reward):
                return Observation(str(seen), float(reward), bool(done), output)
            case (seen, reward, ended, cut_short, _) if _is_number(reward):
                earned = 0.0 if cut_short and not ended else float(reward)  # A timeout is no win.
                return Observation(str(seen), earned, bool(ended or cut_short), output)
        raise BrokenCheck(
            f"{name}.step must return (observation, reward, done), not {result!r:.80}."
        )

    act = Tool(spec=_ACT, usage="command", call=step, repeatable=True)
    return Toolbox(
        tools={_ACT.name: act}, reset=reset, example=tuple(getattr(world, "example", ()))
    )


def _is_number(value: Any) -> bool:
    return hasattr(value, "__float__") and math.isfinite(value)
