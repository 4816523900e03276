"""Finds the files and folders that a task's prose names."""

import contextlib
import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from reflexnb.reading.files import is_private, matching_files, may_read
from reflexnb.reading.prose import is_english

_EXPLICIT = re.compile(r"(?<!`)`([^`\n]{1,999})`(?!`)|(?<![{$\\])\{([^{}\n]{1,999})\}(?!\})")
_QUOTED = re.compile(r"""(?<!\w)["'“‘]([^"'“”‘’\n]{1,999})["'”’]""")  # noqa: RUF001
_WORD = re.compile(r"""[^\s"'`(){}\[\],;!?“”‘’]+""")  # noqa: RUF001
# These boundaries are ASCII, because Chinese and Japanese put no space around a file's name.
_BEFORE, _AFTER = r"(?<![A-Za-z0-9_./\\-])", r"(?![A-Za-z0-9_/\\(-]|\.[A-Za-z0-9])"


@dataclass(frozen=True)
class FileMention:
    written: str
    paths: tuple[str, ...]
    """The file or folder, or each match of a pattern such as `logs/*.csv`."""
    is_explicit: bool


def file_mentions(prose: str, names: Collection[str]) -> tuple[list[FileMention], str, list[str]]:
    """The mentions, the prose without them, and a note for each path that may not be read.

    `names` are those of the variables, which win over a file of the same name.
    """
    found, notes, rest = [], [], prose
    candidates = dict(_candidates(prose))
    for written in sorted(candidates, key=len, reverse=True):  # `my data.csv` before `data.csv`.
        if written in names or "\0" in written or not any(map(str.isalnum, written)):
            continue
        if not (existing := _existing(written, candidates[written])):
            continue
        rest, uses = re.subn(
            _BEFORE + re.escape(written) + _AFTER, "\N{OBJECT REPLACEMENT CHARACTER}", rest
        )
        if not uses or (not candidates[written] and _is_only_written_to(written, prose)):
            continue
        if paths := tuple(path for path in existing if may_read(path)):
            found.append(FileMention(written, paths, candidates[written]))
        elif is_private(existing[0]):
            notes.append(
                f"{written} is not an input, because files with such names often hold keys. If it "
                f"holds none, rename it, or let code read it with --allow-read {written}."
            )
        elif os.path.isdir(existing[0]):
            notes.append(
                f"{written} is not an input, because it is not inside the working folder. To let "
                f"code read it, pass --allow-read {written}."
            )
    return sorted(found, key=lambda mention: prose.index(mention.written)), rest, notes


def _is_only_written_to(written: str, prose: str) -> bool:
    """Otherwise "Save it as out.csv" would be a different task once it had made that file."""
    saved = re.findall(
        rf"(?i:\b(?:save|export)\b[^.\n]*\b(?:as|to)) [\"']?{re.escape(written)}", prose
    )
    return len(saved) == prose.count(written)


def _candidates(prose: str) -> Iterator[tuple[str, bool]]:
    """What may be a path, and whether it is in braces or backticks. A later answer wins."""
    words = (word.rstrip(".:") for word in _WORD.findall(prose))
    for written in (*words, *_QUOTED.findall(prose)):
        if ("." in written or _has_slash(written)) and len(written) < 1000:
            yield written, False
    with contextlib.suppress(OSError):  # This finds names with spaces, and those with no ending.
        for name in (name for name in os.listdir() if name in prose):
            uses = re.finditer(_BEFORE + re.escape(name) + _AFTER, prose)
            if not all(is_english(prose, use) for use in uses):
                yield name, False
    for in_backticks, in_braces in _EXPLICIT.findall(prose):
        yield (in_backticks or in_braces).strip("\"'"), True


def _has_slash(written: str) -> bool:
    return "/" in written or os.sep in written


def _existing(written: str, is_explicit: bool) -> list[str]:
    """A folder comes back with a slash at its end. A bare `data` is a word, but `data/` is not."""
    path = os.path.expanduser(written)
    if os.path.isdir(path):
        return [f"{path.rstrip('/' + os.sep)}/"] if is_explicit or _has_slash(written) else []
    if is_explicit and path.isidentifier() and os.path.isfile(f"{path}.py"):
        return [f"{path}.py"]  # A local module that has not been imported.
    return [each for each in matching_files(path) if os.path.exists(each)]
