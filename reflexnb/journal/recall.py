"""Memory across tasks: what a run takes from the library, and what it leaves there."""

from collections.abc import Iterator

from reflexnb.core.memory import texts
from reflexnb.core.records import Reflection, Task, Trial
from reflexnb.core.state import RunState
from reflexnb.journal.keywords import keywords
from reflexnb.journal.library import Lesson, Library
from reflexnb.journal.table_index import tables_of


def recalled(library: Library, task: Task, most: int, cell: str) -> list[Reflection]:
    """The library's best lessons for a task, pinned so that new reflections do not evict them."""
    return [
        Reflection(id=x.id, text=x.text, author=x.author, pinned=True, source=provenance(x))
        for x in library.recall(task.text, most, cell, " ".join(task.targets), tables_of(task))
    ]


def provenance(lesson: Lesson) -> str:
    record = f"a better score followed {lesson.helped} of {lesson.read} times"
    return f"{lesson.task}, run {lesson.run}; {record}"


def keep_lessons(library: Library, state: RunState, title: str, known_trials: int) -> None:
    if lessons := list(_lessons_of(state, title, known_trials)):
        told = state.start.options.get("remember", ())
        # A fork or a resumed run holds reflections that are older than it is.
        is_continued = known_trials or state.start.parent or state.plan.reopened
        library.add(
            *lessons,
            carried=[x.text for x in state.start.memory if x.text not in told],
            written="" if is_continued else state.start.created,
            tables=tables_of(state.plan.task),
        )


def _lessons_of(state: RunState, title: str, known_trials: int) -> Iterator[Lesson]:
    """The reflections worth keeping: the person's, recalled ones, and those a passing trial read.

    The first `known_trials` trials were replayed, so the library has counted them already.
    """
    new = [trial for trial in state.trials[known_trials:] if trial.verdict]
    won = state.best.memory if state.best and state.status == "solved" else ()
    read = [entry for trial in state.trials for entry in trial.memory]
    for entry in {entry.text: entry for entry in (*read, *state.to_memory())}.values():
        if entry.author == "person" or entry.source or entry.text in texts(won):
            readers = [trial for trial in new if entry.text in texts(trial.memory)]
            yield Lesson(
                id=entry.id if entry.source else "",
                text=entry.text,
                author=entry.author,
                task=title,
                run=state.id,
                cell=state.start.key,
                topic=" ".join(keywords(_about(state.plan.task))),
                read=len(readers),
                helped=sum(did_better(trial, state) for trial in readers),
            )


def did_better(trial: Trial, state: RunState) -> bool:
    """Whether the trial passed, or scored higher than the trial that it built on."""
    now = trial.verdict
    before = state.trials[trial.parent - 1].verdict if trial.parent else None
    return bool(now and (now.passed or (before and now.score > before.score)))


def _about(task: Task) -> str:
    return " ".join([*task.targets, task.text])
