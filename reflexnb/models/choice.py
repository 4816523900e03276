"""Builds a model from its name, and picks the default model when none is named."""

import os
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from reflexnb.core.errors import OptionError, did_you_mean
from reflexnb.core.protocols import Model
from reflexnb.models.hosted import ModelSpec
from reflexnb.models.providers import COMPATIBLE, LOCAL, PROVIDERS, Provider, find_provider


def model(
    name: str, *, base_url: str | None = None, extra_body: Mapping[str, Any] | None = None
) -> Model:
    """The model called `name`, such as "anthropic:claude-sonnet-5-6" or "local".

    `base_url` is for `compatible` and `ollama`. `extra_body` is added to every request.
    Nothing is loaded, and no key is needed, until the first call.
    """
    provider, model_id = parse_name(name, base_url)
    url = provider.url or None
    if provider.takes_base_url:
        url = checked_url(name, base_url or os.environ.get("REFLEXNB_BASE_URL") or url)
    elif base_url:
        allowed = " and ".join(sorted(each.name for each in PROVIDERS if each.takes_base_url))
        raise OptionError(
            f"--base-url is for {allowed} models only, so that a provider's key goes nowhere "
            f"else. For that server, name the model compatible:{model_id or 'ID'}."
        )
    spec = ModelSpec(
        provider=provider.name,
        model_id=model_id,
        profile=provider.profile(model_id),
        base_url=url,
        extra_body=extra_body,
        key_variable=provider.key_variable,
        needs_key=provider.needs_key,
        key_advice=provider.key_advice.format(variable=provider.key_variable, id=model_id),
    )
    return provider.adapter(spec)


def parse_name(name: str, base_url: str | None = None) -> tuple[Provider, str]:
    """A model name's provider and id. With a base URL, a name with no provider is `compatible`."""
    prefix, _, model_id = name.partition(":")
    if provider := find_provider(name):
        if not (model_id or provider.id_is_optional):
            raise OptionError(f"`{name}` needs a model's id, as in {prefix}:ID.")
        return provider, model_id
    if base_url or os.environ.get("REFLEXNB_BASE_URL"):
        return find_provider(f"{COMPATIBLE.name}:{name}") or COMPATIBLE, name
    likely = [each for each in PROVIDERS if each.id_prefix and name.startswith(each.id_prefix)]
    names = [each.name for each in PROVIDERS]
    hint = f" Did you mean {likely[0].name}:{name}?" if likely else did_you_mean(prefix, names)
    raise OptionError(
        f"`{name}` is not a model.{hint} Write PROVIDER:ID, `local`, or the name of a variable "
        "that holds a model. `%reflexion models` lists the providers."
    )


def default_model() -> tuple[str, str]:
    """The name of the model to use when none is named, and the reason to show for that choice."""
    if name := os.environ.get("REFLEXNB_MODEL", "").strip():
        return name, "from REFLEXNB_MODEL"
    for provider in PROVIDERS:
        if provider.default_id and os.environ.get(provider.key_variable, "").strip():
            return provider.suggested_name, f"{provider.key_variable} is set"
    if os.environ.get("REFLEXNB_BASE_URL"):
        return LOCAL.name, "REFLEXNB_BASE_URL is set, but REFLEXNB_MODEL names none of its models"
    return LOCAL.name, "no API key is set"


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
    """Whether --base-url applies to the model with this name."""
    return (find_provider(name) or COMPATIBLE).takes_base_url
