"""The table of providers, and the profile of each provider's models.

This is the only place that tells models apart by name, along with local/catalog.py for the
built-in ones. To add a provider, add a row to `PROVIDERS`.
"""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, get_args

from reflexnb.core.errors import OptionError
from reflexnb.core.price import Price
from reflexnb.core.protocols import Model
from reflexnb.core.records import Role
from reflexnb.models import addresses, probes
from reflexnb.models.anthropic_messages import AnthropicModel
from reflexnb.models.chat_completions import AzureModel, ChatCompletionsModel
from reflexnb.models.hosted import ModelSpec
from reflexnb.models.local import catalog
from reflexnb.models.local.model import LocalModel
from reflexnb.models.openai_responses import OpenAIModel
from reflexnb.models.profile import FREE, ListedPrice, Profile


@dataclass(frozen=True, kw_only=True)
class Provider:
    name: str
    """The part before the colon in `anthropic:claude-sonnet-5-6`."""
    adapter: Callable[[ModelSpec], Model]
    """The class that speaks the provider's API."""
    profile: Callable[[str], Profile]
    """Returns the profile for a model id. It must accept ids that it does not know."""
    description: str = "or any other id"
    """Shown beside the provider in `%reflexion models`."""
    url: str = ""
    """The API's base URL. Empty if the SDK knows it, or if the user must give it."""
    url_variable: str = ""
    """An environment variable of the provider's own, which takes the place of `url`."""
    read_url: Callable[[str], str] = str
    """Turns that variable's value into a base URL."""
    probe: probes.Probe | None = None
    """Asks the server for a model's limits, which then replace those of its profile."""
    start_advice: str = ""
    """Ends the error message when the server cannot be reached."""
    takes_base_url: bool = False
    """Whether --base-url and REFLEXNB_BASE_URL apply. Leave it off for a provider with its own
    key, so that the key cannot be sent to another server."""
    key_variable: str = ""
    """The environment variable that holds the API key. Empty if no key is sent."""
    key_advice: str = "Check that {variable} holds a valid key that may use this model."
    """Ends the error message when the server refuses access. It may use {variable} and {id}."""
    default_id: str = ""
    """The model to use when none is named and this is the first provider whose key is set."""
    id_prefix: str = ""
    """How the provider's ids begin, for the hint when a user leaves the provider out."""
    id_is_optional: bool = False
    refuses_unlisted_ids: bool = False
    """Whether the server is known to refuse an id that its /models endpoint does not list."""
    yields_to_base_url: bool = False
    """Whether a name that begins like this provider's may be another server's id instead, as
    Ollama's `mistral:7b` is. See `choice.parse_name`."""

    @property
    def url_from_environment(self) -> str:
        """The base URL that `url_variable` gives, or "" if it is not set."""
        address = os.environ.get(self.url_variable, "").strip()
        try:
            return address and self.read_url(address)
        except ValueError:
            raise OptionError(f"{self.url_variable} holds no valid address. Correct it.") from None

    @property
    def needs_key(self) -> bool:
        """A server of the user's choosing may not ask for a key. Any other server does."""
        return bool(self.key_variable) and not self.takes_base_url

    @property
    def suggested_name(self) -> str:
        """The model name to offer a user, such as `openai:gpt-6.2-sol`, `ollama:` or `local`."""
        return self.name if self.id_is_optional else f"{self.name}:{self.default_id}"


_HOSTED = Profile(backend="server", concurrency=8, vision=True)

CHAT_COMPLETIONS = replace(
    _HOSTED,
    context_tokens=32_000,  # A guess. If the server refuses a prompt, it is shortened and resent.
    native_tools=False,  # Support depends on the model and on the server's flags.
    hotter_when_stuck=True,
)

_ABOVE_ONE = 1.3  # A stuck run's temperature on servers whose default is already 1.

# genai-prices lacks these two. Their cache rates are assumed to be those of the 5.5 models, whose
# other rates are the same.
_CLAUDE_PRICES = {
    "claude-sonnet-5-6": Price(2, 10, cache_read=0.1, cache_write=2.5),
    "claude-opus-5-6": Price(4, 20, cache_read=0.2, cache_write=5),
}


def _anthropic(model_id: str) -> Profile:
    sees_less = re.search(r"claude-3|(haiku|sonnet)-4|opus-4-[0-6]", model_id)
    return replace(
        _HOSTED if sees_less else replace(_HOSTED, image_side=2576, image_pixels=3_600_000),
        context_tokens=200_000,
        # The API requires a limit, and thinking counts towards it.
        max_tokens=dict.fromkeys(get_args(Role), 16_000),
        max_tokens_by_effort={"high": 32_000, "xhigh": 64_000, "max": 64_000},
        efforts=() if "haiku-4" in model_id else ("low", "medium", "high", "xhigh", "max"),
        takes_temperature="never",
        takes_seed=False,
        native_tools=True,
        price=_CLAUDE_PRICES.get(model_id) or ListedPrice("anthropic", model_id),
    )


def _openai(model_id: str) -> Profile:
    is_reasoning_model = re.match(r"gpt-([5-9]|\d\d)|o\d", model_id)
    return replace(
        _HOSTED,
        efforts=() if re.match(r"gpt-[34]", model_id) else None,
        takes_temperature="without thinking" if is_reasoning_model else "always",
        takes_seed=False,
        native_tools=True,
        image_side=2048,
        image_pixels=2_500_000,
        price=ListedPrice("openai", model_id),
    )


def _ollama(model_id: str) -> Profile:
    # 4,096 is Ollama's smallest default context. It drops any excess without an error.
    return replace(
        CHAT_COMPLETIONS, context_tokens=4096, concurrency=1, hottest=_ABOVE_ONE, price=FREE
    )


def _listed(prices_under: str, **facts: Any) -> Callable[[str], Profile]:
    """Profiles for a hosted Chat Completions API, given its provider's id in genai-prices."""
    profile = replace(CHAT_COMPLETIONS, context_tokens=128_000, **facts)
    return lambda model_id: replace(profile, price=ListedPrice(prices_under, model_id))


def _class_server(model_id: str) -> Profile:
    """Each profile here makes one call at a time, so one student cannot fill the class's queue."""
    served = model_id.removeprefix(catalog.SHARED)
    provider = find_provider(served) if ":" in served else None
    if not provider:
        return replace(catalog.named(served).profile, backend="server")
    hosted = provider.profile(served.partition(":")[2])
    return replace(
        CHAT_COMPLETIONS,
        concurrency=1,
        efforts=(),
        hotter_when_stuck=hosted.hotter_when_stuck,
        hottest=hosted.hottest,
        price=hosted.price,
        vision=False,
    )


PROVIDERS = (
    Provider(
        name="anthropic",
        adapter=AnthropicModel,
        profile=_anthropic,
        probe=probes.anthropic,
        key_variable="ANTHROPIC_API_KEY",
        default_id="claude-sonnet-5-6",
        id_prefix="claude",
    ),
    Provider(
        name="openai",
        adapter=OpenAIModel,
        profile=_openai,
        key_variable="OPENAI_API_KEY",
        default_id="gpt-6.2-sol",
        id_prefix="gpt",
    ),
    Provider(
        name="gemini",
        adapter=ChatCompletionsModel,
        profile=_listed("google", hottest=_ABOVE_ONE, takes_seed=False),
        description="Google's Gemini API",
        url="https://generativelanguage.googleapis.com/v1beta/openai",
        url_variable="GEMINI_BASE_URL",
        probe=probes.gemini,
        key_variable="GEMINI_API_KEY",
        id_prefix="gemini-",
        yields_to_base_url=True,
    ),
    Provider(
        name="mistral",
        adapter=ChatCompletionsModel,
        profile=_listed("mistral", takes_seed=False),
        description="Mistral's API",
        url="https://api.mistral.ai/v1",
        url_variable="MISTRAL_BASE_URL",
        probe=probes.model_list,
        key_variable="MISTRAL_API_KEY",
        id_prefix="mistral-",
        yields_to_base_url=True,
    ),
    Provider(
        name="deepseek",
        adapter=ChatCompletionsModel,
        profile=_listed("deepseek", hottest=_ABOVE_ONE, takes_seed=False),
        description="DeepSeek's API",
        url="https://api.deepseek.com",
        url_variable="DEEPSEEK_BASE_URL",
        probe=probes.model_list,
        key_variable="DEEPSEEK_API_KEY",
        id_prefix="deepseek-",
        yields_to_base_url=True,
    ),
    Provider(
        name="openrouter",
        adapter=ChatCompletionsModel,
        profile=_listed("openrouter", hottest=_ABOVE_ONE),
        description="a model on OpenRouter, as VENDOR/MODEL",
        url="https://openrouter.ai/api/v1",
        url_variable="OPENROUTER_BASE_URL",
        probe=probes.model_list,
        key_variable="OPENROUTER_API_KEY",
        yields_to_base_url=True,
    ),
    Provider(
        name="azure",
        adapter=AzureModel,
        # A deployment's name does not say whether its model takes a temperature.
        profile=_listed("azure", hotter_when_stuck=False),
        description="a deployment on Azure OpenAI",
        url_variable="AZURE_OPENAI_ENDPOINT",
        read_url=addresses.azure_url,
        key_variable="AZURE_OPENAI_API_KEY",
        yields_to_base_url=True,
    ),
    Provider(
        name="ollama",
        adapter=ChatCompletionsModel,
        profile=_ollama,
        description="a model that your Ollama serves",
        url="http://localhost:11434/v1",
        url_variable="OLLAMA_HOST",
        read_url=addresses.ollama_url,
        probe=probes.ollama,
        start_advice="Start it with `ollama serve`, or set OLLAMA_HOST.",
        takes_base_url=True,
        key_advice="`ollama` sends no key. Use compatible:{id} and REFLEXNB_API_KEY.",
    ),
    COMPATIBLE := Provider(
        name="compatible",
        adapter=ChatCompletionsModel,
        profile=lambda model_id: CHAT_COMPLETIONS,
        description="any Chat Completions server",
        probe=probes.model_list,
        takes_base_url=True,
        key_variable="REFLEXNB_API_KEY",
    ),
    LOCAL := Provider(
        name="local",
        adapter=LocalModel,
        profile=lambda model_id: catalog.named(model_id).profile,
        description="the first of these that is on disk; with none, it downloads one",
        id_is_optional=True,
    ),
)

_CLASS_SERVER = replace(
    COMPATIBLE,
    profile=_class_server,
    key_advice="Set {variable} to the key that `reflexnb serve` printed.",
    refuses_unlisted_ids=True,
)


def find_provider(name: str) -> Provider | None:
    """The provider that a model name such as `openai:gpt-6.2-sol` begins with, if any."""
    if name.startswith(f"{COMPATIBLE.name}:{catalog.SHARED}"):
        return _CLASS_SERVER
    prefix = name.partition(":")[0]
    return next((provider for provider in PROVIDERS if provider.name == prefix), None)
