"""Tree search over attempts (LATS; Zhou et al., 2023): which trial the next one grows from."""

import math
from collections import defaultdict
from collections.abc import Sequence

from reflexnb.core.records import Trial

ROOT = 0
"""Stands for the task itself, whose children are fresh attempts."""

_EXPLORATION = 1.0


def select(trials: Sequence[Trial], breadth: int) -> int:
    """Descend by upper confidence bound to the first node with fewer than `breadth` children."""
    children: dict[int, list[int]] = defaultdict(list)
    for trial in trials:
        children[trial.parent or ROOT].append(trial.number)
    scores = _backed_up(trials)

    def bound(child: int, parent: int) -> float:
        seen = scores[child]
        uncertainty = math.sqrt(math.log(len(scores[parent])) / len(seen))
        return sum(seen) / len(seen) + _EXPLORATION * uncertainty

    node = ROOT
    while len(children[node]) >= breadth:
        node = -max((bound(child, node), -child) for child in children[node])[1]
    return node


def _backed_up(trials: Sequence[Trial]) -> dict[int, list[float]]:
    """For each node, its own score and those of all the trials below it."""
    scores: dict[int, list[float]] = defaultdict(list)
    for trial in reversed(trials):  # Children before their parents.
        scores[trial.number].append(trial.verdict.score if trial.verdict else 0.0)
        scores[trial.parent or ROOT] += scores[trial.number]
    return scores
