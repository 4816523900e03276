"""Reads what LangChain reports of a model call, for its chat models and for LangGraph's graphs."""

from typing import Any

from reflexnb.core.records import Usage


def usage_of(message: Any) -> Usage:
    counts = getattr(message, "usage_metadata", None) or {}
    cached = counts.get("input_token_details") or {}
    return Usage(
        calls=1,
        input_tokens=counts.get("input_tokens") or 0,
        output_tokens=counts.get("output_tokens") or 0,
        cache_read_tokens=cached.get("cache_read") or 0,
        cache_write_tokens=cached.get("cache_creation") or 0,
        cost=None,
    )


def model_named_in(parameters: dict[str, Any]) -> str:
    """The model as PROVIDER:ID, from the parameters that LangChain gives to its tracers."""
    return ":".join(filter(None, map(parameters.get, ("ls_provider", "ls_model_name"))))
