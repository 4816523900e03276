"""The format of a memory file: a Markdown list, and below it the history.

A Markdown parser is not used. It would let a code fence that a model never closed swallow the
comment that ends its item, and it would give no place to lines typed without a bullet.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from reflexnb.core.errors import StorageError
from reflexnb.core.memory import DEFAULT_SIZE, MOST_PINNED
from reflexnb.core.records import Reflection
from reflexnb.core.text_files import without_colours

FORMAT = 1

_HEADER = re.compile(r"<!-- reflexnb memory, format (\d{1,9}), size (\d{1,18})\b.*-->")
_HISTORY = "<!-- reflexnb history: everything ever written. No model reads what is below. -->"
_HISTORY_START = "<!-- reflexnb history"
_DETAILS_START = re.compile(r"<!-- \{.*\b(?:author|pinned|trial)\b|<!-- \{\W?id\b")
_DETAILS = re.compile(r"<!-- (\{.*\}) -->")
_BULLET = re.compile(r"(?:[-*+•]|\d++[.)])(?:[ \t\xa0]|$)")
_HEADING = re.compile(r"#++ ")
_BLOCK_START = re.compile(f"{_BULLET.pattern}|{_HEADING.pattern}|<!--")
_FENCE = re.compile(r"(`{3,}+|~{3,}+)[^`]*")
_NEEDS_ESCAPE = re.compile(r"^([^\S\n]*+)(\\*<!--)", re.MULTILINE)
_ESCAPED = re.compile(r"^([^\S\n]*+)\\(\\*<!--)", re.MULTILINE)


@dataclass(frozen=True, kw_only=True)
class Contents:
    entries: Sequence[Reflection]
    size: int
    history: Sequence[Reflection] = ()
    has_header: bool = True
    typed: frozenset[str] = frozenset()
    """The ids of the entries that a person added or changed in the file."""


def rendered(contents: Contents) -> str:
    header = (
        f"<!-- reflexnb memory, format {FORMAT}, size {contents.size}. "
        'Edit freely; "- " begins a reflection. -->'
    )
    blocks = [header, *map(_written, contents.entries), _HISTORY, *map(_written, contents.history)]
    return "\n\n".join(blocks) + "\n"


def parsed(text: str, name: str) -> Contents:
    """`name` is the file's, for messages."""
    lines = [line and _as_typed(line) for line in without_colours(text).split("\n")]
    header = next(filter(None, map(_HEADER.fullmatch, map(str.strip, lines))), None)
    if header and int(header[1]) > FORMAT:
        raise StorageError(
            f"{name} is in format {header[1]}, and this reflexnb reads up to {FORMAT}. "
            "Upgrade reflexnb."
        )
    fenced = _fenced(lines)
    marks = (n for n, line in enumerate(lines) if line.startswith(_HISTORY_START))
    end = next((n for n in marks if n not in fenced), len(lines))
    listed = _items(lines, range(end), fenced, name, is_history=False)
    below = _items(lines, range(end + 1, len(lines)), fenced, name, is_history=True)
    history = [item.reflection() for item in below if item.details]
    # Every item of the history has details, so one without them was typed there.
    texts = {item.text() for item in listed}
    listed += [item for item in below if not item.details and item.text() not in texts]
    written = {(old.id, _words(old.text)) for old in history}
    entries: dict[str, Reflection] = {}
    typed = set()
    for place, item in enumerate(listed):
        entry = item.reflection()
        is_edited = bool(history) and (entry.id, _words(entry.text)) not in written
        if is_copy := entry.id in entries:
            entry = Reflection(id=id_for(f"{place} {entry.text}"), text=entry.text)
        if is_copy or is_edited or not item.details:
            entry = replace(entry, author="person", pinned=True, source="")
            typed.add(entry.id)
        entries[entry.id] = entry
    unpinned = sum(not entry.pinned for entry in entries.values())
    return Contents(
        entries=list(entries.values()),
        size=max(int(header[2]) if header else DEFAULT_SIZE, unpinned),
        history=history,
        has_header=bool(header),
        typed=frozenset(typed),
    )


def id_for(text: str) -> str:
    """An id for a typed item. It is the same at every reading, so that a merge can match it."""
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def _written(reflection: Reflection) -> str:
    details = {name: getattr(reflection, name) for name in ("id", "author", "pinned", "trial")}
    details |= {"source": reflection.source} if reflection.source else {}
    text = _NEEDS_ESCAPE.sub(r"\1\\\2", re.sub(r"\r\n?", "\n", reflection.text).strip())
    body = "\n".join(line and f"  {line}" for line in text.split("\n"))
    return f"- {body[2:]}\n  <!-- {json.dumps(details)} -->"


@dataclass(slots=True)
class _Item:
    lines: list[str]
    has_bullet: bool
    details: dict[str, Any] = field(default_factory=dict)

    def text(self) -> str:
        text = "\n".join(self.lines)
        return (_ESCAPED.sub(r"\1\2", text) if "<!--" in text else text).strip()

    def reflection(self) -> Reflection:
        text = self.text()
        return Reflection(**(self.details or {"id": id_for(text)}), text=text)

    def continues_with(self, line: str) -> bool:
        """Indented lines belong to the item, as does wrapped text directly below it."""
        if not self.has_bullet or line[0].isspace():
            return self.has_bullet
        is_directly_below = not self.details and bool(self.lines[-1].strip())
        return is_directly_below and not _BLOCK_START.match(line)


def _items(
    lines: list[str], span: Iterable[int], fenced: dict[int, int], name: str, is_history: bool
) -> list[_Item]:
    """The list items in `span`. Outside a list, each line is an item, unless it is a comment."""
    items: list[_Item] = []
    current: _Item | None = None
    in_comment, with_details = False, 0
    for n in span:
        line = lines[n]
        if len(items) - with_details > MOST_PINNED + 1:  # Stop early: it may be a huge log.
            raise StorageError(
                f"{name} holds too much: over {MOST_PINNED:,} typed reflections by line {n}. "
                "Shorten it, or pass it as --docs."
            )
        if n in fenced:
            if not current:
                items.append(current := _Item([], has_bullet=False))
            current.lines.append(line.removeprefix(" " * fenced[n]))
        elif not (stripped := line.strip()):
            if current:
                current.lines.append(line.removeprefix("  "))
        elif _DETAILS_START.match(stripped):
            if current:
                with_details += not current.details
                current.details = _details(stripped, f"{name}, line {n + 1}")
            current = None if is_history else current  # What is typed after it is a new item.
        elif in_comment:
            in_comment = "-->" not in line
        elif current and current.continues_with(line):
            current.lines.append(line.removeprefix("  "))
        elif _opens_comment(lines, n):
            in_comment = True
        elif not (_is_comment(stripped) or _HEADING.match(line) or _FENCE.fullmatch(stripped)):
            bullet = _BULLET.match(line)
            first = line[bullet.end() :] if bullet else stripped
            items.append(current := _Item([first], has_bullet=bool(bullet)))
    return [item for item in items if any(map(str.strip, item.lines))]


def _is_comment(line: str) -> bool:
    return line.startswith("<!--") and line.find("-->") == len(line) - 3


def _opens_comment(lines: list[str], at: int) -> bool:
    """Whether a comment of several lines begins here, and ends before any other begins."""
    if not lines[at].startswith("<!--") or "-->" in lines[at]:
        return False
    marked = (
        lines[n] for n in range(at + 1, len(lines)) if "<!--" in lines[n] or "-->" in lines[n]
    )
    closing = next(marked, "")
    return closing.endswith("-->") and "<!--" not in closing


def _fenced(lines: list[str]) -> dict[int, int]:
    """For each line of a closed code fence, by index, how many spaces of indent to remove."""
    fenced: dict[int, int] = {}
    opener, start, indent = "", 0, 0
    for n, line in enumerate(lines):
        if not line:
            continue
        stripped, bullet = line.strip(), _BULLET.match(line)
        if opener and stripped.startswith(opener) and not stripped.strip(opener[0]):
            fenced |= dict.fromkeys(range(start, n + 1), indent)
            opener = ""
        elif opener and (line == _HISTORY or _DETAILS_START.match(stripped) or (bullet and indent)):
            opener = ""  # Its item ended first, so this fence was never closed.
        if opener or n in fenced:
            continue
        if fence := _FENCE.fullmatch(line[bullet.end() :] if bullet else stripped):
            opener, start = fence[1], n + bool(bullet)
            indent = 2 if bullet or line.startswith("  ") else 0
    return fenced


def _as_typed(line: str) -> str:
    """Drop trailing spaces. Text pasted from a web page also has no-break spaces to undo."""
    line = line.rstrip(" \t")
    if "\xa0" not in line:
        return line
    if line.lstrip().startswith("<!--"):
        return line.replace("\xa0", " ")
    return re.sub(r"^[ \xa0]+", lambda indent: " " * len(indent[0]), line)


def _words(text: str) -> str:
    """For comparing texts. An editor that only rewraps lines has not edited them."""
    return " ".join(text.split())


def _details(comment: str, where: str) -> dict[str, Any]:
    try:
        found = _DETAILS.fullmatch(comment.replace("“", '"').replace("”", '"'))
        match json.loads(found[1] if found else ""):
            case {
                "id": str(id_),
                "author": "model" | "person" as author,
                "pinned": bool(pinned),
                "trial": int() | None as trial,
                **rest,
            }:
                details = {"id": id_, "author": author, "pinned": pinned, "trial": trial}
                return details | {"source": str(rest.get("source", ""))}
    except (ValueError, RecursionError):
        pass
    raise StorageError(f"{where}: this comment is damaged. Delete the line; the reflection stays.")
