"""Dollars for tokens. An unknown price is None, never zero."""

from reflexnb.core.price import Price
from reflexnb.core.records import Usage
from reflexnb.models.local.catalog import SHARED

_FREE = ("local", "ollama", "scripted")


# Current models that genai-prices lacks. Cache rates are those of the 5.5 models, whose other
# rates are the same.
_MISSING = {
    "anthropic:claude-sonnet-5-6": Price(2, 10, cache_read=0.1, cache_write=2.5),
    "anthropic:claude-opus-5-6": Price(4, 20, cache_read=0.2, cache_write=5),
}


def cost_of(model: str, usage: Usage, price: Price | None = None) -> float | None:
    provider, _, model_id = model.partition(":")
    if price := price or _MISSING.get(model):
        return price.cost(usage)
    if provider in _FREE or model.startswith(f"compatible:{SHARED}"):
        return 0.0
    if provider not in ("anthropic", "openai"):
        return None
    import genai_prices

    tokens = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cache_read_tokens,
        cache_write_tokens=usage.cache_write_tokens,
    )
    try:
        return float(genai_prices.calc_price(tokens, model_id, provider_id=provider).total_price)
    except (LookupError, ValueError):
        return None
