"""Answers the side panel, which searches and edits the library through a user expression."""

from IPython.display import JSON

from reflexnb.core.errors import ReflexionError
from reflexnb.journal.library import Library
from reflexnb.journal.recall import provenance


def answer(words: str, id_: str = "", text: str | None = None) -> JSON:
    """Search the library for `words`. With `id_`, first set that entry's `text`, or delete it."""
    library = Library()
    try:
        if id_ and text is None:
            library.delete(id_)
        elif id_ and text is not None:
            library.edit(id_, text)
        found = library.search(words)
    except ReflexionError as error:
        return JSON({"error": str(error)})
    return JSON(
        {
            "found": [
                {"id": x.id, "text": x.text, "author": x.author, "source": provenance(x)}
                for x in found
            ]
        }
    )
