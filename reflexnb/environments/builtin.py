"""The worlds that `--env` knows by name."""

from reflexnb.core.errors import OptionError, did_you_mean
from reflexnb.environments.alfworld import AlfWorld
from reflexnb.environments.household import Household
from reflexnb.environments.household_layout import LEVELS, TASKS
from reflexnb.environments.shop import Shop

WORLDS = ("household", "shop", "alfworld")

_HOUSEHOLD_WORDS = dict.fromkeys(LEVELS, "level") | dict.fromkeys(TASKS, "task")


def builtin_world(spec: str) -> object | None:
    """The world for text such as `household:easy,3`, or None if it names no built-in world."""
    name, _, rest = (part.strip() for part in spec.partition(":"))
    if name == "household":
        given = _settings(name, rest, _HOUSEHOLD_WORDS)
        return Household(int(given.get("seed", 0)), given.get("task"), given.get("level", "normal"))
    if name == "shop":
        return Shop(int(_settings(name, rest, {}).get("seed", 0)))
    if name == "alfworld":
        if not rest:
            raise OptionError(
                "--env alfworld needs a game. Write --env alfworld:PATH/game.tw-pddl."
            )
        return AlfWorld(rest)
    return None


def _settings(world: str, text: str, known: dict[str, str]) -> dict[str, str]:
    """For `easy,3`, this gives {"level": "easy", "seed": "3"}."""
    given: dict[str, str] = {}
    for word in filter(None, (word.strip().lower() for word in text.split(","))):
        setting = "seed" if word.isdecimal() else known.get(word)
        if setting is None:
            words = f", and these words, with commas between: {', '.join(known)}" if known else ""
            raise OptionError(
                f"--env {world} does not know {word!r}.{did_you_mean(word, known)} "
                f"It takes a whole number as the seed, as in {world}:3{words}."
            )
        if given.setdefault(setting, word) != word:
            raise OptionError(
                f"--env {world} was given two {setting}s, {given[setting]} and {word}. Keep one."
            )
    return given
