"""What a notebook saves of a run: enough to tell its story with no kernel and no reflexnb."""

from collections.abc import Sequence
from typing import Any

from reflexnb.core import events as e
from reflexnb.core.state import RunState
from reflexnb.views import html, text

RUN_TYPE = "application/vnd.reflexnb.run+json"


def saved_output(events: Sequence[e.Event], state: RunState) -> dict[str, Any]:
    kept = [e.to_json(event) for event in events if not isinstance(event, e.Typed)]
    return {
        RUN_TYPE: {"format": e.FORMAT, "replayed": state.replayed, "events": kept},
        "text/html": html.render(state),
        "text/plain": text.render(state),
    }


def as_notebook(events: Sequence[e.Event], state: RunState) -> Any:
    """The run, and beneath it the best answer as a cell that has not been run."""
    from nbformat import v4

    start, best = state.start, state.best
    words = [
        f"--{name.replace('_', '-')} {_quoted(each)}"
        for name, value in start.options.items()
        for each in _values(name, value)
    ]
    cell = " ".join(["%%reflexion", *words]) + f"\n{start.text.strip()}"
    cell += f"\n---\n{start.checks.strip()}" if start.checks else ""
    output = v4.new_output("display_data", data=saved_output(events, state))
    cells = [v4.new_code_cell("%load_ext reflexnb"), v4.new_code_cell(cell, outputs=[output])]
    if best and best.trajectory and state.plan.task.kind == "code":
        cells.append(v4.new_code_cell(best.trajectory.answer))
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})


def _values(name: str, value: Any) -> list[str]:
    values = [str(each) for each in (value if isinstance(value, list) else [value])]
    return [",".join(values)] if name == "price" else values


def _quoted(word: str) -> str:
    word = " ".join(word.splitlines())
    quote = "'" if '"' in word else '"'
    return f"{quote}{word}{quote}" if " " in word or word[:1] in "-'\"" else word
