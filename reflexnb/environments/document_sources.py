"""Loads what `--docs` names: a folder, a file, a dict, a list or a DataFrame."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from reflexnb.core.errors import OptionError
from reflexnb.core.text_files import decoded, without_colours
from reflexnb.environments.document_formats import READERS, Content, Unreadable

_TEXT_SUFFIXES = (".txt", ".md", ".markdown", ".rst", ".text")
_WHAT_IS_READ = f"In a folder, {', '.join([*_TEXT_SUFFIXES, *READERS])} files are read."
_TITLES = ("title", "name", "id")
_MOST_NAMES = 20


@dataclass(frozen=True)
class Document:
    title: str
    sections: tuple[tuple[str, str], ...]
    """Pairs of a place, such as "page 3", and its text. Plain text is one section with no place."""

    @property
    def has_text(self) -> bool:
        return any(text.strip() for _, text in self.sections)


@dataclass
class Documents:
    items: list[Document] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Names each file or page that is not searched, and says why."""
    missing_extra: str = ""
    """The error for a run that goes live. A stored run replays without the extra."""
    released_identity: list[tuple[str, str]] = field(default_factory=list)
    """What release 0.1.0, which read only plain text, put in a run's key."""

    @property
    def identity(self) -> object:
        """What goes into a run's key."""
        return [
            (each.title, *(place + text for place, text in each.sections)) for each in self.items
        ]

    def add_text(self, title: str, text: str) -> None:
        self.items.append(Document(title, (("", text),)))
        self.released_identity.append((title, text))


def load_documents(source: Any) -> Documents:
    documents = Documents()
    if isinstance(source, str | os.PathLike):
        _add_files(documents, Path(source).expanduser())
    else:
        for title, text in _entries(source):
            documents.add_text(title, text)
    if not any(each.has_text for each in documents.items):
        said = " ".join(["--docs holds no text.", *(documents.notes or [_WHAT_IS_READ])])
        raise OptionError(documents.missing_extra or said)
    return documents


def _add_files(documents: Documents, root: Path) -> None:
    if not root.exists():
        raise OptionError(f"--docs: {root} is not a variable, folder or file. Check the name.")
    if not root.is_dir():
        _add_file(documents, root, Path(root.name))
        if root.suffix.lower() in READERS:  # Release 0.1.0 read a lone file as plain text.
            text = root.read_bytes().decode("utf-8-sig", "replace").replace("\r\n", "\n")
            documents.released_identity.append((root.stem, text))
        return
    unsupported = []
    for path in sorted(root.rglob("*")):
        relative = path.relative_to(root)
        if any(part.startswith((".", "~$")) for part in relative.parts):
            continue
        if path.is_file() and path.suffix.lower() in (*_TEXT_SUFFIXES, *READERS):
            _add_file(documents, path, relative)
        elif path.is_symlink() or not path.is_dir():
            unsupported.append(relative.as_posix())
    if unsupported:
        documents.notes.append(f"These are not searched: {_listed(unsupported)}. {_WHAT_IS_READ}")


def _add_file(documents: Documents, path: Path, relative: Path) -> None:
    name = relative.as_posix()
    if path.suffix.lower() not in READERS:
        try:
            data = path.read_bytes()
        except OSError as error:
            raise OptionError(f"--docs: {path} cannot be read: {error.strerror}.") from None
        text = without_colours(decoded(data, f"--docs: {path}", OptionError))
        documents.add_text(relative.with_suffix("").as_posix(), text)
        if not text.strip():
            documents.notes.append(f"{name} is not searched, because it has no text.")
        return
    try:
        info = path.stat()
        content = _content(path.absolute(), info.st_size, info.st_mtime_ns, info.st_ctime_ns)
        if not (document := Document(name, content.sections)).has_text:
            raise Unreadable("it has no text")
    except OptionError as error:
        documents.missing_extra = documents.missing_extra or str(error)
    except (Unreadable, OSError) as error:
        why = f"it cannot be read: {error.strerror}" if isinstance(error, OSError) else error
        documents.notes.append(f"{name} is not searched, because {why}.")
    else:
        documents.items.append(document)
        if pages := [str(number) for number in content.unread_pages]:
            documents.notes.append(
                f"{name} has pages with little or no text: {_listed(pages)}. They may be blank, "
                "damaged or scans. To have scans searched, run OCR on the file."
            )


@lru_cache(maxsize=1024)
def _content(path: Path, *version: int) -> Content:
    """Each run of an experiment loads the folder. A file is parsed again only if it changes."""
    return READERS[path.suffix.lower()](path.read_bytes(), path.name)


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {more:,} more" if more > 0 else "")


def _entries(source: Any) -> list[tuple[str, str]]:
    if hasattr(source, "columns"):
        source = source.to_dicts() if hasattr(source, "to_dicts") else source.to_dict("records")
    elif hasattr(source, "items"):
        return [(str(title), _text(text)) for title, text in source.items()]
    return [_entry(item, number) for number, item in enumerate(source, 1)]


def _entry(item: Any, number: int) -> tuple[str, str]:
    if isinstance(item, Mapping):
        filled = {
            str(key): value
            for key, value in item.items()
            if str(value) not in ("nan", "None", "<NA>")
        }
        keys = [key for name in _TITLES for key in filled if key.strip().lower() == name]
        title = str(filled.pop(keys[0])) if keys and len(filled) > 1 else f"Document {number}"
        lines = [_text(v) if len(filled) == 1 else f"{k}: {_text(v)}" for k, v in filled.items()]
        return title, "\n".join(lines)
    if isinstance(item, tuple | list) and len(item) == 2:
        return str(item[0]), _text(item[1])
    return f"Document {number}", _text(item)


def _text(value: object) -> str:
    if isinstance(value, list | tuple):
        return " ".join(str(piece).strip() for piece in value)
    return str(value)
