"""Recognising secrets, by their shape or by the name that they go under."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass, replace
from functools import cache
from itertools import islice
from typing import Any, TypeVar, cast

T = TypeVar("T")

MASK = "[secret]"

# Each begins with fixed text, which keeps a search through megabytes fast.
_SHAPES = (
    r"sk-(?:(?:ant|proj|or|svcacct|admin)-[\w-]{12,}|[A-Za-z0-9]{20,})",
    r"sk_(?:live|test)_[A-Za-z0-9]{16,}",
    r"gh[pousr]_[A-Za-z0-9]{30,}",
    r"github_pat_\w{30,}",
    r"glpat-[\w-]{20,}",
    r"hf_[A-Za-z0-9]{30,}",
    r"xox[abprs]-[A-Za-z0-9-]{16,}",
    r"AKIA(?=[A-Z]{0,15}\d)[A-Z0-9]{16}",
    r"AIza[\w-]{35}",
    r"eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}",
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----[A-Za-z0-9+/=\s\\]*(?:-----END [A-Z ]*PRIVATE KEY-----)?",
    r"://[\w.%-]+:(?P<only>[\w.%!$&*+=~^-]{6,})@",
)
_TEXT_SHAPES = [re.compile(shape, re.ASCII) for shape in _SHAPES]
_ANY_OPENING = re.compile("sk[-_]|gh[pousr]_|github_|glpat|hf_|xox|AKIA|AIza|eyJ|-----B|://")
_BYTE_SHAPES = [re.compile(shape.encode()) for shape in _SHAPES]
_SECRET_NAME = re.compile(
    r"(?:^|[_\W])(?:api_?key|(?:access|secret|private|admin|signing)_?key|secret|token|password"
    r"|passwd|passphrase|credentials?|authorization)$|(?-i:_KEY$|PASSWORD$)",
    re.IGNORECASE,
)
_SURROGATE = re.compile("[\ud800-\udfff]")


def is_named_secret(name: object, value: object) -> bool:
    """Short words and paths are let through: masking `token = "the"` would wreck honest text."""
    if not (isinstance(name, str) and isinstance(value, str) and _SECRET_NAME.search(name)):
        return False
    is_word = value.isalpha() and len(value) < 16
    return len(value) >= 8 and not is_word and not value.startswith(("/", "~", "./"))


class Secrets:
    """Masks known values and anything shaped like a key."""

    def __init__(self, *namespaces: Mapping[str, object]) -> None:
        self._known: set[str] = set()
        for namespace in namespaces:
            self._learn(list(namespace.items()), depth=2)
        self._longest_first = sorted(self._known, key=len, reverse=True)

    def _learn(self, named: Iterable[tuple[object, object]], depth: int) -> None:
        for name, value in named:
            if is_named_secret(name, value):
                self._known.add(str(value))
            elif depth and not callable(value) and type(value).__name__ != "module":
                self._learn(islice(_parts(value).items(), 200), depth - 1)

    def mask(self, text: str) -> str:
        for secret in self._longest_first:
            text = text.replace(secret, MASK)
        return _mask_shapes(text) if len(text) > 12 and _ANY_OPENING.search(text) else text

    def mask_bytes(self, data: bytes) -> bytes:
        """Mask without changing any length, so that a pickle still loads."""
        for secret in self._known:
            encoded = secret.encode(errors="replace")
            data = data.replace(encoded, b"*" * len(encoded))
        for shape in _BYTE_SHAPES:
            data = shape.sub(
                lambda found: _cover(found, b"*" * len(found[found.lastindex or 0])), data
            )
        return data

    def scrub(self, value: T) -> T:
        """A record with all of its text masked and fit to be encoded."""
        return cast(T, self._scrubbed(value))

    def _scrubbed(self, value: Any) -> Any:
        if isinstance(value, str):
            masked = self.mask(value)
            return masked if masked.isascii() else _SURROGATE.sub("\ufffd", masked)
        if isinstance(value, tuple | list):
            return type(value)(map(self._scrubbed, value))
        if isinstance(value, dict):
            return {key: self._scrubbed(item) for key, item in value.items()}
        if names := _text_fields(value.__class__):
            scrubbed = {name: self._scrubbed(getattr(value, name)) for name in names}
            if any(new != getattr(value, name) for name, new in scrubbed.items()):
                return replace(value, **scrubbed)
        return value


@cache
def _text_fields(kind: Any) -> tuple[str, ...]:
    parts = fields(kind) if is_dataclass(kind) else ()
    return tuple(p.name for p in parts if p.type not in (int, float, bool) and not p.metadata)


def _mask_shapes(text: str) -> str:
    for shape in _TEXT_SHAPES:
        text = shape.sub(lambda found: _cover(found, MASK), text)
    return text


def _parts(value: object) -> dict[Any, Any]:
    if isinstance(value, dict):
        return value
    try:
        return dict(object.__getattribute__(value, "__dict__"))
    except (AttributeError, TypeError):
        return {}


def _cover(found: re.Match[Any], mask: Any) -> Any:
    start, end = found.span(found.lastindex or 0)
    return found.string[found.start() : start] + mask + found.string[end : found.end()]
