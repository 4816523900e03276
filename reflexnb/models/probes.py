"""Asks a server for a model's context size, reply limit and thinking efforts.

Many servers do not say, so `HostedModel` treats any failure of a probe as no answer. A probe
begins with a GET, which a server that only knows chat requests cannot mistake for one.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from reflexnb.core.records import Progress

PROBE_SECONDS = 2.0
_LOADING_SECONDS = 120.0

# The names that Mistral, vLLM, llama.cpp, Groq and OpenRouter use.
_CONTEXT_FIELDS = (
    "max_context_length",
    "max_model_len",
    "n_ctx",
    "context_window",
    "context_length",
)


@dataclass(frozen=True, kw_only=True)
class Limits:
    """What a server said. Each field is one of `Profile`'s, and is None if it was not given."""

    context_tokens: int | None = None
    longest_reply: int | None = None
    efforts: tuple[str, ...] | None = None
    vision: bool | None = None


@dataclass(frozen=True, kw_only=True)
class Server:
    client: Any
    """The SDK's client, which adds the key to each request."""
    model_id: str
    progress: Progress

    def beside(self, suffix: str) -> str:
        """The base URL without `suffix`, which is where a server keeps its own API."""
        return str(self.client.base_url).rstrip("/").removesuffix(suffix)

    async def get(self, path: str, headers: Mapping[str, object] | None = None) -> Any:
        async with asyncio.timeout(PROBE_SECONDS):
            return await self.client.get(path, cast_to=object, options={"headers": headers or {}})

    async def post(self, path: str, seconds: float) -> Any:
        body = {"model": self.model_id, "stream": False}
        async with asyncio.timeout(seconds):
            return await self.client.post(path, cast_to=object, body=body)


Probe = Callable[[Server], Awaitable[Limits]]


async def model_list(server: Server) -> Limits:
    """Read the model's entry in GET /models."""
    listed = (await server.get("/models"))["data"]
    named = [each for each in listed if server.model_id in (each["id"], *_aliases(each))]
    # llama.cpp has one model, and answers to any id.
    [entry, *_] = named or [each for each in listed if each.get("owned_by") == "llamacpp"]
    fields = {**entry, **(entry.get("meta") or {}), **(entry.get("top_provider") or {})}
    sizes = (_count(fields.get(name)) or _count(entry.get(name)) for name in _CONTEXT_FIELDS)
    takes = (entry.get("architecture") or {}).get("input_modalities")  # OpenRouter's.
    return Limits(
        vision="image" in takes if takes else None,
        context_tokens=next(filter(None, sizes), None),
        longest_reply=_count(fields.get("max_completion_tokens")),
    )


async def anthropic(server: Server) -> Limits:
    model = await server.get(f"/v1/models/{quote(server.model_id, safe='')}")
    levels = (model.get("capabilities") or {}).get("effort")
    efforts = levels and tuple(
        name for name, level in levels.items() if isinstance(level, dict) and level["supported"]
    )
    return Limits(
        context_tokens=_count(model.get("max_input_tokens")),
        longest_reply=_count(model.get("max_tokens")),
        efforts=efforts,
    )


async def gemini(server: Server) -> Limits:
    """Only Google's own API gives the limits, and it takes the key in a header of its own."""
    from openai import Omit

    name = quote(server.model_id.removeprefix("models/"), safe="")
    headers = {"x-goog-api-key": server.client.api_key, "Authorization": Omit()}
    model = await server.get(f"{server.beside('/openai')}/models/{name}", headers)
    return Limits(
        context_tokens=_count(model.get("inputTokenLimit")),
        longest_reply=_count(model.get("outputTokenLimit")),
    )


async def ollama(server: Server) -> Limits:
    """Ollama chooses a context as it loads a model, often far below the model's own maximum."""
    api = f"{server.beside('/v1')}/api"
    names = {server.model_id.lower(), f"{server.model_id.lower()}:latest"}

    async def loaded() -> dict[str, Any]:
        running = (await server.get(f"{api}/ps"))["models"] or ()
        return next((each for each in running if each["name"].lower() in names), {})

    if not (model := await loaded()):
        server.progress.status(f"Ollama is loading {server.model_id}")
        await server.post(f"{api}/generate", _LOADING_SECONDS)  # With no prompt, this only loads.
        model = await loaded()
    if tokens := _count(model.get("context_length")):
        return Limits(context_tokens=tokens)
    # Older versions give only the size that a Modelfile sets.
    parameters = (await server.post(f"{api}/show", PROBE_SECONDS)).get("parameters", "")
    found = re.search(r"^num_ctx\s+(\d+)", parameters, re.MULTILINE)
    return Limits(context_tokens=_count(int(found[1])) if found else None)


def _aliases(entry: Mapping[str, Any]) -> list[str]:
    return entry.get("aliases") or []


def _count(value: object) -> int | None:
    return value if type(value) is int and value > 0 else None
