"""The documents of `--docs`, and the two tools that read them: Search and Lookup."""

import os
import re
import sqlite3
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from reflexnb.core.errors import OptionError
from reflexnb.core.prompts import clip
from reflexnb.core.text_files import decoded, without_colours

Documents = list[tuple[str, str]]

_SUFFIXES = (".txt", ".md", ".markdown", ".rst", ".text")
_TITLES = ("title", "name", "id")
_PASSAGE_LENGTH = 700
_OTHER_MATCHES = 4


def load_documents(source: Any) -> Documents:
    """Titles and texts, from a folder, a file, a dict, a list or a DataFrame."""
    if isinstance(source, str | os.PathLike):
        documents = list(_files(Path(source).expanduser()))
    elif hasattr(source, "columns"):
        rows = source.to_dicts() if hasattr(source, "to_dicts") else source.to_dict("records")
        documents = [_entry(row, number) for number, row in enumerate(rows, 1)]
    elif hasattr(source, "items"):
        documents = [(str(title), _text(text)) for title, text in source.items()]
    else:
        documents = [_entry(item, number) for number, item in enumerate(source, 1)]
    if not any(text.strip() for _, text in documents):
        raise OptionError(
            f"--docs holds no text. In a folder, {', '.join(_SUFFIXES)} files are read."
        )
    return documents


class DocumentIndex:
    """Searches documents. The docstrings of `search` and `lookup` go to the model as tool help."""

    def __init__(self, documents: Documents) -> None:
        self._documents = documents
        self._by_title = {title.casefold(): n for n, (title, _) in enumerate(documents)}
        self._index: sqlite3.Connection | None = None
        self.reset()

    def reset(self) -> None:
        self._open: int | None = None
        self._looked_up: dict[str, int] = {}

    def close(self) -> None:
        if self._index:
            self._index.close()

    def search(self, query: str) -> str:
        """Open the document that best matches a title or some keywords, and show a passage."""
        best: dict[int, str] = {}
        if (titled := self._by_title.get(query.strip().casefold())) is not None:
            best[titled] = next(_passages(self._documents[titled][1]), "")
        for number, passage in self._ranked(query):
            best.setdefault(number, passage)
        if not best:
            some = "; ".join(title for title, _ in self._documents[: 2 * _OTHER_MATCHES])
            return f"Nothing matches. Try other words. Some titles: {some}."
        self.reset()
        self._open, *others = list(best)[: _OTHER_MATCHES + 1]
        similar = "; ".join(self._documents[number][0] for number in others)
        found = f"{self._documents[self._open][0]}: {best[self._open]}"
        return f"{found}\nOther matches: {similar}." if others else found

    def lookup(self, keyword: str) -> str:
        """Show the next sentence that holds a keyword, in the document that Search last opened."""
        if self._open is None:
            return "No document is open. Use Search first."
        word = _folded(keyword.strip())
        hits = [s for s in _sentences(self._documents[self._open][1]) if word in _folded(s)]
        self._looked_up[word] = place = self._looked_up.get(word, 0) + 1
        if place > len(hits):
            return f"No {'more ' if hits else ''}sentences here hold that. Try Search."
        return f"(Result {place} of {len(hits)}) {clip(hits[place - 1], 2 * _PASSAGE_LENGTH)}"

    def _ranked(self, query: str) -> list[tuple[int, str]]:
        if not self._index:
            self._index = sqlite3.connect(":memory:", check_same_thread=False)
            self._index.execute(
                "create virtual table passages using "
                "fts5(number unindexed, title, body, tokenize='porter unicode61')"
            )
            rows = (
                (number, title, passage)
                for number, (title, text) in enumerate(self._documents)
                for passage in _passages(text)
            )
            self._index.executemany("insert into passages values (?, ?, ?)", rows)
        # Quoted, so that no word of the query is taken for FTS5's own syntax.
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query)[:50]) or '""'
        ranking = "select number, body from passages(?) order by bm25(passages, 0, 3, 1) limit 50"
        found = self._index.execute(ranking, [words]).fetchall()
        if found or not query.strip():
            return found
        # Languages written without spaces, such as Japanese, need a substring search.
        anywhere = "select number, body from passages where instr(body, ?) limit 50"
        return self._index.execute(anywhere, [query.strip()]).fetchall()


def _files(root: Path) -> Iterator[tuple[str, str]]:
    if not root.exists():
        raise OptionError(f"--docs: {root} is not a variable, folder or file. Check the name.")
    for path in sorted(root.rglob("*")) if root.is_dir() else [root]:
        relative = path.relative_to(root) if root.is_dir() else Path(path.name)
        is_hidden = any(part.startswith((".", "~$")) for part in relative.parts)
        if path != root and (
            is_hidden or path.suffix.lower() not in _SUFFIXES or not path.is_file()
        ):
            continue
        try:
            data = path.read_bytes()
        except OSError as error:
            raise OptionError(f"--docs: {path} cannot be read: {error.strerror}.") from None
        text = without_colours(decoded(data, f"--docs: {path}", OptionError))
        yield relative.with_suffix("").as_posix(), text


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


def _folded(text: str) -> str:
    """Models type a straight apostrophe where a word processor writes a curly one."""
    return text.casefold().replace("\u2019", "'")


def _sentences(text: str) -> list[str]:
    pieces = re.split(r"(?<=[.!?])\s+|(?<=。)|\n\s*\n|\n(?=\s*[-*#|]|\w+: )", text)
    return [" ".join(piece.split()) for piece in pieces if piece.strip()]


def _passages(text: str) -> Iterator[str]:
    passage = ""
    for sentence in _sentences(text):
        if passage and len(passage) + len(sentence) > _PASSAGE_LENGTH:
            yield passage
            passage = ""
        passage = f"{passage} {sentence}".lstrip()
    if passage:
        yield passage
