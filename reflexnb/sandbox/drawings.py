"""Describes a figure from the figure itself, for a judge that cannot see pictures."""

import contextlib
import sys
from collections.abc import Collection, Iterable, Iterator
from types import ModuleType
from typing import Any

from reflexnb.sandbox import figures

_MOST_PANELS, _MOST_MARKS, _MOST_VALUES = 6, 8, 12


def new_figures(open_before: Collection[int]) -> list[Any]:
    numbers = sorted(figures.open_figures().difference(open_before))
    return [sys.modules["matplotlib.pyplot"].figure(number) for number in numbers]


def is_chart(value: object) -> bool:
    """Whether it is a whole Matplotlib or Plotly figure, or an Altair chart."""
    name = "" if isinstance(value, type) else type(value).__name__
    is_figure = name.startswith("Figure") and _library(value) in ("matplotlib", "plotly")
    return is_figure or (name.endswith("Chart") and _library(value) == "altair")


def is_matplotlib_figure(value: object) -> bool:
    return is_chart(value) and _library(value) == "matplotlib"


def is_drawing_tool(value: Any) -> bool:
    """Whether it is only what a plotting call returns, such as axes or a list of lines."""
    if type(value) in (list, tuple, dict) or getattr(value, "dtype", None) == "O":
        with contextlib.suppress(Exception):
            parts = list(
                value.values() if isinstance(value, dict) else getattr(value, "flat", value)
            )
            return any(map(is_drawing_tool, [*parts[:1], *parts[-1:]]))
    is_ours = _library(value) in ("matplotlib", "seaborn") and not is_chart(value)
    return is_ours or isinstance(value, ModuleType)


def describe(chart: Any) -> str:
    """Empty if nothing is drawn in it."""
    match _library(chart):
        case "matplotlib":
            panels = [text for axes in chart.axes if (text := _panel(axes))]
            title = chart.get_suptitle() if hasattr(chart, "get_suptitle") else ""
            return _described("Matplotlib figure", title, panels, _MOST_PANELS)
        case "plotly":
            layout, traces = chart.layout, [*filter(None, map(_trace, chart.data))]
            axes = f"x axis {layout.xaxis.title.text!r}, y axis {layout.yaxis.title.text!r}"
            parts = [axes, *traces] if traces else []
            return _described("Plotly figure", layout.title.text, parts, _MOST_MARKS)
    with sys.modules["altair"].data_transformers.disable_max_rows():
        spec = chart.to_dict()  # This raises if the chart names a column that is not there.
    rows = sum(map(len, spec.get("datasets", {}).values()))
    parts = [*_layers(spec), *[f"{rows:,} rows of data"] * ("datasets" in spec)]
    is_empty = "datasets" in spec and not rows
    return "" if is_empty else _described("Altair chart", spec.get("title"), parts, _MOST_MARKS)


def _library(value: object) -> str:
    return str(type(value).__module__).partition(".")[0]


def _described(noun: str, title: object, parts: list[str], most: int) -> str:
    more = [f"and {len(parts) - most} more"] if len(parts) > most else []
    heading = f"[{noun}{f' titled {title!r}' if title else ''}]"
    return "\n".join([heading, *parts[:most], *more]) if parts else ""


def _panel(axes: Any) -> str:
    marks = list(_marks(axes))
    if not marks or axes.get_label() == "<colorbar>":
        return ""
    legend = axes.get_legend()
    named = {
        "title": axes.get_title(),
        "x axis": axes.get_xlabel(),
        "y axis": axes.get_ylabel(),
        "x ticks": _listed(tick.get_text() for tick in axes.get_xticklabels()),
        "y ticks": _listed(tick.get_text() for tick in axes.get_yticklabels()),
        "legend": _listed(text.get_text() for text in legend.get_texts()) if legend else "",
    }
    more = [f"{len(marks) - _MOST_MARKS} more"] if len(marks) > _MOST_MARKS else []
    labels = [f"{name}: {text}" for name, text in named.items() if text]
    return "; ".join([*labels, *marks[:_MOST_MARKS], *more])


def _marks(axes: Any) -> Iterator[str]:
    in_bars: set[int] = set()
    for bars in (each for each in axes.containers if type(each).__name__ == "BarContainer"):
        in_bars |= set(map(id, bars))
        if len(bars):
            yield f"{len(bars)} bars of size {_listed(bars.datavalues)}"
    lines = [values for line in axes.lines if len(values := line.get_ydata())]
    strokes = [values for values in lines if len(values) <= 2]
    has_many_strokes = len(strokes) > 2 and (in_bars or axes.patches)
    for values in (each for each in lines if len(each) > 2 or not has_many_strokes):
        yield f"a line of {len(values):,} points, y {_range(values)}"
    if has_many_strokes:
        yield f"{len(strokes)} error bars or whiskers"
    for group in axes.collections:
        if type(group).__name__ != "PathCollection":
            yield "a grid of colours" if "Mesh" in type(group).__name__ else "a filled area"
        elif len(points := group.get_offsets()):
            yield f"{len(points):,} points, x {_range(points[:, 0])}, y {_range(points[:, 1])}"
    for image in axes.images:
        yield f"an image of shape {image.get_array().shape}"
    shapes = [type(patch).__name__ for patch in axes.patches if id(patch) not in in_bars]
    for name in dict.fromkeys(shapes):
        yield f"{shapes.count(name)} {'pie wedges' if name == 'Wedge' else 'shapes'}"


def _trace(trace: Any) -> str:
    names = ("x", "y", "z", "values", "r", "lat", "locations", "dimensions")
    data = {name: values for name in names if (values := getattr(trace, name, None)) is not None}
    if data and not any(map(len, data.values())):
        return ""
    parts = [
        f"{name}: {len(v):,} values, {_listed(v[: _MOST_VALUES + 1])}" for name, v in data.items()
    ]
    return "; ".join([f"a {trace.type} trace {trace.name or ''}".strip(), *parts])


def _layers(spec: dict[str, Any]) -> Iterator[str]:
    if mark := spec.get("mark"):
        channels = (
            f"{channel}: {' of '.join(str(use[k]) for k in ('aggregate', 'field') if k in use)}"
            for channel, use in spec.get("encoding", {}).items()
            if isinstance(use, dict)
        )
        yield "; ".join([f"{mark['type'] if isinstance(mark, dict) else mark} marks", *channels])
    inner = [
        each for key in ("layer", "hconcat", "vconcat", "concat") for each in spec.get(key, ())
    ]
    for each in [*inner, *filter(None, [spec.get("spec")])]:
        yield from _layers(each)


def _listed(values: Iterable[Any]) -> str:
    texts = [f"{v:.4g}" if isinstance(v, float) else str(v)[:30] for v in values]
    return ", ".join(filter(None, texts[:_MOST_VALUES])) + ", …" * (len(texts) > _MOST_VALUES)


def _range(values: Any) -> str:
    try:
        numbers = [float(each) for each in values if each == each]
        return f"from {min(numbers):.4g} to {max(numbers):.4g}"
    except (TypeError, ValueError):
        return f"values {_listed(values[: _MOST_VALUES + 1])}"
