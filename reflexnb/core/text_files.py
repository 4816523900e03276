"""Turns the bytes of a file into text, or says why it cannot be trusted."""

import codecs
import re
import warnings

from reflexnb.core.errors import ReflexionError, TaskError

# What Windows, Excel for Mac and DOS write when they do not write Unicode.
_CODE_PAGES = (
    "cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874",
    "cp932", "gb18030", "cp949", "big5", "mac-roman", "cp850",
)  # fmt: skip
_WIDE = ("utf-16", "utf-32")
_INSIDE_A_WORD = re.compile(rb"(?<=[A-Za-z\x80-\xff])[\x80-\xff]")
_CLOSE_SECOND = 0.8
_SAVE_AS_UTF8 = 'Save it as UTF-8 (in Excel, "CSV UTF-8").'


def without_colours(text: str) -> str:
    """Remove the colour codes that text copied from a terminal may hold."""
    return re.sub(r"\x1b\[[\d;]*m", "", text)


def decoded(data: bytes, name: str = "The file", error: type[ReflexionError] = TaskError) -> str:
    """The text of a UTF-8, UTF-16, UTF-32 or Windows-1252 file, with `\\n` as its line ending.

    Any other file raises `error`, with a message that begins with `name`.
    """
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = _not_utf8(data, name, error)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise error(f"{name} is not text: line {line} holds a NUL character. {_SAVE_AS_UTF8}")
    return text.rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def encoding_of(data: bytes) -> str:
    """The likeliest encoding of a file that begins with these bytes."""
    try:
        codecs.getincrementaldecoder("utf-8")().decode(data)  # The last character may be cut.
    except UnicodeDecodeError:
        return _likeliest_encoding(data)[0]
    return "utf-8"


def _not_utf8(data: bytes, name: str, error: type[ReflexionError]) -> str:
    encoding, is_sure = _likeliest_encoding(data)
    if b"\0" in data and encoding not in _WIDE:
        raise error(f"{name} is not text. {_SAVE_AS_UTF8}")
    # Other code pages are refused, since a wrong guess among them would garble the text.
    accepted = encoding if encoding in (*_WIDE, "cp1252") else "utf-8"
    try:
        text = data.decode(accepted)
    except UnicodeDecodeError as bad:
        number = len(f"{data[: bad.start].decode(accepted)}.".splitlines())
        likeness = "" if accepted == encoding else f", and the file looks like {encoding}"
        raise error(
            f"{name}, line {number}: the byte 0x{data[bad.start]:02X} is not {accepted.upper()}"
            f"{likeness}. {_SAVE_AS_UTF8}"
        ) from None
    if not is_sure:
        number, line = next(x for x in enumerate(data.splitlines(), 1) if not x[1].isascii())
        word = next(word for word in line.split() if not word.isascii()).decode(encoding)
        warnings.warn(
            f"{name} is not UTF-8, so it was read as Windows-1252. Check that line {number} should "
            f"hold `{word[:60]}`. {_SAVE_AS_UTF8}",
            stacklevel=1,
        )
    return text


def _likeliest_encoding(data: bytes) -> tuple[str, bool]:
    """chardet's guess, and True; or where the bytes do not settle it, Windows-1252 and False."""
    import chardet

    # Plain ASCII lines would outvote the few lines that show the encoding.
    sample = b"\n".join(line for line in data.splitlines() if not line.isascii())
    guesses = chardet.detect_all(
        data if b"\0" in data else sample,
        ignore_threshold=True,
        compat_names=False,
        include_encodings=[*_WIDE, *_CODE_PAGES],
    )
    scores = {guess["encoding"]: guess["confidence"] for guess in guesses if guess["encoding"]}
    best = next(iter(scores), "cp1252")
    if best in _WIDE:
        return best, True
    as_utf8 = re.findall(r"[^\0-\x7f]", sample.decode("utf-8", "replace"))
    if as_utf8.count("\ufffd") <= len(as_utf8) / 2:  # chardet takes damaged UTF-8 for a code page.
        return "utf-8", True
    if len(set(_INSIDE_A_WORD.findall(sample))) < 2:  # It takes a lone °C for Korean.
        return "cp1252", False
    if sample.decode(best, "replace") == sample.decode("cp1252", "replace"):
        return "cp1252", True
    is_clear = scores.get("cp1252", 0) < _CLOSE_SECOND * scores[best]
    return (best, True) if is_clear else ("cp1252", False)
