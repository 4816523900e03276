"""Tells a model about a file or a folder."""

import os
from pathlib import Path

from reflexnb.core.secrets import Secrets
from reflexnb.reading.description import Description, clipped, counted
from reflexnb.reading.files import files_in
from reflexnb.reading.images import is_image_file
from reflexnb.reading.tables.data_files import describe_data_file, is_data_file
from reflexnb.reading.tables.sheets import beginning

_MOST_NAMES = 30


def holds_data(path: str) -> bool:
    """Whether the path is a data file, or a folder in which at least half the files are."""
    if not os.path.isdir(path):
        return is_data_file(path)
    names = files_in(path)
    return bool(names) and 2 * sum(map(is_data_file, names)) >= len(names)


def describe_file(path: str, secrets: Secrets, prose: str, longest_text: int) -> Description:
    try:
        if os.path.isdir(path):
            found = describe_files("a folder of", path, files_in(path), secrets, prose)
        elif is_data_file(path):
            found = describe_data_file(Path(path), _size(path), secrets, prose)
        else:
            found = _text(path, secrets, longest_text)
    except (OSError, EOFError) as error:
        reason = getattr(error, "strerror", None) or error
        found = Description("a file", f"only its name, because it could not be read ({reason})")
    return Description(secrets.mask(found.text), secrets.mask(found.left_out))


def describe_files(
    opening: str, folder: str, names: list[str], secrets: Secrets, prose: str
) -> Description:
    """Lists the files of a folder or a pattern, and describes the first that holds data."""
    listed = ", ".join(map(repr, names[:_MOST_NAMES]))
    text, left_out = f"{opening} {counted(len(names), 'file')}: {listed}".rstrip(": "), ""
    if len(names) > _MOST_NAMES:
        text += f" [… {len(names) - _MOST_NAMES:,} more left out]"
        left_out = f"the names of only {_MOST_NAMES} of its {len(names):,} files"
    if first := next(filter(is_data_file, names), None):
        text += (
            f"\n{first!r} is {describe_file(os.path.join(folder, first), secrets, prose, 0).text}"
        )
    return Description(text, left_out)


def _size(path: str) -> str:
    size = os.path.getsize(path)
    return f"{size / 10**6:,.0f} MB" if size >= 10**7 else counted(size, "byte")


def _text(path: str, secrets: Secrets, limit: int) -> Description:
    text, _, is_whole = beginning(Path(path))
    if "\0" in text or text.startswith("%PDF") or text.count("\ufffd") > len(text) / 10:
        kind = "an image" if is_image_file(path) else "a binary"
        return Description(f"{kind} file of {_size(path)}")
    text = text.replace("\r\n", "\n").rstrip()
    secrets.learn_from(text[: limit + 5000])
    text = secrets.mask(text)
    if is_whole:
        return clipped("a text file:\n", text, limit)
    return Description(
        f"a text file of {_size(path)}:\n{text[:limit]} [… the rest is clipped]",
        f"only the first {limit:,} characters of its {_size(path)}",
    )
