"""A goal in a text world, chosen with `--env`. The world's reward is the verdict."""

from typing import Any, Self

from reflexnb.core.errors import OptionError, TaskError, did_you_mean
from reflexnb.core.prompts import transcript
from reflexnb.core.protocols import Actor, Evaluator
from reflexnb.core.records import Task
from reflexnb.core.secrets import Secrets
from reflexnb.environments.builtin import WORLDS, builtin_world
from reflexnb.environments.world import world_toolbox
from reflexnb.evaluators import reward
from reflexnb.kinds.parts.actors import MAX_STEPS, own_actor, react_actor
from reflexnb.kinds.parts.evaluators import Evaluators, text_evaluators
from reflexnb.kinds.parts.kind import Kind
from reflexnb.kinds.parts.session import Session
from reflexnb.kinds.parts.world_replay import WorldReplay
from reflexnb.reading.question import read_prose
from reflexnb.reading.request import TaskRequest
from reflexnb.reading.task import seems_to_have_checks


class World(Kind):
    has_own_evaluator = True

    @classmethod
    def recognise(cls, request: TaskRequest, secrets: Secrets) -> Self | None:
        if request.options.env is None:
            return None
        if seems_to_have_checks(request):
            raise TaskError(
                "A world is judged by its reward, so checks would never run. Remove them."
            )
        goal = secrets.scrub(request.text).strip() or "Reach the goal."
        return cls(read_prose(Task(text=goal, kind="world"), request.variables, secrets))

    def actor(self, session: Session) -> Actor:
        options = session.options
        if options.start_from is not None:
            raise OptionError(
                "--start-from gives code or text, and a world takes actions. Remove it."
            )
        if own := own_actor(session):
            return own
        if options.has_tools or session.documents:
            raise OptionError("--env cannot be combined with --tools, --mcp or --docs. Choose one.")
        world = _open_world(session)
        toolbox = world_toolbox(world, session.on_caller)
        session.worlds.append(WorldReplay(toolbox, session.log.secrets))
        return react_actor(session, toolbox, getattr(world, "max_steps", MAX_STEPS), in_world=True)

    def evaluators(self, session: Session) -> Evaluators:
        model_replaces_reward = session.options.evaluator == "model"
        own: dict[str, Evaluator] = (
            {} if model_replaces_reward else {reward.SOURCE: reward.Reward()}
        )
        return text_evaluators(session, own, shown=transcript)


def _open_world(session: Session) -> Any:
    """The person's own object, or a built-in world that is closed when the run ends."""
    spec = session.options.env
    if not isinstance(spec, str):
        return spec
    if (world := builtin_world(spec)) is None:
        raise OptionError(
            f"--env: `{spec}` is no world.{did_you_mean(spec, WORLDS)} Give {', '.join(WORLDS)}, "
            "or a variable that holds an object with reset() and step(action)."
        )
    session.closing.callback(getattr(world, "close", lambda: None))
    return world
