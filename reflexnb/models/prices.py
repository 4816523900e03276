"""The cost of a model call in dollars."""

from reflexnb.core.price import Price
from reflexnb.core.records import Usage
from reflexnb.models.providers import find_provider
from reflexnb.models.scripted import ScriptedModel


def cost_of(model: str, usage: Usage, price: Price | None = None) -> float | None:
    """The cost at `price`, or else at the named model's own price. An unknown cost is None.

    It goes by name, so a user's wrapper that takes the name of the model inside gets its price.
    """
    if price:
        return price.cost(usage)
    if model == ScriptedModel.name:
        return 0.0
    provider = find_provider(model)
    known = provider.profile(model.partition(":")[2]).price if provider else None
    return known.cost(usage) if known else None
