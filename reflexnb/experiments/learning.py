"""`learn=True`: each arm keeps a library, from which a task recalls what earlier tasks taught.

A library is built from the journals of the earlier tasks, in order, and is never stored. So an
experiment that is resumed recalls exactly what it would have recalled without the interruption.
"""

import re
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from reflexnb.core import events as e
from reflexnb.core.memory import new_id
from reflexnb.evaluators.expected import Expected
from reflexnb.experiments.design import RunIndex
from reflexnb.experiments.journals import copy_of_run
from reflexnb.experiments.state import ExperimentState
from reflexnb.journal.library import Lesson, Library
from reflexnb.journal.recall import keep_lessons
from reflexnb.views.summary import title

_NUMBER = re.compile(r"-?\d+(?:,\d{3})*(?:\.\d+)?")


class Libraries:
    """One library for each arm and repeat."""

    def __init__(self, experiment: ExperimentState) -> None:
        self._experiment = experiment
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._built: dict[tuple[int, int], tuple[Path, int]] = {}
        """By arm and repeat, a library's path and the number of tasks that have taught it."""

    def before(self, index: RunIndex) -> Library:
        """The library as the tasks before this run left it."""
        path, taught = self._built.get((index.arm, index.repeat), (None, 0))
        if not path or taught > index.task:  # A task must not learn from a later one.
            self._folder = self._folder or tempfile.TemporaryDirectory(prefix="reflexnb-")
            path, taught = Path(self._folder.name, f"{new_id()}.sqlite"), 0
        for earlier in range(taught, index.task):
            self._learn_from(index._replace(task=earlier), path)
        self._built[index.arm, index.repeat] = path, index.task
        return Library(path)

    def close(self) -> None:
        if self._folder:
            self._folder.cleanup()

    def _learn_from(self, index: RunIndex, path: Path) -> None:
        design, outcome = self._experiment.design, self._experiment.outcomes.get(index)
        if not outcome or outcome.error or not (stored := copy_of_run(design, index)):
            return
        state = stored.state
        # The stored ending depends on the hidden checks, which must not choose the lessons.
        state.end = e.RunEnded(status="solved" if state.passed else "unsolved")
        answers = design.cases[index.task].answers
        told = state.start.options.get("remember", ())  # Every task is told these anyway.
        library = _Screened(path, lambda text: text in told or _gives_away(text, answers))
        keep_lessons(library, state, title(state), known_trials=0)


class _Screened(Library):
    """A library that refuses some lessons."""

    def __init__(self, path: Path, refuses: Callable[[str], bool]) -> None:
        super().__init__(path)
        self._refuses = refuses

    def add(self, *lessons: Lesson, **details: Any) -> None:
        # A recalled lesson's id may be from an earlier build of this library, so match by wording.
        kept = (replace(x, id="") for x in lessons if x.id or not self._refuses(x.text))
        super().add(*kept, **details)


def _gives_away(text: str, answers: tuple[str, ...]) -> bool:
    """Whether the text holds an expected answer, word for word or as an equal number."""
    for answer in answers:
        case = re.NOFLAG if len(answer) == 1 else re.IGNORECASE  # "a" is not the choice A.
        if re.search(rf"(?<!\w){re.escape(answer.strip())}(?!\w)", text, case):
            return True
    numbers = (x.replace(",", "") for x in _NUMBER.findall(text)) if answers else ()
    return any(Expected(answers).judge_value(number).passed for number in numbers)
