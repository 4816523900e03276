"""Small pieces of a description of changes. Whatever is left out is counted or marked."""

SAMPLES = 3
_MOST_ITEMS = 12


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def short(value: object, limit: int = 40) -> str:
    text = repr(value)
    text = " ".join(text.split()) if "\n" in text else text
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def first(items: list[list[str]], noun: str) -> list[str]:
    """The lines of the first few items, and how many more items there are."""
    lines = [line for item in items[:_MOST_ITEMS] for line in item]
    more = len(items) - _MOST_ITEMS
    return [*lines, f"  … and {count(more, f'more {noun}')}"] if more > 0 else lines
