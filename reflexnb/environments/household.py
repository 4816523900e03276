"""A seeded text world with ALFWorld's six kinds of chore. It needs no download."""

from collections.abc import Callable, Iterable
from functools import partial

from reflexnb.core.errors import OptionError, did_you_mean
from reflexnb.environments.household_commands import parse
from reflexnb.environments.household_layout import (
    CLOSABLE,
    LAMP,
    LEVELS,
    RESULTS,
    TASKS,
    TOOLS,
    furnish,
    kind,
    preposition,
)

COMMANDS = (
    "Commands: go to PLACE, open PLACE, close PLACE, take THING from PLACE, "
    "put THING in/on PLACE, clean THING with PLACE, heat THING with PLACE, "
    "cool THING with PLACE, use THING, examine THING, look, inventory."
)

# No room has a banjo, a crate or a bench, so a model that copies the example is easy to spot.
EXAMPLE = (
    (
        "You are in a shed. Places: bench 1, crate 1.\nGoal: put a banjo on a bench.",
        "go to crate 1",
    ),
    ("You are at crate 1. In it you see banjo 1.", "take banjo 1 from crate 1"),
    ("You take banjo 1.", "go to bench 1"),
    ("You are at bench 1. There is nothing on it.", "put banjo 1 on bench 1"),
)


def _menu(goal: str, held: str | None, choices: Iterable[str]) -> str:
    # One to a line: given a list with commas, a small model copies the whole list.
    return "\n".join([f"You hold {held or 'nothing'}. Goal: {goal}.", "Choose one:", *choices])


EASY_EXAMPLE = tuple(
    (f"{seen.splitlines()[0]}\n{_menu('put a banjo on a bench', held, choices)}", action)
    for (seen, action), (held, *choices) in zip(
        EXAMPLE,
        (
            ("", "go to crate 1", "go to bench 1"),
            ("", "take banjo 1 from crate 1", "go to bench 1"),
            ("banjo 1", "go to bench 1", "put banjo 1 in crate 1"),
            ("banjo 1", "put banjo 1 on bench 1", "go to crate 1"),
        ),
        strict=True,
    )
)


class _Refused(Exception):
    """Why a well-formed command cannot be done. It becomes the observation."""


class Household:
    """One room and one chore, both drawn from `seed`.

    `task` is one of TASKS. Without it the seed picks one, except at the easy level, where it is
    "place". An easy room has three open places and no clutter, and lists what can be done next.
    """

    max_steps = 30

    def __init__(self, seed: int = 0, task: str | None = None, level: str = "normal") -> None:
        if not isinstance(seed, int):
            raise OptionError(f"A household's seed is a whole number, such as 3, not {seed!r}.")
        _require("level", level, LEVELS)
        if task is None:
            task = "place" if level == "easy" else TASKS[seed % len(TASKS)]
        _require("task", task, TASKS)
        self.seed, self.task, self.level = seed, task, level
        self.example: tuple[tuple[str, str], ...] = EASY_EXAMPLE if level == "easy" else EXAMPLE
        self._layout = furnish(seed, task, level)
        self.reset()

    def __repr__(self) -> str:
        return f"Household(seed={self.seed}, task={self.task!r}, level={self.level!r})"

    def reset(self) -> str:
        self._here: str | None = None
        self._held: str | None = None
        self._lying = dict(self._layout.things)
        self._closed = set(self._layout.closed)
        self._states: dict[str, set[str]] = {thing: set() for thing in self._lying}
        self._lit = False
        self._route = list(self._layout.places)
        if self.level == "easy":
            # A small model copies PLACE and THING, so it is shown real commands only.
            return f"{self._look()} Go to a place to see what is there.\n{self._choices()}"
        opening = f"{self._look()}\nGoal: {self._layout.goal}."
        return f"{opening}\n{COMMANDS}\nGo to a place before you use it. You can hold one thing."

    def step(self, action: str) -> tuple[str, float, bool]:
        if self._won():
            return "The chore is already done.", 0.0, True
        try:
            seen = self._perform(action)
        except _Refused as refusal:
            seen = str(refusal)
        if self._won():
            return f"{seen} The chore is done.", 1.0, True
        return (f"{seen}\n{self._choices()}" if self.level == "easy" else seen), 0.0, False

    def winning_plan(self) -> list[str]:
        """Commands that win from the start, with no searching."""
        layout, plan = self._layout, list[str]()
        closed = set(layout.closed)

        def visit(place: str) -> None:
            plan.append(f"go to {place}")
            if place in closed:
                closed.remove(place)
                plan.append(f"open {place}")

        end = next(place for place in layout.places if kind(place) == layout.destination)
        targets = [pair for pair in layout.things if kind(pair[0]) == layout.target]
        for thing, place in targets[: self._needed]:
            visit(place)
            plan.append(f"take {thing} from {place}")
            if self.task in TOOLS:
                tool = f"{TOOLS[self.task]} 1"
                plan += [f"go to {tool}", f"{self.task} {thing} with {tool}"]
            visit(end)
            plan.append(f"use {LAMP}" if self.task == "examine" else _put_command(thing, end))
        return plan

    @property
    def _needed(self) -> int:
        return 2 if self.task == "place-two" else 1

    def _won(self) -> bool:
        layout = self._layout
        if self.task == "examine":
            holding = self._held is not None and kind(self._held) == layout.target
            return holding and self._lit and self._here == self._lying[LAMP]
        delivered = [
            thing
            for thing, place in self._lying.items()
            if (kind(thing), kind(place)) == (layout.target, layout.destination)
            and (self.task not in RESULTS or RESULTS[self.task] in self._states[thing])
        ]
        return len(delivered) >= self._needed

    def _choices(self) -> str:
        here, held = self._here, self._held
        choices = []
        if here in self._closed:
            choices.append(f"open {here}")
        elif here and held:
            if kind(here) == TOOLS.get(self.task) and RESULTS[self.task] not in self._states[held]:
                choices.append(f"{self.task} {held} with {here}")
            choices.append(_put_command(held, here))
        elif here:
            choices += [f"take {thing} from {here}" for thing in self._in_view() if thing != LAMP]
        if LAMP in self._in_view() and not self._lit:
            choices.insert(0, f"use {LAMP}")
        # Small models favour what comes first, so the place left longest unvisited leads, and
        # putting a thing back where it was found comes last.
        choices += [f"go to {place}" for place in self._route if place != here]
        put_back = [_put_command(*pair) for pair in self._layout.things]
        choices.sort(key=lambda choice: choice in put_back)
        return _menu(self._layout.goal, held, choices)

    def _perform(self, action: str) -> str:
        command = parse(action)
        if command is None:
            forms = "Copy one of those below." if self.level == "easy" else COMMANDS
            return f"That is not a command. {forms}"
        verbs: dict[str, Callable[..., str]] = {
            "go": self._go,
            "open": self._open,
            "close": self._close,
            "take": self._take,
            "put": self._put,
            "use": self._use,
            "examine": self._examine,
            "look": self._look,
            "inventory": self._inventory,
            **{verb: partial(self._treat, verb) for verb in TOOLS},
        }
        return verbs[command.verb](*command.names)

    def _go(self, name: str) -> str:
        place = self._place(name)
        already = "already " if place == self._here else ""
        self._here = place
        self._route.sort(key=lambda each: each == place)
        return f"You are {already}at {place}. {self._contents(place)}"

    def _open(self, name: str) -> str:
        place = self._door(name)
        if place not in self._closed:
            raise _Refused(f"{place} is already open.")
        self._closed.remove(place)
        return f"You open {place}. {self._contents(place)}"

    def _close(self, name: str) -> str:
        place = self._door(name)
        if place in self._closed:
            raise _Refused(f"{place} is already closed.")
        self._closed.add(place)
        return f"You close {place}."

    def _take(self, name: str, source: str | None = None) -> str:
        source = source or self._here
        if source is None:
            raise _Refused("Nothing is within reach. Go to a place first.")
        place = self._open_place(source)
        if self._held:
            raise _Refused(f"You already hold {self._held}, and can hold only one thing.")
        thing = _named(name, self._in_view())
        if thing is None:
            raise _Refused(f"There is no {_quoted(name)} {preposition(place)} {place}.")
        if thing == LAMP:
            raise _Refused(f"{LAMP} is fixed in place. You can use it.")
        del self._lying[thing]
        self._held = thing
        return f"You take {thing}."

    def _put(self, name: str, destination: str) -> str:
        thing, place = self._holding(name), self._open_place(destination)
        self._lying[thing], self._held = place, None
        return f"You {_put_command(thing, place)}."

    def _treat(self, verb: str, name: str, tool: str) -> str:
        thing = self._holding(name)
        if kind(self._place(tool)) != TOOLS[verb]:
            raise _Refused(f"Only a {TOOLS[verb]} can {verb} things.")
        place = self._within_reach(tool)
        if verb != "clean":
            self._states[thing] -= {"hot", "cold"}
        self._states[thing].add(RESULTS[verb])
        return f"You {verb} {thing} with {place}. It is {RESULTS[verb]}, and you still hold it."

    def _use(self, name: str) -> str:
        if _named(name, [LAMP]) is None:
            raise _Refused("Only a lamp can be used. Things are cleaned, heated or cooled instead.")
        if LAMP not in self._in_view():
            raise _Refused("There is no lamp here.")
        already, self._lit = self._lit, True
        return f"{LAMP} is already on." if already else f"You turn on {LAMP}."

    def _examine(self, name: str) -> str:
        if _named(name, self._layout.places):
            place = self._within_reach(name)
            return f"You are at {place}. {self._contents(place)}"
        thing = _named(name, [*filter(None, [self._held]), *self._in_view()])
        if thing is None:
            raise _Refused(f"You see no {_quoted(name)} here.")
        if thing == LAMP:
            return f"{LAMP} is {'on' if self._lit else 'off'}."
        return f"{thing} is {' and '.join(sorted(self._states[thing])) or 'as you found it'}."

    def _look(self) -> str:
        room = f"You are in a {self._layout.room}. Places: {', '.join(self._layout.places)}."
        if self._here is None:
            return room
        return f"{room} You are at {self._here}. {self._contents(self._here)}"

    def _inventory(self) -> str:
        return f"You hold {self._held or 'nothing'}."

    def _in_view(self) -> list[str]:
        if self._here in self._closed:
            return []
        return sorted(thing for thing, place in self._lying.items() if place == self._here)

    def _contents(self, place: str) -> str:
        if place in self._closed:
            return "It is closed."
        if things := self._in_view():
            return f"{preposition(place).capitalize()} it you see {', '.join(things)}."
        return f"There is nothing {preposition(place)} it."

    def _place(self, name: str) -> str:
        places = self._layout.places
        place = _named(name, [*filter(None, [self._here]), *places])
        if place is None:
            raise _Refused(
                f"There is no place called {_quoted(name)}. Places: {', '.join(places)}."
            )
        return place

    def _within_reach(self, name: str) -> str:
        place = self._place(name)
        if place != self._here:
            raise _Refused(f"You are not at {place}. Go to it first.")
        return place

    def _open_place(self, name: str) -> str:
        place = self._within_reach(name)
        if place in self._closed:
            raise _Refused(f"{place} is closed. Open it first.")
        return place

    def _door(self, name: str) -> str:
        place = self._within_reach(name)
        if kind(place) not in CLOSABLE:
            raise _Refused(f"{place} does not open or close.")
        return place

    def _holding(self, name: str) -> str:
        thing = _named(name, filter(None, [self._held]))
        if thing is None:
            raise _Refused(f"You do not hold {_quoted(name)}. {self._inventory()}")
        return thing


def _named(name: str, among: Iterable[str]) -> str | None:
    """What a name refers to. Without its number it means the first of its kind."""
    return next((each for each in among if name in (each, kind(each), each.replace(" ", ""))), None)


def _quoted(name: str) -> str:
    # A model can ramble for a page, and the echo would fill its next prompt.
    return repr(name if len(name) <= 30 else f"{name[:30]}...")


def _put_command(thing: str, place: str) -> str:
    return f"put {thing} {preposition(place)} {place}"


def _require(what: str, value: str, known: tuple[str, ...]) -> None:
    if value not in known:
        raise OptionError(
            f"The household has no {what} {value!r}.{did_you_mean(str(value), known)} "
            f"Choose from {', '.join(known)}."
        )
