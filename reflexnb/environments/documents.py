"""The two tools that read the documents of `--docs`: Search and Lookup."""

import re
import sqlite3
import textwrap
import unicodedata
from collections.abc import Iterator

from reflexnb.core.errors import OptionError
from reflexnb.core.prompts import clip
from reflexnb.environments.document_formats import READERS
from reflexnb.environments.document_sources import Document, Documents

_PASSAGE_LENGTH = 700
_LONGEST_SENTENCE = 2 * _PASSAGE_LENGTH
_OTHER_MATCHES = 4
_INVISIBLE = re.compile("[\xad\u200b\u2060\ufeff]")  # Such as the soft hyphen.


class OpenDocument:
    """The document that Search last opened, and how far Lookup has gone through it."""

    def __init__(self) -> None:
        self.open(None)

    def open(self, sentences: list[tuple[str, str]] | None) -> None:
        """Takes pairs of a place, which may be empty, and a sentence."""
        self._sentences = sentences
        self._looked_up: dict[str, int] = {}

    def lookup(self, keyword: str) -> str:
        """Show the next sentence that holds a keyword, in the document that Search last opened."""
        if self._sentences is None:
            return "No document is open. Use Search first."
        word = _folded(keyword.strip())
        hits = [each for each in self._sentences if word in _folded(each[1])]
        self._looked_up[word] = count = self._looked_up.get(word, 0) + 1
        if count > len(hits):
            return f"No {'more ' if hits else ''}sentences here hold that. Try Search."
        place, sentence = hits[count - 1]
        heading = _at(f"Result {count} of {len(hits)}", place)
        return f"({heading}) {clip(sentence, _LONGEST_SENTENCE)}"


class DocumentIndex(OpenDocument):
    """Searches documents. The docstrings of `search` and `lookup` go to the model as tool help."""

    def __init__(self, documents: Documents) -> None:
        super().__init__()
        self._documents, self._missing_extra = documents.items, documents.missing_extra
        titles = list(enumerate(_folded(each.title) for each in documents.items))
        self._by_title = {title.removesuffix(end): n for n, title in titles for end in READERS}
        self._by_title |= {title: n for n, title in titles}
        self._index: sqlite3.Connection | None = None

    def reset(self) -> None:
        if self._missing_extra:
            raise OptionError(self._missing_extra)
        self.open(None)

    def close(self) -> None:
        if self._index:
            self._index.close()

    def search(self, query: str) -> str:
        """Open the document that best matches a title or some keywords, and show a passage."""
        best: dict[int, tuple[str, str]] = {}
        if (titled := self._by_title.get(_folded(query.strip()))) is not None:
            best[titled] = next(_passages(self._documents[titled]), ("", ""))
        for number, place, passage in self._ranked(query):
            best.setdefault(number, (place, passage))
        if not best:
            some = "; ".join(each.title for each in self._documents[: 2 * _OTHER_MATCHES])
            return f"Nothing matches. Try other words. Some titles: {some}."
        first = next(iter(best))
        sections = self._documents[first].sections
        self.open([(place, each) for place, text in sections for each in _sentences(text)])
        name, *others = [_at(self._documents[n].title, place) for n, (place, _) in best.items()]
        found, similar = f"{name}: {best[first][1]}", "; ".join(others[:_OTHER_MATCHES])
        return f"{found}\nOther matches: {similar}." if others else found

    def _ranked(self, query: str) -> list[tuple[int, str, str]]:
        if not self._index:
            self._index = sqlite3.connect(":memory:", check_same_thread=False)
            self._index.execute(
                "create virtual table passages using "
                "fts5(number unindexed, title, place unindexed, shown unindexed, body, "
                "tokenize='porter unicode61')"
            )
            rows = (
                (number, _folded(document.title), place, passage, _folded(passage))
                for number, document in enumerate(self._documents)
                for place, passage in _passages(document)
            )
            self._index.executemany("insert into passages values (?, ?, ?, ?, ?)", rows)
        query = _folded(query)
        # Quoted, so that no word of the query is taken for FTS5's own syntax.
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query)[:50]) or '""'
        select = "select number, place, shown from passages"
        ranking = f"{select}(?) order by bm25(passages, 0, 3, 0, 0, 1) limit 50"
        found = self._index.execute(ranking, [words]).fetchall()
        if found or not query.strip():
            return found
        # Languages written without spaces, such as Japanese, need a substring search.
        anywhere = f"{select} where instr(body, ?) limit 50"
        return self._index.execute(anywhere, [query.strip()]).fetchall()


def _at(name: str, place: str) -> str:
    return f"{name}, {place}" if place else name


def _folded(text: str) -> str:
    """One spelling for text that looks alike.

    Typesetting leaves ligatures, soft hyphens and curly apostrophes, and macOS stores an accent
    apart from its letter. A model types none of those.
    """
    plain = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text))
    return plain.casefold().replace("\u2019", "'")


def _sentences(text: str) -> Iterator[str]:
    for piece in re.split(r"(?<=[.!?])\s+|(?<=。)|\n\s*\n|\n(?=\s*[-*#|]|\w+: )", text):
        # A log or a table has no full stops. Shown as one sentence, the match would be cut off.
        for part in piece.splitlines() if len(piece) > _LONGEST_SENTENCE else [piece]:
            if len(line := " ".join(part.split())) > _LONGEST_SENTENCE:
                yield from textwrap.wrap(line, _PASSAGE_LENGTH, break_on_hyphens=False)
            elif line:
                yield line


def _passages(document: Document) -> Iterator[tuple[str, str]]:
    """Each passage with its place. None runs from one place into the next."""
    for place, text in document.sections:
        passage = ""
        for sentence in _sentences(text):
            if passage and len(passage) + len(sentence) > _PASSAGE_LENGTH:
                yield place, passage
                passage = ""
            passage = f"{passage} {sentence}".lstrip()
        if passage:
            yield place, passage
