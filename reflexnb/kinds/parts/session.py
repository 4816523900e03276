"""What the roles of one run are built from: its request, models, log and open resources."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from reflexnb.core.log import Log
from reflexnb.core.own_prompts import OwnPrompt
from reflexnb.core.prompts import Ask
from reflexnb.core.protocols import Model
from reflexnb.core.records import Role
from reflexnb.core.steering import Steering
from reflexnb.core.tools import OnCaller
from reflexnb.environments.document_sources import Documents, load_documents
from reflexnb.environments.wikipedia import Wiki, named_wiki
from reflexnb.evaluators.checks import CheckEvaluator
from reflexnb.evaluators.command import CommandEvaluator
from reflexnb.evaluators.examples import PromptJudge
from reflexnb.kinds.parts.models import RoleModels
from reflexnb.kinds.parts.world_replay import WorldReplay
from reflexnb.models.budget import Budget
from reflexnb.models.dispatch import Dispatcher
from reflexnb.models.hosted import given
from reflexnb.models.metering import Meter
from reflexnb.models.vision import TaskImages
from reflexnb.reading.options import Options
from reflexnb.reading.task import Reading
from reflexnb.sandbox.pool import SharedSandboxes


@dataclass(frozen=True, kw_only=True)
class Session:
    options: Options
    reading: Reading
    variables: Mapping[str, Any]
    """All of the person's variables. Only those that `reading` names are shown to a model."""
    models: RoleModels
    own_prompts: Mapping[Role, OwnPrompt]
    steering: Steering
    on_caller: OnCaller
    """For the person's functions. Their coroutines may be sent to the caller's event loop."""
    on_callers_thread: OnCaller
    """For our own functions, whose coroutines stay on the run's event loop."""
    before_call: Callable[[Model], Awaitable[None]]
    dispatcher: Dispatcher
    sandboxes: SharedSandboxes | None
    """The sandboxes that an experiment's runs share. A lone run starts its own."""
    closing: ExitStack = field(default_factory=ExitStack)
    """Register anything here that must be closed when the run ends."""
    servers: AsyncExitStack = field(default_factory=AsyncExitStack)
    """The same for MCP servers. They may take seconds to end, so the run's end is shown first."""
    worlds: list[WorldReplay] = field(default_factory=list)
    """Register the actor's world here, so that a replay takes its stored actions again."""
    commands: list[CommandEvaluator] = field(default_factory=list)
    """The --test command, if there is one. The actor is shown the output of its first run."""
    checkers: list[CheckEvaluator] = field(default_factory=list)
    """What runs this run's code, once `new_checker` has made it. The actor's looks use it too."""
    prompt_judges: list[PromptJudge] = field(default_factory=list)
    """What runs a prompt on its examples, if the run improves a prompt. The actor uses it too."""

    @property
    def log(self) -> Log:
        return self.steering.log

    @cached_property
    def budget(self) -> Budget:
        options = self.options
        return Budget(
            max_cost=options.max_cost, max_calls=options.max_calls, max_time=options.max_time
        )

    @cached_property
    def documents(self) -> Documents | Wiki | None:
        source = self.options.docs
        return None if source is None else named_wiki(source) or load_documents(source)

    def ask(self, role: Role) -> Ask:
        """A function that sends a prompt to the role's model, after --prompts has reworded it."""
        ask = self.ask_unchanged(role)
        return self.own_prompts[role].around(ask) if role in self.own_prompts else ask

    def ask_unchanged(self, role: Role) -> Ask:
        """Like `ask`, for a prompt that --prompts must not reword."""
        options = self.options
        return Meter(
            model=self.models.usual[role],
            stronger=self.models.stronger.get(role),
            role=role,
            steering=self.steering,
            budget=self.budget,
            price=options.price,
            settings=given(
                temperature=options.temperature,
                effort=options.effort,
                max_tokens=options.max_tokens,
            ),
            before_call=self.before_call,
            dispatcher=self.dispatcher,
            images=TaskImages(
                inputs=self.reading.images,
                are_needed=role == "actor" and self._actor_only_talks,
                note=self.log.note,
            ),
        ).ask

    @property
    def _actor_only_talks(self) -> bool:
        task = self.reading.task
        return task.kind == "text" and not (self.checkers or self.options.has_tools)
