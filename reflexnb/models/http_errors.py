"""Turns a server's error response into an error that names the fix, or into a retry."""

import re
from collections.abc import Mapping

from reflexnb.core.errors import ModelError, PromptTooLong
from reflexnb.core.retry_after import retry_after
from reflexnb.core.secrets import MASK, Secrets
from reflexnb.models.retries import ModelUnavailable, RateLimited, Transient

FROM_CLASS_SERVER = "reflexnb_class"
"""The code of an error from `reflexnb serve` that already gives its cause and its fix."""

# Gemini names the quota that is used up. It asks for a short wait even if that is the day's.
_OUT_OF_MONEY = re.compile(r"insufficient_quota|spend_limit|billing_error|credit balance|PerDay")
_TOO_LONG = re.compile(
    r"context[ _](length|window|size)|prompt is too long|too many tokens|exceed_context"
    r"|input token count",
    re.I,
)
_BAD_KEY = re.compile(r"API_KEY_INVALID|API key not valid|pass a valid API key")  # Gemini's 400.
_MODERATED = re.compile(r"flagged_input|requires moderation|content_policy|'content_filter'")
_WAIT_IN_BODY = re.compile(r"'retryDelay': '(\d+(?:\.\d+)?)s'")
_TOO_MANY = re.compile(r"rate_limit|overloaded")
_CALLERS_FAULT = re.compile(r"invalid_|authentication|permission|not_found|_policy")
_NO_IMAGES = re.compile(
    r"(not|n't|no endpoints found that) support\w* (\w+ )?(image|vision|multi-?modal)"
    r"|(images?|image_url|vision)( inputs?)?( modality)? (is|are) (not|only) (supported|enabled)"
    r"|not a multi-?modal model|unknown variant `image_url|required for image input"
    r"|content'? must be a string",
    re.I,
)


class CannotSee(ModelError):
    """A server says that its model takes no images. The message is the server's own."""


def error_for(
    name: str, status: int, body: object, headers: Mapping[str, str], *, key: str, key_advice: str
) -> Exception:
    """The exception to raise for an error response. Status 200 means an error inside a stream."""
    message = message_in(body)
    message = Secrets().mask(message.replace(key, MASK) if key else message)[:400].rstrip(". ")
    if isinstance(body, Mapping) and body.get("code") == FROM_CLASS_SERVER:
        return ModelUnavailable(f"{message}.")
    is_moderated = status in (400, 403) and _MODERATED.search(str(body))
    if (status in (401, 403) and not is_moderated) or _BAD_KEY.search(str(body)):
        # Providers quote the key back, in part or whole, so their message is left out.
        return ModelUnavailable(f"{name} refused access (HTTP {status}). {key_advice}")
    what = message if status == 200 else f"{message} (HTTP {status})"
    if _NO_IMAGES.search(message):
        return CannotSee(what)
    if is_moderated:
        return refusal(name, what)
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
        asked = _WAIT_IN_BODY.search(str(body))
        wait = float(asked[1]) if asked else retry_after(headers)
        return (RateLimited if too_many else Transient)(what, wait=wait)
    return ModelError(f"{name} rejected the request: {what}. Check the model's options.")


def refusal(name: str, reason: str) -> ModelError:
    """The error for a request that a provider's filter has blocked, and would block again."""
    return ModelError(f"{name} refused the request: {reason}. Reword it, or use another model.")


def message_in(body: object) -> str:
    body = body[0] if isinstance(body, list) and body else body  # Gemini sends a list of errors.
    while isinstance(body, Mapping) and (inner := body.get("error") or body.get("message")):
        body = inner
    return " ".join(str(body).split())
