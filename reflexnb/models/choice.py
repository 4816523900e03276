"""From a model's name to the model, and which one to use when none is named."""

import os
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from reflexnb.core.errors import OptionError, did_you_mean
from reflexnb.core.protocols import Model
from reflexnb.models.anthropic_messages import AnthropicModel
from reflexnb.models.chat_completions import CompatibleModel, OllamaModel
from reflexnb.models.local.catalog import SHARED
from reflexnb.models.local.model import LocalModel
from reflexnb.models.local.small import SharedModel
from reflexnb.models.openai_responses import OpenAIModel

PROVIDERS = ("anthropic", "openai", "ollama", "compatible", "local")
DEFAULTS_BY_KEY = {
    AnthropicModel.key_variable: "anthropic:claude-sonnet-5-6",
    OpenAIModel.key_variable: "openai:gpt-6.2-sol",
}
_OLLAMA_URL = "http://localhost:11434/v1"


def model(
    name: str, *, base_url: str | None = None, extra_body: Mapping[str, Any] | None = None
) -> Model:
    """The model called `name`, such as "anthropic:claude-sonnet-5-6" or "local".

    `base_url` is for `compatible` and `ollama`. `extra_body` is added to every request.
    Nothing is loaded, and no key is needed, until the first call.
    """
    provider, model_id = split(name, base_url)
    if provider in ("compatible", "ollama"):
        fallback = _OLLAMA_URL if provider == "ollama" else None
        url = checked_url(name, base_url or os.environ.get("REFLEXNB_BASE_URL") or fallback)
        if provider == "compatible" and model_id.startswith(SHARED):
            return SharedModel(provider, model_id, url, extra_body)
        kind = OllamaModel if provider == "ollama" else CompatibleModel
        return kind(provider, model_id, url, extra_body)
    if base_url:
        raise OptionError(
            f"--base-url is for compatible and ollama models only, so that a provider's key goes "
            f"nowhere else. For that server, name the model compatible:{model_id or 'ID'}."
        )
    if provider == "local":
        return LocalModel(model_id, extra_body)
    hosted = AnthropicModel if provider == "anthropic" else OpenAIModel
    return hosted(provider, model_id, extra_body=extra_body)


def split(name: str, base_url: str | None) -> tuple[str, str]:
    provider, _, model_id = name.partition(":")
    if provider in PROVIDERS and (model_id or provider == "local"):
        return provider, model_id
    if provider in PROVIDERS:
        raise OptionError(f"`{name}` needs a model's id, as in {provider}:ID.")
    if base_url or os.environ.get("REFLEXNB_BASE_URL"):
        return "compatible", name
    likely = {"claude": "anthropic", "gpt": "openai"}.get(name.partition("-")[0])
    hint = f" Did you mean {likely}:{name}?" if likely else did_you_mean(provider, PROVIDERS)
    raise OptionError(
        f"`{name}` is not a model.{hint} Write PROVIDER:ID, `local`, or the name of a variable "
        "that holds a model. `%reflexion models` lists the providers."
    )


def default_model() -> tuple[str, str]:
    """A name, and the reason for it."""
    if name := os.environ.get("REFLEXNB_MODEL", "").strip():
        return name, "from REFLEXNB_MODEL"
    for variable, name in DEFAULTS_BY_KEY.items():
        if os.environ.get(variable, "").strip():
            return name, f"{variable} is set"
    if os.environ.get("REFLEXNB_BASE_URL"):
        return "local", "REFLEXNB_BASE_URL is set, but REFLEXNB_MODEL names none of its models"
    return "local", "no API key is set"


def checked_url(name: str, url: str | None) -> str:
    if not url:
        raise OptionError(f"{name} needs its server: pass --base-url or set REFLEXNB_BASE_URL.")
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise OptionError("The base URL must look like http://localhost:8000/v1.")
    return url


def takes_url(name: str) -> bool:
    return name.partition(":")[0] not in ("anthropic", "openai", "local")
