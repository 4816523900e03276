"""An experiment's design: which runs there are, and the order that each is given."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from reflexnb.api.identity import cell_key
from reflexnb.api.options import is_world
from reflexnb.api.order import Order
from reflexnb.api.reading.task import Reading
from reflexnb.core.errors import OptionError
from reflexnb.core.protocols import Submission
from reflexnb.core.records import Verdict
from reflexnb.core.secrets import Secrets
from reflexnb.experiments.arms import Arm
from reflexnb.experiments.ledger import Ledger, experiments_folder
from reflexnb.experiments.tasks.case import Case
from reflexnb.models.budget import Budget
from reflexnb.sandbox.execution import deep_copy

# An evaluator or a tool that keeps count is changed by being used, and that is no new arm.
_began_as: dict[str, str] = {}


class Place(NamedTuple):
    """One run, by the places of its task, repeat and arm."""

    task: int
    repeat: int
    arm: int


@dataclass(frozen=True, kw_only=True)
class Trait:
    """What reading a task showed."""

    key: str
    kind: str
    has_visible: bool
    """Something other than the model's own tests can steer it."""
    has_hidden: bool
    has_data: bool
    reading: Reading | None
    """None where each arm must read it for itself."""


class HandIn:
    """Stands in for written tests where they could change nothing, and so are not paid for."""

    name = "nobody: only the hidden checks judge"

    async def evaluate(self, submission: Submission) -> Verdict:
        return Verdict(passed=True, source=self.name)


@dataclass(frozen=True, kw_only=True)
class Design:
    name: str
    cases: tuple[Case, ...]
    traits: tuple[Trait, ...]
    arms: tuple[Arm, ...]
    repeats: int = 1
    seed: int | None = None
    concurrency: int
    budget: Budget
    variables: Mapping[str, Any]
    holds: bool = False
    folder: Path = field(default_factory=experiments_folder)

    @cached_property
    def secrets(self) -> Secrets:
        return Secrets(os.environ, self.variables)

    @cached_property
    def digests(self) -> tuple[str, ...]:
        return tuple(_began_as.get(key := arm.digest(), key) for arm in self.arms)

    def note_what_the_runs_changed(self) -> None:
        _began_as.update(zip((arm.digest() for arm in self.arms), self.digests, strict=True))

    @property
    def size(self) -> int:
        return len(self.cases) * self.repeats * len(self.arms)

    def pairings(self) -> Iterator[list[Place]]:
        """Task by task, so that an experiment which is cut short still compares like with like."""
        for repeat in range(self.repeats):
            for task in range(len(self.cases)):
                yield [Place(task, repeat, arm) for arm in range(len(self.arms))]

    def ledger(self, place: Place) -> Ledger:
        return Ledger(self.folder / _short(self.traits[place.task].key, place.repeat, self.seed))

    def run_key(self, place: Place) -> str:
        return _short(self.digests[place.arm], self.hands_in(place), self.holds)

    def seed_for(self, place: Place) -> str | None:
        case = self.cases[place.task]
        return None if self.seed is None else f"{self.seed} {place.repeat} {case.id}"

    def uses_oracle(self, place: Place) -> bool:
        return bool(self.cases[place.task].answers) and self.arms[place.arm].trials > 1

    def hands_in(self, place: Place) -> bool:
        trait, arm = self.traits[place.task], self.arms[place.arm]
        judged_by_arm = "judge" in arm.given or "evaluator" in arm.given
        return arm.trials == 1 and trait.has_hidden and not trait.has_visible and not judged_by_arm

    def order(self, place: Place, hand_in: bool = False) -> Order:
        case, arm, extra = self.cases[place.task], self.arms[place.arm], dict[str, Any]()
        if hand_in or self.hands_in(place):
            extra |= {"evaluator": HandIn(), "write_tests": 0}
        if is_world(world := case.options.get("env", arm.given.get("env"))):
            extra["env"] = own_copy(world)
        return order_for(case, arm, self.variables, extra)


def order_for(
    case: Case, arm: Arm, variables: Mapping[str, Any], extra: Mapping[str, Any] | None = None
) -> Order:
    given = {**arm.given, **case.options, **(extra or {})}
    order = Order(text=case.text, checks=case.all_checks, given=given, variables=variables)
    if not arm.model_reason:
        return order
    defaults = {"model": given.pop("model")}
    return replace(order, given=given, defaults=defaults, default_model_reason=arm.model_reason)


def own_copy(world: object) -> object:
    """Runs go on side by side, so each needs a world to itself."""
    if (copy := deep_copy(world)) is world:
        raise OptionError(
            f"Each run needs its own copy of the world, and {type(world).__name__} cannot be "
            "copied. Have it open its files and connections in reset()."
        )
    return copy


def task_key(case: Case, used: Mapping[str, Any]) -> str:
    """Its place in a file does not count, so rows can be added, removed and sorted."""
    return cell_key(case.text, case.all_checks, case.options, used)


def _short(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
