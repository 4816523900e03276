"""Reads a magic's line. Quotes group words; backslashes, `$` and braces are plain text."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from reflexnb.core.errors import OptionError, did_you_mean
from reflexnb.reading.options import FLAG, OPTIONS, Option

BY_FLAG = {option.flag: option for option in OPTIONS.values()}
_QUOTES = {'"': '"', "'": "'", "“": "”"}
_FLAG = re.compile(r"--?[^\W\d][\w-]*|[—–]\w[\w-]*")  # noqa: RUF001
_SPACE, _NOT_SPACE = re.compile(r"\s"), re.compile(r"\S")

_Word = tuple[str | None, str | None]
"""(flag, None), (flag, value) for --flag=value, or (None, value)."""


def parse_line(line: str) -> tuple[list[str], dict[str, Any]]:
    """Return the words that are not options, and each option's text (a list if repeatable)."""
    return _parsed(_words(line))


def parse_arguments(arguments: Iterable[str]) -> tuple[list[str], dict[str, Any]]:
    """Like `parse_line`, for command-line arguments that a shell has already split."""

    def word(argument: str) -> _Word:
        flag, equals, value = argument.partition("=")
        return (flag, value if equals else None) if _FLAG.fullmatch(flag) else (None, argument)

    return _parsed(map(word, arguments))


def with_model(bare: list[str], typed: dict[str, Any]) -> dict[str, Any]:
    """Return the options, taking a single word without a flag as --model."""
    if len(bare) + ("model" in typed) > 1:
        raise OptionError(
            f"`{bare[-1]}` is not an option. The first line holds one model and options; put "
            "quotes around a value with spaces, and the task on the lines below."
        )
    return typed | {"model": bare[0]} if bare else typed


def _parsed(words: Iterator[_Word]) -> tuple[list[str], dict[str, Any]]:
    bare: list[str] = []
    typed: dict[str, Any] = {}
    for flag, value in words:
        if flag is None:
            bare.append(value or "")
            continue
        option = _find(flag)
        if option.value_type is FLAG:
            if value is not None:
                raise OptionError(f"{flag} takes no value. Write {flag} alone.")
            typed[option.name] = True
            continue
        if value is None:
            next_flag, value = next(words, ("", None))
            if next_flag is not None or value is None:
                raise OptionError(f"{flag} needs a value: {flag} {option.metavar}.")
        if option.value_type.repeatable:
            values = value.split(",") if option.name in ("target", "tools") else [value]
            typed.setdefault(option.name, []).extend(values)
        elif typed.setdefault(option.name, value) != value:
            raise OptionError(f"{flag} is given twice. Keep one.")
    return bare, typed


def _find(flag: str) -> Option:
    if flag in BY_FLAG:
        return BY_FLAG[flag]
    meant = "--" + re.sub(r"^\W+", "", flag).replace("_", "-")
    longer = [known for known in BY_FLAG if known.startswith(meant)]
    hint = f" Did you mean {' or '.join(longer)}?" if longer else did_you_mean(meant, BY_FLAG, 0.7)
    raise OptionError(f"There is no option {flag}.{hint} `%reflexion help` lists them.")


def _words(line: str) -> Iterator[_Word]:
    line, at = line.strip(), 0
    while (start := _NOT_SPACE.search(line, at)) and not line.startswith("# ", start.start()):
        flag, value, at = None, None, start.start()
        if found := _FLAG.match(line, at):
            flag, at = found[0], found.end()
        if flag is None or line.startswith("=", at):
            value, at = _value(line, at + bool(flag))
        yield flag, value


def _value(line: str, at: int) -> tuple[str, int]:
    """The value that begins at `at`, and where it ends."""
    # A quote counts only at the start and end of a value, so "don't" and 'don't' both work.
    if quote := _QUOTES.get(line[at : at + 1]):
        if not (closing := re.compile(rf"{quote}(?=\s|$)").search(line, at + 1)):
            raise OptionError(
                f"The quote in {line[at : at + 40]} is never closed. Add {quote} at its end."
            )
        return line[at + 1 : closing.start()], closing.end()
    end = space.start() if (space := _SPACE.search(line, at)) else len(line)
    return line[at:end], end
