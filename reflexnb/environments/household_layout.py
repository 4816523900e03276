"""The rooms of the household world, and how a seed furnishes one and sets a goal."""

import random
from collections import Counter
from dataclasses import dataclass

TASKS = ("place", "examine", "clean", "heat", "cool", "place-two")
LEVELS = ("normal", "easy")

LAMP = "lamp 1"
TOOLS = {"clean": "sink", "heat": "microwave", "cool": "fridge"}
RESULTS = {"clean": "clean", "heat": "hot", "cool": "cold"}
CLOSABLE = ("cabinet", "drawer", "fridge", "microwave", "safe")
HOLLOW = (*CLOSABLE, "sink", "bathtub", "bin")


@dataclass(frozen=True)
class Room:
    name: str
    places: tuple[str, ...]
    """The kinds of place in the room. One listed twice gives two, such as shelf 1 and shelf 2."""
    homes: dict[str, tuple[str, ...]]
    """Where each kind of thing may lie, so that common sense shortens a search."""
    targets: dict[str, tuple[str, ...]]
    """The tasks that suit this room, and the things that suit each."""


_FOOD = ("apple", "egg", "potato", "tomato", "pie")
_DISHES = ("mug", "bowl", "plate")
_CUTLERY = ("fork", "spoon", "ladle")
_KEEPSAKES = ("key", "watch", "ring")
_READING = ("book", "letter", "map")
_WASHABLE = ("sponge", "cloth", "comb")
_TOILETRIES = ("candle", "razor", "toothbrush")

ROOMS = (
    Room(
        "kitchen",
        (
            *("cabinet", "cabinet", "counter", "counter", "drawer", "drawer"),
            *("fridge", "microwave", "shelf", "sink", "table"),
        ),
        dict.fromkeys(_FOOD, ("counter", "table", "shelf", "fridge"))
        | dict.fromkeys(_DISHES, ("cabinet", "counter", "shelf", "table", "sink"))
        | dict.fromkeys(_CUTLERY, ("drawer", "counter", "table", "sink")),
        dict.fromkeys(("place", "place-two"), _FOOD + _DISHES + _CUTLERY)
        | dict.fromkeys(("heat", "cool"), _FOOD + _DISHES)
        | {"clean": _DISHES + _CUTLERY},
    ),
    Room(
        "bedroom",
        ("armchair", "bed", "bin", "desk", "drawer", "drawer", "drawer", "safe", "shelf", "shelf"),
        dict.fromkeys(_KEEPSAKES, ("desk", "drawer", "safe", "shelf"))
        | dict.fromkeys(_READING, ("armchair", "bed", "desk", "drawer", "shelf")),
        dict.fromkeys(("place", "place-two", "examine"), _KEEPSAKES + _READING),
    ),
    Room(
        "bathroom",
        ("bathtub", "bin", "cabinet", "cabinet", "counter", "drawer", "drawer", "shelf", "sink"),
        dict.fromkeys(_WASHABLE, ("bathtub", "cabinet", "counter", "drawer", "shelf"))
        | dict.fromkeys(_TOILETRIES, ("cabinet", "counter", "drawer", "shelf")),
        dict.fromkeys(("place", "place-two"), _WASHABLE + _TOILETRIES) | {"clean": _WASHABLE},
    ),
)


@dataclass(frozen=True)
class Layout:
    """The start of an episode, and what ends it."""

    room: str
    places: tuple[str, ...]
    closed: tuple[str, ...]
    things: tuple[tuple[str, str], ...]
    """Each thing, with the place where it starts."""
    task: str
    target: str
    destination: str
    """The kind of place where the target belongs, or where the lamp stands."""

    @property
    def goal(self) -> str:
        if self.task == "examine":
            return f"examine {_a(self.target)} under the lamp (hold it and use the lamp)"
        where = f"{preposition(self.destination)} {_a(self.destination)}"
        if self.task == "place-two":
            return f"put two {_plural(self.target)} {where}"
        if self.task == "place":
            return f"put {_a(self.target)} {where}"
        return f"{self.task} {_a(self.target)}, then put it {where}"


def kind(name: str) -> str:
    """`mug` for `mug 2`."""
    return name.partition(" ")[0]


def preposition(place: str) -> str:
    return "in" if kind(place) in HOLLOW else "on"


def furnish(seed: int, task: str, level: str) -> Layout:
    # A string seed goes through SHA-512, not hash(), so every process draws the same room.
    rng = random.Random(f"household {seed} {task} {level}")
    easy = level == "easy"
    room = rng.choice([room for room in ROOMS if task in room.targets])
    target = rng.choice(room.targets[task])
    homes = [home for home in room.homes[target] if home not in TOOLS.values()]
    destination = "desk" if task == "examine" else rng.choice(homes)
    sources = [home for home in room.homes[target] if home not in (destination, TOOLS.get(task))]

    kinds = list(room.places)
    if easy:
        sources = [rng.choice(sources)]
        spare = [each for each in kinds if each not in (destination, *sources)]
        kinds = sorted([destination, *sources, TOOLS.get(task) or rng.choice(spare)])
    places = _numbered(kinds)

    def somewhere(among: list[str] | tuple[str, ...]) -> str:
        return rng.choice([place for place in places if kind(place) in among] or places)

    copies = 2 if task == "place-two" else 1 if easy else rng.randint(1, 2)
    others = [thing for thing in room.homes if thing != target]
    lying = [(target, somewhere(sources)) for _ in range(copies)]
    lying += [
        (thing, somewhere(room.homes[thing])) for thing in rng.choices(others, k=0 if easy else 10)
    ]
    if task == "examine":
        lying.append((kind(LAMP), somewhere([destination])))
    lying.sort(key=lambda pair: pair[0])
    names = _numbered([thing for thing, _ in lying])
    return Layout(
        room=room.name,
        places=places,
        closed=() if easy else tuple(place for place in places if kind(place) in CLOSABLE),
        things=tuple(zip(names, (place for _, place in lying), strict=True)),
        task=task,
        target=target,
        destination=destination,
    )


def _numbered(kinds: list[str]) -> tuple[str, ...]:
    seen: Counter[str] = Counter()
    names = []
    for each in kinds:
        seen[each] += 1
        names.append(f"{each} {seen[each]}")
    return tuple(names)


def _a(noun: str) -> str:
    return f"an {noun}" if noun[0] in "aeiou" else f"a {noun}"


def _plural(noun: str) -> str:
    return f"{noun}es" if noun.endswith(("o", "ch", "sh")) else f"{noun}s"
