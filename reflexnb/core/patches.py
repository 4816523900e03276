"""An attempt to edit files is a unified diff. This module writes one, and applies one.

A diff fits only the lines that it was made for, so a stored attempt cannot overwrite what the
person has written since. Models and the journal see secrets masked, and applying restores them.
"""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from reflexnb.core.secrets import MASK, Secrets

_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


class Misfit(Exception):
    """An attempt cannot be applied. The message is feedback for the next trial."""


@dataclass(frozen=True, kw_only=True)
class SourceFile:
    """A file as it was before any attempt."""

    name: str
    """As models and views see it: relative to the working folder."""
    path: str
    """Where it really is, after following links."""
    data: bytes | None
    """None if it does not exist yet."""
    encoding: str = "utf-8"

    @property
    def text(self) -> str:
        return (self.data or b"").decode(self.encoding)

    def shown(self, secrets: Secrets) -> str:
        """The text with secrets masked and every line ending in \\n."""
        return "".join(f"{line.shown}\n" for line in _lines(self.text, secrets))


@dataclass(frozen=True)
class _Line:
    shown: str
    raw: str
    secrets: tuple[str, ...] = ()


@dataclass
class _Hunk:
    start: int
    rows: list[str] = field(default_factory=list)


def split(text: str) -> list[str]:
    """Unlike `splitlines`, this leaves form feeds and the like inside their lines."""
    return [line.removesuffix("\n").removesuffix("\r") for line in _LINE.findall(text)]


def diff(old: Mapping[str, str], new: Mapping[str, str]) -> str:
    return "\n".join(
        row
        for name, text in new.items()
        for row in difflib.unified_diff(
            split(old[name]), split(text), f"a/{name}", f"b/{name}", lineterm=""
        )
    )


def apply(patch: str, files: Sequence[SourceFile], secrets: Secrets) -> dict[str, bytes | None]:
    """The contents of every file after the patch. Lines that it leaves alone keep their bytes."""
    hunks: dict[str, list[_Hunk]] = {}
    for name, hunk in _hunks(secrets.mask(patch)):
        hunks.setdefault(name, []).append(hunk)
    names = [file.name for file in files]
    for name in hunks.keys() - names:
        raise Misfit(f"Only {', '.join(names)} can change, and not {name}.")
    return {
        file.name: _patched(file, hunks[file.name], secrets) if file.name in hunks else file.data
        for file in files
    }


def _hunks(patch: str) -> Iterator[tuple[str, _Hunk]]:
    rows, name = iter(split(patch)), ""
    for row in rows:
        if row.startswith("+++ b/"):
            name = row.removeprefix("+++ b/")
        elif header := _HUNK.match(row):
            old, new = int(header[2] or 1), int(header[3] or 1)
            hunk = _Hunk(int(header[1]) - bool(old))
            while old > 0 or new > 0:
                hunk.rows.append(body := next(rows, "") or " ")
                old, new = old - (body[0] != "+"), new - (body[0] != "-")
            yield name, hunk


def _patched(file: SourceFile, hunks: list[_Hunk], secrets: Secrets) -> bytes:
    text = file.text
    ending = "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"
    is_unended = bool(text) and not text.endswith("\n")
    lines = _lines(text + ending * is_unended, secrets)
    pieces, done = list[str](), 0
    for hunk in hunks:
        start = _position(hunk, [line.shown for line in lines], done, file.name)
        pieces += [line.raw for line in lines[done:start]]
        done, removed = start, list[str]()
        for row in hunk.rows:
            if row[0] == "+":
                pieces.append(_unmasked(row[1:], removed, lines) + ending)
                continue
            pieces += [lines[done].raw] if row[0] == " " else []
            removed += lines[done].secrets if row[0] == "-" else ()
            done += 1
    text = "".join([*pieces, *(line.raw for line in lines[done:])])
    try:
        return (text.removesuffix(ending) if is_unended else text).encode(file.encoding)
    except UnicodeEncodeError as error:
        character = error.object[error.start]
        raise Misfit(f"{file.name} is in {file.encoding}, which has no `{character}`.") from None


def _position(hunk: _Hunk, lines: list[str], earliest: int, name: str) -> int:
    """Where the hunk says that it goes, or else the only other place that has its lines."""
    wanted = [row[1:] for row in hunk.rows if row[0] != "+"]
    starts = range(earliest, len(lines) - len(wanted) + 1) if wanted or not lines else ()
    found = [start for start in starts if lines[start : start + len(wanted)] == wanted]
    if hunk.start not in found and len(found) != 1:
        raise Misfit(f"This change was made for an older {name}, and no longer fits it.")
    return hunk.start if hunk.start in found else found[0]


def _unmasked(shown: str, removed: list[str], lines: list[_Line]) -> str:
    """Put the secrets back in an added line. `removed` holds those of the lines it replaces."""
    first, *rest = shown.split(MASK)
    if not rest:
        return shown
    same_line = {line.secrets for line in lines if line.shown.strip() == shown.strip()}
    everywhere = {secret for line in lines for secret in line.secrets}
    if len(same_line) == 1:
        values = list(same_line.pop())
    elif len(everywhere) == 1:
        values = [*everywhere] * len(rest)
    elif len(removed) == len(rest):
        values = list(removed)
    else:
        raise Misfit(
            f"It is unclear which secret belongs in `{shown.strip()}`. Leave each line that has "
            f"{MASK} as it is."
        )
    return first + "".join(value + after for value, after in zip(values, rest, strict=True))


def _lines(text: str, secrets: Secrets) -> list[_Line]:
    """A secret of several lines, such as a private key, is shown as part of one line."""
    masked = secrets.scrub(text)
    pattern = "(.+?)".join(map(re.escape, masked.split(MASK)))
    found = re.fullmatch(pattern, text, re.DOTALL) if MASK in masked else None
    values, lines = iter(found.groups() if found else ()), []
    for line in _LINE.findall(masked):
        first, *rest = line.split(MASK)
        own = tuple(next(values) for _ in rest)
        raw = first + "".join(value + after for value, after in zip(own, rest, strict=True))
        lines.append(_Line(split(line)[0], raw, own))
    return lines
