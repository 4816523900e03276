"""Makes a role's model calls: fits the prompt to the context, checks the budget, logs the call."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from reflexnb.core import events as e
from reflexnb.core.errors import ModelError, PromptTooLong
from reflexnb.core.fitting import estimate_tokens, fit
from reflexnb.core.images import Image
from reflexnb.core.log import Log
from reflexnb.core.price import Price
from reflexnb.core.prompts import Prompt
from reflexnb.core.protocols import Model, model_name
from reflexnb.core.records import Progress, Remedy, Reply, Request, Role, Usage
from reflexnb.core.steering import Steering
from reflexnb.models.autograding import refuse_while_grading
from reflexnb.models.budget import Budget
from reflexnb.models.dispatch import Call, Dispatcher
from reflexnb.models.logged_progress import LoggedProgress
from reflexnb.models.prices import cost_on
from reflexnb.models.profile import profile_of
from reflexnb.models.vision import TaskImages, image_tokens

_TRIES_TO_FIT = 4


@dataclass(kw_only=True)
class Meter:
    model: Model
    stronger: Model | None = None
    """The --escalate model, which replaces `model` once the run is stuck."""
    role: Role
    steering: Steering
    budget: Budget = field(default_factory=Budget)
    price: Price | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    before_call: Callable[[Model], Awaitable[None]] | None = None
    dispatcher: Dispatcher = field(default_factory=Dispatcher)
    images: TaskImages
    _prompt_limit: int | None = None
    """A reduced limit on the prompt's tokens, set after a server says that one was too long."""

    @property
    def log(self) -> Log:
        return self.steering.log

    @property
    def _remedy(self) -> Remedy:
        trials = self.log.state.trials
        return (trials[-1].remedy if trials else None) or Remedy()

    @property
    def _settings(self) -> dict[str, Any]:
        hotter = self._remedy.temperature if self.role == "actor" else None
        return {**self.settings, "temperature": hotter} if hotter else self.settings

    async def ask(self, prompt: Prompt) -> Reply:
        if paid_for := self.log.state.unused_replies.get(self.role):
            return paid_for
        if self.stronger and self._remedy.model:
            self.model, self.stronger, self._prompt_limit = self.stronger, None, None
            if cost_on(self.model, Usage()) is not None:
                self.price = None  # --price was given for the weaker model.
        images = await self.images.for_model(self.model)
        self.budget.allow_call(self.log, self._likely_cost(prompt, images))
        refuse_while_grading(self.model)
        if self.before_call:
            await self.before_call(self.model)
        progress = LoggedProgress(self.log)
        await self.dispatcher.prepare(self.model, progress)
        images = await self.images.for_model(self.model)  # The server may have given its limits.
        try:
            reply = await self._fitted_call(prompt, images, progress)
        except ModelError as error:
            if not (images and self.images.take_the_blame(self.model, error)):
                raise
            self._prompt_limit = None
            reply = await self._fitted_call(prompt, (), progress)
        self.log.emit(e.ModelReplied(role=self.role, reply=reply))
        await self.dispatcher.yield_to_other_runs()
        return reply

    async def _fitted_call(
        self, prompt: Prompt, images: tuple[Image, ...], progress: LoggedProgress
    ) -> Reply:
        for _ in range(_TRIES_TO_FIT - 1):
            request = self._request(prompt, images, progress)
            try:
                return await self._call(request, progress)
            except PromptTooLong:
                self._prompt_limit = (_tokens_in(request) - image_tokens(images)) * 2 // 3
        return await self._call(self._request(prompt, images, progress), progress)

    def _request(self, prompt: Prompt, images: tuple[Image, ...], progress: Progress) -> Request:
        context = profile_of(self.model).context_tokens - image_tokens(images)
        for_reply = min(self.settings.get("max_tokens") or context // 5, context // 2)
        request, clipped = fit(prompt, self._prompt_limit or context - for_reply)
        if clipped:
            progress.note(
                f"Trial {len(self.log.state.trials)}: the {self.role}'s prompt was clipped to fit "
                "the model's context. The cuts are marked in it."
            )
        request = self.log.secrets.scrub(request)
        request = replace(request, images=images, task_message=len(prompt.examples))
        return replace(request, role=self.role, progress=progress, **self._settings)

    async def _call(self, request: Request, progress: LoggedProgress) -> Reply:
        name = model_name(self.model)
        repeats = self.log.state.repeated_messages(self.role, request.messages)
        asked = e.ModelAsked(
            role=self.role,
            model=name,
            system=request.system,
            messages=request.messages[repeats:],
            repeats=repeats,
            tools=request.tools,
            settings=self._settings,
        )
        self.log.emit(asked)

        def settle(reply: Reply) -> Reply:
            self.log.secrets.allow(reply.text)
            return self.log.secrets.scrub(replace(reply, usage=self._priced(reply, request)))

        cost_with = partial(self._cost, _tokens_in(request))
        trial = len(self.log.state.trials)
        call = Call(
            model=self.model, request=request, trial=trial, settle=settle, cost_with=cost_with
        )

        async def send() -> Reply:
            with progress.reporting_silence(name):
                return await self.dispatcher.send(call)

        return await self.steering.until_answered(send)

    def _priced(self, reply: Reply, request: Request) -> Usage:
        usage = replace(reply.usage, calls=1)
        if usage.cost is not None and not self.price:
            return usage
        if not usage.tokens:
            self.log.note(
                f"{model_name(self.model)} reports no token counts, so these are estimates."
            )
            counts = _tokens_in(request), estimate_tokens(reply.text)
            usage = replace(usage, input_tokens=counts[0], output_tokens=counts[1])
        return replace(usage, cost=cost_on(self.model, usage, self.price))

    def _likely_cost(self, prompt: Prompt, images: tuple[Image, ...]) -> float:
        """The cost of this prompt plus a reply of the run's average length."""
        if self.budget.max_cost is None:
            return 0.0
        spent = self.log.state.usage
        asked = estimate_tokens(prompt.system + "".join(part.text for part in prompt.parts))
        return self._cost(asked + image_tokens(images), spent.output_tokens // max(spent.calls, 1))

    def _cost(self, input_tokens: int, output_tokens: int) -> float:
        usage = Usage(input_tokens=input_tokens, output_tokens=output_tokens)
        return cost_on(self.model, usage, self.price) or 0.0


def _tokens_in(request: Request) -> int:
    text = request.system + "".join(m.content for m in request.messages)
    return estimate_tokens(text) + image_tokens(request.images)
