"""Which model serves each role."""

from dataclasses import dataclass

from reflexnb.core.errors import OptionError, did_you_mean
from reflexnb.core.protocols import Actor, Model, model_name
from reflexnb.core.records import Role, Usage
from reflexnb.core.strategies import STRATEGIES
from reflexnb.core.stuck import AvailableRemedies
from reflexnb.models import choice
from reflexnb.models.chat_completions import CompatibleModel
from reflexnb.models.local.model import LocalModel
from reflexnb.models.local.small import SharedModel
from reflexnb.models.prices import cost_of
from reflexnb.models.scripted import ScriptedModel
from reflexnb.reading.options import Options
from reflexnb.reading.request import TaskRequest

_HOTTEST = 1.0


@dataclass(frozen=True, kw_only=True)
class RoleModels:
    usual: dict[Role, Model]
    stronger: dict[Role, Model]
    """Those that take over when the run is stuck."""
    reason: str
    """Why the actor's was chosen."""
    remedies: AvailableRemedies

    @property
    def native_tools(self) -> bool:
        actors = (models.get("actor") for models in (self.usual, self.stronger))
        return all(getattr(model, "native_tools", False) for model in actors if model)


def choose_models(request: TaskRequest) -> RoleModels:
    options = request.options
    if options.model:
        actor = options.model
        reason = "you named it" if "model" in request.typed else request.default_model_reason
    else:
        actor, reason = choice.default_model()
    wanted = [actor, options.reflector_model, options.judge_model, options.escalate]
    served = [each for each in wanted if isinstance(each, str) and choice.takes_url(each)]
    # A URL that was typed for models that cannot use it is an error; a default is not.
    misplaced_url = not served and "base_url" in request.typed

    def build(each: str | Model) -> Model:
        if not isinstance(each, str):
            return each
        held = [
            name for name, value in request.variables.items() if hasattr(type(value), "complete")
        ]
        if each.isidentifier() and each != "local" and (hint := did_you_mean(each, held, 0.8)):
            raise OptionError(f"There is no model called `{each}`.{hint}")
        return choice.model(
            each, base_url=options.base_url if each in served or misplaced_url else None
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
    return RoleModels(
        usual=models,
        stronger=stronger,
        reason="replies written in advance" if isinstance(acting, ScriptedModel) else reason,
        remedies=AvailableRemedies(
            temperature=None if isinstance(options.actor, Actor) else _hotter(acting, options),
            stronger_model=model_name(stronger["actor"]) if stronger else "",
            copies_its_code=_copies_its_code(acting),
        ),
    )


def _check(options: Options, models: list[Model]) -> None:
    if options.escalate and not STRATEGIES[options.strategy].gets_unstuck:
        raise OptionError(
            f"--escalate does nothing under --strategy {options.strategy}, which never looks for "
            "signs of being stuck. Remove one of them."
        )
    if options.escalate and isinstance(options.actor, Actor):
        raise OptionError("--escalate cannot change the model inside your own actor. Remove it.")
    for name in map(model_name, models if options.max_cost else ()):
        if cost_of(name, Usage(), options.price) is None:
            raise OptionError(
                f"--max-cost cannot be kept, because the price of {name} is unknown. Give it, in "
                "dollars per million tokens, with --price IN,OUT."
            )


def _copies_its_code(model: Model) -> bool:
    """The smallest is the exception: it can use a hint only to mend code that it sees."""
    return isinstance(model, LocalModel | SharedModel) and "360M" not in model.name


def _hotter(model: Model, options: Options) -> float | None:
    """Anthropic's models have no temperature, and OpenAI's current ones mostly refuse one."""
    if not isinstance(model, LocalModel | CompatibleModel):
        return None
    usual = options.temperature
    usual = getattr(model, "temperature", None) if usual is None else usual
    if usual is None:
        return _HOTTEST
    return round(min(usual + 0.5, _HOTTEST), 2) if usual < _HOTTEST else None
