"""Which model serves each role."""

from reflexnb.api.order import Order
from reflexnb.core.errors import OptionError, did_you_mean
from reflexnb.core.protocols import Model
from reflexnb.core.records import Role, Usage
from reflexnb.models import choice
from reflexnb.models.prices import cost_of
from reflexnb.models.scripted import ScriptedModel


def choose_models(order: Order) -> tuple[dict[Role, Model], str]:
    """The models, and why the actor's was chosen."""
    options = order.options
    if options.model:
        actor = options.model
        reason = "you named it" if "model" in order.typed else order.default_model_reason
    else:
        actor, reason = choice.default_model()
    wanted = [actor, options.reflector_model, options.judge_model]
    served = [each for each in wanted if isinstance(each, str) and choice.takes_url(each)]
    # A URL that was typed for models that cannot use it is an error; a default is not.
    misplaced_url = not served and "base_url" in order.typed

    def build(each: str | Model) -> Model:
        if not isinstance(each, str):
            return each
        held = [name for name, value in order.variables.items() if hasattr(type(value), "complete")]
        if each.isidentifier() and each != "local" and (hint := did_you_mean(each, held, 0.8)):
            raise OptionError(f"There is no model called `{each}`.{hint}")
        return choice.model(
            each, base_url=options.base_url if each in served or misplaced_url else None
        )

    acting = build(actor)
    reflecting, judging = (build(each) if each else acting for each in wanted[1:])
    models: dict[Role, Model] = {
        "actor": acting,
        "reflector": reflecting,
        "judge": judging,
        "tester": judging,
    }
    for name in map(choice.name_of, models.values() if options.max_cost else ()):
        if cost_of(name, Usage(), options.price) is None:
            raise OptionError(
                f"--max-cost cannot be kept, because the price of {name} is unknown. Give it, in "
                "dollars per million tokens, with --price IN,OUT."
            )
    return models, "replies written in advance" if isinstance(acting, ScriptedModel) else reason
