"""Text from the bytes of a file, however an editor saved it."""

import codecs
import re


def without_colours(text: str) -> str:
    """Text that is copied from a terminal may bring its colour codes along."""
    return re.sub(r"\x1b\[[\d;]*m", "", text)


def decoded(data: bytes) -> str | None:
    """With plain newlines; None if it is not text."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encodings = ["utf-16"]
    else:
        encodings = [] if b"\0" in data else ["utf-8-sig", "cp1252"]
    for encoding in encodings:
        try:
            text = data.decode(encoding)
        except UnicodeError:
            continue
        return text.rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    return None
