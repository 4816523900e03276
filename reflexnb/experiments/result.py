"""`Experiment`: the public interface to an experiment's results."""

import copy
import os
from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reflexnb.api.run import Run
from reflexnb.core.errors import OptionError, StorageError, did_you_mean
from reflexnb.core.records import Usage
from reflexnb.experiments import export, report, typesetting
from reflexnb.experiments.design import RunIndex
from reflexnb.experiments.findings import MEASURES, Findings, findings
from reflexnb.experiments.journals import copy_of_run
from reflexnb.experiments.state import ExperimentState

if TYPE_CHECKING:
    import altair
    import pandas


class Experiment:
    """What `experiment` gives you. Print it for the report."""

    def __init__(self, experiment: ExperimentState) -> None:
        self._experiment = experiment
        self._is_on_screen: Callable[[], bool] = lambda: False

    @property
    def status(self) -> str:
        """ "finished" or "stopped"."""
        return self._experiment.status

    @property
    def reason(self) -> str:
        """Why the experiment stopped early. Empty if it finished."""
        return self._experiment.reason

    @property
    def usage(self) -> Usage:
        """What was paid for, this time and before. A reply that arms share counts once."""
        return self._experiment.spent

    def to_dict(self) -> dict[str, Any]:
        """Every number in the report, as `--json` prints them."""
        return copy.deepcopy(self._findings)

    def to_frame(self) -> "pandas.DataFrame":
        """One row for each run: a task, an arm and a repeat."""
        try:
            import pandas
        except ImportError:
            raise OptionError("to_frame() needs pandas: pip install pandas") from None
        frame = pandas.DataFrame(export.rows(self._experiment), columns=list(export.COLUMNS))
        counts = dict.fromkeys(("trials", "calls", "tokens"), "Int64")
        return frame.astype(
            {
                "solved": "boolean",
                "checked": "boolean",
                "edited": "boolean",
                "cost": float,
                **counts,
            }
        )

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write the rows of `to_frame` as CSV, escaped so that a spreadsheet runs no formula."""
        export.write_csv(self._experiment, Path(path).expanduser())

    def chart(self, by: str = "trial") -> "altair.LayerChart":
        """Chart the success rate by "trial", or against "calls", "tokens" or "cost"."""
        from reflexnb.views import charts

        known, arms = ("trial", *MEASURES), self._findings["strategies"]
        if by not in known:
            hint = did_you_mean(str(by), known)
            raise OptionError(f"A chart is by {', '.join(known)}, and not by {by!r}.{hint}")
        if by != "trial" and any(arm["calls"] is None for arm in arms.values()):
            raise OptionError("Your actor reports no calls, so the only chart is by trial.")
        if by == "cost" and not all(arm["cost"] is not None for arm in arms.values()):
            raise OptionError(
                'A price is unknown. Use chart("tokens"), or run the experiment again with '
                "price=(IN, OUT), which makes no new call."
            )
        return charts.success(
            {
                ", ".join(filter(None, [report.label(name, arm), report.progress_of(arm)])): [
                    {**point, "runs": arm["solved"] + arm["unsolved"]} for point in arm["by_trial"]
                ]
                for name, arm in arms.items()
            },
            by,
        )

    def run(self, task: str | int, strategy: str, repeat: int = 1) -> Run:
        """A copy of one run, by its task's id and its arm's name."""
        design = self._experiment.design
        index = RunIndex(
            task=_index_of("task", str(task), [case.id for case in design.cases]),
            repeat=_index_of("repeat", str(repeat), [str(n + 1) for n in range(design.repeats)]),
            arm=_index_of("arm", strategy, [arm.name for arm in design.arms]),
        )
        if not (stored := copy_of_run(design, index)):
            why = outcome.error if (outcome := self._experiment.outcomes.get(index)) else ""
            raise StorageError(f"There is no stored run of {task} under {strategy}. {why}".strip())
        return Run(stored)

    def dashboard(self) -> None:
        """In a notebook, show the grid of runs again. Click a square to open its run."""
        if not (display := import_module("reflexnb")._notebook_display()):
            raise OptionError("The dashboard needs a notebook. Here, print the experiment.")
        display.show_again(self._experiment)

    @cached_property
    def _findings(self) -> Findings:
        return findings(self._experiment)

    def _render(self, typeset: Callable[[str, list[report.Section]], str]) -> str:
        return typeset(
            report.headline(self._experiment), report.sections(self._experiment, self._findings)
        )

    def __str__(self) -> str:
        return self._render(typesetting.as_text)

    def __repr__(self) -> str:
        arms = self._findings["strategies"].items()
        scores = (
            f"{name} {arm['solved']}/{arm['solved'] + arm['unsolved']}"
            + (f" ({report.progress_of(arm)})" if arm["unfinished"] else "")
            + (f" (only a model accepted {arm['unchecked']})" if arm["unchecked"] else "")
            for name, arm in arms
        )
        return f"<Experiment, {self.status}: {', '.join(scores)}>"

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        if self._is_on_screen():  # The cell has just shown the report, so do not repeat it.
            return {"text/plain": repr(self)}
        return {"text/html": self._render(typesetting.as_html), "text/plain": str(self)}


def _index_of(noun: str, name: str, known: list[str]) -> int:
    if name not in known:
        listed = ", ".join(known[:8]) + ", …" * (len(known) > 8)
        raise OptionError(f"There is no {noun} `{name}`.{did_you_mean(name, known)} Try {listed}.")
    return known.index(name)
