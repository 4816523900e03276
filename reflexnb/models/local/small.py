"""How a small model is asked, whether it runs in this kernel's child or serves a whole class."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from reflexnb.core.records import Reply, Request
from reflexnb.models.chat_completions import CompatibleModel
from reflexnb.models.local import catalog

TEMPERATURE = 0.3
# Small models ramble, and each token takes a noticeable time.
MAX_TOKENS = {"actor": 768, "reflector": 120, "judge": 150, "tester": 300}


class SmallModel(CompatibleModel):
    temperature = TEMPERATURE

    async def complete(self, request: Request) -> Reply:
        if request.effort:
            request.progress.note(f"{self.name} has no effort setting, so none was sent.")
        tuned = replace(
            request,
            effort=None,
            max_tokens=request.max_tokens or MAX_TOKENS[request.role],
            temperature=self.temperature if request.temperature is None else request.temperature,
        )
        return await super().complete(tuned)


class SharedModel(SmallModel):
    """The model of `reflexnb serve`. Its id says which it is, so no request need ask."""

    def __init__(
        self, provider: str, model_id: str, base_url: str, extra_body: Mapping[str, Any] | None
    ) -> None:
        super().__init__(provider, model_id, base_url, extra_body)
        source = catalog.named(model_id.removeprefix(catalog.SHARED))
        self.context_tokens = source.context_tokens

    def _key_fix(self) -> str:
        return f"Set {self.key_variable} to the key that `reflexnb serve` printed."
