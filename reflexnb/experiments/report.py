"""An experiment's findings as sentences and tables, ready to be formatted as text or HTML."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from reflexnb.experiments.findings import Findings
from reflexnb.experiments.state import ExperimentState
from reflexnb.views.summary import count, dollars, spent

_ERRORS_SHOWN = 5
_INTERVAL_DISAGREES = (
    " The interval says otherwise, but it is approximate and for this pair alone: go by p."
)


@dataclass(frozen=True, kw_only=True)
class Section:
    title: str = ""
    table: tuple[tuple[str, ...], ...] = ()
    """Its first row is the header."""
    lines: tuple[str, ...] = ()
    is_detail: bool = False


def headline(experiment: ExperimentState) -> str:
    design = experiment.design
    parts = [
        count(len(design.cases), "task"),
        count(design.repeats, "repeat") * (design.repeats > 1),
        f"seed {design.seed}" * (design.seed is not None),
    ]
    return f"{design.name or 'Experiment'}: {', '.join(filter(None, parts))}"


def settings_line(name: str, settings: Mapping[str, Any]) -> str:
    shown = {
        option: ",".join(map(str, value)) if isinstance(value, list) else value
        for option, value in settings.items()
    }
    return f"{name}: " + " · ".join(f"{option} {value}" for option, value in shown.items())


def sections(experiment: ExperimentState, found: Findings) -> list[Section]:
    arms = found["strategies"]
    done = f"{len(experiment.outcomes):,} of {count(experiment.design.size, 'run')} done"
    stopped = [f"Stopped early, with {done}. {experiment.reason}"] * (
        experiment.status == "stopped"
    )
    unchecked = [
        f"{name}: only a model accepted {arm['unchecked']:,} of its {arm['solved']:,} solved."
        for name, arm in arms.items()
        if arm["unchecked"]
    ]
    parts = [
        Section(lines=(*stopped, *unchecked)),
        Section(table=_overview(arms), lines=(f"Spent in all: {spent(experiment.spent)}",)),
        Section(title="Compared task by task", lines=tuple(map(_compared, found["comparisons"]))),
        Section(title="Errors, which count as neither", lines=tuple(_errors(experiment))),
        Section(title="Notes", lines=tuple(found["notes"])),
        Section(
            title="Solved by trial, with 95% intervals", table=_curve(arms, "trial"), is_detail=True
        ),
        *(
            Section(title=f"Solved within so {words}", table=_curve(arms, by), is_detail=True)
            for by, words in (
                ("calls", "many calls for a task"),
                ("tokens", "many tokens for a task"),
                ("cost", "much money for a task"),
            )
        ),
        Section(
            title="Settings",
            lines=tuple(settings_line(name, arm["settings"]) for name, arm in arms.items()),
        ),
    ]
    return [part for part in parts if part.table or part.lines]


def _overview(arms: Mapping[str, Findings]) -> tuple[tuple[str, ...], ...]:
    extra_columns = ["errors"] * any(arm["errors"] for arm in arms.values())
    header = "Arm", "Solved", "Rate", "95% interval", *map(str.title, extra_columns)
    rows = [
        (
            label(name, arm),
            f"{arm['solved']:,} of {arm['solved'] + arm['unsolved']:,}",
            *_rate_and_interval(arm),
            *(
                "unknown" if arm[column] is None else f"{arm[column]:,}"
                for column in (*extra_columns, "calls", "tokens")
            ),
            "unknown" if arm["cost"] is None else dollars(arm["cost"]),
        )
        for name, arm in arms.items()
    ]
    return ((*header, "Calls", "Tokens", "Cost"), *rows)


def _rate_and_interval(arm: Findings) -> tuple[str, str]:
    """An arm with unfinished runs gets no rate, since the easy runs are the first to end."""
    if arm["unfinished"] or not arm["interval"]:
        return progress_of(arm), ""
    return f"{arm['rate']:.1%}", "{:.0%} to {:.0%}".format(*arm["interval"])


def progress_of(arm: Findings) -> str:
    """How far an unfinished arm has come, as in "9 of 20 done". Empty if it has finished."""
    done = arm["solved"] + arm["unsolved"] + arm["errors"]
    return f"{done:,} of {done + arm['unfinished']:,} done" if arm["unfinished"] else ""


def label(name: str, arm: Findings) -> str:
    marks = [mark for mark in ("oracle", "edited") if arm[mark]]
    marks += ["model-judged"] if arm["unchecked"] else []
    return f"{name} ({', '.join(marks)})" if marks else name


def _curve(arms: Mapping[str, Findings], by: str) -> tuple[tuple[str, ...], ...]:
    curves = {
        label(name, arm): arm[f"by_{by}"] for name, arm in arms.items() if not arm["unfinished"]
    }
    longest: list[Findings] = max(curves.values(), key=len, default=[])
    rows = [
        (
            _limit(point[by]) if by == "cost" else f"{point[by]:,}",
            *(_solved(c[step]) if step < len(c) else "" for c in curves.values()),
        )
        for step, point in enumerate(longest)
    ]
    return ((by.title(), *curves), *rows) if len(rows) > 1 else ()


def _solved(point: Findings) -> str:
    low, high = point["interval"]
    return f"{point['solved']:,} ({100 * low:.0f}\N{EN DASH}{high:.0%})"


def _limit(cost: float) -> str:
    """Format a cost with two significant figures, however small it is."""
    return f"${cost:.{max(2, 1 - math.floor(math.log10(cost)))}f}"


def _compared(pair: Findings) -> str:
    names = f"{pair['strategy']} against {pair['against']}"
    if pair["within_noise"]:
        verdict = "the difference is within noise"
    else:
        verdict = f"{pair['strategy' if pair['difference'] > 0 else 'against']} solves more"
    low, high = (round(100 * end) for end in pair["interval"])
    measure = next((m for m in ("cost", "tokens", "calls") if pair["ratios"][m]), "")
    price = f", for {pair['ratios'][measure]:.1f} times the {measure}" if measure else ""
    p = "p < 0.001" if pair["p_adjusted"] < 0.001 else f"p = {pair['p_adjusted']:.2g}"
    disagrees = (low > 0 or high < 0) if pair["within_noise"] else low < 0 < high
    return (
        f"{names}: {verdict}. Better on {pair['better']:,} and worse on {pair['worse']:,} of "
        f"{count(pair['tasks'], 'task')}{price} ({100 * pair['difference']:+.1f} points, "
        f"{low:+d} to {high:+d}; {p}).{_INTERVAL_DISAGREES * disagrees}"
    )


def _errors(experiment: ExperimentState) -> Iterator[str]:
    failed = {index: o.error for index, o in sorted(experiment.outcomes.items()) if o.error}
    kinds = Counter(failed.values()).most_common()
    for message, times in kinds[:_ERRORS_SHOWN]:
        first = next(index for index, error in failed.items() if error == message)
        where = (
            f"{experiment.design.cases[first.task].id}, {experiment.design.arms[first.arm].name}"
        )
        yield f"{where}{f' and {times - 1:,} more' * (times > 1)}: {message}"
    if kinds[_ERRORS_SHOWN:]:
        yield f"{count(sum(times for _, times in kinds[_ERRORS_SHOWN:]), 'other')}."
    if failed:
        yield "Running it again tries only these, and whatever is unfinished."
