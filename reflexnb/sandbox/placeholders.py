"""What the sandbox gets in place of objects that cannot, or must not, be copied into it."""

import functools
import os
from collections.abc import Callable
from typing import Any, NoReturn


class Unavailable(BaseException):
    """A check needs something that the sandbox lacks. `except Exception` does not catch this."""


class Placeholder:
    """Replaces a helper's global that cannot be copied. Using it raises Unavailable."""

    def __init__(self, message: str) -> None:
        self._message = message

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return Placeholder, (self._message,)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        self._refuse()

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise Unavailable(self._message)

    __call__ = __getitem__ = __iter__ = __len__ = __bool__ = __enter__ = __exit__ = _refuse
    __str__ = __format__ = __add__ = __radd__ = __contains__ = __next__ = _refuse


def own_environment() -> object:
    return os.environ


def cached_again(function: Callable[..., Any], parameters: dict[str, Any]) -> object:
    return functools.lru_cache(**parameters)(function)
