"""Collects the Matplotlib figures that checked code has drawn."""

import contextlib
import io
import sys
from collections.abc import Collection

MOST_FIGURES = 3
_WIDEST_PIXELS = 640
_LONGEST = 200_000


def open_figures() -> set[int]:
    pyplot = sys.modules.get("matplotlib.pyplot")
    return set(pyplot.get_fignums()) if pyplot else set()


def close(numbers: Collection[int]) -> None:
    for number in numbers:
        sys.modules["matplotlib.pyplot"].close(number)


def drawn(but_for: Collection[int] = ()) -> list[str]:
    """The open figures as PNG in base64."""
    pictures = []
    for number in sorted(open_figures().difference(but_for))[:MOST_FIGURES]:
        import base64

        with contextlib.suppress(Exception):  # A figure that cannot be drawn fails no check.
            figure, file = sys.modules["matplotlib.pyplot"].figure(number), io.BytesIO()
            dpi = min(80, _WIDEST_PIXELS / max(figure.get_size_inches()))
            figure.savefig(file, format="png", dpi=dpi, facecolor="white")
            pictures.append(base64.b64encode(file.getvalue()).decode())
    return [picture for picture in pictures if len(picture) < _LONGEST]
