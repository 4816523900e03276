"""What a model charges for its tokens."""

from dataclasses import dataclass

from reflexnb.core.records import Usage


@dataclass(frozen=True)
class Price:
    """Dollars per million tokens. Cached tokens cost as much as fresh ones unless stated."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None

    def cost(self, usage: Usage) -> float:
        fresh = usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens
        return (
            fresh * self.input
            + usage.output_tokens * self.output
            + usage.cache_read_tokens * (self.cache_read or self.input)
            + usage.cache_write_tokens * (self.cache_write or self.input)
        ) / 1e6
