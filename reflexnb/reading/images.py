"""Finds the images among a task's inputs: PIL images, Matplotlib figures and image files."""

import hashlib
import io
import os
import sys
from collections.abc import Collection, Iterator, Mapping
from pathlib import PurePath
from typing import Any

from reflexnb.core.images import InputImage
from reflexnb.reading import prose

MOST_IMAGES = 20

_SUFFIXES = (
    ".png", ".jpg", ".jpeg", ".jfif", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".avif", ".heic",
)  # fmt: skip
_FIGURE_DPI = 150


def is_image(value: Any) -> bool:
    """Whether it is a PIL image, an IPython image that holds its data, or a Matplotlib figure."""
    is_held = _is(value, "IPython.display", "Image") and value.data
    return bool(is_held) or _is(value, "PIL.Image", "Image") or _figure_of(value) is not None


def is_image_file(path: str) -> bool:
    return path.lower().endswith(_SUFFIXES)


def images_among(values: Mapping[str, Any], files: Collection[str]) -> dict[str, Any]:
    """The images by name, from values or lists of them, and from the files that may be read."""
    found = {name: each for name, each in _items(values) if is_image(each)}
    return found | {path: PurePath(path) for path in files if is_image_file(path)}


def read_images(found: Mapping[str, Any]) -> tuple[InputImage, ...]:
    if len(found) > MOST_IMAGES:
        problem = f"it is one of {len(found):,} images, and a task can show {MOST_IMAGES}"
        return (InputImage(name=next(iter(found)), problem=problem),)
    return tuple(_read(name, value) for name, value in found.items())


def unnamed_images(text: str, variables: Mapping[str, Any], used: Collection[str]) -> list[str]:
    """A note for each image that the prose has as a bare word, which sends nothing."""
    names = (each.name for each in prose.mentions(text, variables) if not each.is_english)
    return [
        f"`{name}` is not shown to the model. To show it, write {{{name}}}."
        for name in dict.fromkeys(names)
        if name not in used and is_image(variables[name])
    ]


def _read(name: str, value: Any) -> InputImage:
    try:
        source, content = _source_and_content(value)
    except Exception as error:  # Drawing a figure runs the person's code.
        return InputImage(name=name, problem=f"it cannot be read ({type(error).__name__}: {error})")
    return InputImage(name=name, source=source, digest=hashlib.sha256(content).hexdigest())


def _source_and_content(value: Any) -> tuple[Any, bytes]:
    if isinstance(value, PurePath):
        with open(value, "rb") as file:
            return os.path.abspath(value), hashlib.file_digest(file, "sha256").digest()
    if _is(value, "PIL.Image", "Image"):
        pixels = value.tobytes()
        return value, repr((value.mode, value.size, value.getpalette())).encode() + pixels
    if (figure := _figure_of(value)) is None:
        return value.data, value.data
    drawn = io.BytesIO()
    figure.savefig(drawn, format="png", dpi=_FIGURE_DPI, bbox_inches="tight")
    return drawn.getvalue(), drawn.getvalue()


def _items(values: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if type(value) in (list, tuple) and value and is_image(value[0]):
            yield from ((f"{name}[{n}]", item) for n, item in enumerate(value))
        elif type(value) is dict and is_image(next(iter(value.values()), None)):
            yield from ((f"{name}[{key!r}]", item) for key, item in value.items())
        else:
            yield name, value


def _figure_of(value: Any) -> Any:
    """`df.plot()` returns axes, and some of seaborn's functions return a grid."""
    if _is(value, "matplotlib.axes", "Axes"):
        return value.figure.figure  # The first may be a subfigure.
    if _is(value, "seaborn.axisgrid", "_BaseGrid"):
        return value.figure
    return value if _is(value, "matplotlib.figure", "Figure") else None


def _is(value: object, module: str, name: str) -> bool:
    """Like isinstance, but it imports nothing, and does not wake a lazy proxy."""
    return issubclass(type(value), getattr(sys.modules.get(module), name, ()))
