"""Turns a server's error response into an error that names the fix, or into a retry."""

import re
from collections.abc import Mapping

from reflexnb.core.errors import ModelError, PromptTooLong
from reflexnb.core.secrets import MASK, Secrets
from reflexnb.models.retries import ModelUnavailable, RateLimited, Transient, retry_after

_OUT_OF_MONEY = re.compile(r"insufficient_quota|spend_limit|billing_error|credit balance")
_TOO_LONG = re.compile(
    r"context[ _](length|window|size)|prompt is too long|too many tokens|exceed_context", re.I
)
_TOO_MANY = re.compile(r"rate_limit|overloaded")
_CALLERS_FAULT = re.compile(r"invalid_|authentication|permission|not_found|_policy")


def error_for(
    name: str, status: int, body: object, headers: Mapping[str, str], *, key: str, key_advice: str
) -> Exception:
    """The exception to raise for an error response. Status 200 means an error inside a stream."""
    if status in (401, 403):
        # Providers quote the key back, in part or whole, so their message is left out.
        return ModelUnavailable(f"{name} refused access (HTTP {status}). {key_advice}")
    message = _message_in(body)
    message = Secrets().mask(message.replace(key, MASK) if key else message)[:400].rstrip(". ")
    what = message if status == 200 else f"{message} (HTTP {status})"
    if status == 402 or _OUT_OF_MONEY.search(str(body)):
        return ModelUnavailable(f"{name}: {what}. Add credit or raise the account's limit.")
    if status == 413 or (status in (200, 400) and _TOO_LONG.search(str(body))):
        return PromptTooLong(f"{name}: {what}. Shorten the task or your reflections.")
    if status == 404:
        return ModelUnavailable(f"{name}: {what}. Check the model's id and the base URL.")
    is_temporary = status in (408, 409, 429) or status >= 500
    is_temporary = is_temporary or (status == 200 and not _CALLERS_FAULT.search(str(body)))
    if {"true": True, "false": False}.get(headers.get("x-should-retry", ""), is_temporary):
        too_many = status in (429, 529) or _TOO_MANY.search(str(body))
        return (RateLimited if too_many else Transient)(what, wait=retry_after(headers))
    return ModelError(f"{name} rejected the request: {what}. Check the model's options.")


def _message_in(body: object) -> str:
    while isinstance(body, Mapping) and (inner := body.get("error") or body.get("message")):
        body = inner
    return " ".join(str(body).split())
