"""The arguments of `reflexnb serve` that set a class's limits."""

import argparse
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reflexnb.core.errors import OptionError
from reflexnb.core.price import Price
from reflexnb.reading.options import OPTIONS

_MOST_TOKENS = 4096


@dataclass(frozen=True, kw_only=True)
class ClassSettings:
    roster: Path
    quota: int | None
    max_cost: float | None = None
    max_tokens: int = _MOST_TOKENS
    price: Price | None = None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("a key for each student").add_argument
    add("--roster", type=Path, metavar="FILE", help="a CSV or Excel sheet with a `name` column")
    add("--quota", type=int, metavar="N", help="model calls for each student")
    add("--max-cost", metavar="USD", help="the most that the whole class may spend")
    add("--max-tokens", metavar="N", help=f"the longest reply (default: {_MOST_TOKENS})")
    add("--price", metavar="IN,OUT", help="dollars per million tokens, if the model's is unknown")


def class_settings(arguments: argparse.Namespace, is_local: bool) -> ClassSettings | None:
    """The settings, or None for a class with no roster."""
    given: dict[str, Any] = {
        name: OPTIONS[name].read(value)
        for name in ("max_cost", "max_tokens", "price")
        if (value := getattr(arguments, name)) is not None
    }
    if not arguments.roster:
        flags = ["--quota"] * (arguments.quota is not None) + [OPTIONS[x].flag for x in given]
        if flags:
            raise OptionError(f"{flags[0]} needs --roster FILE, a sheet with a `name` column.")
        return None
    if arguments.no_key:
        raise OptionError("--roster gives each student a key. Leave out --no-key.")
    if arguments.quota is not None and arguments.quota < 0:
        raise OptionError("--quota takes a whole number of calls, 0 or more.")
    if is_local and given.keys() & {"max_cost", "price"}:
        raise OptionError("A local model costs nothing. Leave out --max-cost and --price.")
    if not is_local and arguments.quota is None and "max_cost" not in given:
        raise OptionError("A hosted model needs a limit. Give --quota N, --max-cost USD, or both.")
    return ClassSettings(roster=arguments.roster, quota=arguments.quota, **given)
