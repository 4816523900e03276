"""A profile holds the facts about one model that the rest of reflexnb acts on."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from reflexnb.core.price import Price
from reflexnb.core.protocols import Model, model_name
from reflexnb.core.records import Request, Role, Usage

FREE = Price(0, 0)

_ATTRIBUTES = ("context_tokens", "native_tools", "temperature", "vision")


@dataclass(frozen=True)
class ListedPrice:
    """The price that the genai-prices package lists for a model."""

    provider_id: str | None
    model_id: str
    url: str | None = None
    """Without a `provider_id`, the package recognises the provider by the URL of its API."""

    def cost(self, usage: Usage) -> float | None:
        """The cost in dollars, or None if the package does not list the model."""
        import genai_prices

        tokens = genai_prices.Usage(
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cache_read_tokens=usage.cache_read_tokens,
            cache_write_tokens=usage.cache_write_tokens,
        )
        try:
            if self.provider_id:
                found = genai_prices.calc_price(tokens, self.model_id, provider_id=self.provider_id)
            else:
                found = genai_prices.calc_price(tokens, self.model_id, provider_api_url=self.url)
        except (LookupError, ValueError):
            return None
        return float(found.total_price)


@dataclass(frozen=True, kw_only=True)
class Profile:
    """What a model can do and what it costs. The defaults describe a user's own model object."""

    backend: Literal["server", "local", "script", "own"] = "own"
    """What writes the replies: a server reached over HTTP, our llama.cpp child process, a
    ScriptedModel, or the user's own code."""
    context_tokens: int = 128_000
    max_tokens: Mapping[Role, int] = field(default_factory=dict)
    """Each role's reply limit when --max-tokens is not given. Other roles are sent no limit."""
    max_tokens_by_effort: Mapping[str, int] = field(default_factory=dict)
    """Takes the place of `max_tokens` at these efforts, since thinking counts towards the limit."""
    longest_reply: int | None = None
    """The highest reply limit that the server accepts, if it has said."""
    efforts: tuple[str, ...] | None = None
    """The thinking efforts that the model accepts. None sends any effort that is asked for."""
    temperature: float | None = None
    """The temperature when --temperature is not given. None leaves it to the model."""
    takes_temperature: Literal["always", "never", "without thinking"] = "always"
    hotter_when_stuck: bool = False
    """Whether a stuck run may raise the temperature to get a different attempt."""
    hottest: float = 1.0
    """The highest temperature for a stuck run. It must be above the server's own default."""
    takes_seed: bool = True
    native_tools: bool = False
    """Whether tools are offered through the API's tool calling, rather than in the prompt."""
    vision: bool = False
    """Whether it is sent a task's images. A server that may take them is tried, and can refuse."""
    image_side: int = 1568
    image_pixels: int = 1_150_000
    """A larger image is scaled down to this longest side and this area."""
    concurrency: int = 1
    """How many calls an experiment makes at once when --concurrency is not given."""
    price: Price | ListedPrice | None = None
    """None means that the price is unknown."""
    copies_failed_code: bool = False
    """Whether the model tends to repeat its failed code when the prompt shows that code."""
    reflects_poorly: bool = False
    """Whether, on code, a call is better spent on another attempt than on a reflection."""


def profile_of(model: Model) -> Profile:
    """The profile of any model, with its own values of `_ATTRIBUTES`.

    Those attributes are public: a user may set them on our models and on their own.
    """
    # A static lookup, so that a user's wrapper that forwards attributes still counts as their own.
    profile = inspect.getattr_static(model, "_profile", None)
    attributes = {name: getattr(model, name) for name in _ATTRIBUTES if hasattr(model, name)}
    return replace(profile if isinstance(profile, Profile) else Profile(), **attributes)


def adapt_request(model: Model, request: Request) -> Request:
    """Fill in the model's default settings, and drop, with a note, those it would reject."""
    name, profile, note = model_name(model), profile_of(model), request.progress.note
    temperature = profile.temperature if request.temperature is None else request.temperature
    effort = request.effort
    if temperature is not None and profile.takes_temperature == "never":
        temperature = None
        note(f"{name} has no temperature, so none was sent.")
    elif temperature is not None and profile.takes_temperature != "always" and effort != "none":
        temperature = None
        note(f"{name} takes a temperature only with --effort none, so none was sent.")
    if effort and profile.efforts is not None and effort not in profile.efforts:
        lacking = f"effort `{effort}`" if profile.efforts else "effort setting"
        effort = None
        note(f"{name} has no {lacking}, so none was sent.")
    usual = profile.max_tokens_by_effort.get(effort or "") or profile.max_tokens.get(request.role)
    max_tokens = request.max_tokens or usual
    if max_tokens and profile.longest_reply and max_tokens > profile.longest_reply:
        max_tokens = profile.longest_reply
        if request.max_tokens:
            note(f"{name} writes at most {max_tokens:,} tokens, so that limit was sent.")
    return replace(request, temperature=temperature, effort=effort, max_tokens=max_tokens)
