"""A seeded shop in WebShop's manner: search, read, choose options and buy."""

import math
import re

from reflexnb.core.errors import OptionError
from reflexnb.environments.shop_catalog import Product, search, stock

PAGE_SIZE = 5

HOME, PREVIOUS, NEXT, BUY = "Back to Search", "< Prev", "Next >", "Buy Now"
COMMANDS = (
    "Commands: search[words] on the search page, and click[button] for any [button] on the page, "
    f"such as an item's id, an option, click[Description], click[{NEXT}], click[{HOME}] or "
    f"click[{BUY}]."
)
SEARCH_PAGE = "This is the search page. Type search[words]."

# The shop sells no kites, so a model that copies the example is easy to spot.
EXAMPLE = (
    (
        f"Goal: buy one kite that is striped, with tail long, for less than $9.\n{SEARCH_PAGE}",
        "search[striped kite]",
    ),
    ("Page 1 of 1.\n[K1] Zephyr striped kite, $12.00\n[K2] Gale striped kite, $7.00", "click[K2]"),
    (f"Gale striped kite, $7.00\ntail: [short] [long]\n[{BUY}]", "click[long]"),
    (f"Gale striped kite, $7.00\ntail: [short] [long], chosen: long\n[{BUY}]", f"click[{BUY}]"),
)


class Shop:
    """A catalogue and one customer's wish, both drawn from `seed`.

    Buying ends the episode. The reward is the share of the wish that the purchase meets.
    """

    max_steps = 15
    example: tuple[tuple[str, str], ...] = EXAMPLE

    def __init__(self, seed: int = 0) -> None:
        if not isinstance(seed, int):
            raise OptionError(f"A shop's seed is a whole number, such as 3, not {seed!r}.")
        self.seed = seed
        self._products, self._wish, self._answer = stock(seed)
        self.reset()

    def __repr__(self) -> str:
        return f"Shop(seed={self.seed})"

    def reset(self) -> str:
        self._results: list[Product] = []
        self._page = 0
        self._item: Product | None = None
        self._chosen: dict[str, str] = {}
        self._bought = False
        return (
            f"You are in an online shop.\nGoal: {self._wish}.\n{COMMANDS}\n"
            f"Choose the options before you buy. You can buy only once.\n{SEARCH_PAGE}"
        )

    def step(self, action: str) -> tuple[str, float, bool]:
        if self._bought:
            return "You have already bought something.", 0.0, True
        text = " ".join(action.split()).strip(" >`'\".!")
        command = re.fullmatch(r"(search|click) ?\[([^\[\]]*)\]", text, re.IGNORECASE)
        if command is None:
            return f"That is not a command. Give one, with square brackets. {COMMANDS}", 0.0, False
        if command[1].lower() == "search":
            return self._search(command[2]), 0.0, False
        buttons = self._buttons()
        button = next((each for each in buttons if _label(each) == _label(command[2])), None)
        if button is None:
            here = f"Its buttons: {_row(buttons)}" if buttons else SEARCH_PAGE
            return f"This page has no such button. {here}", 0.0, False
        if button == BUY and self._item:
            self._bought = True
            score = self._wish.score(self._item, self._chosen)
            return f"Your order is placed. Score: {score:.2f} out of 1.", score, True
        return self._click(button), 0.0, False

    def winning_plan(self) -> list[str]:
        """Commands that earn the full reward from the start."""
        query = " ".join((*self._wish.attributes, self._wish.type))
        turns = search(self._products, query).index(self._answer) // PAGE_SIZE
        buttons = [*[NEXT] * turns, self._answer.id, *self._wish.options.values(), BUY]
        return [f"search[{query}]", *(f"click[{button}]" for button in buttons)]

    def _search(self, query: str) -> str:
        if self._results:
            return f"This page has no search box. First click[{HOME}]."
        self._results, self._page = search(self._products, query), 0
        if not self._results:
            return f"Nothing matches. Name the product and its qualities. {SEARCH_PAGE}"
        return self._show()

    def _click(self, button: str) -> str:
        item = self._item
        if button == HOME:
            self._results, self._item = [], None
        elif item is None and button in (PREVIOUS, NEXT):
            self._page += 1 if button == NEXT else -1
        elif item is None:
            self._item = next(each for each in self._listed() if each.id == button)
            self._chosen = {}
        elif button == PREVIOUS:
            self._item = None
        elif button in item.details:
            return f"{button}: {item.details[button]}\n{self._show()}"
        else:
            name = next(name for name, values in item.options.items() if button in values)
            self._chosen[name] = button
        return self._show()

    def _show(self) -> str:
        if self._item:
            lines = [f"{self._item.title}, {self._item.price}"]
            for name, values in self._item.options.items():
                chosen = f", chosen: {self._chosen[name]}" if name in self._chosen else ""
                lines.append(f"{name}: {_row(list(values))}{chosen}")
        elif self._results:
            lines = [f"Page {self._page + 1} of {self._pages()}."]
            lines += [f"[{each.id}] {each.title}, {each.price}" for each in self._listed()]
        else:
            return SEARCH_PAGE
        return "\n".join([*lines, _row(self._navigation())])

    def _buttons(self) -> list[str]:
        if self._item:
            own = [value for values in self._item.options.values() for value in values]
        else:
            own = [each.id for each in self._listed()]
        return own + self._navigation()

    def _navigation(self) -> list[str]:
        if self._item:
            return [*self._item.details, BUY, PREVIOUS, HOME]
        shown = {
            PREVIOUS: self._page > 0,
            NEXT: self._page + 1 < self._pages(),
            HOME: True,
        }
        return [button for button in shown if self._results and shown[button]]

    def _listed(self) -> list[Product]:
        return self._results[self._page * PAGE_SIZE : (self._page + 1) * PAGE_SIZE]

    def _pages(self) -> int:
        return math.ceil(len(self._results) / PAGE_SIZE)


def _label(button: str) -> str:
    return button.lower().strip(" <>'\"")


def _row(buttons: list[str]) -> str:
    return " ".join(f"[{button}]" for button in buttons)
