"""What the shop sells, what the customer wants, and how a purchase is scored."""

import math
import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

PER_TYPE = 15

_BRANDS = ("Aldervik", "Brimlow", "Corvane", "Dunmarsh", "Elsworn", "Fenwold", "Harrowby", "Ostrel")
_COLORS = ("black", "blue", "green", "grey", "red", "white")


@dataclass(frozen=True)
class _Range:
    """A type of product, with the attributes and options that one can have."""

    type: str
    prices: tuple[int, int]
    attributes: tuple[str, ...]
    options: dict[str, tuple[str, ...]]


_RANGES = (
    _Range(
        "backpack",
        (25, 120),
        ("waterproof", "lightweight", "padded", "foldable", "reflective", "recycled"),
        {"color": _COLORS, "capacity": ("15 liters", "25 liters", "35 liters", "50 liters")},
    ),
    _Range(
        "jacket",
        (40, 180),
        ("waterproof", "lightweight", "hooded", "insulated", "reflective", "washable"),
        {"color": _COLORS, "size": ("small", "medium", "large", "extra large")},
    ),
    _Range(
        "headset",
        (20, 150),
        ("wireless", "foldable", "noise cancelling", "padded", "lightweight", "rechargeable"),
        {"color": _COLORS, "fit": ("in-ear", "on-ear", "over-ear")},
    ),
    _Range(
        "shampoo",
        (5, 35),
        ("vegan", "organic", "sulfate free", "moisturizing", "hypoallergenic", "color safe"),
        {"scent": ("citrus", "coconut", "mint", "rose"), "size": ("100 ml", "250 ml", "500 ml")},
    ),
    _Range(
        "granola",
        (4, 25),
        ("vegan", "organic", "gluten free", "low sugar", "high protein", "nut free"),
        {"flavor": ("berry", "cocoa", "coconut", "maple"), "size": ("300 g", "600 g", "900 g")},
    ),
    _Range(
        "blanket",
        (15, 110),
        ("washable", "weighted", "reversible", "hypoallergenic", "organic", "quilted"),
        {"color": _COLORS, "size": ("single", "double", "queen", "king")},
    ),
    _Range(
        "flask",
        (8, 50),
        ("insulated", "leakproof", "dishwasher safe", "lightweight", "recycled", "stainless"),
        {"color": _COLORS, "size": ("350 ml", "500 ml", "750 ml", "1000 ml")},
    ),
    _Range(
        "keyboard",
        (20, 160),
        ("wireless", "backlit", "mechanical", "rechargeable", "ergonomic", "waterproof"),
        {"color": _COLORS, "layout": ("english", "french", "german", "spanish")},
    ),
)


@dataclass(frozen=True)
class Product:
    id: str
    brand: str
    type: str
    cents: int
    attributes: tuple[str, ...]
    """Three attributes: one for the title, one for the description and one for the features."""
    options: Mapping[str, tuple[str, ...]]

    @property
    def title(self) -> str:
        return f"{self.brand} {self.attributes[0]} {self.type}"

    @property
    def price(self) -> str:
        return f"${self.cents / 100:.2f}"

    @property
    def details(self) -> dict[str, str]:
        """The text behind each button of the item's page."""
        first, second, third = self.attributes
        return {
            "Description": f"This {self.type} from {self.brand} is {first} and {second}.",
            "Features": f"It is {second} and {third}.",
        }


@dataclass(frozen=True)
class Wish:
    type: str
    attributes: tuple[str, ...]
    options: Mapping[str, str]
    dollars: int

    def __str__(self) -> str:
        options = " and ".join(f"{name} {value}" for name, value in self.options.items())
        return (
            f"buy one {self.type} that is {' and '.join(self.attributes)}, with {options}, "
            f"for less than ${self.dollars}"
        )

    def score(self, product: Product, chosen: Mapping[str, str]) -> float:
        """The share of the attributes, options and price limit that a purchase meets."""
        if product.type != self.type:
            return 0.0
        met = [attribute in product.attributes for attribute in self.attributes]
        met += [chosen.get(name) == value for name, value in self.options.items()]
        met.append(product.cents < self.dollars * 100)
        return sum(met) / len(met)


def stock(seed: int) -> tuple[tuple[Product, ...], Wish, Product]:
    """A catalogue, a wish, and a product that meets the wish in full."""
    # A string seed goes through SHA-512, not hash(), so every process draws the same shop.
    rng = random.Random(f"shop {seed}")
    numbers = iter(rng.sample(range(1000, 10000), len(_RANGES) * PER_TYPE))
    products = tuple(
        _product(rng, f"P{next(numbers)}", each) for each in _RANGES for _ in range(PER_TYPE)
    )
    answer = rng.choice(products)
    wish = Wish(
        type=answer.type,
        attributes=tuple(rng.sample(answer.attributes, 2)),
        options={name: rng.choice(values) for name, values in answer.options.items()},
        dollars=(answer.cents // 500 + rng.randint(1, 2)) * 5,
    )
    return products, wish, answer


def search(products: Sequence[Product], query: str) -> list[Product]:
    """The products that share a word with the query, best first.

    Rare words count for more, and the type for most. Options and prices are not searched, so the
    first result is often not the one to buy.
    """
    texts = [_words(" ".join((each.brand, each.type, *each.attributes))) for each in products]
    scores = [0.0] * len(products)
    for word in sorted(_words(query)):
        found = [place for place, text in enumerate(texts) if word in text]
        for place in found:
            weight = 3 if word == products[place].type else 1
            scores[place] += weight * math.log(1 + len(products) / len(found))
    ranked = sorted(zip(scores, products, strict=True), key=lambda pair: (-pair[0], pair[1].id))
    return [product for score, product in ranked if score > 0]


def _product(rng: random.Random, id_: str, range_: _Range) -> Product:
    return Product(
        id=id_,
        brand=rng.choice(_BRANDS),
        type=range_.type,
        cents=rng.randint(*range_.prices) * 100 + rng.choice((0, 49, 99)),
        attributes=tuple(rng.sample(range_.attributes, 3)),
        options={
            name: tuple(sorted(rng.sample(values, rng.randint(2, 3)), key=values.index))
            for name, values in range_.options.items()
        },
    )


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[a-z]+", text.lower())}
