"""Tab completion on a magic's line: subcommands, options and their values."""

import contextlib
import glob
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from reflexnb.api.listings import SUBCOMMANDS
from reflexnb.core.errors import OptionError, StorageError
from reflexnb.environments.builtin import WORLDS
from reflexnb.journal import lines
from reflexnb.journal.store import Store, id_of
from reflexnb.models.local import catalog
from reflexnb.models.providers import PROVIDERS
from reflexnb.reading.option_line import BY_FLAG, parse_line
from reflexnb.reading.options import FLAG, OPTIONS, Option
from reflexnb.reading.request import with_objects

_LAST_WORD = re.compile(r"(.*?)(?:(?<!\S)(--[\w-]+)(?:=|\s+(?!-)))?(\S*)")


def complete(line: str, is_cell: bool, variables: Mapping[str, Any]) -> tuple[str, list[str]]:
    """The word being typed, and its completions. `line` is the text after the magic's name."""
    found = _LAST_WORD.fullmatch(line)
    assert found
    before, flag, word = found.groups()
    option = BY_FLAG.get(flag)
    if option and option.value_type is not FLAG:
        word = word.rpartition(",")[2] if option.name in ("tools", "target") else word
        offers = _values(option, word, variables)
    else:
        try:
            bare, typed = parse_line(before + (flag or ""))
        except OptionError:  # Inside a quoted value, or after a mistake.
            return word, []
        offers = _words(bare, typed, word, is_cell, variables)
    return word, [offer for offer in dict.fromkeys(offers) if offer.startswith(word)]


def _words(
    bare: list[str], typed: Mapping[str, Any], word: str, is_cell: bool, names: Mapping[str, Any]
) -> list[str]:
    """Complete a word that is not an option's value, by a usage such as `fork RUN TRIAL`."""
    if is_cell:
        usage, bare = "reflexion [MODEL] [options]", ["reflexion", *bare]
    elif not bare:
        return list(SUBCOMMANDS)
    else:
        usage = SUBCOMMANDS.get(bare[0], ("",))[0]
    slots = re.findall(r"[A-Z]+", usage)
    slot = "".join(slots[-1:] if "..." in usage else slots[len(bare) - 1 : len(bare)])
    if slot == "RUN" and not word.startswith("-"):
        return [id_of(path) for path in Store().paths()]
    if slot == "TRIAL":
        with contextlib.suppress(StorageError):
            return [str(each.number) for each in lines.read(Store().find(bare[1])).state.trials]
    if slot == "MODEL" and word[:1] not in ("", "-") and "model" not in typed:
        return _values(OPTIONS["model"], word, names)
    unused = (o.flag for o in OPTIONS.values() if o.value_type.repeatable or o.name not in typed)
    return list(unused) if "[options]" in usage else []


def _values(option: Option, word: str, variables: Mapping[str, Any]) -> list[str]:
    offers = [name for name in variables if _accepts_variable(option, name, variables)]
    if option.metavar == "MODEL":
        return [*offers, *_models()]
    if option.name == "env":
        return [*offers, *WORLDS]
    if "PATH" in option.metavar:
        paths = sorted(glob.glob(f"{glob.escape(word)}*"))
        return [*offers, *(p + os.sep * os.path.isdir(p) for p in paths if " " not in p)]
    if option.accepts("anything"):
        return offers
    return [*offers, *filter(option.accepts, re.findall(r"[a-z][\w-]*", option.value_type.wanted))]


def _accepts_variable(option: Option, name: str, variables: Mapping[str, Any]) -> bool:
    """Whether the option would read `name` as that variable, and accept the variable's value."""
    value, typed = variables[name], [name] if option.value_type.repeatable else name
    if name.startswith("_") or not option.accepts(value):
        return False
    meant = with_objects({option.name: typed}, variables)[option.name]
    return (meant[0] if option.value_type.repeatable else meant) is value


def _models() -> Iterable[str]:
    yield from (provider.suggested_name for provider in PROVIDERS)
    yield from (f"local:{source.label}" for source in catalog.BUILT_IN)
