"""`--docs wikipedia`: Search and Lookup as in ReAct (Yao et al., 2023), over MediaWiki's API."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass

from reflexnb.core.errors import OptionError, ToolUnavailable
from reflexnb.environments.document_formats import html_content
from reflexnb.environments.documents import OpenDocument
from reflexnb.environments.mediawiki import VARIABLE, MediaWiki

_ENGLISH_WIKIPEDIA = "https://en.wikipedia.org/w/api.php"
_SENTENCES_SHOWN = _TITLES_SHOWN = 5
_LONGEST_TITLE = 255
_NOT_PROSE = "h1, h2, h3, h4, h5, h6, .mw-editsection, .toc, .reference, .infobox, .navbox"
_SEARCH_SYNTAX = re.compile(r'["*?~!:/\\#|(){}\[\]<>-]')
# The full stop after an initial, as in "J. Smith", ends no sentence.
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)\s+|(?<=。)|\n")


@dataclass(frozen=True)
class Wiki:
    """Stands in for the documents of `--docs`. Nothing is fetched until the actor searches."""

    url: str
    notes = ()

    @property
    def identity(self) -> object:
        return "wikipedia", self.url

    released_identity = identity


def named_wiki(source: object) -> Wiki | None:
    """The wiki, if `source` is the word wikipedia and no file or folder has that name."""
    if not isinstance(source, str) or source.lower() != "wikipedia" or os.path.exists(source):
        return None
    url = os.environ.get(VARIABLE, "").strip() or _ENGLISH_WIKIPEDIA
    if not re.fullmatch(r"https?://(?:\[[\da-f:]+\])?[^\s\[\]]+", url, re.IGNORECASE):
        raise OptionError(f"{VARIABLE} holds no valid address. Write it as {_ENGLISH_WIKIPEDIA}.")
    return Wiki(url)


class WikiSearch(OpenDocument):
    """The docstrings of `search` and `lookup` go to the model as tool help."""

    def __init__(self, wiki: Wiki, on_wait: Callable[[str], None]) -> None:
        super().__init__()
        self._api = MediaWiki(wiki.url, on_wait)
        self._found: dict[str, tuple[list[str], list[str]]] = {}

    def reset(self) -> None:
        self.open(None)

    async def search(self, entity: str) -> str:
        """Open the Wikipedia page with this title and show its start, or list similar titles."""
        entity = " ".join(entity.split())[:_LONGEST_TITLE]
        if entity not in self._found:  # Later trials repeat most searches.
            self._found[entity] = await self._find(entity)
        sentences, similar = self._found[entity]
        if not sentences:
            return f"Could not find {entity}. Similar: {similar[:_TITLES_SHOWN]}."
        self.open([("", each) for each in sentences])
        return " ".join(sentences[:_SENTENCES_SHOWN])

    async def _find(self, entity: str) -> tuple[list[str], list[str]]:
        """The page's sentences or, if there are none, the titles of other pages."""
        # Words alone, in lower case, so that nothing is taken for the search engine's syntax.
        if not (words := " ".join(_SEARCH_SYNTAX.sub(" ", entity.lower()).split())):
            return [], []
        title, sentences = await self._page(entity)
        if sentences:
            return sentences, []
        answer = await self._api.get(
            action="query", list="search", srsearch=words, srlimit=f"{_TITLES_SHOWN + 1}", srprop=""
        )
        titles = [each["title"] for each in answer["query"]["search"] if each["title"] != title]
        # Titles differ by case, but the wiki's own search box finds them in any case.
        if same := next((each for each in titles if each.casefold() == entity.casefold()), None):
            titles.remove(same)
            sentences = (await self._page(same))[1]
        return sentences, titles

    async def _page(self, title: str) -> tuple[str, list[str]]:
        """The title after redirects, and the sentences. A disambiguation page has none."""
        answer = await self._api.get(
            action="query",
            titles=title.replace("|", " "),  # A bar would separate two titles.
            redirects="1",
            prop="extracts|pageprops",
            ppprop="disambiguation",
            explaintext="1",
        )
        [page, *_] = answer["query"].get("pages") or [{}]
        if "pageid" not in page or "disambiguation" in page.get("pageprops", ()):
            return page.get("title", ""), []
        text = page["extract"] if "extract" in page else await self._parsed(page["pageid"])
        pieces = _SENTENCE_END.split(re.sub(r"(?m)^=+ .* =+$", "", text))
        return page["title"], [" ".join(piece.split()) for piece in pieces if piece.strip()]

    async def _parsed(self, page_id: int) -> str:
        """For a wiki without the TextExtracts extension, which gives plain text."""
        answer = await self._api.get(action="parse", pageid=str(page_id), prop="text")
        try:
            content = html_content(answer["parse"]["text"], "this wiki's pages", _NOT_PROSE)
        except OptionError as error:
            raise ToolUnavailable(str(error)) from None
        return "\n".join(text for _, text in content.sections)
