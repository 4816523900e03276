"""Errors. Each says what happened, where, and what to type next."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any


class ReflexionError(Exception):
    """The base of every error that reflexnb raises."""

    run: Any = None
    """The run so far, if one had started."""

    def _render_traceback_(self) -> list[str]:
        # IPython shows this in place of a traceback through our own code.
        return [f"{type(self).__name__}: {self}"]


class Unsolved(ReflexionError):
    """A cell ended without a solution. `run` holds its trials."""


class OptionError(ReflexionError):
    """An option is unknown or has a bad value."""


class NotAllowed(OptionError):
    """A model's code would run with no isolation, and the person has not agreed to that."""


class TaskError(ReflexionError):
    """The task cannot be read, or its inputs cannot be used."""


class BrokenCheck(ReflexionError):
    """A check or evaluator is at fault, so no attempt could pass it."""


class ModelError(ReflexionError):
    """A model gave no usable reply."""


class PromptTooLong(ModelError):
    """The request does not fit in the model's context."""


class ToolUnavailable(ReflexionError):
    """What a tool reads cannot be reached. As an observation, this would only waste trials."""


class StorageError(ReflexionError):
    """A journal or memory file cannot be found, read or written."""


@contextmanager
def blaming(who: str, kind: type[ReflexionError], advice: str = "") -> Iterator[None]:
    """Re-raise any exception from the person's own code as `kind`, naming that code as `who`."""
    try:
        yield
    except Exception as error:
        message = f"{who} raised {type(error).__name__}: {error}"
        raise kind(f"{message}. {advice}" if advice else message) from error


def did_you_mean(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """Return " Did you mean X?" for the closest known word, or "" if none is close."""
    close = difflib.get_close_matches(word, list(known), n=1, cutoff=cutoff)
    return f" Did you mean {close[0]}?" if close else ""
