"""What a model is told about one input."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Description:
    text: str
    left_out: str = ""
    """For the person: what did not fit, as in "only 1,500 of its 6,000 characters"."""
    error: str = ""
    """Why the value could not be read at all."""


def clipped(opening: str, text: str, limit: int, length: int | None = None) -> Description:
    """The start of a text, marked if there is more. Give `length` if `text` is only a part."""
    length = len(text) if length is None else length
    if length <= limit:
        return Description(opening + text)
    return Description(
        f"{opening}{text[:limit]} [… {length - limit:,} characters clipped]",
        f"only the first {limit:,} of its {length:,} characters",
    )


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
