"""Scales an image to a model's limits, and writes it as PNG or JPEG, which every API takes."""

import io
import math
from typing import Any

from reflexnb.core.extras import import_extra
from reflexnb.core.images import Image, InputImage

_LARGEST_PNG = 1_000_000
_JPEG_QUALITIES = (90, 70, 50, 30, 10)


def encoded(
    given: InputImage, longest_side: int, most_pixels: int, most_bytes: int
) -> tuple[Image, str]:
    """The image, and words for what was lost on the way, such as "scaled from 9 x 9 to 3 x 3"."""
    pillow = import_extra("PIL.Image", "docs", "Showing an image")
    from PIL import ImageOps

    if isinstance(source := given.source, str | bytes):
        with pillow.open(io.BytesIO(source) if isinstance(source, bytes) else source) as file:
            frames, picture = getattr(file, "n_frames", 1), ImageOps.exif_transpose(file)
    else:
        frames, picture = 1, ImageOps.exif_transpose(source)
    if not all(picture.size):
        raise ValueError("it has no pixels")
    picture = _as_rgb(picture, pillow)
    width, height = picture.size
    lost = [f"only the first of its {frames} frames"] * (frames > 1)
    scale = min(longest_side / max(width, height), math.sqrt(most_pixels / (width * height)))
    if scale < 1:
        size = max(1, int(width * scale)), max(1, int(height * scale))
        picture = picture.resize(size, pillow.Resampling.LANCZOS, reducing_gap=3)
        lost.append(f"scaled from {width} x {height} to {size[0]} x {size[1]} pixels")
    # A chart's thin lines suit PNG, and a photograph is far smaller as JPEG.
    data, kind = _saved(picture, "png"), "png"
    if len(data) > min(_LARGEST_PNG, most_bytes):
        for quality in _JPEG_QUALITIES:
            data, kind = _saved(picture, "jpeg", quality=quality), "jpeg"
            if len(data) <= most_bytes:
                break
    image = Image(name=given.name, data=data, media_type=f"image/{kind}", size=picture.size)
    return image, ", ".join(lost)


def _as_rgb(picture: Any, pillow: Any) -> Any:
    """On white, as a notebook shows it. The copy has no metadata, such as where it was taken."""
    if picture.mode.startswith(("I", "F")):  # Converting 16 or 32 bits would clip at 255.
        picture = picture.convert("F")
        low, high = picture.getextrema()
        if high > low:
            picture = picture.point(lambda value: (value - low) * (255 / (high - low)))
        picture = picture.convert("L")
    page, picture = pillow.new("RGB", picture.size, "white"), picture.convert("RGBA")
    page.paste(picture, mask=picture)
    return page


def _saved(picture: Any, kind: str, **settings: int) -> bytes:
    file = io.BytesIO()
    picture.save(file, kind, **settings)
    return file.getvalue()
