"""Chooses what answers Search and Lookup: an index of the person's documents, or a wiki."""

from contextlib import ExitStack

from reflexnb.core import events as e
from reflexnb.core.log import Log
from reflexnb.environments.document_sources import Documents
from reflexnb.environments.documents import DocumentIndex
from reflexnb.environments.wikipedia import Wiki, WikiSearch


def search_in(source: Documents | Wiki, log: Log, closing: ExitStack) -> DocumentIndex | WikiSearch:
    if isinstance(source, Wiki):
        return WikiSearch(source, lambda message: log.emit(e.Waiting(message=message)))
    index = DocumentIndex(source)
    closing.callback(index.close)
    return index
