"""Memory as a Markdown list that any editor can change."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from reflexnb.core.errors import StorageError
from reflexnb.core.memory import DEFAULT_SIZE, Memory, excess, new_id, restore
from reflexnb.core.records import Reflection
from reflexnb.core.secrets import Secrets
from reflexnb.core.text_files import decoded, without_colours

FORMAT = 1
MOST_BYTES = 10 * 2**20

_TOO_LARGE = f"over the limit of {MOST_BYTES // 2**20} MB for a memory file"
_HEADER = re.compile(r"<!-- reflexnb memory, format (\d{1,9}), size (\d{1,18})\b.*-->")
_HISTORY = "<!-- reflexnb history: everything ever written. No model reads what is below. -->"
_DETAILS = re.compile(r"<!-- (\{.*\}) -->")
_BULLET = re.compile(r"(?:[-*+•]|\d+[.)])(?:[ \t\xa0]|$)")
_NEEDS_ESCAPE = re.compile(r"^([^\S\n]*+)(\\*<!--)", re.MULTILINE)
_ESCAPED = re.compile(r"^([^\S\n]*+)\\(\\*<!--)", re.MULTILINE)


def save_memory(memory: Iterable[str | Reflection], path: str | os.PathLike[str]) -> None:
    """Write a memory to a file. Each reflection is one item of a Markdown list."""
    memory, path = memory if isinstance(memory, Memory) else Memory(memory), Path(path).expanduser()
    if path.is_file() and (text := _text(path)).strip():
        if not _HEADER.search(text):
            raise StorageError(
                f"{path} exists and was not written by save_memory. Choose another name."
            )
        load_memory(path)  # A damaged or newer file is never overwritten.
    header = (
        f"<!-- reflexnb memory, format {FORMAT}, size {memory.size}. "
        'Edit freely; "- " begins a reflection. -->'
    )
    blocks = [header, *map(_item, memory), _HISTORY, *map(_item, memory.history)]
    data = Secrets(os.environ).scrub("\n\n".join(blocks) + "\n").encode()
    if why := excess(memory):
        raise StorageError(f"{path} was not written. {why} Shorten or delete some.")
    if len(data) > MOST_BYTES:
        raise StorageError(
            f"{path} would be {_TOO_LARGE}. To leave out the history, save list(memory)."
        )
    partial = path.with_name(f".{path.name}.{new_id()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(data)
        partial.replace(path.resolve())
    except OSError as error:
        raise StorageError(
            f"{path} cannot be written: {error.strerror}. Try another folder."
        ) from None
    finally:
        if partial.exists():
            partial.unlink()


def load_memory(path: str | os.PathLike[str]) -> Memory:
    """Read a memory file. A reflection that was edited or added there is yours, and pinned."""
    path = Path(path).expanduser()
    lines = list(enumerate(map(_as_typed, _text(path).split("\n")), 1))
    header = next((found for _, line in lines if (found := _HEADER.fullmatch(line.strip()))), None)
    if header and int(header[1]) > FORMAT:
        raise StorageError(
            f"{path} is in format {header[1]}, and this reflexnb reads up to {FORMAT}. "
            "Upgrade reflexnb."
        )
    end = next((n for n, line in lines if line.startswith("<!-- reflexnb history")), len(lines) + 1)
    listed, history = (list(_reflections(part, path)) for part in (lines[: end - 1], lines[end:]))
    written = {(old.id, _loosely(old.text)) for old in history}
    entries: dict[str, Reflection] = {}
    for entry in listed:
        if entry.id in entries:  # An item that was copied and pasted.
            entry = Reflection(id=new_id(), text=entry.text, pinned=True)
        elif history and (entry.id, _loosely(entry.text)) not in written:
            entry = replace(entry, author="person", pinned=True, source="")
        entries[entry.id] = entry
    if why := excess(entries.values()):
        raise StorageError(f"{path} holds too much. {why} Shorten it, or pass it as --docs.")
    unpinned = sum(not entry.pinned for entry in entries.values())
    size = max(int(header[2]) if header else DEFAULT_SIZE, unpinned)
    return restore(Memory(size=size), entries.values(), history)


def _as_typed(line: str) -> str:
    """Pasting from a page turns spaces into unbreakable ones."""
    line = without_colours(line).rstrip(" \t")
    if line.lstrip().startswith("<!--"):
        return line.replace("\xa0", " ")
    return re.sub(r"^[ \xa0]+", lambda indent: " " * len(indent[0]), line)


def _loosely(text: str) -> str:
    """An editor that wraps lines again has not changed the words."""
    return " ".join(text.split())


def _item(reflection: Reflection) -> str:
    details = {name: getattr(reflection, name) for name in ("id", "author", "pinned", "trial")}
    details |= {"source": reflection.source} if reflection.source else {}
    text = _NEEDS_ESCAPE.sub(r"\1\\\2", re.sub(r"\r\n?", "\n", reflection.text).strip())
    body = "\n".join(line and f"  {line}" for line in text.split("\n"))
    return f"- {body[2:]}\n  <!-- {json.dumps(details)} -->"


def _reflections(lines: list[tuple[int, str]], path: Path) -> Iterator[Reflection]:
    """List items. Outside a list, as in a file typed from nothing, each line is one."""
    items: list[tuple[list[str], dict[str, Any]]] = []
    in_list = False
    for number, line in lines:
        bullet, stripped = _BULLET.match(line), line.strip()
        if stripped.startswith("<!-- {") and items:
            items[-1][1].update(_details(stripped, f"{path}, line {number}"))
            in_list = False
        elif stripped.startswith("<!--") or re.match(r"#+ ", line):
            continue
        elif (
            items
            and not bullet
            and (not stripped or (in_list and (line[0].isspace() or items[-1][0][-1].strip())))
        ):
            items[-1][0].append(line.removeprefix("  "))
        elif stripped:
            items.append(([line[bullet.end() :] if bullet else stripped], {}))
            in_list = bool(bullet)
    for body, details in items:
        text = _ESCAPED.sub(r"\1\2", "\n".join(body)).strip()
        if text:
            yield Reflection(**{"id": new_id(), "pinned": True, **details, "text": text})


def _details(comment: str, where: str) -> dict[str, Any]:
    try:
        found = _DETAILS.fullmatch(re.sub("[“”]", '"', comment))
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


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise StorageError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    if len(data) > MOST_BYTES:
        raise StorageError(f"{path} is {_TOO_LARGE}. Check the path, or delete its history.")
    if (text := decoded(data)) is None:
        raise StorageError(f"{path} is not text that can be read. Save it as UTF-8.")
    return text
