"""Sends a call to its model. Experiments subclass Dispatcher to pace calls and share replies."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace

from reflexnb.core.errors import ModelError, ReflexionError
from reflexnb.core.protocols import Model, model_name
from reflexnb.core.records import Progress, Reply, Request, Usage
from reflexnb.models.reply_size import LimitedProgress, ReplySize
from reflexnb.models.retries import RateLimited


@dataclass(frozen=True, kw_only=True)
class Call:
    model: Model
    request: Request
    trial: int
    """The number of the current trial, or 0 for a call made before trial 1."""
    settle: Callable[[Reply], Reply]
    """Adds the cost to a reply, and masks any secrets in it."""
    cost_with: Callable[[int], float]
    """Estimates the call's cost, given the number of tokens in the reply."""


class Dispatcher:
    """The default dispatcher, which calls the model directly."""

    async def prepare(self, model: Model, progress: Progress) -> None:
        if prepare := getattr(model, "prepare", None):
            await prepare(progress)

    async def send(self, call: Call) -> Reply:
        return call.settle(await complete(call.model, call.request))

    async def yield_to_other_runs(self) -> None:
        """Let other runs send their requests before this one starts CPU work on its reply."""

    def allow_agent_call(self) -> None:
        """Raise if a person's own agent must make no further call."""

    def count_agent_call(self, usage: Usage) -> None:
        """Count a call that a person's own agent made by itself."""


async def complete(model: Model, request: Request) -> Reply:
    """Call any model and check its reply. A fault in a user's own model becomes a ModelError."""
    name = model_name(model)
    limited = replace(request, progress=LimitedProgress(name, request.progress))
    try:
        pending: object = model.complete(limited)
        reply = await pending if inspect.isawaitable(pending) else pending
    except (ReflexionError, RateLimited):
        raise
    except (Exception, SystemExit) as error:
        raise ModelError(f"{name} raised {type(error).__name__}: {error}") from error
    if not isinstance(reply, Reply):
        raise ModelError(f"{name} gave {type(reply).__name__}. Return reflexnb.Reply(text=…).")
    if not isinstance(reply.text, str):
        kind = type(reply.text).__name__
        raise ModelError(f'{name} gave a Reply whose text is {kind}. Make it a string, or "".')
    if reply.stop not in ("end", "length", "refusal"):
        raise ModelError(f"{name} gave stop={reply.stop!r}. Make it end, length or refusal.")
    ReplySize(name).add(reply.text, *(call.arguments for call in reply.calls))
    return reply
