"""Takes the text out of a PDF, Word, HTML or notebook file, with the place of each piece."""

import io
import json
import re
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from reflexnb.core.extras import import_extra
from reflexnb.core.text_files import without_colours

_OLD_OR_LOCKED_OFFICE = b"\xd0\xcf\x11\xe0"
_WRONG_PASSWORD = 4  # PDFium's FPDF_ERR_PASSWORD.
_SHORTEST_PAGE = 80  # With less text than this, a page that holds a picture may be a scan.
_LONGEST_HEADING = 80
_pdfium_lock = threading.Lock()  # PDFium crashes if two threads use it at once.


class Unreadable(Exception):
    """The message completes "report.pdf is not searched, because …"."""


@dataclass(frozen=True)
class Content:
    sections: tuple[tuple[str, str], ...]
    """Pairs of a place, such as "page 3", and its text."""
    unread_pages: tuple[int, ...] = ()
    """Those with no text, and those that seem to be scans."""


def _pdf(data: bytes, name: str) -> Content:
    pdfium = import_extra("pypdfium2", "docs", f"Reading {name}")
    with _pdfium_lock:
        try:
            with pdfium.PdfDocument(data) as pdf:
                pages = [_pdf_page(page, pdfium.raw.FPDF_PAGEOBJ_IMAGE) for page in pdf]
        except pdfium.PdfiumError as error:
            if error.err_code == _WRONG_PASSWORD:
                raise Unreadable("it has a password. Save a copy without one") from None
            raise Unreadable("it is damaged, or is not a PDF") from None
    if not any(text.strip() for text, _ in pages):
        raise Unreadable("it has no text. If it is a scan, run OCR on it first")
    return Content(
        tuple((f"page {n}", text) for n, (text, _) in enumerate(pages, 1)),
        tuple(n for n, (text, is_scanned) in enumerate(pages, 1) if is_scanned or not text.strip()),
    )


def _pdf_page(page: Any, picture: int) -> tuple[str, bool]:
    """The page's text, and whether it seems to be a scan. A scan may have a stamped number."""
    text = page.get_textpage().get_text_bounded().replace("\r\n", "\n")
    is_scanned = len(text.strip()) < _SHORTEST_PAGE and any(page.get_objects([picture]))
    page.close()
    return re.sub("[\x02\ufffe]\n?", "", text), is_scanned  # These mark a hyphen at a line's end.


def _word(data: bytes, name: str) -> Content:
    """A Word file does not store its pages, so places are headings."""
    mammoth = import_extra("mammoth", "docs", f"Reading {name}")
    if data.startswith(_OLD_OR_LOCKED_OFFICE):
        raise Unreadable("it has a password, or is an old .doc file. Save it as a plain .docx")
    try:
        html = mammoth.convert_to_html(io.BytesIO(data), convert_image=lambda image: []).value
    except Exception:  # A damaged archive raises errors of many kinds.
        raise Unreadable("it is damaged, or is not a Word file") from None
    return html_content(html, name)


def html_content(html: str | bytes, name: str, without: str = "") -> Content:
    """`without` is a CSS selector for the parts to leave out."""
    turbohtml = import_extra("turbohtml", "docs", f"Reading {name}")
    page = turbohtml.parse(html, detect_encoding=True)
    for part in page.select(without) if without else ():
        part.decompose()
    # A row becomes a paragraph, so that Lookup finds it alone. Other tables only lay out a page.
    for row in page.select("tr:not(:has(table, h1, h2, h3, h4))"):
        cells = (" ".join(cell.to_text().split()) for cell in row.select(":scope > *"))
        row.replace_with(turbohtml.E.p(" | ".join(cells)))
    for cell in page.select("td, th"):
        cell.insert_after(turbohtml.E.p())
    for table in page.select("table, thead, tbody, tfoot, caption, tr, td, th"):
        table.unwrap()
    text, spans = page.to_annotated_text({f"h{level}": ["heading"] for level in range(1, 7)})
    starts = [0, *(start for start, _, _ in spans), len(text)]
    headings = (" ".join(text[start:end].split())[:_LONGEST_HEADING] for start, end, _ in spans)
    places = ["", *(f'under "{heading}"' for heading in headings)]
    return Content(
        tuple((place, text[starts[n] : starts[n + 1]]) for n, place in enumerate(places))
    )


def _notebook(data: bytes, name: str) -> Content:
    try:
        cells = enumerate(json.loads(data)["cells"], 1)
        return Content(tuple((f"cell {n}", "\n\n".join(_cell_texts(x))) for n, x in cells))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Unreadable("it is damaged, or is not a notebook of format 4") from None


def _cell_texts(cell: Any) -> Iterator[str]:
    """The cell's source, and the text of its outputs. Each may be stored as a list of lines."""
    yield re.sub(r"data:[\w/+-]+;base64,[\w+/=]+", "", "".join(cell["source"]))
    for output in cell.get("outputs", ()):
        shown = output.get("data", {})
        text = output.get("text") or shown.get("text/markdown") or shown.get("text/plain")
        yield without_colours("".join(text or output.get("evalue", "")))


READERS: dict[str, Callable[[bytes, str], Content]] = {
    ".pdf": _pdf,
    ".docx": _word,
    ".html": html_content,
    ".htm": html_content,
    ".ipynb": _notebook,
}
