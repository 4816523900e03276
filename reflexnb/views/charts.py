"""Altair charts that JupyterLab draws with no network, in the colours of any theme."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt

from reflexnb.core.state import RunState
from reflexnb.views import summary

# Altair writes Vega-Lite 6 and fetches its renderer. JupyterLab ships Vega-Lite 5, which can draw
# these charts offline.
MIME_TYPE = "application/vnd.vegalite.v5+json"

_SCHEMA = "https://vega.github.io/schema/vega-lite/v5.json"
# Colour-blind safe, and visible on both white and black.
_COLOURS = ["#8a8f98", "#2f86d6", "#d98a00", "#00a07a", "#cc66a8", "#d5552b", "#8f7ae0"]
_SHAPES = ["square", "circle", "triangle-up", "diamond", "cross", "triangle-down"]
_INK, _FAINT = "currentColor", "rgba(128,128,128,0.25)"
_SPENDING = {"calls": ("Calls", "~g"), "tokens": ("Tokens", "~s"), "cost": ("Cost", "$~g")}
_SIDE_BY_SIDE = 0.05


class OfflineChart(alt.LayerChart):
    def _repr_mimebundle_(self, *args: Any, **keywords: Any) -> dict[str, Any]:
        spec = {**self.to_dict(), "$schema": _SCHEMA}
        return {MIME_TYPE: spec, "text/plain": f"<Chart: {spec.get('description')}>"}


def scores(state: RunState) -> alt.LayerChart:
    """One run's score in each trial."""
    rows = [
        {"trial": t.number, "score": t.verdict.score, "verdict": summary.mark(t)}
        | {"result": "passed" if t.verdict.passed else "failed"}
        for t in state.trials
        if t.verdict
    ]
    base = alt.Chart(alt.InlineData(values=rows)).encode(
        x=_trial_axis("trial", len(state.trials)),
        y=_share_axis("score", "Score"),
        tooltip=["trial:Q", "verdict:N"],
    )
    results = ["failed", "passed"]
    dots = base.mark_point(filled=True, size=110, opacity=1).encode(
        color=alt.Color("result:N", title=None).scale(domain=results, range=["#e5534b", "#2ea043"]),
        shape=alt.Shape("result:N", title=None).scale(domain=results, range=["square", "circle"]),
    )
    line = base.mark_line(color=_COLOURS[0])
    return _finished([line, dots], summary.title(state), summary.outcome(state))


def success(curves: Mapping[str, Sequence[Mapping[str, Any]]], by: str) -> alt.LayerChart:
    """Each arm's success rate after each trial, plotted by trial or by mean spending per task."""
    names = list(curves)
    rows = [
        {
            "arm": name,
            "trial": point["trial"],
            # Arms that share a first attempt would otherwise hide one another.
            "x": point["trial"] + (place - (len(names) - 1) / 2) * _SIDE_BY_SIDE
            if by == "trial"
            else point[by] / point["runs"],
            "solved": f"{point['solved']:,} of {point['runs']:,}",
            "rate": point["rate"],
            "low": point["interval"][0],
            "high": point["interval"][1],
        }
        for place, (name, points) in enumerate(curves.items())
        for point in points
    ]
    if by == "trial":
        x = _trial_axis("x", max(map(len, curves.values())))
        title, subtitle = "Solved by trial", "Bars are 95% intervals"
    else:
        noun, digits = _SPENDING[by]
        x = alt.X("x:Q", title=f"{noun} for a task, on average").axis(format=digits, tickCount=6)
        title, subtitle = f"Solved against {by}", "A point for each trial; bars are 95% intervals"
    base = alt.Chart(alt.InlineData(values=rows)).encode(
        x=x, color=alt.Color("arm:N", title=None).scale(domain=names, range=_COLOURS)
    )
    solved = _share_axis("rate", "Solved")
    bars = base.mark_rule(opacity=0.45, strokeWidth=1.5).encode(y="low:Q", y2="high:Q")
    line = base.mark_line(strokeWidth=2).encode(y=solved, order="trial:Q")
    dots = base.mark_point(filled=True, size=70, opacity=1).encode(
        y=solved,
        shape=alt.Shape("arm:N", title=None).scale(domain=names, range=_SHAPES),
        tooltip=["arm:N", "trial:Q", "solved:N"],
    )
    return _finished([bars, line, dots], title, subtitle)


def _trial_axis(field: str, trials: int) -> alt.X:
    ticks = list(range(1, trials + 1, 1 + trials // 20))
    return (
        alt.X(f"{field}:Q", title="Trial")
        .scale(domain=[0.6, max(trials, 1) + 0.4], nice=False, zero=False)
        .axis(values=ticks, format="d", grid=False)
    )


def _share_axis(field: str, title: str) -> alt.Y:
    return alt.Y(f"{field}:Q", title=title).scale(domain=[0, 1]).axis(format="%", tickCount=5)


def _finished(layers: list[Any], title: str, subtitle: str) -> alt.LayerChart:
    text = {"labelColor": _INK, "titleColor": _INK, "labelFontSize": 12, "titleFontSize": 12}
    lines = {"gridColor": _FAINT, "domainColor": _FAINT, "tickColor": _FAINT}
    return OfflineChart(
        layer=layers,
        width=440,
        height=250,
        title={"text": title, "subtitle": subtitle},
        description=f"{title}. {subtitle}",
        background="transparent",
        usermeta={"embedOptions": {"renderer": "svg"}},  # A canvas cannot take the page's colour.
        config={
            "font": "system-ui, sans-serif",
            "view": {"stroke": None},
            "axis": {**text, **lines, "titleFontWeight": "normal"},
            "legend": {**text, "symbolOpacity": 1, "labelLimit": 240},
            "title": {"color": _INK, "subtitleColor": _INK, "anchor": "start", "offset": 12},
        },
    )
