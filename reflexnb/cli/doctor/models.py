"""Which model a cell would get, and whether it could be reached. No model is asked anything."""

import asyncio
import os
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from reflexnb.cli.doctor.finding import Finding
from reflexnb.core.errors import ModelError
from reflexnb.core.protocols import model_name
from reflexnb.models import choice
from reflexnb.models.chat_completions import CompatibleModel, OllamaModel
from reflexnb.models.hosted import HostedModel, key_in
from reflexnb.models.local import catalog, machine
from reflexnb.models.local.model import LocalModel
from reflexnb.models.local.process import require_extra

SERVER_SECONDS = 10.0
_SERVERS_KEY = CompatibleModel.key_variable


def keys() -> Iterator[Finding]:
    variables = (*choice.DEFAULTS_BY_KEY, _SERVERS_KEY)
    states = (f"{name} is {'set' if key_in(name) else 'not set'}" for name in variables)
    yield Finding("ok", f"{', '.join(states)}.")


def default() -> Iterator[Finding]:
    name, reason = choice.default_model()
    model = choice.model(name)
    said = f"A cell that names none gets {model_name(model)} ({reason})."
    if isinstance(model, LocalModel):
        require_extra()
        if not model.source.repo and not model.source.path.exists():
            text = f"There is no file {model.source.path}."
            yield Finding("problem", text, "Correct the path in REFLEXNB_MODEL.")
            return
        machine.require_memory(model.source)
        said += f" It first downloads {model.download}." if model.download else ""
    elif isinstance(model, HostedModel) and not isinstance(model, CompatibleModel):
        model.required_key()
    yield Finding("ok", said)


def local() -> Iterator[Finding]:
    on_disk = [source.label for source in catalog.BUILT_IN if source.path.exists()]
    try:
        require_extra()
    except ModelError as error:
        yield Finding("warning", str(error))
        return
    free = f"{machine.free_memory() / catalog.GB:.1f} GB of memory is free"
    yield Finding("ok", f"On disk: {', '.join(on_disk) or 'no model yet'}. {free}.")


def server() -> Iterator[Finding]:
    if not (url := os.environ.get("REFLEXNB_BASE_URL")):
        return
    import httpx2

    model = choice.model(choice.default_model()[0])
    host = urlsplit(choice.checked_url("The server", url)).netloc.rpartition("@")[2]
    key = "" if isinstance(model, OllamaModel) else key_in(_SERVERS_KEY)
    try:
        listing, keyless = asyncio.run(_list_models(host, url, key))
    except (httpx2.HTTPError, TimeoutError) as error:
        text = f"{host} does not answer ({type(error).__name__})."
        yield Finding("problem", text, "Start that server, or correct REFLEXNB_BASE_URL.")
        return
    ids = _ids_in(listing)
    if listing.status_code in (401, 403):
        text = f"{host} answers, but {'refuses the key' if key else 'wants a key'}."
        yield Finding("problem", text, f"Set {_SERVERS_KEY} to that server's key.")
    elif ids is None:
        text = f"{host} answers, but lists no models (HTTP {listing.status_code})."
        yield Finding("problem", text, "Check REFLEXNB_BASE_URL, which usually ends in /v1.")
    else:
        open_to_all = "lists its models to anyone" + ", so the key is untested" * bool(key)
        takes_key = keyless.status_code in (401, 403)
        yield Finding("ok", f"{host} answers, and {'takes the key' if takes_key else open_to_all}.")
        yield from _on_offer(model, host, ids)


async def _list_models(host: str, url: str, key: str) -> tuple[Any, Any]:
    """With the key and without, since some servers list their models to anyone."""
    import httpx2

    from reflexnb.models.transport import client_settings

    client = httpx2.AsyncClient(timeout=None, follow_redirects=True, **client_settings(host, url))
    async with asyncio.timeout(SERVER_SECONDS), client:
        address = f"{url.rstrip('/')}/models"
        keyless = await client.get(address)
        if not key:
            return keyless, keyless
        return await client.get(address, headers={"Authorization": f"Bearer {key}"}), keyless


def _ids_in(listing: Any) -> list[str] | None:
    try:
        return [str(model["id"]) for model in listing.json()["data"] or ()]
    except (ValueError, LookupError, TypeError):
        return None


def _on_offer(model: object, host: str, ids: list[str]) -> Iterator[Finding]:
    fix = f"Set REFLEXNB_MODEL=compatible:{ids[0][:200] if ids else 'ID'}"
    if not isinstance(model, CompatibleModel):
        yield Finding("warning", f"A cell that names no model does not use {host}.", fix)
    elif model.model_id not in ids:
        # Other servers may answer to names that they do not list.
        is_refused = model.model_id.startswith(catalog.SHARED)
        text = f"{host} does not list {model.model_id}."
        yield Finding("problem" if is_refused else "warning", text, fix)
