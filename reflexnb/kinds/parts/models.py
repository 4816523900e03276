"""Chooses the model for each role: actor, reflector, judge and tester."""

from dataclasses import dataclass

from reflexnb.core.errors import OptionError, did_you_mean
from reflexnb.core.libraries import is_chat_model
from reflexnb.core.protocols import Model, model_name
from reflexnb.core.records import Role, Usage
from reflexnb.core.strategies import STRATEGIES
from reflexnb.core.stuck import AvailableRemedies
from reflexnb.models import choice
from reflexnb.models.langchain import LangChainModel
from reflexnb.models.prices import cost_on
from reflexnb.models.profile import Profile, profile_of
from reflexnb.models.providers import find_provider
from reflexnb.reading.options import Options
from reflexnb.reading.request import TaskRequest


@dataclass(frozen=True, kw_only=True)
class RoleModels:
    usual: dict[Role, Model]
    stronger: dict[Role, Model]
    """The --escalate model, for each role that it takes over when the run is stuck."""
    reason: str
    """Why the actor's model was chosen, in the words that the view shows."""
    remedies: AvailableRemedies

    @property
    def native_tools(self) -> bool:
        actors = (models.get("actor") for models in (self.usual, self.stronger))
        return all(profile_of(model).native_tools for model in actors if model)


def choose_models(request: TaskRequest) -> RoleModels:
    options = request.options
    if options.model:
        actor = options.model
        reason = "you named it" if "model" in request.typed else request.default_model_reason
    else:
        actor, reason = choice.default_model()
    wanted = [actor, options.reflector_model, options.judge_model, options.escalate]
    url_takers = [each for each in wanted if isinstance(each, str) and choice.takes_url(each)]
    # A typed --base-url that no model can use is an error. One from %config is ignored.
    misplaced_url = not url_takers and "base_url" in request.typed

    def build(each: str | Model) -> Model:
        if is_chat_model(each):
            return LangChainModel(each)
        if not isinstance(each, str):
            return each
        model_variables = [
            name for name, value in request.variables.items() if hasattr(type(value), "complete")
        ]
        provider = find_provider(each)
        may_be_variable = each.isidentifier() and not (provider and provider.id_is_optional)
        if may_be_variable and (hint := did_you_mean(each, model_variables, 0.8)):
            raise OptionError(f"There is no model called `{each}`.{hint}")
        return choice.model(
            each, base_url=options.base_url if each in url_takers or misplaced_url else None
        )

    acting = build(actor)
    reflecting, judging = (build(each) if each else acting for each in wanted[1:3])
    models: dict[Role, Model] = {
        "actor": acting,
        "reflector": reflecting,
        "judge": judging,
        "tester": judging,
    }
    stronger: dict[Role, Model] = {}
    if options.escalate:
        stronger["actor"] = build(options.escalate)
        stronger |= {} if options.reflector_model else {"reflector": stronger["actor"]}
    _check(options, [*models.values(), *stronger.values()])
    profile = profile_of(acting)
    is_small = profile.reflects_poorly and not options.has_own_actor
    return RoleModels(
        usual=models,
        stronger=stronger,
        reason="replies written in advance" if profile.backend == "script" else reason,
        remedies=AvailableRemedies(
            temperature=None if options.has_own_actor else _hotter(profile, options),
            stronger_model=model_name(stronger["actor"]) if stronger else "",
            copies_its_code=profile.copies_failed_code,
            is_small=is_small,
            may_skip_reflection=is_small and not _wants_reflections(options),
        ),
    )


def _wants_reflections(options: Options) -> bool:
    """Whether the person chose who reflects, or keeps the reflections in a named memory."""
    return bool(options.reflector or options.reflector_model) or options.memory is not None


def _check(options: Options, models: list[Model]) -> None:
    if options.escalate and not STRATEGIES[options.strategy].gets_unstuck:
        raise OptionError(
            f"--escalate does nothing under --strategy {options.strategy}, which never looks for "
            "signs of being stuck. Remove one of them."
        )
    if options.escalate and options.has_own_actor:
        raise OptionError("--escalate cannot change the model inside your own actor. Remove it.")
    for model in models if options.max_cost else ():
        if cost_on(model, Usage(), options.price) is None:
            name = model_name(model)
            raise OptionError(
                f"--max-cost cannot be enforced, because the price of {name} is unknown. Give it, "
                "in dollars per million tokens, with --price IN,OUT."
            )


def _hotter(profile: Profile, options: Options) -> float | None:
    """The temperature for a stuck run's next trial, or None if it cannot be raised."""
    if not profile.hotter_when_stuck:
        return None
    usual = profile.temperature if options.temperature is None else options.temperature
    if usual is None:
        return profile.hottest
    return round(min(usual + 0.5, profile.hottest), 2) if usual < profile.hottest else None
