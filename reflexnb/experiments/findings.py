"""An experiment's numbers, as the JSON that `--json` prints. Every report is made from this."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from reflexnb.core.records import Usage
from reflexnb.experiments import statistics
from reflexnb.experiments.arms import Arm
from reflexnb.experiments.caveats import caveats
from reflexnb.experiments.design import RunIndex
from reflexnb.experiments.outcomes import Outcome, TrialScore
from reflexnb.experiments.state import ExperimentState

Findings = dict[str, Any]
MEASURES = ("calls", "tokens", "cost")

_Scored = Mapping[RunIndex, Outcome]
_MOST_LIMITS = 8


def findings(experiment: ExperimentState) -> Findings:
    design = experiment.design
    outcomes: list[dict[RunIndex, Outcome]] = [{} for _ in design.arms]
    for index, outcome in sorted(experiment.outcomes.items()):
        outcomes[index.arm][index] = outcome
    scored = [{p: o for p, o in each.items() if not o.error} for each in outcomes]
    limits = {measure: _limits(design.arms, scored, measure) for measure in MEASURES}
    strategies = {}
    for arm, ended, counted in zip(design.arms, outcomes, scored, strict=True):
        final = _solved(counted, lambda points: points[-1].solved)
        strategies[arm.name] = {
            "solved": final["solved"],
            "unsolved": len(counted) - final["solved"],
            "errors": len(ended) - len(counted),
            "unfinished": len(design.cases) * design.repeats - len(ended),
            **_spent(arm, [outcome.points[-1] for outcome in ended.values()]),
            "rate": final["rate"],
            "interval": final["interval"],
            "oracle": any(design.uses_oracle(index) for index in ended),
            "unchecked": sum(outcome.is_unchecked for outcome in counted.values()),
            "edited": sum(outcome.edited for outcome in ended.values()),
            "settings": dict(arm.settings),
            "by_trial": _by_trial(arm, counted),
            **{f"by_{m}": _by_spending(arm, counted, m, limits[m]) for m in MEASURES},
        }
    return {
        "tasks": len(design.cases),
        "strategies": strategies,
        "comparisons": _comparisons(design.arms, scored),
        "repeats": design.repeats,
        "seed": design.seed,
        "status": experiment.status,
        "reason": experiment.reason,
        "spent": {measure: experiment.spent.total(measure) for measure in MEASURES},
        "notes": caveats(experiment),
    }


def _solved(scored: _Scored, is_solved: Callable[[Sequence[TrialScore]], bool]) -> Findings:
    by_task: dict[int, tuple[int, int]] = {}
    for index, outcome in scored.items():
        solved, runs = by_task.get(index.task, (0, 0))
        by_task[index.task] = solved + is_solved(outcome.points), runs + 1
    if not by_task:
        return {"solved": 0, "rate": None, "interval": None}
    rate = statistics.rate(list(by_task.values()))
    solved = sum(solved for solved, _ in by_task.values())
    return {"solved": solved, "rate": rate.value, "interval": [rate.low, rate.high]}


def _spent(arm: Arm, points: Sequence[TrialScore]) -> Findings:
    usage = arm.priced(sum((point.usage for point in points), Usage()))
    return {measure: usage.total(measure) for measure in MEASURES}


def _by_trial(arm: Arm, scored: _Scored) -> list[Findings]:
    """For each N, the results and the spending if only N trials had been allowed."""

    def after(trial: int) -> Findings:
        solved = _solved(scored, lambda points: points[:trial][-1].solved)
        last = [outcome.points[:trial][-1] for outcome in scored.values()]
        return {"trial": trial, **solved, **_spent(arm, last)}

    return [after(trial) for trial in range(1, arm.trials + 1)] if scored else []


def _by_spending(arm: Arm, scored: _Scored, measure: str, limits: list[float]) -> list[Findings]:
    """For each limit, the results if no run had been allowed to spend more than that."""

    def within(limit: float) -> Findings:
        def is_solved(points: Sequence[TrialScore]) -> bool:
            affordable = [p for p in points if getattr(arm.priced(p.usage), measure) <= limit]
            return bool(affordable) and affordable[-1].solved

        return {measure: limit, **_solved(scored, is_solved)}

    return list(map(within, limits)) if scored else []


def _limits(arms: Sequence[Arm], scored: Sequence[_Scored], measure: str) -> list[float]:
    """The spending limits to report, for all arms: evenly spaced up to the costliest run."""
    amounts = {
        arm.priced(outcome.points[-1].usage).total(measure)
        for arm, outcomes in zip(arms, scored, strict=True)
        for outcome in outcomes.values()
    }
    if None in amounts or not (most := max(filter(None, amounts), default=0)):
        return []
    steps = [most * step / _MOST_LIMITS for step in range(1, _MOST_LIMITS)]
    return sorted({*(steps if measure == "cost" else filter(None, map(round, steps))), most})


def _comparisons(arms: Sequence[Arm], scored: Sequence[_Scored]) -> list[Findings]:
    """Compare each arm with each earlier one, on the runs that both finished without error."""
    found: list[Findings] = []
    for first, second in itertools.combinations(range(len(arms)), 2):
        pairs: dict[int, list[tuple[Outcome, Outcome]]] = defaultdict(list)
        for index, outcome in scored[second].items():
            if other := scored[first].get(index._replace(arm=first)):
                pairs[index.task].append((outcome, other))
        if not pairs:
            continue
        by_task = [
            Fraction(sum(run.solved - baseline.solved for run, baseline in runs), len(runs))
            for runs in pairs.values()
        ]
        gap = statistics.difference(by_task)
        spent, baseline_spent = (
            _spent(arms[arm], [pair[side].points[-1] for runs in pairs.values() for pair in runs])
            for side, arm in enumerate((second, first))
        )
        found.append(
            {
                "strategy": arms[second].name,
                "against": arms[first].name,
                "tasks": len(by_task),
                "better": sum(each > 0 for each in by_task),
                "worse": sum(each < 0 for each in by_task),
                "difference": gap.value,
                "interval": [gap.low, gap.high],
                "ratios": {
                    m: spent[m] / baseline_spent[m]
                    if spent[m] is not None and baseline_spent[m]
                    else None
                    for m in MEASURES
                },
                "p": statistics.paired_p(by_task),
            }
        )
    adjusted = statistics.holm([each["p"] for each in found])
    return [
        {**each, "p_adjusted": p, "within_noise": p >= statistics.ALPHA}
        for each, p in zip(found, adjusted, strict=True)
    ]
