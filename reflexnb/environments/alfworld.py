"""One real ALFWorld game, played through TextWorld. It needs the `alfworld` extra."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from reflexnb.core.errors import OptionError
from reflexnb.environments.household_commands import tidy

GAME_FILE = "game.tw-pddl"
REFUSED = "Nothing happens."

_PUT = re.compile(r"(?:put|move) (.+?) (?:in/on|in|on|to) (.+)")
_TIPS = {
    "go": "Name a place in this room. If you are beside it already, examine it instead.",
    "open": "You must be at that place, and it must be closed.",
    "close": "You must be at that place, and it must be open.",
    "take": "You must be at that place with empty hands, and see the thing there.",
    "put": "You must hold the thing and be at that place, which must be open and suit the thing.",
    "clean": "You must hold a thing that can be cleaned, and be at a sinkbasin.",
    "heat": "You must hold a thing that can be heated, and be at a microwave.",
    "cool": "You must hold a thing that can be cooled, and be at a fridge.",
    "slice": "You must hold a knife, and be where the thing is.",
    "use": "You must be where the lamp is.",
    "examine": "You must be at that place, or hold that thing.",
}
_TIPS["move"] = _TIPS["put"]


@contextmanager
def _keeping_argv() -> Iterator[None]:
    """The planner overwrites sys.argv whenever a game is loaded or reset."""
    argv = sys.argv
    try:
        yield
    finally:
        sys.argv = argv


class AlfWorld:
    """`path` is a game file, or the folder that holds one. The game loads at its first use."""

    max_steps = 30

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = _game_file(Path(path).expanduser())
        self._forms = _command_forms(self.path)
        self._start = _starter(self.path)
        self._game: Any = None
        self._over = False
        self.example: tuple[tuple[str, str], ...] = (
            (
                "You see a bench 1 and a crate 1.\nYour task is to: put a banjo on bench.",
                "go to crate 1",
            ),
            ("On the crate 1, you see a banjo 1.", "take banjo 1 from crate 1"),
            ("You pick up the banjo 1 from the crate 1.", "go to bench 1"),
            ("On the bench 1, you see nothing.", self._respelled("put banjo 1 on bench 1")),
        )

    def __repr__(self) -> str:
        return f"AlfWorld({str(self.path)!r})"

    @_keeping_argv()
    def reset(self) -> str:
        if self._game is None:
            self._game = self._start(won=True)
        self._over = False
        opening = re.sub(r"^-=.*=-", "", self._game.reset().feedback).strip()
        return (
            f"{opening}\n{self._commands}\nGo to a place before you use it. You can hold one thing."
        )

    def step(self, action: str) -> tuple[str, float, bool]:
        if self._game is None:
            self.reset()
        if self._over:
            return "The game is over.", 0.0, True
        command = self._respelled(action)
        state, _, done = self._game.step(command)
        won = bool(state["won"])  # A game can be done without being won.
        self._over = won or bool(done)
        seen = state.feedback.strip()
        return (
            (f"{seen} {self._why_not(command)}" if seen == REFUSED else seen),
            float(won),
            self._over,
        )

    @_keeping_argv()
    def winning_plan(self) -> list[str]:
        """The commands with which ALFWorld's planner wins from the start."""
        # A game loaded with a planner replans at every step, so a separate copy is used here.
        game = self._start(policy_commands=True)
        try:
            return list(game.reset()["policy_commands"])
        finally:
            game.close()

    def close(self) -> None:
        """Unload the game. Using it again reloads it."""
        if self._game is not None:
            self._game.close()
            self._game = None

    @property
    def _commands(self) -> str:
        return f"Commands: {', '.join(self._forms.values())}."

    def _respelled(self, action: str) -> str:
        """The game accepts one exact spelling, which for `put` differs between releases."""
        command = tidy(action)
        form = self._forms.get("move") or self._forms.get("put")
        if form and (put := _PUT.fullmatch(command)):
            return form.replace("THING", put[1]).replace("PLACE", put[2])
        return command

    def _why_not(self, command: str) -> str:
        """The game does not say why it refused. State the command's rule, with no hint."""
        verb = command.partition(" ")[0]
        form = self._forms.get(verb)
        if form and verb in _TIPS and re.fullmatch(re.sub("THING|PLACE", ".+", form), command):
            return f"{_TIPS[verb]} Every name needs its number."
        return f"That is not a command. {self._commands}"


def _game_file(path: Path) -> Path:
    file = path / GAME_FILE if path.is_dir() else path
    if file.is_file() and file.suffix == ".tw-pddl":  # TextWorld goes by the suffix.
        # A full path, because the game loads later and the working folder may change.
        return file.absolute()
    below = min(path.glob(f"**/{GAME_FILE}"), default=None) if path.is_dir() else None
    such_as = f", such as {below}" if below else ""
    raise OptionError(
        f"There is no ALFWorld game at {path}. "
        f"Name one {GAME_FILE} file or the folder that holds it{such_as}."
    )


def _command_forms(path: Path) -> dict[str, str]:
    """How this game spells each verb, such as `take THING from PLACE` for `take`."""
    try:
        templates = re.findall(r'template :: "(.+?)";', json.loads(path.read_bytes())["grammar"])
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise OptionError(
            f"{path} cannot be read as an ALFWorld game ({type(error).__name__}: {error}). "
            f"Name a {GAME_FILE} file."
        ) from None
    forms: dict[str, str] = {}
    for template in templates:
        form = re.sub(r"\[.*\]|\{r\}", "PLACE", template)
        forms.setdefault(form.partition(" ")[0], re.sub(r"\{\w+\}", "THING", form))
    return forms


def _starter(path: Path) -> Callable[..., Any]:
    """A function that loads the game. Its keywords choose TextWorld's `EnvInfos`."""
    try:
        import textworld  # type: ignore[import-not-found, import-untyped, unused-ignore]
        from alfworld.agents.environment import (  # type: ignore[import-not-found, import-untyped, unused-ignore]
            alfred_tw_env,
        )
    except ImportError as error:
        raise OptionError(
            f"ALFWorld games need the alfworld and textworld packages ({error}). In reflexnb's "
            "folder, run pip install '.[alfworld]', which compiles for a few minutes. "
            "--env household has the same kinds of task and needs no install."
        ) from error

    def start(**infos: bool) -> Any:
        wrappers = [alfred_tw_env.AlfredDemangler()]
        return textworld.start(str(path), textworld.EnvInfos(**infos), wrappers=wrappers)

    return start
